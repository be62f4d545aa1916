/** Components that multiply by a random mask in training, and by its mean or by 1 in test mode. */

import { select, unsqueeze } from "../../base/layout.js";
import type { View } from "../../ops/view.js";
import { MAX_MASK_REGIONS } from "../base/limits.js";
import { inBlocks, scaleInto } from "./core/blocks.js";
import type { Behaviour, ForwardContext } from "./core/component.js";
import { boolean, dimension, flag, float, integer } from "./core/fields.js";
import { check, countBlocks, defineComponent } from "./core/schema.js";
import { bandMask, binaryMask, continuousMask, groupRows, runMask } from "./masks.js";

function checkProportion(proportion: number): void {
  check(proportion >= 0 && proportion <= 1, `A proportion must be from 0 to 1, not ${proportion}`);
}

interface Masking {
  /** False if the mask would be all ones. */
  readonly active: boolean;
  /** The factor in test mode; 1 if absent. */
  readonly testScale?: number;
  draw(context: ForwardContext): View;
  /** Sets `out` to `source` times the mask. If absent, the mask broadcasts to them. */
  apply?(context: ForwardContext, out: View, source: View, mask: View): void;
}

function masked(dim: number, { active, testScale = 1, draw, apply }: Masking): Behaviour {
  const multiply = (context: ForwardContext, out: View, source: View, mask?: View) => {
    if (!mask) scaleInto(context.ops, out, source, testScale);
    else if (apply) apply(context, out, source, mask);
    else context.ops.map("mul", out, source, mask);
  };
  return {
    inputDim: dim,
    outputDim: dim,
    forward(context) {
      const mask = active && context.mode.dropout === "train" ? draw(context) : undefined;
      multiply(context, context.output, context.input, mask);
      return mask && { mask };
    },
    backward(context) {
      if (context.inputDeriv) multiply(context, context.inputDeriv, context.outputDeriv, context.memo.mask);
    },
  };
}

/** Zeros elements or whole rows, and does not rescale the rest. */
export const dropout = defineComponent({
  type: "DropoutComponent",
  fields: {
    dim: dimension.setting(),
    dropoutProportion: float.setting(),
    dropoutPerFrame: boolean.default(false).setting(),
    testMode: boolean.default(false).setting(),
  },
  behaviour({ dim, dropoutProportion: proportion, dropoutPerFrame }) {
    checkProportion(proportion);
    return masked(dim, {
      active: proportion > 0,
      testScale: 1 - proportion,
      draw: ({ ops, output }) => binaryMask(ops, [output.shape[0], dropoutPerFrame ? 1 : dim], proportion),
    });
  },
});

/** One mask serves all blocks of a row, and all frames of a sequence or of each `timePeriod` of it. */
export const generalDropout = defineComponent({
  type: "GeneralDropoutComponent",
  fields: {
    dim: dimension.setting(),
    blockDim: dimension,
    timePeriod: integer.default(0).setting(),
    dropoutProportion: float.default(0.5).setting(),
    specaugmentMaxProportion: float.tagged("<SpecAugmentMaxProportion>").sparse(0).setting(),
    specaugmentMaxRegions: integer.tagged("<SpecAugmentMaxRegions>").sparse(1).setting(),
    testMode: flag.setting(),
    continuous: flag.setting(),
  },
  init: (config, { dim, specaugmentMaxProportion, specaugmentMaxRegions }) => ({
    blockDim: config.dimension("block-dim", dim),
    // Kaldi cannot read a count of regions that follows no proportion.
    specaugmentMaxRegions: specaugmentMaxProportion === 0 ? 1 : specaugmentMaxRegions,
  }),
  behaviour({ dim, blockDim, timePeriod, dropoutProportion: proportion, continuous, ...values }) {
    const { specaugmentMaxProportion: band, specaugmentMaxRegions: regions } = values;
    countBlocks(dim, blockDim);
    checkProportion(proportion);
    checkProportion(band);
    check(band === 0 || !continuous, "A SpecAugment mask cannot be continuous");
    check(regions > 0 && regions <= MAX_MASK_REGIONS, `It needs 1 to ${MAX_MASK_REGIONS} regions, not ${regions}`);
    return masked(dim, {
      active: proportion > 0 || band > 0,
      draw({ ops, rows }) {
        const shape = [groupRows(rows.indexes, timePeriod).count, blockDim];
        if (band > 0) return bandMask(ops, shape, Math.round(Math.fround(blockDim * band)), regions);
        if (continuous) return continuousMask(ops, shape, proportion);
        const mask = binaryMask(ops, shape, proportion);
        return proportion < 1 ? ops.map("div", mask, mask, 1 - proportion) : mask;
      },
      apply({ ops, rows }, out, source, mask) {
        const factors = ops.rowsOf(mask, groupRows(rows.indexes, timePeriod).groups);
        ops.map("mul", inBlocks(out, blockDim), inBlocks(source, blockDim), unsqueeze(factors, 1));
      },
    });
  },
});

/** Zeros runs of whole frames. */
export const specAugmentTimeMask = defineComponent({
  type: "SpecAugmentTimeMaskComponent",
  fields: {
    dim: dimension.setting(),
    zeroedProportion: float.default(0.25).setting(),
    timeMaskMaxFrames: dimension.default(10).setting(),
    testMode: flag,
  },
  behaviour({ dim, zeroedProportion, timeMaskMaxFrames }) {
    checkProportion(zeroedProportion);
    return masked(dim, {
      active: zeroedProportion > 0,
      draw: ({ ops, rows }) => runMask(ops, rows.indexes, zeroedProportion, timeMaskMaxFrames),
    });
  },
});

/** Gives the mask itself, from no input, for the gates of an LSTM. */
export const dropoutMask = defineComponent({
  type: "DropoutMaskComponent",
  fields: {
    outputDim: dimension.setting(),
    dropoutProportion: float.default(0.5).setting(),
    testMode: boolean.default(false).setting(),
    continuous: flag.setting(),
  },
  behaviour({ outputDim, dropoutProportion: proportion, continuous }) {
    checkProportion(proportion);
    return {
      inputDim: outputDim,
      outputDim,
      visitInputs() {},
      forward({ ops, mode, output }) {
        if (mode.dropout === "test" || proportion === 0) ops.map("copy", output, continuous ? 1 : 1 - proportion);
        else if (continuous) ops.map("copy", output, continuousMask(ops, output.shape, proportion));
        else {
          const draws = ops.uniform(output.shape);
          ops.map("lessEqual", output, proportion, draws);
          // The input and forget gates take opposite ends of one draw, so they are dropped together as seldom as can be.
          if (outputDim === 2 || outputDim === 3) {
            ops.map("less", select(output, 1, 1), select(draws, 1, 0), 1 - proportion);
          }
        }
      },
      backward({ ops, inputDeriv }) {
        if (inputDeriv) ops.map("copy", inputDeriv, 0);
      },
    };
  },
});
