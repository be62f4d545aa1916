/**
 * One row times a b whose columns are contiguous, which is also a row-major matrix times a vector. Each element
 * of b is used once, so packing would cost more than the product. Instead it is transposed in registers.
 */

import { CHAIN } from "../../../src/ops/summation";
import { lanes, madd } from "../common/simd";
import { PANEL_BYTES } from "./micro";
import { Slab } from "./slab";

/**
 * One whole panel at a time: more columns at once would evict each other when their stride is a power of two.
 * The slab holds whole chains.
 */
export function oneRowByColumns<T>(slab: Slab, a: usize, sums: usize): void {
  const column = slab.bColumnStride, half = lanes<T>() * column;
  for (let panel = 0; panel < slab.panels; panel++, sums += PANEL_BYTES) {
    let b = slab.b + panel * slab.panelStride, at = a;
    for (let done = 0; done < slab.depth; done += CHAIN) {
      const depth = min(CHAIN, slab.depth - done);
      const whole = at + (depth & -lanes<T>()) * sizeof<T>(), end = at + depth * sizeof<T>();
      let c0 = i32x4.splat(0), c1 = c0;
      for (; at != whole; at += 16, b += 16) {
        c0 = addSquare<T>(c0, at, b, column);
        // Never taken, as in `oneRow`.
        if (at == 0) break;
        c1 = addSquare<T>(c1, at, b + half, column);
      }
      for (; at != end; at += sizeof<T>(), b += sizeof<T>()) {
        c0 = madd<T>(v128.load_splat<T>(at), gather<T>(b, column), c0);
        c1 = madd<T>(v128.load_splat<T>(at), gather<T>(b + half, column), c1);
      }
      if (slab.adds || done > 0) { c0 = v128.add<T>(c0, v128.load(sums)); c1 = v128.add<T>(c1, v128.load(sums, 16)); }
      v128.store(sums, c0); v128.store(sums, c1, 16);
    }
  }
}

/** Adds as many steps of k as a vector has lanes, in order, to the sums of as many columns. */
@inline
function addSquare<T>(sum: v128, a: usize, b: usize, column: isize): v128 {
  const p = v128.load(b), q = v128.load(b + column);
  if (sizeof<T>() == 8) {
    sum = madd<T>(v128.load_splat<T>(a), i64x2.shuffle(p, q, 0, 2), sum);
    return madd<T>(v128.load_splat<T>(a, 8), i64x2.shuffle(p, q, 1, 3), sum);
  }
  const r = v128.load(b + 2 * column), s = v128.load(b + 3 * column);
  const pqLow = i32x4.shuffle(p, q, 0, 4, 1, 5), rsLow = i32x4.shuffle(r, s, 0, 4, 1, 5);
  sum = madd<T>(v128.load_splat<T>(a), i64x2.shuffle(pqLow, rsLow, 0, 2), sum);
  sum = madd<T>(v128.load_splat<T>(a, 4), i64x2.shuffle(pqLow, rsLow, 1, 3), sum);
  const pqHigh = i32x4.shuffle(p, q, 2, 6, 3, 7), rsHigh = i32x4.shuffle(r, s, 2, 6, 3, 7);
  sum = madd<T>(v128.load_splat<T>(a, 8), i64x2.shuffle(pqHigh, rsHigh, 0, 2), sum);
  return madd<T>(v128.load_splat<T>(a, 12), i64x2.shuffle(pqHigh, rsHigh, 1, 3), sum);
}

@inline
function gather<T>(from: usize, stride: isize): v128 {
  const two = v128.load_lane<T>(from + stride, v128.load_splat<T>(from), 1);
  if (sizeof<T>() == 8) return two;
  return v128.load_lane<f32>(from + 3 * stride, v128.load_lane<f32>(from + 2 * stride, two, 2), 3);
}
