/** The two normalisations: of each row by its own size, and of each column by statistics over rows. */

import { NetworkError } from "../../base/errors.js";
import { narrow, select, splitAxis, unsqueeze } from "../../base/layout.js";
import type { View } from "../../ops/view.js";
import { byColumn, inBlocks } from "./core/blocks.js";
import type { Emitter } from "./core/component.js";
import { FORMER_NONLINEARITY } from "./core/field-groups.js";
import { boolean, dimension, double, float, vector } from "./core/fields.js";
import { check, countBlocks, defineComponent } from "./core/schema.js";

/** The least mean square that a row is divided by, so that zeros stay zeros. */
const MEAN_SQUARE_FLOOR = 2 ** -66;

const targetRms = float.default(1).setting();

/** Scales each block of a row to a root mean square of `targetRms`, and may append the logarithm of what it was. */
export const normalize = defineComponent({
  type: "NormalizeComponent",
  fields: {
    inputDim: dimension.formerly("<Dim>"),
    blockDim: dimension.optional().setting(),
    targetRms,
    addLogStddev: boolean.default(false).setting(),
    ...FORMER_NONLINEARITY,
  },
  init: (config) => ({ inputDim: config.dimension(config.has("input-dim") ? "input-dim" : "dim") }),
  behaviour({ inputDim, blockDim = inputDim, targetRms, addLogStddev }) {
    check(targetRms > 0, `target-rms must be positive, not ${targetRms}`);
    const blocks = countBlocks(inputDim, blockDim);
    const outputBlockDim = blockDim + (addLogStddev ? 1 : 0);
    const targetSquares = blockDim * targetRms ** 2;
    const values = (output: View) => narrow(inBlocks(output, outputBlockDim), 2, 0, blockDim);
    const logStddevs = (output: View) => select(inBlocks(output, outputBlockDim), 2, blockDim);
    const perBlock = (ops: Emitter, matrix: View) => ops.scratch([matrix.shape[0], blocks]);
    /** How many times larger than wanted the mean square of each block is. */
    const excess = (ops: Emitter, x: View) => ops.reduce("dot", perBlock(ops, x), [x, x], { alpha: 1 / targetSquares });
    const scalesFor = (ops: Emitter, ratios: View) => {
      const scales = ops.map("max", perBlock(ops, ratios), ratios, MEAN_SQUARE_FLOOR);
      return ops.map("div", scales, 1, ops.map("sqrt", scales, scales));
    };
    return {
      inputDim,
      outputDim: blocks * outputBlockDim,
      forward({ ops, input, output }) {
        const x = inBlocks(input, blockDim);
        const scales = scalesFor(ops, excess(ops, x));
        ops.map("mul", values(output), x, unsqueeze(scales, 2));
        if (addLogStddev) ops.map("sub", logStddevs(output), Math.log(targetRms), ops.map("log", scales, scales));
      },
      // The derivative is scale·outputDeriv + slope·input, with one scale and one slope for each block.
      backward({ ops, input, outputDeriv, inputDeriv }) {
        if (!inputDeriv) return;
        const x = inBlocks(input, blockDim);
        const ratios = excess(ops, x);
        const scales = scalesFor(ops, ratios);
        const slopes = ops.reduce("dot", perBlock(ops, x), [x, values(outputDeriv)], { alpha: -1 / targetSquares });
        const term = perBlock(ops, x);
        ops.map("mul", slopes, slopes, ops.map("pow", term, scales, 3));
        ops.map("where", slopes, ops.map("less", term, MEAN_SQUARE_FLOOR, ratios), slopes, 0);
        if (addLogStddev) {
          ops.map("max", term, ops.map("mul", term, ratios, targetSquares), blockDim * MEAN_SQUARE_FLOOR);
          ops.accumulate(slopes, ops.map("div", term, logStddevs(outputDeriv), term));
        }
        const deriv = ops.map("mul", inBlocks(inputDeriv, blockDim), values(outputDeriv), unsqueeze(scales, 2));
        ops.map("mulAdd", deriv, x, unsqueeze(slopes, 2), deriv);
      },
    };
  },
});

interface StoredStatistics {
  readonly statsMean: Float32Array;
  readonly statsVar: Float32Array;
  readonly count: number;
  readonly epsilon: number;
  readonly targetRms: number;
}

/**
 * The scale targetRms·(variance + epsilon)^−½ and the offset −mean·scale, rounded at each step as in Kaldi, which
 * goes by way of sums. The last bit matters: the offset is what a dead ReLU gives on every frame, and pooling
 * the deviation of constant frames takes the square root of their rounding error.
 */
function storedMap({ statsMean, statsVar, count, epsilon, targetRms }: StoredStatistics) {
  const { fround } = Math;
  const share = fround(1 / count);
  const [scale, offset] = [new Float32Array(statsMean.length), new Float32Array(statsMean.length)];
  for (let i = 0; i < scale.length; i++) {
    const mean = statsMean[i];
    const centre = fround(fround(mean * count) * share);
    const square = fround(fround((statsVar[i] + mean * mean) * count) * share);
    const spread = Math.max(0, fround(square - fround(centre * centre)));
    scale[i] = fround(fround(spread + epsilon) ** -0.5) * targetRms;
    offset[i] = -centre * scale[i];
  }
  return { scale, offset };
}

/** Gives each column, or each position in a block, mean 0 and standard deviation `targetRms`. */
export const batchNorm = defineComponent({
  type: "BatchNormComponent",
  fields: {
    dim: dimension.setting(),
    blockDim: dimension,
    epsilon: float.default(Math.fround(0.001)).setting(),
    targetRms,
    testMode: boolean.default(false).setting(),
    count: double.default(0),
    statsMean: vector,
    statsVar: vector,
  },
  init(config, { dim }) {
    const blockDim = config.integer("block-dim", -1) === -1 ? dim : config.dimension("block-dim");
    const zeros = () => config.randomVector(blockDim, { stddev: 0 });
    return { blockDim, statsMean: zeros(), statsVar: zeros() };
  },
  behaviour(values, name) {
    const { dim, blockDim, epsilon, targetRms, statsMean, statsVar } = values;
    const blocks = countBlocks(dim, blockDim);
    check(epsilon > 0 && targetRms > 0, `Epsilon and target-rms must be positive, not ${epsilon} and ${targetRms}`);
    check(
      statsMean.length === blockDim && statsVar.length === blockDim,
      `It has ${statsMean.length} means and ${statsVar.length} variances for a block-dim of ${blockDim}`,
    );

    let map: ReturnType<typeof storedMap> | undefined;
    /** A full-width vector made from the stored statistics, so that the map can be fused into a gemm. */
    const stored = (ops: Emitter, part: "scale" | "offset") =>
      ops.derived(statsVar, part, [dim], (once, out) => {
        if (!(values.count > 0)) {
          throw new NetworkError(
            `Batch-norm component ${JSON.stringify(name)} has no statistics, so it cannot run in test mode: the model is untrained`,
          );
        }
        map ??= storedMap(values);
        once.map("copy", splitAxis(out, 0, [blocks, blockDim]), once.constant(map[part]));
      });

    const perColumn = (ops: Emitter) => ops.scratch([blockDim]);
    return {
      inputDim: dim,
      outputDim: dim,
      forward({ ops, mode, input, output }) {
        if (mode.batchNorm === "test") {
          ops.map("mulAdd", output, input, stored(ops, "scale"), stored(ops, "offset"));
          return undefined;
        }
        const columns = byColumn(input, blockDim);
        const average = { alpha: 1 / (input.shape[0] * blocks) };
        const mean = ops.reduce("sum", perColumn(ops), [columns], average);
        const means = { ...mean, shape: columns.shape, strides: columns.shape.map((_, axis) => (axis === 0 ? 1 : 0)) };
        const variance = ops.reduce("squaredDistance", perColumn(ops), [columns, means], average);
        const scale = ops.map("add", perColumn(ops), variance, epsilon);
        ops.map("div", scale, targetRms, ops.map("sqrt", scale, scale));
        const offset = ops.map("mul", perColumn(ops), mean, scale);
        ops.map("neg", offset, offset);
        ops.map("mulAdd", inBlocks(output, blockDim), inBlocks(input, blockDim), scale, offset);
        return { mean, variance, scale };
      },
      // In training the derivative loses its mean and its part along the output, which the statistics absorb.
      backward({ ops, mode, memo, output, outputDeriv, inputDeriv }) {
        if (!inputDeriv) return;
        if (mode.batchNorm === "test") {
          ops.map("mul", inputDeriv, outputDeriv, stored(ops, "scale"));
          return;
        }
        const alpha = -1 / (output.shape[0] * blocks);
        const derivs = byColumn(outputDeriv, blockDim);
        const shift = ops.reduce("sum", perColumn(ops), [derivs], { alpha });
        const slope = ops.reduce("dot", perColumn(ops), [derivs, byColumn(output, blockDim)], {
          alpha: alpha / targetRms ** 2,
        });
        for (const term of [shift, slope]) ops.map("mul", term, term, memo.scale);
        const deriv = ops.map(
          "mulAdd",
          inBlocks(inputDeriv, blockDim),
          inBlocks(outputDeriv, blockDim),
          memo.scale,
          shift,
        );
        ops.map("mulAdd", deriv, inBlocks(output, blockDim), slope, deriv);
      },
    };
  },
});
