/** Views of a matrix whose columns fall into equal blocks. */

import { narrow, permute, splitAxis, transpose } from "../../../base/layout.js";
import type { View } from "../../../ops/view.js";
import type { Emitter } from "./component.js";

/** [row, block, column of the block]. A vector of `blockDim` values broadcasts to it. */
export function inBlocks(matrix: View, blockDim: number): View {
  return splitAxis(matrix, 1, [matrix.shape[1] / blockDim, blockDim]);
}

/** With the column of the block first, so that a reduction into `blockDim` values covers all rows and blocks. */
export function byColumn(matrix: View, blockDim = matrix.shape[1]): View {
  return blockDim === matrix.shape[1] ? transpose(matrix) : permute(inBlocks(matrix, blockDim), [2, 0, 1]);
}

/** A vector parameter, repeated to make up `dim` values. */
export function repeated(ops: Emitter, vector: Float32Array, dim: number): View {
  if (vector.length === dim) return ops.parameter(vector);
  return ops.derived(vector, "repeated", [dim], (once, out) => {
    once.map("copy", splitAxis(out, 0, [dim / vector.length, vector.length]), once.parameter(vector));
  });
}

/** Adds the derivative of a bias or an offset, which may be shared between blocks, to its gradient. */
export function addBiasGradient(ops: Emitter, bias: Float32Array, outputDeriv: View): void {
  ops.reduce("sum", ops.gradient(bias), [byColumn(outputDeriv, bias.length)], { beta: 1 });
}

/** out = scale·source. With a scale of 1 it is a plain copy, which costs nothing in place. */
export function scaleInto(ops: Emitter, out: View, source: View, scale: number): void {
  if (scale === 1) ops.map("copy", out, source);
  else ops.map("mul", out, source, scale);
}

/** Cuts the last axis into consecutive parts of the given widths. */
export function splitColumns(view: View, widths: readonly number[]): View[] {
  let end = 0;
  return widths.map((width) => {
    end += width;
    return narrow(view, view.shape.length - 1, end - width, width);
  });
}
