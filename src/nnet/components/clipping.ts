/** Components that pass rows on, and limit the derivative that comes back, to keep recurrent training stable. */

import { unsqueeze } from "../../base/layout.js";
import type { View } from "../../ops/view.js";
import { scaleInto } from "./core/blocks.js";
import type { BackwardContext, Behaviour, Emitter } from "./core/component.js";
import { boolean, dimension, double, float, integer } from "./core/fields.js";
import { check, defineComponent } from "./core/schema.js";

/** What Kaldi puts in place of a threshold that is switched off. */
const NO_THRESHOLD = 1e10;

/** The length of each row of scale·matrix. */
function rowNorms(ops: Emitter, matrix: View, scale: number): View {
  const squares = ops.reduce("dot", ops.scratch([matrix.shape[0]]), [matrix, matrix], { alpha: scale ** 2 });
  return ops.map("sqrt", squares, squares);
}

/** For each row, scale·min(1, threshold / norm). */
function clippingFactors(ops: Emitter, norms: View, threshold: number, scale: number): View {
  const excess = ops.map("div", ops.scratch(norms.shape), norms, threshold);
  return ops.map("div", excess, scale, ops.map("max", excess, excess, 1));
}

function passingOn(dim: number, scale: number, limit: (context: BackwardContext, inputDeriv: View) => void): Behaviour {
  return {
    inputDim: dim,
    outputDim: dim,
    forward: ({ ops, input, output }) => scaleInto(ops, output, input, scale),
    backward: (context) => context.inputDeriv && limit(context, context.inputDeriv),
  };
}

/** Limits each element of the derivative, or the length of each row. A threshold of 0 lets nothing back. */
export const clipGradient = defineComponent({
  type: "ClipGradientComponent",
  fields: {
    dim: dimension.setting(),
    clippingThreshold: float.default(15).setting(),
    normBasedClipping: boolean.default(false).setting(),
    selfRepairClippedProportionThreshold: float.default(1),
    selfRepairTarget: float.default(0).setting(),
    selfRepairScale: float.default(0),
    numElementsClipped: integer.default(0),
    numElementsProcessed: integer.default(0),
    numSelfRepaired: integer.default(0),
    numBackpropped: integer.default(0),
  },
  // Self-repair is on in a new component, and off in a file from before it existed.
  init: (config) => ({
    selfRepairClippedProportionThreshold: config.float("self-repair-clipped-proportion-threshold", 0.01),
    selfRepairScale: config.float("self-repair-scale", 1),
  }),
  behaviour({ dim, clippingThreshold: threshold, normBasedClipping }) {
    check(threshold >= 0, `The clipping threshold must be 0 or more, not ${threshold}`);
    return passingOn(dim, 1, ({ ops, outputDeriv }, inputDeriv) => {
      if (normBasedClipping && threshold > 0) {
        const factors = clippingFactors(ops, rowNorms(ops, outputDeriv, 1), threshold, 1);
        ops.map("mul", inputDeriv, outputDeriv, unsqueeze(factors, 1));
      } else ops.map("clamp", inputDeriv, outputDeriv, -threshold, threshold);
    });
  },
});

/**
 * Scales its input. Going back it limits the length of each row, and zeros a long row where the recurrence crosses
 * a multiple of `zeroingInterval`. The crossings are in t − n, so that they differ between sequences.
 */
export const backpropTruncation = defineComponent({
  type: "BackpropTruncationComponent",
  fields: {
    dim: dimension.setting(),
    scale: float.default(1).setting(),
    clippingThreshold: float.default(30).setting(),
    zeroingThreshold: float.default(15).setting(),
    zeroingInterval: integer.default(20).setting(),
    recurrenceInterval: integer.default(1).setting(),
    numElementsClipped: double.default(0),
    numElementsZeroed: double.default(0),
    numElementsProcessed: double.default(0),
    numZeroingBoundaries: double.default(0),
  },
  behaviour({ dim, scale, clippingThreshold, zeroingThreshold, zeroingInterval, recurrenceInterval }) {
    check(scale > 0 && Number.isFinite(scale), `The scale must be positive, not ${scale}`);
    check(clippingThreshold >= 0 && zeroingThreshold >= 0, "Its thresholds must be 0 or more");
    check(zeroingInterval > 0 && recurrenceInterval > 0, "Its intervals must be positive");
    const crosses = (time: number) =>
      Math.floor(time / zeroingInterval) !== Math.floor((time - recurrenceInterval) / zeroingInterval);
    return passingOn(dim, scale, ({ ops, rows, outputDeriv }, inputDeriv) => {
      const norms = rowNorms(ops, outputDeriv, scale);
      const factors = clippingFactors(ops, norms, clippingThreshold || NO_THRESHOLD, scale);
      const crossings = Float32Array.from(rows.indexes.t, (t, row) => Number(crosses(t - rows.indexes.n[row])));
      if (crossings.includes(1)) {
        ops.map("mul", norms, norms, ops.constant(crossings));
        ops.map("mul", factors, factors, ops.map("lessEqual", norms, norms, zeroingThreshold || NO_THRESHOLD));
      }
      ops.map("mul", inputDeriv, outputDeriv, unsqueeze(factors, 1));
    });
  },
});
