/** Rows are interleaved in the workspace, a vector's lanes at a time, and transformed there. n real values are n/2 points. */

import { copyBlock } from "./common/copy-block";
import { lanes, madd } from "./common/simd";
import { cosAt, POINT, sinAt, transform, turnedImaginary, turnedReal } from "./fft/stages";
import { View } from "./launch";
import { Fft } from "./structs.generated";

/** Makes each column of some rows a vector. Unused lanes repeat the first row, since stale values could be slow subnormals. */
function interleave<T>(to: usize, step: usize, matrix: View, row: i32, rows: i32): void {
  const stride = matrix.columnStride;
  if (rows < lanes<T>()) {
    let at = to, from = matrix.at(row, 0), left = matrix.columns;
    for (; left >= 2; left -= 2, at += 2 * step, from += 2 * stride) {
      v128.store(at, v128.load_splat<T>(from));
      v128.store(at + step, v128.load_splat<T>(from + stride));
    }
    if (left > 0) v128.store(at, v128.load_splat<T>(from));
    if (rows == 1) return;
  }
  copyBlock<T>(to, step, sizeof<T>(), matrix.at(row, 0), stride, matrix.rowStride, matrix.columns, rows);
}

/** Stores the first `rows` lanes, `stride` apart. */
@inline
function storeLanes<T>(to: usize, stride: isize, rows: i32, values: v128): void {
  v128.store_lane<T>(to, values, 0);
  if (rows > 1) v128.store_lane<T>(to + stride, values, 1);
  if (sizeof<T>() == 4) {
    if (rows > 2) v128.store_lane<f32>(to + 2 * stride, values, 2);
    if (rows > 3) v128.store_lane<f32>(to + 3 * stride, values, 3);
  }
}

@inline
function storeBin<T>(to: usize, stride: isize, toIm: usize, strideIm: isize, hasIm: bool, rows: i32, re: v128, im: v128): void {
  if (hasIm) storeLanes<T>(toIm, strideIm, rows, im);
  else re = madd<T>(re, re, v128.mul<T>(im, im));
  storeLanes<T>(to, stride, rows, re);
}

/** Where the transform has left the point that `entry` of the order names. No table can lead outside the points. */
@inline
function pointAt(points: usize, count: i32, entry: usize): usize {
  return points + POINT * min<u32>(load<u32>(entry), count - 1);
}

/**
 * For real values, points k and n/2 − k give the transforms of the even and the odd ones, and those give bins k and
 * n/2 − k. The parameters are read once, since the compiler must assume that each store changes them.
 */
@inline
function storeBins<T>(p: Fft, points: usize, row: i32, rows: i32, isComplex: bool, hasIm: bool): void {
  const count = p.order.columns, order = p.order.address;
  const to = p.out.at(row, 0), stride = p.out.rowStride, step = p.out.columnStride;
  const toIm = p.outIm.at(row, 0), strideIm = p.outIm.rowStride, stepIm = p.outIm.columnStride;
  if (isComplex) {
    for (let k = 0; k < count; k++) {
      const point = pointAt(points, count, order + 4 * k);
      storeBin<T>(to + k * step, stride, toIm + k * stepIm, strideIm, hasIm, rows, v128.load(point), v128.load(point, 16));
    }
    return;
  }
  const half = v128.splat<T>(0.5);
  for (let k = 0, j = count, root = p.roots.address, mirror = points; k <= j; k++, root += 2 * sizeof<T>()) {
    const point = pointAt(points, count, order + 4 * k);
    const re = v128.mul<T>(v128.load(point), half), im = v128.mul<T>(v128.load(point, 16), half);
    const mirrorRe = v128.mul<T>(v128.load(mirror), half), mirrorIm = v128.mul<T>(v128.load(mirror, 16), half);
    const evenRe = v128.add<T>(re, mirrorRe), evenIm = v128.sub<T>(im, mirrorIm);
    const oddRe = v128.add<T>(im, mirrorIm), oddIm = v128.sub<T>(mirrorRe, re);
    const cos = cosAt<T>(root), sin = sinAt<T>(root);
    const turnedRe = turnedReal<T>(oddRe, oddIm, cos, sin), turnedIm = turnedImaginary<T>(oddRe, oddIm, cos, sin);
    storeBin<T>(to + j * step, stride, toIm + j * stepIm, strideIm, hasIm, rows, v128.sub<T>(evenRe, turnedRe), v128.sub<T>(turnedIm, evenIm));
    storeBin<T>(to + k * step, stride, toIm + k * stepIm, strideIm, hasIm, rows, v128.add<T>(evenRe, turnedRe), v128.add<T>(evenIm, turnedIm));
    mirror = pointAt(points, count, order + 4 * --j);
  }
}

/** An item is four rows. */
export function fft<T>(p: Fft, start: i32, end: i32, workspace: usize): void {
  const re = p.re, im = p.im, count = <usize>p.order.columns, last = min(4 * end, re.rows);
  for (let row = 4 * start; row < last; row += lanes<T>()) {
    const rows = min(lanes<T>(), last - row);
    interleave<T>(workspace, im.address ? POINT : 16, re, row, rows);
    if (im.address) interleave<T>(workspace + 16, POINT, im, row, rows);
    transform<T>(workspace, count, p.roots.address, (im.address ? 2 : 4) * sizeof<T>(), workspace + count * POINT);
    // The audio features' case is compiled apart, without its branches.
    if (sizeof<T>() == 4 && !(im.address | p.outIm.address) && rows == 4) storeBins<T>(p, workspace, row, 4, false, false);
    else storeBins<T>(p, workspace, row, rows, im.address != 0, p.outIm.address != 0);
  }
}
