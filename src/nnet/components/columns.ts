/** Components without parameters that move, add or multiply the columns of a row. */

import { permute as permuteAxes, reshape, select, transpose, unsqueeze } from "../../base/layout.js";
import { nextVector } from "../../io/kaldi/matrix-reader.js";
import { invertScatter } from "../../ops/builder.js";
import type { View } from "../../ops/view.js";
import { MAX_DIMENSION, MAX_UNROLLED_PARTS } from "../base/limits.js";
import { inBlocks, scaleInto } from "./core/blocks.js";
import type { Behaviour, ComponentRows, Emitter } from "./core/component.js";
import { dimension, Field, float, integers } from "./core/fields.js";
import { linksOf } from "./core/links.js";
import { check, countBlocks, defineComponent } from "./core/schema.js";

const DIMENSIONS = { inputDim: dimension.setting(), outputDim: dimension.setting() };

const columnMap = new Field<Int32Array>({
  ...integers.codec,
  read(reader, name) {
    if (!reader.binary || reader.peekToken() !== "FV") return integers.codec.read(reader, name);
    // The oldest files hold floats, of which the last was never set: that column stays where it is.
    return Int32Array.from(nextVector(reader, "float32"), Math.round).map((from, to, { length }) =>
      to < length - 1 ? from : to,
    );
  },
});

/** Output column i is input column columnMap[i]. */
export const permute = defineComponent({
  type: "PermuteComponent",
  fields: { columnMap: columnMap.setting() },
  behaviour({ columnMap }) {
    const inverse = new Int32Array(columnMap.length).fill(-1);
    columnMap.forEach((from, to) => {
      check(inverse[from] === -1, `The column map is not a permutation: ${from} is repeated or out of range`);
      inverse[from] = to;
    });
    return {
      inputDim: columnMap.length,
      outputDim: columnMap.length,
      forward({ ops, input, output }) {
        ops.copyRows(transpose(output), transpose(input), columnMap);
      },
      backward({ ops, outputDeriv, inputDeriv }) {
        if (inputDeriv) ops.copyRows(transpose(inputDeriv), transpose(outputDeriv), inverse);
      },
    };
  },
});

/** A scaled sum over equal parts. `terms` views an input as [row, output column, term]. */
function evenSum(inputDim: number, outputDim: number, scale: number, terms: (matrix: View) => View): Behaviour {
  return {
    inputDim,
    outputDim,
    forward({ ops, input, output }) {
      ops.reduce("sum", output, [terms(input)], { alpha: scale });
    },
    backward({ ops, outputDeriv, inputDeriv }) {
      if (inputDeriv) scaleInto(ops, terms(inputDeriv), unsqueeze(outputDeriv, 2), scale);
    },
  };
}

/** Each output column is the sum of a run of input columns. */
export const sumGroup = defineComponent({
  type: "SumGroupComponent",
  fields: { sizes: integers },
  init(config) {
    if (config.has("sizes")) return { sizes: config.integers("sizes") };
    const groups = config.dimension("output-dim");
    return { sizes: new Int32Array(groups).fill(countBlocks(config.dimension("input-dim"), groups)) };
  },
  behaviour({ sizes }) {
    const inputDim = sizes.reduce((sum, size) => sum + size, 0);
    const valid = sizes.every((size) => size > 0) && inputDim <= MAX_DIMENSION;
    check(valid, `The sizes of its groups must be positive, and add up to ${MAX_DIMENSION} at most`);
    if (sizes.every((size) => size === sizes[0])) {
      return evenSum(inputDim, sizes.length, 1, (matrix) => inBlocks(matrix, sizes[0]));
    }
    const groupOfEachColumn = () => {
      const groups = new Int32Array(inputDim);
      for (let group = 0, end = 0; group < sizes.length; end += sizes[group++])
        groups.fill(group, end, end + sizes[group]);
      return groups;
    };
    return {
      inputDim,
      outputDim: sizes.length,
      forward({ ops, input, output }) {
        ops.addRowsMulti(transpose(output), [transpose(input)], invertScatter(groupOfEachColumn(), sizes.length));
      },
      backward({ ops, outputDeriv, inputDeriv }) {
        if (inputDeriv) ops.copyRows(transpose(inputDeriv), transpose(outputDeriv), groupOfEachColumn());
      },
    };
  },
});

/** The scaled sum of the input's blocks. */
export const sumBlock = defineComponent({
  type: "SumBlockComponent",
  fields: { ...DIMENSIONS, scale: float.default(1).setting() },
  behaviour({ inputDim, outputDim, scale }) {
    countBlocks(inputDim, outputDim);
    return evenSum(inputDim, outputDim, scale, (matrix) => permuteAxes(inBlocks(matrix, outputDim), [0, 2, 1]));
  },
});

/** The product of the input's blocks. */
export const elementwiseProduct = defineComponent({
  type: "ElementwiseProductComponent",
  fields: DIMENSIONS,
  behaviour({ inputDim, outputDim }) {
    const count = countBlocks(inputDim, outputDim);
    check(count > 1 && count <= MAX_UNROLLED_PARTS, `It needs 2 to ${MAX_UNROLLED_PARTS} factors, not ${count}`);
    const blocksOf = (matrix: View) =>
      Array.from({ length: count }, (_, i) => select(inBlocks(matrix, outputDim), 1, i));
    return {
      inputDim,
      outputDim,
      forward({ ops, input, output }) {
        blocksOf(input).reduce((product, factor) => ops.map("mul", output, product, factor));
      },
      backward({ ops, input, outputDeriv, inputDeriv }) {
        if (!inputDeriv) return;
        const factors = blocksOf(input);
        const derivs = blocksOf(inputDeriv);
        // Each factor gets the product of those before it, then of those after it, which derivs[0] collects.
        let before = outputDeriv;
        for (let i = 1; i < count; i++) before = ops.map("mul", derivs[i], before, factors[i - 1]);
        let after = factors[count - 1];
        for (let i = count - 2; i > 0; i--) {
          ops.map("mul", derivs[i], derivs[i], after);
          after = ops.map("mul", derivs[0], after, factors[i]);
        }
        ops.map("mul", derivs[0], after, outputDeriv);
      },
    };
  },
});

/** Spreads the blocks of a row over the index x: block b of the row at x becomes the row at x·blocks + b. */
export const distribute = defineComponent({
  type: "DistributeComponent",
  fields: DIMENSIONS,
  behaviour({ inputDim, outputDim }) {
    const blocks = countBlocks(inputDim, outputDim);
    // Which block each output row is, counting through all input rows.
    const sourceBlocks = (rows: ComponentRows) =>
      linksOf(rows).rows.map((row, i) => (row - Math.floor(rows.indexes.x[i] / blocks)) * blocks + rows.indexes.x[i]);
    const oneBlockARow = (ops: Emitter, matrix: View) => {
      const shape = [matrix.shape[0] * blocks, outputDim];
      return reshape(matrix, shape) ?? (reshape(ops.map("copy", ops.scratch(matrix.shape), matrix), shape) as View);
    };
    return {
      inputDim,
      outputDim,
      visitInputs: (t, x, visit) => visit(t, Math.floor(x / blocks), true),
      forward({ ops, rows, input, output }) {
        ops.copyRows(output, oneBlockARow(ops, input), sourceBlocks(rows));
      },
      backward({ ops, rows, outputDeriv, inputDeriv }) {
        if (!inputDeriv) return;
        const derivs = ops.scratch([inputDeriv.shape[0] * blocks, outputDim]);
        ops.addRowsMulti(derivs, [outputDeriv], invertScatter(sourceBlocks(rows), derivs.shape[0]));
        ops.map("copy", inputDeriv, reshape(derivs, inputDeriv.shape) as View);
      },
    };
  },
});
