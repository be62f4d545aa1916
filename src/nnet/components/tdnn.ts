/** An affine map of several frames at once, which never builds their concatenation: each frame is a tap of one gemm. */

import { narrow, transpose } from "../../base/layout.js";
import { evenlySpacedRows } from "../../ops/builder.js";
import type { View } from "../../ops/view.js";
import { MAX_OFFSET, MAX_UNROLLED_PARTS } from "../base/limits.js";
import { AFFINE, checkBias, randomAffine } from "./affine.js";
import { addBiasGradient } from "./core/blocks.js";
import type { ComponentRows } from "./core/component.js";
import { configureRanks, UPDATABLE } from "./core/field-groups.js";
import { boolean, float, integer, integers, pair } from "./core/fields.js";
import { linksOf, rowsBySlot } from "./core/links.js";
import { check, countBlocks, defineComponent } from "./core/schema.js";

const alphas = pair(float);

export const tdnn = defineComponent({
  type: "TdnnComponent",
  fields: {
    ...UPDATABLE,
    timeOffsets: integers.setting(),
    ...AFFINE,
    orthonormalConstraint: float.default(0).setting(),
    useNaturalGradient: boolean.default(true).setting(),
    numSamplesHistory: float.default(2000).setting(),
    alphaInOut: alphas.formerly("<Alpha>", {
      ...alphas.codec,
      read(reader, name) {
        const alpha = float.codec.read(reader, name);
        return [alpha, alpha];
      },
    }),
    rankInOut: pair(integer),
  },
  init(config, { timeOffsets }) {
    const rows = config.dimension("output-dim");
    const cols = config.dimension("input-dim") * timeOffsets.length;
    const { linearParams, biasParams } = randomAffine(config, rows, cols);
    return {
      linearParams,
      biasParams: config.boolean("use-bias", true) ? biasParams : new Float32Array(0),
      alphaInOut: [config.float("alpha-in", 4), config.float("alpha-out", 4)] as const,
      rankInOut: configureRanks(config, cols, rows),
    };
  },
  behaviour({ timeOffsets, linearParams: weights, biasParams }) {
    const taps = timeOffsets.length;
    check(taps > 0 && taps <= MAX_UNROLLED_PARTS, `It needs 1 to ${MAX_UNROLLED_PARTS} time offsets, not ${taps}`);
    check(new Set(timeOffsets).size === taps, "Its time offsets must be all different");
    check(
      timeOffsets.every((offset) => Math.abs(offset) <= MAX_OFFSET),
      `A time offset is past the limit of ±${MAX_OFFSET}`,
    );
    const inputDim = countBlocks(weights.cols, taps);
    const bias = biasParams.length > 0 ? biasParams : undefined;
    if (bias) checkBias(weights, bias);
    const columnsOf = (matrix: View, tap: number) => narrow(matrix, 1, tap * inputDim, inputDim);
    const rowsByTap = (rows: ComponentRows) => rowsBySlot(linksOf(rows), taps);
    return {
      inputDim,
      outputDim: weights.rows,
      parameters: { weights, ...(bias && { bias }) },
      visitInputs(t, x, visit) {
        for (let tap = 0; tap < taps; tap++) visit(t + timeOffsets[tap], x, true);
      },
      forward({ ops, rows, input, output }) {
        const frames = rowsByTap(rows).map((indexes) => ops.rowsOf(input, indexes));
        const factors = frames.map((_, tap) => transpose(columnsOf(ops.parameter(weights), tap)));
        ops.gemm(output, frames, factors, bias && { bias: ops.parameter(bias) });
      },
      backward({ ops, rows, input, outputDeriv, inputDeriv, update }) {
        if (inputDeriv) ops.map("copy", inputDeriv, 0);
        rowsByTap(rows).forEach((indexes, tap) => {
          if (update) {
            const gradient = columnsOf(ops.gradient(weights), tap);
            ops.gemm(gradient, [transpose(outputDeriv)], [ops.rowsOf(input, indexes)], { beta: 1 });
          }
          if (!inputDeriv) return;
          const factor = [columnsOf(ops.parameter(weights), tap)];
          // Different output rows have different input rows under one tap, so the view repeats none.
          const direct = evenlySpacedRows(inputDeriv, indexes);
          if (direct) ops.gemm(direct, [outputDeriv], factor, { beta: 1 });
          else
            ops.addToRows(
              inputDeriv,
              ops.gemm(ops.scratch([indexes.length, inputDim]), [outputDeriv], factor),
              indexes,
            );
        });
        if (update && bias) addBiasGradient(ops, bias, outputDeriv);
      },
    };
  },
});
