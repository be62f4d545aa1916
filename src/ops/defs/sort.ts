import { ARITHMETIC_DTYPES, type RoutineDefinition } from "../definition.js";
import type { View } from "../view.js";
import { addColumns, type ScatterRowsOp } from "./scatter-rows.js";

/** Each row of `input` in order, and the columns that its values came from. It is stable, and NaN is last either way. */
export interface SortOp {
  readonly kind: "sort";
  /** `out` and `indexes` have unit stride along their rows. */
  readonly out: View;
  readonly indexes?: View;
  readonly input: View;
  /** Contiguous int32 to work in, with `spareLength` for each row. */
  readonly spare?: View;
  readonly descending: boolean;
}

/** Room for a row's values and columns; or 0 where a thread's workspace holds them, and the op needs no `spare`. */
export function spareLength({ out, indexes }: Pick<SortOp, "out" | "indexes">): number {
  const length = out.shape[1];
  return length > 2 ** 16 ? length * ((out.dtype === "float64" ? 2 : 1) + (indexes ? 1 : 0)) : 0;
}

export const sort: RoutineDefinition<SortOp, SortOp | ScatterRowsOp> = {
  operands: { out: "write", indexes: "write", input: "read", spare: "update" },
  settings: ["descending"],
  dtypes: ARITHMETIC_DTYPES,

  check(op, check) {
    const { out, indexes, input, spare } = op;
    const [rows, cols] = check.shapeOf(out, "out", 2);
    check.view(input, "input", out.shape);
    if (indexes) check.view(indexes, "indexes", out.shape, "int32");
    if (rows > 0 && cols > 1 && [out, indexes].some((view) => view && view.strides[1] !== 1)) {
      check.fail("its outputs need unit stride along their rows");
    }
    if (!spare && spareLength(op) > 0) check.fail("its rows need spare memory");
    check.contiguous(spare, "spare", [rows, spareLength(op)], "int32");
  },

  work: ({ out }) => ({ items: out.shape[0], cost: 64 * out.shape[1] }),

  derivative(op, back) {
    const { out } = op;
    const indexes = op.indexes ?? back.scratch(out.shape, "int32");
    const length = spareLength({ out, indexes });
    const spare = length > 0 ? back.scratch([out.shape[0], length], "int32") : undefined;
    if (!op.indexes) back.emit({ ...op, out: back.like(out), indexes, spare });
    addColumns(back, { ...op, indexes });
  },
};
