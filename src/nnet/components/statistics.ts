/**
 * Means and standard deviations over time, in two steps. Extraction sums short stretches of frames into rows of
 * (count, Σx, Σx²); pooling sums a window of those rows and normalises. Both use whichever inputs exist.
 */

import { MAX_OFFSET } from "../base/limits.js";
import { splitColumns } from "./core/blocks.js";
import { boolean, dimension, float, integer } from "./core/fields.js";
import { gatherFromInputs, gatherFromOutputs, linksOf } from "./core/links.js";
import { check, defineComponent } from "./core/schema.js";

const period = integer.default(1).setting();

function checkWindow(span: number, step: number): void {
  check(step > 0 && span % step === 0, `${span} frames are not a multiple of the input period, ${step}`);
  check(span >= 0 && span <= MAX_OFFSET, `Its window must reach from 0 to ${MAX_OFFSET} frames, not ${span}`);
}

export const statisticsExtraction = defineComponent({
  type: "StatisticsExtractionComponent",
  fields: {
    inputDim: dimension.setting(),
    inputPeriod: period,
    outputPeriod: period,
    // The misspelling is Kaldi's.
    includeVariance: boolean.tagged("<IncludeVarinance>").default(true).setting(),
  },
  behaviour({ inputDim, inputPeriod, outputPeriod, includeVariance }) {
    check(outputPeriod > 0, `The output period must be positive, not ${outputPeriod}`);
    checkWindow(outputPeriod, inputPeriod);
    const widths = includeVariance ? [1, inputDim, inputDim] : [1, inputDim];
    return {
      inputDim,
      outputDim: 1 + (includeVariance ? 2 : 1) * inputDim,
      visitInputs(t, x, visit) {
        const start = Math.floor(t / outputPeriod) * outputPeriod;
        for (let frame = start; frame < start + outputPeriod; frame += inputPeriod) visit(frame, x, false);
      },
      forward({ ops, rows, input, output }) {
        const [count, sums, squares] = splitColumns(output, widths);
        const gather = gatherFromInputs(linksOf(rows));
        const counts = Float32Array.from(gather.starts.subarray(1), (end, row) => end - gather.starts[row]);
        ops.map("copy", count, ops.constant(counts, count.shape));
        ops.addRowsMulti(sums, [input], gather);
        if (includeVariance)
          ops.addRowsMulti(squares, [ops.map("mul", ops.scratch(input.shape), input, input)], gather);
      },
      backward({ ops, rows, input, outputDeriv, inputDeriv }) {
        if (!inputDeriv) return;
        const [, sumsDeriv, squaresDeriv] = splitColumns(outputDeriv, widths);
        const gather = gatherFromOutputs(linksOf(rows), inputDeriv.shape[0]);
        if (includeVariance) {
          ops.addRowsMulti(inputDeriv, [squaresDeriv], gather, { alpha: 2 });
          ops.map("mul", inputDeriv, inputDeriv, input);
        }
        ops.addRowsMulti(inputDeriv, [sumsDeriv], gather, { beta: includeVariance ? 1 : 0 });
      },
    };
  },
});

/** Gives some copies of the log of the count, then the means, of which the second half may become deviations. */
export const statisticsPooling = defineComponent({
  type: "StatisticsPoolingComponent",
  fields: {
    inputDim: dimension.setting(),
    inputPeriod: period,
    leftContext: integer.setting(),
    rightContext: integer.setting(),
    numLogCountFeatures: integer.default(0).setting(),
    outputStddevs: boolean.default(false).setting(),
    varianceFloor: float.default(Math.fround(1e-10)).setting(),
  },
  behaviour({ inputDim, inputPeriod, leftContext, rightContext, numLogCountFeatures, outputStddevs, varianceFloor }) {
    checkWindow(leftContext, inputPeriod);
    checkWindow(rightContext, inputPeriod);
    check(leftContext + rightContext > 0, "It needs some left or right context");
    check(numLogCountFeatures >= 0, `It cannot have ${numLogCountFeatures} log-count features`);
    check(varianceFloor > 0 && varianceFloor < 1, `The variance floor must be between 0 and 1, not ${varianceFloor}`);
    const width = inputDim - 1;
    check(!outputStddevs || width % 2 === 0, `Standard deviations need an odd input dimension, not ${inputDim}`);
    const inputWidths = [1, width];
    const outputWidths = [numLogCountFeatures, width];
    const halves = [width / 2, width / 2];
    return {
      inputDim,
      outputDim: numLogCountFeatures + width,
      visitInputs(t, x, visit) {
        for (let frame = t - leftContext; frame <= t + rightContext; frame += inputPeriod) visit(frame, x, false);
      },
      forward({ ops, rows, input, output }) {
        const [inputCounts, sums] = splitColumns(input, inputWidths);
        const [logCounts, moments] = splitColumns(output, outputWidths);
        const gather = gatherFromInputs(linksOf(rows));
        const counts = ops.addRowsMulti(ops.scratch([output.shape[0], 1]), [inputCounts], gather);
        // Over constant frames the variance is all rounding error, and its square root is large enough to show. So
        // this rounds as Kaldi does: it sums in order of time, and multiplies by the reciprocal of the count.
        const shares = ops.map("div", ops.scratch(counts.shape), 1, counts);
        ops.map("mul", moments, ops.addRowsMulti(moments, [sums], gather), shares);
        if (numLogCountFeatures > 0) ops.map("log", logCounts, counts);
        if (outputStddevs) {
          const [mean, spread] = splitColumns(moments, halves);
          ops.map("sub", spread, spread, ops.map("mul", ops.scratch(mean.shape), mean, mean));
          ops.map("sqrt", spread, ops.map("max", spread, spread, varianceFloor));
        }
        return { shares };
      },
      // As in Kaldi, the counts get no derivative, and the floor does not stop that of the variance.
      backward({ ops, rows, output, memo, outputDeriv, inputDeriv }) {
        if (!inputDeriv) return;
        const [, momentsDeriv] = splitColumns(outputDeriv, outputWidths);
        const totalsDeriv = ops.map("mul", ops.scratch(momentsDeriv.shape), momentsDeriv, memo.shares);
        if (outputStddevs) {
          const [mean, stddev] = splitColumns(splitColumns(output, outputWidths)[1], halves);
          const [first, second] = splitColumns(totalsDeriv, halves);
          ops.map("div", second, second, stddev);
          ops.map("sub", first, first, ops.map("mul", ops.scratch(mean.shape), mean, second));
          ops.map("mul", second, second, 0.5);
        }
        const [countsDeriv, sumsDeriv] = splitColumns(inputDeriv, inputWidths);
        ops.map("copy", countsDeriv, 0);
        ops.addRowsMulti(sumsDeriv, [totalsDeriv], gatherFromOutputs(linksOf(rows), inputDeriv.shape[0]));
      },
    };
  },
});
