/** The micro-kernels of sevens.ts: three rows by one tap's panel, and two by the sum or the difference of both taps'. */

import { CHAIN } from "../../../src/ops/summation";
import { madd } from "../common/simd";
import { PANEL_BYTES, TURN_DEPTH } from "./micro";
import { Slab } from "./slab";
import { SUMS_STRIDE } from "./winograd";

/** The bytes that five rows of left factors take for each k. They are interleaved: four k of the first row, of the second, … */
export const FACTOR_BYTES: i32 = 5 * sizeof<f32>();

/** The bytes of the sums of half a group: five products. */
export const HALF: isize = 5 * SUMS_STRIDE;

/** Multiplies both halves of each group by one panel, over `depth` of k. `hasSums` says that a chain came before. */
export function groupsByPanel(slab: Slab, a: usize, b: usize, sums: usize, groups: i32, depth: i32, hasSums: bool): void {
  const half = depth * FACTOR_BYTES, tapStride = slab.tapStride;
  for (let k = 0; k < depth; hasSums = true) {
    const chain = hasSums ? sums + slab.unfinished : sums, start = k, end = min(k + CHAIN, depth);
    for (let turn = 0; k < end; k += turn) {
      // The last turn takes what would be too short for one.
      turn = end - k < TURN_DEPTH + TURN_DEPTH / 4 ? end - k : TURN_DEPTH;
      const own = b + k * PANEL_BYTES, bytes = turn * FACTOR_BYTES;
      let from = a + k * FACTOR_BYTES, to = chain;
      for (let i = 0; i < groups; i++, from += 2 * half, to += 2 * HALF) {
        fiveBySum(from, from + bytes, own, own + tapStride, to, k > start);
        fiveByDifference(from + half, from + half + bytes, own + tapStride, own, to + HALF, k > start);
      }
    }
    for (let at: isize = 0; hasSums && at < groups * 2 * HALF; at += SUMS_STRIDE) {
      v128.store(sums + at, f32x4.add(v128.load(sums + at), v128.load(chain + at)));
      v128.store(sums + at, f32x4.add(v128.load(sums + at, 16), v128.load(chain + at, 16)), 16);
    }
  }
}

function fiveBySum(a: usize, end: usize, own: usize, other: usize, sums: usize, resumes: bool): void {
  fiveRows(a, end, own, other, sums, resumes, false);
}

function fiveByDifference(a: usize, end: usize, own: usize, other: usize, sums: usize, resumes: bool): void {
  fiveRows(a, end, own, other, sums, resumes, true);
}

@inline
function join(own: v128, other: v128, subtracts: bool): v128 {
  return subtracts ? f32x4.sub(own, other) : f32x4.add(own, other);
}

@inline
function fiveRows(a: usize, end: usize, own: usize, other: usize, sums: usize, resumes: bool, subtracts: bool): void {
  let c0 = i32x4.splat(0), c1 = c0, c2 = c0, c3 = c0, c4 = c0, c5 = c0, c6 = c0, c7 = c0, c8 = c0, c9 = c0;
  if (resumes) {
    c0 = v128.load(sums); c1 = v128.load(sums, 16);
    c2 = v128.load(sums, SUMS_STRIDE); c3 = v128.load(sums, SUMS_STRIDE + 16);
    c4 = v128.load(sums, 2 * SUMS_STRIDE); c5 = v128.load(sums, 2 * SUMS_STRIDE + 16);
    c6 = v128.load(sums, 3 * SUMS_STRIDE); c7 = v128.load(sums, 3 * SUMS_STRIDE + 16);
    c8 = v128.load(sums, 4 * SUMS_STRIDE); c9 = v128.load(sums, 4 * SUMS_STRIDE + 16);
  }
  let x: v128, left: v128, right: v128;
  // Unrolled by hand: fewer steps are slower, and a helper could not change the sums.
  // Only the last exit is ever taken. The others keep V8 from hoisting loads, for which no register is left.
  for (; ; own += 4 * PANEL_BYTES, other += 4 * PANEL_BYTES) {
    left = v128.load(own); right = v128.load(own, 16);
    x = v128.load32_splat(a); c0 = madd<f32>(x, left, c0); c1 = madd<f32>(x, right, c1);
    x = v128.load32_splat(a, 16); c2 = madd<f32>(x, left, c2); c3 = madd<f32>(x, right, c3);
    if (a == 0) break;
    x = v128.load32_splat(a, 32); c4 = madd<f32>(x, left, c4); c5 = madd<f32>(x, right, c5);
    if (a == 1) break;
    left = join(left, v128.load(other), subtracts); right = join(right, v128.load(other, 16), subtracts);
    x = v128.load32_splat(a, 48); c6 = madd<f32>(x, left, c6); c7 = madd<f32>(x, right, c7);
    if (a == 2) break;
    x = v128.load32_splat(a, 64); c8 = madd<f32>(x, left, c8); c9 = madd<f32>(x, right, c9);
    if ((a += 4) == end) break;
    left = v128.load(own, 32); right = v128.load(own, 48);
    x = v128.load32_splat(a); c0 = madd<f32>(x, left, c0); c1 = madd<f32>(x, right, c1);
    x = v128.load32_splat(a, 16); c2 = madd<f32>(x, left, c2); c3 = madd<f32>(x, right, c3);
    if (a == 0) break;
    x = v128.load32_splat(a, 32); c4 = madd<f32>(x, left, c4); c5 = madd<f32>(x, right, c5);
    if (a == 1) break;
    left = join(left, v128.load(other, 32), subtracts); right = join(right, v128.load(other, 48), subtracts);
    x = v128.load32_splat(a, 48); c6 = madd<f32>(x, left, c6); c7 = madd<f32>(x, right, c7);
    if (a == 2) break;
    x = v128.load32_splat(a, 64); c8 = madd<f32>(x, left, c8); c9 = madd<f32>(x, right, c9);
    if ((a += 4) == end) break;
    left = v128.load(own, 64); right = v128.load(own, 80);
    x = v128.load32_splat(a); c0 = madd<f32>(x, left, c0); c1 = madd<f32>(x, right, c1);
    x = v128.load32_splat(a, 16); c2 = madd<f32>(x, left, c2); c3 = madd<f32>(x, right, c3);
    if (a == 0) break;
    x = v128.load32_splat(a, 32); c4 = madd<f32>(x, left, c4); c5 = madd<f32>(x, right, c5);
    if (a == 1) break;
    left = join(left, v128.load(other, 64), subtracts); right = join(right, v128.load(other, 80), subtracts);
    x = v128.load32_splat(a, 48); c6 = madd<f32>(x, left, c6); c7 = madd<f32>(x, right, c7);
    if (a == 2) break;
    x = v128.load32_splat(a, 64); c8 = madd<f32>(x, left, c8); c9 = madd<f32>(x, right, c9);
    if ((a += 4) == end) break;
    left = v128.load(own, 96); right = v128.load(own, 112);
    x = v128.load32_splat(a); c0 = madd<f32>(x, left, c0); c1 = madd<f32>(x, right, c1);
    x = v128.load32_splat(a, 16); c2 = madd<f32>(x, left, c2); c3 = madd<f32>(x, right, c3);
    if (a == 0) break;
    x = v128.load32_splat(a, 32); c4 = madd<f32>(x, left, c4); c5 = madd<f32>(x, right, c5);
    if (a == 1) break;
    left = join(left, v128.load(other, 96), subtracts); right = join(right, v128.load(other, 112), subtracts);
    x = v128.load32_splat(a, 48); c6 = madd<f32>(x, left, c6); c7 = madd<f32>(x, right, c7);
    if (a == 2) break;
    x = v128.load32_splat(a, 64); c8 = madd<f32>(x, left, c8); c9 = madd<f32>(x, right, c9);
    if ((a += 4 * FACTOR_BYTES - 12) == end) break;
  }
  v128.store(sums, c0); v128.store(sums, c1, 16);
  v128.store(sums, c2, SUMS_STRIDE); v128.store(sums, c3, SUMS_STRIDE + 16);
  v128.store(sums, c4, 2 * SUMS_STRIDE); v128.store(sums, c5, 2 * SUMS_STRIDE + 16);
  v128.store(sums, c6, 3 * SUMS_STRIDE); v128.store(sums, c7, 3 * SUMS_STRIDE + 16);
  v128.store(sums, c8, 4 * SUMS_STRIDE); v128.store(sums, c9, 4 * SUMS_STRIDE + 16);
}
