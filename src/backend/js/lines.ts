/** Views of any rank and strides, cut into short dense lines so that the arithmetic is written as simple loops. */

import { ARRAY_TYPES, type DType, type TypedArray } from "../../base/dtype.js";
import type { Axis } from "../axes.js";

export const LINE_LENGTH = 1024;

/** Calls `visit` with each operand's offset at every position of `axes`, in row-major order. */
export function forEachPosition(axes: readonly Axis[], offsets: number[], visit: () => void, level = 0): void {
  if (level === axes.length) {
    visit();
    return;
  }
  const { length, strides } = axes[level];
  for (let i = 0; i < length; i++) {
    forEachPosition(axes, offsets, visit, level + 1);
    advance(offsets, strides, 1);
  }
  advance(offsets, strides, -length);
}

/** As `forEachPosition`, but takes up to LINE_LENGTH positions of the last axis, `line`, at a time. */
export function forEachLine(outer: readonly Axis[], line: Axis, offsets: number[], visit: (n: number) => void): void {
  forEachPosition(outer, offsets, () => {
    for (let done = 0; done < line.length; done += LINE_LENGTH) {
      const n = Math.min(LINE_LENGTH, line.length - done);
      visit(n);
      advance(offsets, line.strides, n);
    }
    advance(offsets, line.strides, -line.length);
  });
}

function advance(offsets: number[], strides: readonly number[], steps: number): void {
  for (let operand = 0; operand < offsets.length; operand++) offsets[operand] += steps * strides[operand];
}

const buffers: Record<DType, TypedArray[]> = { float32: [], float64: [], int32: [] };

/** Room for one line of an operand. Its contents last until the next op. */
export function lineBuffer(dtype: DType, operand: number): TypedArray {
  buffers[dtype][operand] ??= new ARRAY_TYPES[dtype](LINE_LENGTH);
  return buffers[dtype][operand];
}

/** A line as a dense array: in place if it is one, and otherwise copied to `buffer`. */
export function readLine(data: TypedArray, offset: number, stride: number, n: number, buffer: TypedArray): TypedArray {
  if (stride === 1) return data.subarray(offset, offset + n);
  for (let i = 0; i < n; i++) buffer[i] = data[offset + i * stride];
  return buffer;
}
