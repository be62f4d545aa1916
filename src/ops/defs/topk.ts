import { ARITHMETIC_DTYPES, type RoutineDefinition } from "../definition.js";
import type { View } from "../view.js";
import { addColumns, type ScatterRowsOp } from "./scatter-rows.js";

/**
 * The k largest values of each row of `input`, or the k smallest, best first, and their columns. NaN is larger than any
 * number. Of equal values the earlier comes first.
 */
export interface TopkOp {
  readonly kind: "topk";
  /** `out` and `indexes` have k columns. */
  readonly out: View;
  readonly indexes: View;
  readonly input: View;
  readonly largest: boolean;
}

export const topk: RoutineDefinition<TopkOp, ScatterRowsOp> = {
  operands: { out: "write", indexes: "write", input: "read" },
  settings: ["largest"],
  dtypes: ARITHMETIC_DTYPES,

  check({ out, indexes, input }, check) {
    const [rows, k] = check.shapeOf(out, "out", 2);
    check.view(indexes, "indexes", out.shape, "int32");
    check.view(input, "input", [rows, Math.max(k, check.shapeOf(input, "input", 2)[1])]);
  },

  work: ({ out, input }) => ({ items: out.shape[0], cost: 4 * input.shape[1] + 100 * out.shape[1] }),

  derivative: (op, back) => addColumns(back, op),
};
