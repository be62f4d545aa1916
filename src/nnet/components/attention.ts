/**
 * Self-attention over a fixed window of frames. For each head, an input row holds a key, a value, a query, and
 * one more score for each place in the window. The output is the weighted sum of the window's values, perhaps
 * followed by the weights. A frame that does not exist still gets weight, with a key and a value of zero.
 *
 * Each op covers one place in the window, for all rows and heads.
 */

import type { HostMatrix } from "../../base/host-matrix.js";
import { narrow, reshape, select, unsqueeze } from "../../base/layout.js";
import { nextMatrix, nextVector } from "../../io/kaldi/matrix-reader.js";
import type { View } from "../../ops/view.js";
import { MAX_OFFSET, MAX_UNROLLED_PARTS } from "../base/limits.js";
import { inBlocks, splitColumns } from "./core/blocks.js";
import type { Behaviour, Emitter, ForwardContext } from "./core/component.js";
import { boolean, dimension, double, Field, float, integer } from "./core/fields.js";
import { linksOf, rowsBySlot } from "./core/links.js";
import { check, defineComponent, type Values } from "./core/schema.js";

const doubleVector = new Field<Float32Array | Float64Array>({
  read: (reader) => nextVector(reader, "float64"),
  write: (writer, value) => writer.writeVector(value),
});

const doubleMatrix = new Field<HostMatrix<Float32Array | Float64Array>>({
  read: (reader) => nextMatrix(reader, "float64"),
  write: (writer, value) => writer.writeMatrix(value),
});

const FIELDS = {
  numHeads: dimension.default(1).setting(),
  keyDim: dimension.setting(),
  valueDim: dimension.setting(),
  numLeftInputs: integer.setting(),
  numRightInputs: integer.setting(),
  timeStride: integer.default(1).setting(),
  numLeftInputsRequired: integer,
  numRightInputsRequired: integer,
  outputContext: boolean.default(true).setting(),
  keyScale: float,
  statsCount: double.default(0),
  entropyStats: doubleVector.default(new Float64Array(0)),
  posteriorStats: doubleMatrix.default({ rows: 0, cols: 0, data: new Float64Array(0) }),
};

/** For each place in the window, the input row that each output row has there. Views below are [row, head, column]. */
class Window {
  readonly #ops: Emitter;
  readonly #places: readonly Int32Array[];

  constructor({ ops, rows }: ForwardContext, size: number) {
    this.#ops = ops;
    this.#places = rowsBySlot(linksOf(rows), size);
  }

  /** out[row, head, place] += scale·(vectors[row, head] · source[the row at that place, head]) */
  addDots(out: View, vectors: View, source: View, scale: number): void {
    const matrix = this.#joinHeads(source);
    this.#places.forEach((rows, place) => {
      const seen = inBlocks(this.#ops.rowsOf(matrix, rows), source.shape[2]);
      this.#ops.reduce("dot", select(out, 2, place), [vectors, seen], { alpha: scale, beta: 1 });
    });
  }

  /** out[row, head] = Σ weights[row, head, place]·source[the row at that place, head] */
  weigh(out: View, weights: View, source: View): void {
    const matrix = this.#joinHeads(source);
    this.#places.forEach((rows, place) => {
      const seen = inBlocks(this.#ops.rowsOf(matrix, rows), source.shape[2]);
      this.#ops.map("mulAdd", out, seen, narrow(weights, 2, place, 1), place === 0 ? 0 : out);
    });
  }

  /** The reverse of `weigh`: each input row gets the weighted sum of `vectors` over the output rows that see it. */
  spread(out: View, weights: View, vectors: View): void {
    const ops = this.#ops;
    const [rowCount, heads, width] = vectors.shape;
    const sums = ops.map("copy", ops.scratch([out.shape[0], heads * width]), 0);
    const terms = ops.scratch([rowCount, heads * width]);
    this.#places.forEach((rows, place) => {
      ops.map("mul", inBlocks(terms, width), vectors, narrow(weights, 2, place, 1));
      ops.addToRows(sums, terms, rows);
    });
    ops.map("copy", out, inBlocks(sums, width));
  }

  /** As a matrix of its own, so that gathering its rows moves nothing else. */
  #joinHeads(view: View): View {
    const [rows, heads, width] = view.shape;
    const matrix = this.#ops.scratch([rows, heads * width]);
    this.#ops.map("copy", inBlocks(matrix, width), view);
    return matrix;
  }
}

function behaviour(values: Values<typeof FIELDS>): Behaviour {
  const { numHeads, keyDim, valueDim, timeStride, outputContext, keyScale } = values;
  const { numLeftInputs: left, numLeftInputsRequired: leftRequired } = values;
  const { numRightInputs: right, numRightInputsRequired: rightRequired } = values;
  const size = left + 1 + right;
  check(left >= 0 && right >= 0, "Its numbers of left and right inputs cannot be negative");
  check(size > 1 && size <= MAX_UNROLLED_PARTS, `Its window must have 2 to ${MAX_UNROLLED_PARTS} frames, not ${size}`);
  check(leftRequired >= 0 && leftRequired <= left, `It cannot require ${leftRequired} of ${left} left inputs`);
  check(rightRequired >= 0 && rightRequired <= right, `It cannot require ${rightRequired} of ${right} right inputs`);
  check(timeStride > 0, `The time stride must be positive, not ${timeStride}`);
  check(timeStride * Math.max(left, right) <= MAX_OFFSET, `Its window reaches past the limit of ±${MAX_OFFSET} frames`);
  check(keyScale > 0 && keyScale <= 1, `The key scale must be above 0 and at most 1, not ${keyScale}`);

  const headInputDim = 2 * keyDim + valueDim + size;
  const headOutputDim = valueDim + (outputContext ? size : 0);
  const inputParts = (matrix: View) => splitColumns(inBlocks(matrix, headInputDim), [keyDim, valueDim, keyDim, size]);
  const outputParts = (matrix: View) => splitColumns(inBlocks(matrix, headOutputDim), [valueDim, size]);
  /** The input row of each output row's own frame, which holds its query. */
  const ownRows = ({ rows }: ForwardContext) => {
    const links = linksOf(rows);
    return links.rows.filter((_, entry) => links.slots[entry] === left);
  };
  return {
    inputDim: numHeads * headInputDim,
    outputDim: numHeads * headOutputDim,
    visitInputs(t, x, visit) {
      for (let i = -left; i <= right; i++) visit(t + i * timeStride, x, i >= -leftRequired && i <= rightRequired);
    },
    forward(context) {
      const { ops, input, output } = context;
      const window = new Window(context, size);
      const [keys, values] = inputParts(input);
      const [, , queries, scores] = inputParts(ops.rowsOf(input, ownRows(context)));
      const weights = ops.map("copy", ops.scratch(scores.shape), scores);
      window.addDots(weights, queries, keys, keyScale);
      const byHead = reshape(weights, [output.shape[0] * numHeads, size]) as View;
      ops.emit({ kind: "softmax", out: byHead, input: byHead, log: false });
      const [sums, weightsOut] = outputParts(output);
      window.weigh(sums, weights, values);
      if (outputContext) ops.map("copy", weightsOut, weights);
      return { weights };
    },
    backward(context) {
      const { ops, input, outputDeriv, inputDeriv } = context;
      if (!inputDeriv) return;
      const { weights } = context.memo;
      const window = new Window(context, size);
      const [keys, values] = inputParts(input);
      const [sumsDeriv, weightsOutDeriv] = outputParts(outputDeriv);
      const own = ownRows(context);
      const ownDeriv = ops.map("copy", ops.scratch([own.length, input.shape[1]]), 0);
      const [, , queriesDeriv, scoresDeriv] = inputParts(ownDeriv);

      const deriv = ops.map("copy", ops.scratch(weights.shape), outputContext ? weightsOutDeriv : 0);
      window.addDots(deriv, sumsDeriv, values, 1);
      const mean = ops.reduce("dot", ops.scratch([own.length, numHeads]), [deriv, weights]);
      ops.map("mul", scoresDeriv, ops.map("sub", deriv, deriv, unsqueeze(mean, 2)), weights);
      const dotsDeriv = ops.map("mul", deriv, scoresDeriv, keyScale);
      window.weigh(queriesDeriv, dotsDeriv, keys);
      ops.addToRows(ops.map("copy", inputDeriv, 0), ownDeriv, own);

      const [keysDeriv, valuesDeriv] = inputParts(inputDeriv);
      const [, , queries] = inputParts(ops.rowsOf(input, own));
      window.spread(keysDeriv, dotsDeriv, queries);
      window.spread(valuesDeriv, weights, sumsDeriv);
    },
  };
}

export const restrictedAttention = defineComponent({
  type: "RestrictedAttentionComponent",
  fields: FIELDS,
  init(config, { keyDim, numLeftInputs, numRightInputs }) {
    // For these settings a negative value asks for the default.
    const or = (given: number, fallback: number) => (given < 0 ? fallback : given);
    return {
      numLeftInputsRequired: or(config.integer("num-left-inputs-required", -1), numLeftInputs),
      numRightInputsRequired: or(config.integer("num-right-inputs-required", -1), numRightInputs),
      keyScale: or(config.float("key-scale", -1), Math.fround(1 / Math.sqrt(keyDim))),
    };
  },
  behaviour,
});
