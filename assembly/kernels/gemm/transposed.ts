/**
 * One or two rows times a b whose columns are contiguous, which is also a row-major matrix times as many vectors. Each element
 * of b is used so little that packing would cost more than the product. Instead it is transposed in registers.
 */

import { CHAIN } from "../../../src/ops/summation";
import { lanes, madd } from "../common/simd";
import { PANEL_BYTES } from "./micro";
import { Slab } from "./slab";

/** With more rows, the time goes in arithmetic, and packing pays. */
export const MOST_ROWS_BY_COLUMNS = 2;

/**
 * One whole panel at a time: more columns at once would evict each other when their stride is a power of two.
 * The slab holds whole chains.
 */
export function rowsByColumns<T>(slab: Slab, a: usize, sums: usize, rows: i32): void {
  for (let panel = 0; panel < slab.panels; panel++, sums += PANEL_BYTES) {
    for (let k = 0; k < slab.depth; k += CHAIN) {
      const b = slab.b + panel * slab.panelStride + k * sizeof<T>(), depth = min(CHAIN, slab.depth - k);
      if (rows == 2) chainOfTwoRows<T>(slab, a + k * sizeof<T>(), b, sums, depth, slab.adds || k > 0);
      else chainOfOneRow<T>(slab, a + k * sizeof<T>(), b, sums, depth, slab.adds || k > 0);
    }
  }
}

// Written as the two arms of one `if`, these would be merged into a loop that tests `two`.

function chainOfOneRow<T>(slab: Slab, a: usize, b: usize, sums: usize, depth: i32, adds: bool): void {
  oneChain<T>(slab, a, b, sums, depth, adds, false);
}

function chainOfTwoRows<T>(slab: Slab, a: usize, b: usize, sums: usize, depth: i32, adds: bool): void {
  oneChain<T>(slab, a, b, sums, depth, adds, true);
}

/** One row by one panel, or with `two`, which is a constant, two rows. V8 shares the shuffles between them. */
@inline
function oneChain<T>(slab: Slab, a: usize, b: usize, sums: usize, depth: i32, adds: bool, two: bool): void {
  const size = sizeof<T>(), column = slab.bColumnStride, half = lanes<T>() * column;
  const whole = a + (depth & -lanes<T>()) * size, end = a + depth * size;
  let c0 = i32x4.splat(0), c1 = c0, c2 = c0, c3 = c0, below = a + slab.aRowStride;
  let p: v128, q: v128, r = c0, s = c0;
  for (; a != whole; a += 16, below += 16, b += 16) {
    p = v128.load(b); q = v128.load(b + column);
    if (size == 4) { r = v128.load(b + 2 * column); s = v128.load(b + 3 * column); }
    c0 = addSquare<T>(c0, a, p, q, r, s);
    if (two) c2 = addSquare<T>(c2, below, p, q, r, s);
    // Never taken, as in `oneRow`.
    if (a == 0) break;
    const right = b + half;
    p = v128.load(right); q = v128.load(right + column);
    if (size == 4) { r = v128.load(right + 2 * column); s = v128.load(right + 3 * column); }
    c1 = addSquare<T>(c1, a, p, q, r, s);
    if (two) c3 = addSquare<T>(c3, below, p, q, r, s);
  }
  for (; a != end; a += size, below += size, b += size) {
    p = gather<T>(b, column); q = gather<T>(b + half, column);
    r = v128.load_splat<T>(a); c0 = madd<T>(r, p, c0); c1 = madd<T>(r, q, c1);
    if (two) { r = v128.load_splat<T>(below); c2 = madd<T>(r, p, c2); c3 = madd<T>(r, q, c3); }
  }
  endChain<T>(sums, c0, c1, adds);
  if (two) endChain<T>(sums + slab.sumsStride, c2, c3, adds);
}

/** Adds as many steps of k as a vector has lanes, in order, to the sums of as many columns: p, q, and for f32 r and s. */
@inline
function addSquare<T>(sum: v128, a: usize, p: v128, q: v128, r: v128, s: v128): v128 {
  if (sizeof<T>() == 8) {
    sum = madd<T>(v128.load_splat<T>(a), i64x2.shuffle(p, q, 0, 2), sum);
    return madd<T>(v128.load_splat<T>(a, 8), i64x2.shuffle(p, q, 1, 3), sum);
  }
  const pqLow = i32x4.shuffle(p, q, 0, 4, 1, 5), rsLow = i32x4.shuffle(r, s, 0, 4, 1, 5);
  sum = madd<T>(v128.load_splat<T>(a), i64x2.shuffle(pqLow, rsLow, 0, 2), sum);
  sum = madd<T>(v128.load_splat<T>(a, 4), i64x2.shuffle(pqLow, rsLow, 1, 3), sum);
  const pqHigh = i32x4.shuffle(p, q, 2, 6, 3, 7), rsHigh = i32x4.shuffle(r, s, 2, 6, 3, 7);
  sum = madd<T>(v128.load_splat<T>(a, 8), i64x2.shuffle(pqHigh, rsHigh, 0, 2), sum);
  return madd<T>(v128.load_splat<T>(a, 12), i64x2.shuffle(pqHigh, rsHigh, 1, 3), sum);
}

@inline
function endChain<T>(sums: usize, left: v128, right: v128, adds: bool): void {
  if (adds) { left = v128.add<T>(left, v128.load(sums)); right = v128.add<T>(right, v128.load(sums, 16)); }
  v128.store(sums, left); v128.store(sums, right, 16);
}

@inline
function gather<T>(from: usize, stride: isize): v128 {
  const two = v128.load_lane<T>(from + stride, v128.load_splat<T>(from), 1);
  if (sizeof<T>() == 8) return two;
  return v128.load_lane<f32>(from + 3 * stride, v128.load_lane<f32>(from + 2 * stride, two, 2), 3);
}
