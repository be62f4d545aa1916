import { reshape, select, sizeOf } from "../../base/layout.js";
import { type Backward, counting } from "../backward.js";
import { ALL_DTYPES, type RoutineDefinition } from "../definition.js";
import { apply } from "../expression.js";
import type { View } from "../view.js";

/**
 * Row i of `source` is copied, or added, to row indexes[i] of `out`, in the order of i. So of copies to one row the last
 * stays, and sums do not depend on threads. An index that names no row is passed over, and other rows are left as they are.
 * Adding is the adjoint of `copyRows`.
 */
export interface ScatterRowsOp {
  readonly kind: "scatterRows";
  readonly out: View;
  readonly source: View;
  /** Contiguous int32. */
  readonly indexes: View;
  readonly add: boolean;
}

export const scatterRows: RoutineDefinition<ScatterRowsOp, ScatterRowsOp> = {
  operands: { out: "update", source: "read", indexes: "read" },
  settings: ["add"],
  dtypes: ALL_DTYPES,

  check({ out, source, indexes, add }, check) {
    if (add && out.dtype === "uint8") check.fail("it cannot add uint8");
    const [rows] = check.shapeOf(source, "source", 2);
    check.view(source, "source", [rows, check.shapeOf(out, "out", 2)[1]]);
    check.contiguous(indexes, "indexes", [rows], "int32");
  },

  // An item is 64 columns of all rows.
  work: ({ source }) => ({ items: Math.ceil(source.shape[1] / 64), cost: 64 * source.shape[0] }),

  derivative(op, back) {
    const { out, source, indexes, add } = op;
    const g = back.of(out);
    let kept = indexes;
    if (!add) {
      // Scattering their own numbers shows which of the copies to one row stays.
      const numbers = counting(back, [source.shape[0], 1]);
      const last = back.like({ ...numbers, shape: [out.shape[0], 1] }, 0);
      back.emit({ ...op, out: last, source: numbers });
      const stays = [numbers, back.copyRows(back.like(numbers), last, indexes)].map((column) => select(column, 1, 0));
      kept = back.like(indexes, apply("where", apply("equal", ...stays), indexes, -1));
    }
    back.add(source, back.copyRows(back.like(source), g, kept));
    if (!add) back.emit({ ...op, out: g, source: back.like(source, 0) });
  },
};

/** Adds row i of `source` to row indexes[i] of the gradient of `input`. */
export function addRows(back: Backward<ScatterRowsOp>, input: View, source: View, indexes: View): void {
  back.into(input, (out, beta) => {
    back.emit({ kind: "scatterRows", out: beta ? out : back.assign(out, 0), source, indexes, add: true });
  });
}

/** The derivative of an op that picks the elements `indexes` of each row. */
export function addColumns(back: Backward<ScatterRowsOp>, op: Record<"out" | "indexes" | "input", View>): void {
  const { out, input } = op;
  const column = (view: View) => reshape(view, [sizeOf(view.shape), 1]) as View;
  const places = back.like(op.indexes, apply("add", op.indexes, counting(back, [out.shape[0], 1], input.shape[1])));
  const [sums, source] = [back.like(input, 0), column(back.like(out, back.of(out)))];
  back.emit({ kind: "scatterRows", out: column(sums), source, indexes: select(column(places), 1, 0), add: true });
  back.add(input, sums);
}
