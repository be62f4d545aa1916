/**
 * The epilogue: applies alpha, beta, bias, ReLU, scale, offset and residual to a strip of sums still in the first-level
 * cache. It fuses no multiply-add, so it rounds alike in every build.
 */

import { copyBlock } from "../common/copy-block";
import { PANEL_BYTES } from "./micro";
import { Gemm } from "../structs.generated";

/**
 * Turns the sums of `rows` × `columns` elements at (`row`, `column`) of a product into results, and stores them.
 * Operands without unit stride pass through `spare`, which has room for twice the sums.
 */
export function finish<T>(
  p: Gemm, product: i32, row: i32, column: i32, rows: i32, columns: i32, sums: usize, sumsStride: isize, spare: usize,
): void {
  const size = <isize>sizeof<T>();
  const out = p.out.at(row, column) + product * p.outBatchStride;
  let old = out, oldRow = p.out.rowStride;
  if (p.beta != 0 && p.out.columnStride != size) {
    copyBlock<T>((old = spare), (oldRow = sumsStride), size, out, p.out.rowStride, p.out.columnStride, rows, columns);
  }
  let residual = p.residual.at(row, column) + product * p.residualBatchStride, residualRow = p.residual.rowStride;
  if (p.residual.address && p.residual.columnStride != size) {
    const copy = spare + rows * sumsStride;
    copyBlock<T>(copy, sumsStride, size, residual, residualRow, p.residual.columnStride, rows, columns);
    residual = copy;
    residualRow = sumsStride;
  }

  // Whole panels go straight to a contiguous `out`. The rest are finished where they are, and then copied.
  const bytes = columns * size;
  const direct = p.out.columnStride == size ? bytes & -PANEL_BYTES : 0;
  for (let i = 0; i < rows; i++) {
    const from = sums + i * sumsStride;
    finishRow<T>(p, out + i * p.out.rowStride, from, old + i * oldRow, residual + i * residualRow, column * size, 0, direct);
    if (direct < bytes) finishRow<T>(p, from, from, old + i * oldRow, residual + i * residualRow, column * size, direct, bytes);
  }
  if (direct < bytes) {
    copyBlock<T>(out + direct, p.out.rowStride, p.out.columnStride, sums + direct, sumsStride, size, rows, <i32>((bytes - direct) / size));
  }
}

/** Finishes bytes `start` to `end` of one row, in whole panels. The row starts at byte `first` of bias, scale and offset. */
function finishRow<T>(
  p: Gemm, to: usize, sums: usize, old: usize, residual: usize, first: isize, start: isize, end: isize,
): void {
  const alpha = v128.splat<T>(<T>p.alpha), beta = v128.splat<T>(<T>p.beta);
  const residualScale = v128.splat<T>(<T>p.residualScale), zero = i32x4.splat(0);
  const accumulates = p.beta != 0;
  for (let at = start; at < end; at += PANEL_BYTES) {
    let x = v128.mul<T>(v128.load(sums + at), alpha), y = v128.mul<T>(v128.load(sums + at, 16), alpha);
    if (accumulates) {
      x = v128.add<T>(x, v128.mul<T>(v128.load(old + at), beta));
      y = v128.add<T>(y, v128.mul<T>(v128.load(old + at, 16), beta));
    }
    if (p.bias) {
      x = v128.add<T>(x, v128.load(p.bias + first + at));
      y = v128.add<T>(y, v128.load(p.bias + first + at, 16));
    }
    if (p.relu) {
      // Keeps NaN, as `max` does, in a quarter of its instructions.
      x = v128.andnot(x, v128.le<T>(x, zero));
      y = v128.andnot(y, v128.le<T>(y, zero));
    }
    if (p.scale) {
      x = v128.mul<T>(x, v128.load(p.scale + first + at));
      y = v128.mul<T>(y, v128.load(p.scale + first + at, 16));
    }
    if (p.offset) {
      x = v128.add<T>(x, v128.load(p.offset + first + at));
      y = v128.add<T>(y, v128.load(p.offset + first + at, 16));
    }
    if (p.residual.address) {
      x = v128.add<T>(x, v128.mul<T>(v128.load(residual + at), residualScale));
      y = v128.add<T>(y, v128.mul<T>(v128.load(residual + at, 16), residualScale));
    }
    v128.store(to + at, x);
    v128.store(to + at, y, 16);
  }
}
