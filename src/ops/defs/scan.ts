import { FLOATS, type RoutineDefinition } from "../definition.js";
import { elementsOf } from "../reference/host-block.js";
import type { View } from "../view.js";

/**
 * The running sums, or products, along each row of a float matrix. `input` may be `out` itself. Float32 stays accurate
 * at any length: a processor keeps the total in float64, and a GPU combines the terms in a tree.
 */
export interface ScanOp {
  readonly kind: "scan";
  readonly out: View;
  readonly input: View;
  readonly multiplies: boolean;
}

export const scan: RoutineDefinition<ScanOp> = {
  operands: { out: "write", input: "read" },
  settings: ["multiplies"],
  dtypes: FLOATS,
  inPlace: true,

  check({ out, input }, check) {
    check.view(input, "input", check.shapeOf(out, "out", 2));
  },

  work: ({ out }) => ({ items: out.shape[0], cost: 8 * out.shape[1] }),

  reference({ out, input, multiplies }) {
    const [to, from] = [out, input].map(elementsOf);
    for (let i = 0; i < out.shape[0]; i++) {
      let total = multiplies ? 1 : -0;
      for (let j = 0; j < out.shape[1]; j++) {
        const term = from[input.offset + i * input.strides[0] + j * input.strides[1]];
        total = multiplies ? total * term : total + term;
        to[out.offset + i * out.strides[0] + j * out.strides[1]] = total;
      }
    }
  },
};
