import { unsqueeze } from "../../base/layout.js";
import { FLOATS, type RoutineDefinition } from "../definition.js";
import { apply } from "../expression.js";
import type { View } from "../view.js";

/**
 * Softmax, or its logarithm, of each row of a float matrix. `input` may be `out` itself.
 * A probability that would be subnormal may become 0.
 */
export interface SoftmaxOp {
  readonly kind: "softmax";
  readonly out: View;
  readonly input: View;
  readonly log: boolean;
}

export const softmax: RoutineDefinition<SoftmaxOp> = {
  operands: { out: "write", input: "read" },
  settings: ["log"],
  dtypes: FLOATS,
  inPlace: true,

  check({ out, input }, check) {
    check.view(input, "input", check.shapeOf(out, "out", 2));
  },

  work: ({ out }) => ({ items: out.shape[0], cost: 8 * out.shape[1] + 100 }),

  /** y·(g − Σ g·y), and for the logarithm g − eʸ·Σ g. */
  derivative({ out, input, log }, back) {
    const g = back.of(out);
    const rows = back.scratch([out.shape[0]], out.dtype);
    const sums = unsqueeze(log ? back.reduce("sum", rows, [g]) : back.reduce("dot", rows, [g, out]), 1);
    back.add(
      input,
      log ? apply("sub", g, apply("mul", apply("exp", out), sums)) : apply("mul", out, apply("sub", g, sums)),
    );
  },
};
