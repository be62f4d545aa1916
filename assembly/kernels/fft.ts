/** Rows are interleaved in the workspace, a vector's lanes at a time, and transformed there. n real values are n/2 points. */

import { copyBlock } from "./common/copy-block";
import { lanes, madd } from "./common/simd";
import { cosAt, POINT, sinAt, transform, turnedImaginary, turnedReal } from "./fft/stages";
import { Fft } from "./structs.generated";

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
function storeBin<T>(p: Fft, row: i32, rows: i32, bin: i32, re: v128, im: v128): void {
  if (p.outIm.address) storeLanes<T>(p.outIm.at(row, bin), p.outIm.rowStride, rows, im);
  else re = madd<T>(re, re, v128.mul<T>(im, im));
  storeLanes<T>(p.out.at(row, bin), p.out.rowStride, rows, re);
}

/** Where the transform has left point k. No table can lead outside the points. */
@inline
function pointAt(p: Fft, points: usize, k: i32): usize {
  return points + POINT * min<u32>(load<u32>(p.order.address + 4 * k), p.order.columns - 1);
}

function storeComplex<T>(p: Fft, points: usize, row: i32, rows: i32): void {
  for (let k = 0; k < p.order.columns; k++) {
    const point = pointAt(p, points, k);
    storeBin<T>(p, row, rows, k, v128.load(point), v128.load(point, 16));
  }
}

/** Points k and n/2 − k give the transforms of the even and the odd values, and those give bins k and n/2 − k. */
function storeReal<T>(p: Fft, points: usize, row: i32, rows: i32): void {
  const count = p.order.columns, half = v128.splat<T>(0.5);
  for (let k = 0, root = p.roots.address, mirror = points; 2 * k <= count; k++, root += 2 * sizeof<T>()) {
    const point = pointAt(p, points, k);
    const re = v128.mul<T>(v128.load(point), half), im = v128.mul<T>(v128.load(point, 16), half);
    const mirrorRe = v128.mul<T>(v128.load(mirror), half), mirrorIm = v128.mul<T>(v128.load(mirror, 16), half);
    const evenRe = v128.add<T>(re, mirrorRe), evenIm = v128.sub<T>(im, mirrorIm);
    const oddRe = v128.add<T>(im, mirrorIm), oddIm = v128.sub<T>(mirrorRe, re);
    const cos = cosAt<T>(root), sin = sinAt<T>(root);
    const turnedRe = turnedReal<T>(oddRe, oddIm, cos, sin), turnedIm = turnedImaginary<T>(oddRe, oddIm, cos, sin);
    storeBin<T>(p, row, rows, count - k, v128.sub<T>(evenRe, turnedRe), v128.sub<T>(turnedIm, evenIm));
    storeBin<T>(p, row, rows, k, v128.add<T>(evenRe, turnedRe), v128.add<T>(evenIm, turnedIm));
    mirror = pointAt(p, points, count - k - 1);
  }
}

/** An item is four rows. */
export function fft<T>(p: Fft, start: i32, end: i32, workspace: usize): void {
  const re = p.re, im = p.im, n = re.columns, count = <usize>p.order.columns, last = min(4 * end, re.rows);
  for (let row = 4 * start; row < last; row += lanes<T>()) {
    const rows = min(lanes<T>(), last - row);
    // Stale values in an unused lane could be subnormal, and so slow.
    if (rows < lanes<T>()) memory.fill(workspace, 0, count * POINT);
    copyBlock<T>(workspace, im.address ? POINT : 16, sizeof<T>(), re.at(row, 0), re.columnStride, re.rowStride, n, rows);
    if (im.address) copyBlock<T>(workspace + 16, POINT, sizeof<T>(), im.at(row, 0), im.columnStride, im.rowStride, n, rows);
    transform<T>(workspace, count, p.roots.address, (im.address ? 2 : 4) * sizeof<T>(), workspace + count * POINT);
    if (im.address) storeComplex<T>(p, workspace, row, rows);
    else storeReal<T>(p, workspace, row, rows);
  }
}
