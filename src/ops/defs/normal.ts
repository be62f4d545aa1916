import type { RoutineDefinition } from "../definition.js";
import type { View } from "../view.js";

/**
 * Element i of the contiguous float32 vector `out` becomes mean + std·`boxMuller` of draws 2i and 2i + 1 of a seed. A
 * kernel's logarithm and cosine are not quite JavaScript's, so where an error of `margin` could change the rounding, it
 * becomes NaN instead, for the host to replace. A GPU does not have this op.
 */
export interface NormalOp {
  readonly kind: "normal";
  readonly out: View;
  /** Three contiguous float64: the mean, the standard deviation and the margin. */
  readonly moments: View;
  readonly seed: number;
}

export const normal: RoutineDefinition<NormalOp> = {
  operands: { out: "write", moments: "read" },
  settings: ["seed"],
  dtypes: ["float32"],

  check({ out, moments }, check) {
    check.contiguous(out, "out", check.shapeOf(out, "out", 1), "float32");
    check.contiguous(moments, "moments", [3], "float64");
  },

  work: ({ out }) => ({ items: out.shape[0], cost: 24 }),
};
