import { unsqueeze } from "../../base/layout.js";
import { FLOATS, type RoutineDefinition } from "../definition.js";
import { apply } from "../expression.js";
import { elementsOf } from "../reference/host-block.js";
import { CompensatedSum } from "../reference/sum.js";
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

  reference({ out, input, log }) {
    const [rows, cols] = out.shape;
    const to = elementsOf(out);
    const from = elementsOf(input);
    const toStep = out.strides[1];
    const fromStep = input.strides[1];
    const exps = new Float64Array(cols);
    for (let i = 0; i < rows; i++) {
      const start = out.offset + i * out.strides[0];
      const origin = input.offset + i * input.strides[0];
      let max = -Infinity;
      for (let j = 0; j < cols; j++) max = Math.max(max, from[origin + j * fromStep]);
      const total = new CompensatedSum();
      for (let j = 0; j < cols; j++) {
        exps[j] = Math.exp(from[origin + j * fromStep] - max);
        total.add(exps[j]);
      }
      const sum = total.value;
      const logSum = Math.log(sum);
      if (log) for (let j = 0; j < cols; j++) to[start + j * toStep] = from[origin + j * fromStep] - max - logSum;
      else for (let j = 0; j < cols; j++) to[start + j * toStep] = exps[j] / sum;
    }
  },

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
