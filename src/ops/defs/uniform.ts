import { sizeOf } from "../../base/layout.js";
import type { RoutineDefinition } from "../definition.js";
import type { View } from "../view.js";

/** Element i of the contiguous float32 `out` becomes `uniformAt(state[0], state[1] + i)`. */
export interface UniformOp {
  readonly kind: "uniform";
  readonly out: View;
  /** Two contiguous int32: the seed and the counter. The op does not advance it. */
  readonly state: View;
}

export const uniform: RoutineDefinition<UniformOp> = {
  operands: { out: "write", state: "read" },
  settings: [],
  dtypes: ["float32"],

  check({ out, state }, check) {
    check.contiguous(out, "out", out.shape, "float32");
    check.contiguous(state, "state", [2], "int32");
  },

  work: ({ out }) => ({ items: sizeOf(out.shape), cost: 4 }),
};
