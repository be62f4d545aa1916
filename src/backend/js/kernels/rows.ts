import { ARRAY_TYPES } from "../../../base/dtype.js";
import type { CheckIndexesOp } from "../../../ops/defs/check-indexes.js";
import { indexError } from "../../../ops/defs/check-indexes.js";
import type { AddRowsMultiOp, CopyRowsOp } from "../../../ops/defs/gather.js";
import type { ScatterRowsOp } from "../../../ops/defs/scatter-rows.js";
import { elementsOf, rowOf, vectorOf } from "../../../ops/reference/host-block.js";
import { CHAIN } from "../../../ops/summation.js";
import type { View } from "../../../ops/view.js";

export function scatterRows({ out, source, indexes, add }: ScatterRowsOp): void {
  const [to, from, chosen] = [elementsOf(out), elementsOf(source), vectorOf(indexes)];
  const [toStep, fromStep] = [out.strides[1], source.strides[1]];
  for (let i = 0; i < chosen.length; i++) {
    if (chosen[i] < 0 || chosen[i] >= out.shape[0]) continue;
    let at = out.offset + chosen[i] * out.strides[0];
    let origin = source.offset + i * source.strides[0];
    for (let left = out.shape[1]; left > 0; left--, at += toStep, origin += fromStep) {
      to[at] = add ? to[at] + from[origin] : from[origin];
    }
  }
}

export function copyRows({ out, source, indexes }: CopyRowsOp): void {
  const [rows, cols] = out.shape;
  const to = elementsOf(out);
  const from = elementsOf(source);
  const toStep = out.strides[1];
  const fromStep = source.strides[1];
  const chosen = vectorOf(indexes);
  for (let i = 0; i < rows && cols > 0; i++) {
    const start = out.offset + i * out.strides[0];
    const origin = source.offset + chosen[i] * source.strides[0];
    if (!hasRow(source, chosen[i])) for (let j = 0; j < cols; j++) to[start + j * toStep] = 0;
    else if (toStep === 1 && fromStep === 1) to.set(rowOf(source, chosen[i]), start);
    else for (let j = 0; j < cols; j++) to[start + j * toStep] = from[origin + j * fromStep];
  }
}

export function addRowsMulti({ out, sources, starts, entries, alpha, beta }: AddRowsMultiOp): void {
  const [rows, cols] = out.shape;
  const to = elementsOf(out);
  const step = out.strides[1];
  const bounds = vectorOf(starts);
  const pairs = elementsOf(entries).subarray(entries.offset);
  const integers = out.dtype === "int32";
  // Within a chain each partial sum is rounded, as in the kernels and in Kaldi. Pooled standard deviations show the difference.
  const sums = new ARRAY_TYPES[out.dtype](cols);
  const carried = integers ? new Int32Array(cols) : new Float64Array(cols);
  for (let i = 0; i < rows; i++) {
    sums.fill(0);
    let terms = 0;
    for (let entry = Math.max(bounds[i], 0); entry < Math.min(bounds[i + 1], entries.shape[0]); entry++) {
      const source = sources[pairs[2 * entry]];
      const row = pairs[2 * entry + 1];
      if (!hasRow(source, row)) continue;
      const from = elementsOf(source);
      const origin = source.offset + row * source.strides[0];
      const fromStep = source.strides[1];
      for (let j = 0; j < cols; j++) sums[j] += from[origin + j * fromStep];
      if (++terms % CHAIN !== 0) continue;
      for (let j = 0; j < cols; j++) carried[j] = sums[j] + (terms > CHAIN ? carried[j] : 0);
      sums.fill(0);
    }
    if (terms >= CHAIN) for (let j = 0; j < cols; j++) sums[j] += carried[j];
    for (let j = 0, at = out.offset + i * out.strides[0]; j < cols; j++, at += step) {
      if (integers) to[at] = Math.imul(alpha, sums[j]) + Math.imul(beta, to[at]);
      else to[at] = beta === 0 ? alpha * sums[j] : alpha * sums[j] + beta * to[at];
    }
  }
}

function hasRow(matrix: View | undefined, row: number): matrix is View {
  return matrix !== undefined && row >= 0 && row < matrix.shape[0];
}

export function checkIndexes({ out, indexes, lowest, limit, fromEnd }: CheckIndexesOp): void {
  const [to, from] = [vectorOf(out), elementsOf(indexes)];
  for (let i = 0; i < to.length; i++) {
    to[i] = from[indexes.offset + i * indexes.strides[0]];
    if (to[i] < lowest || to[i] >= limit) throw indexError(to[i], lowest, limit);
    if (to[i] < 0 && fromEnd) to[i] += limit;
  }
}
