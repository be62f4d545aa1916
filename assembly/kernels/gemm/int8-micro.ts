/**
 * The inner loops of an int8 product: rounding a row of a, and multiplying rounded rows by one block of one panel.
 * src/ops/int8.ts has the arithmetic.
 *
 * With relaxed SIMD, levels are bytes, and a vector holds four weights for each of four columns. Without it, levels and
 * weights are widened to 16 bits, and a vector has two columns. Every way of multiplying them is exact, given the
 * limit that int8-layout.ts puts on groups of weights.
 */

import { BLOCK_DEPTH, BLOCK_HEADER_BYTES, SMALLEST_RANGE, TOP_LEVEL } from "../../../src/ops/int8-layout";
import { fillPast } from "../common/tails";

export const LEVEL_BYTES: usize = ASC_FEATURE_RELAXED_SIMD ? 1 : 2;

/** A rounded row is its step and its zero, as f32, and then its levels. The padding keeps rows from evicting each other. */
const LEVELS: usize = 16;
export const ROW_BYTES: usize = 64 + BLOCK_DEPTH * LEVEL_BYTES;

/** The columns whose sums are kept at a time. */
export const TILE_COLUMNS = 128;
export const SUMS_STRIDE: isize = TILE_COLUMNS * sizeof<f32>() + 64;

/** Adding this to a small float leaves the nearest integer in its low bits. */
const ROUNDER: f32 = 12582912;

/** The levels past `depth` mean nothing, but are in range: their weights are 0. */
export function quantizeRow(to: usize, from: usize, depth: i32): void {
  // As signed integers, the greatest bits are those of the highest float. As unsigned, of the lowest. NaN beats both.
  const none = i32x4.splat(0), end = from + depth * sizeof<f32>();
  let high = none, low = f32x4.splat(-0.0), at = from;
  for (; at + 32 <= end; at += 32) {
    const x = v128.load(at), y = v128.load(at, 16);
    high = i32x4.max_s(high, i32x4.max_s(x, y)); low = i32x4.max_u(low, i32x4.max_u(x, y));
  }
  for (; at < end; at += 16) {
    const x = fillPast(v128.load(at), end - at, none);
    high = i32x4.max_s(high, x); low = i32x4.max_u(low, x);
  }
  high = i32x4.max_s(high, i64x2.shuffle(high, high, 1, 0)); low = i32x4.max_u(low, i64x2.shuffle(low, low, 1, 0));
  high = i32x4.max_s(high, i32x4.shuffle(high, high, 1, 0, 3, 2)); low = i32x4.max_u(low, i32x4.shuffle(low, low, 1, 0, 3, 2));
  const lowest = f32x4.extract_lane(low, 0), range = <f64>f32x4.extract_lane(high, 0) - lowest;
  const step = range < Infinity ? <f32>((range > SMALLEST_RANGE ? range : SMALLEST_RANGE) / TOP_LEVEL) : <f32>NaN;
  const inverse = <f32>1 / step, zero = nearest(-lowest * inverse);
  store<f32>(to, step); store<f32>(to, zero, 4);

  const factor = f32x4.splat(inverse), rounder = f32x4.splat(ROUNDER), origin = f32x4.splat(ROUNDER - zero);
  for (; from < end; from += 64, to += 16 * LEVEL_BYTES) {
    const x = i16x8.narrow_i32x4_u(levelsAt(from, factor, rounder, origin), levelsAt(from + 16, factor, rounder, origin));
    const y = i16x8.narrow_i32x4_u(levelsAt(from + 32, factor, rounder, origin), levelsAt(from + 48, factor, rounder, origin));
    if (ASC_FEATURE_RELAXED_SIMD) {
      v128.store(to, i8x16.min_u(i8x16.narrow_i16x8_u(x, y), i8x16.splat(<i8>TOP_LEVEL)), LEVELS);
    } else {
      v128.store(to, i16x8.min_u(x, i16x8.splat(<i16>TOP_LEVEL)), LEVELS);
      v128.store(to, i16x8.min_u(y, i16x8.splat(<i16>TOP_LEVEL)), LEVELS + 16);
    }
  }
}

@inline
function levelsAt(from: usize, factor: v128, rounder: v128, origin: v128): v128 {
  return i32x4.sub(f32x4.add(f32x4.mul(v128.load(from), factor), rounder), origin);
}

/** Makes 16-bit weights of a block's, once for all its strips. */
export function widen(to: usize, block: usize, steps: i32): void {
  for (; steps > 0; steps--, to += 64, block += 32) {
    v128.store(to, v128.load8x8_s(block, BLOCK_HEADER_BYTES));
    v128.store(to, v128.load8x8_s(block, BLOCK_HEADER_BYTES + 8), 16);
    v128.store(to, v128.load8x8_s(block, BLOCK_HEADER_BYTES + 16), 32);
    v128.store(to, v128.load8x8_s(block, BLOCK_HEADER_BYTES + 24), 48);
  }
}

/** Four levels, repeated to fill a vector. */
@inline
function fourLevels(row: usize, offset: usize): v128 {
  if (ASC_FEATURE_RELAXED_SIMD) return v128.load32_splat(row + offset, LEVELS);
  return v128.load64_splat(row + offset, LEVELS);
}

/** The four after those, with relaxed SIMD. */
@inline
function nextLevels(row: usize, offset: usize): v128 {
  return v128.load32_splat(row + offset, LEVELS + 4);
}

/**
 * Whether the relaxed dot product that adds is one instruction, which shows in what it makes of a level of 255: VNNI
 * takes that as it is, Arm as −1, and x86 without VNNI saturates. There it is slower than its parts, and the baseline
 * compiler of Node 20 even gets it wrong.
 */
export function hasFusedDot(): bool {
  if (!ASC_FEATURE_RELAXED_SIMD) return false;
  const sum = i32x4.extract_lane(fusedDot(i8x16.splat(127), i8x16.splat(-1), i32x4.splat(0)), 0);
  return sum == 4 * 127 * 255 || sum == 4 * 127 * -1;
}

@inline
function fusedDot(weights: v128, levels: v128, sums: v128): v128 {
  return i32x4.relaxed_dot_i8x16_i7x16_add_s(weights, levels, sums);
}

@inline
function dot(weights: v128, levels: v128, sums: v128): v128 {
  if (!ASC_FEATURE_RELAXED_SIMD) return i32x4.add(sums, i32x4.dot_i16x8_s(weights, levels));
  return addWidened(sums, i16x8.relaxed_dot_i8x16_i7x16_s(weights, levels));
}

/** Each 16-bit lane gets the products of one group of weights, which int8-layout.ts keeps from overflowing. */
@inline
function twoDots(weights: v128, levels: v128, moreWeights: v128, moreLevels: v128, sums: v128): v128 {
  return addWidened(sums, i16x8.add(i16x8.relaxed_dot_i8x16_i7x16_s(weights, levels), i16x8.relaxed_dot_i8x16_i7x16_s(moreWeights, moreLevels)));
}

@inline
function addWidened(sums: v128, halves: v128): v128 {
  return i32x4.add(sums, i32x4.dot_i16x8_s(halves, i16x8.splat(1)));
}

/**
 * Adds four rows by one block to `sums`, in `steps` of four k. Meanwhile it reads from `ahead` on, at
 * `aheadStep` bytes a step, to prefetch the next block. This form is for plain SIMD: it takes the `weights` from `widen`,
 * and does four of the columns.
 */
export function fourRowsWide(a: usize, weights: usize, steps: i32, header: usize, sums: usize, ahead: usize, aheadStep: usize): void {
  let c0 = i32x4.splat(0), c1 = c0, c2 = c0, c3 = c0, c4 = c0, c5 = c0, c6 = c0, c7 = c0, x: v128, at = a;
  do {
    load<u8>(ahead);
    const left = v128.load(weights), right = v128.load(weights, 16);
    x = fourLevels(at, 0); c0 = dot(left, x, c0); c1 = dot(right, x, c1);
    x = fourLevels(at, ROW_BYTES); c2 = dot(left, x, c2); c3 = dot(right, x, c3);
    x = fourLevels(at, 2 * ROW_BYTES); c4 = dot(left, x, c4); c5 = dot(right, x, c5);
    x = fourLevels(at, 3 * ROW_BYTES); c6 = dot(left, x, c6); c7 = dot(right, x, c7);
    at += 8; weights += 64; ahead += aheadStep;
  } while (--steps);
  addStrip(a, header, sums, c0, c1, c2, c3, c4, c5, c6, c7);
}

/** For relaxed SIMD. It takes two steps at a time, which saves a quarter of the multiplications, so `steps` must be even. */
export function fourRowsGrouped(a: usize, weights: usize, steps: i32, header: usize, sums: usize, ahead: usize, aheadStep: usize): void {
  let c0 = i32x4.splat(0), c1 = c0, c2 = c0, c3 = c0, c4 = c0, c5 = c0, c6 = c0, c7 = c0, x: v128, y: v128, at = a;
  const end = a + 4 * steps;
  do {
    load<u8>(ahead);
    const left = v128.load(weights), right = v128.load(weights, 16), nextLeft = v128.load(weights, 32), nextRight = v128.load(weights, 48);
    // The exits are never taken. They keep Node 20 from hoisting the loads below them, and spilling.
    x = fourLevels(at, 0); y = nextLevels(at, 0);
    c0 = twoDots(left, x, nextLeft, y, c0); c1 = twoDots(right, x, nextRight, y, c1);
    if (at == 0) break;
    x = fourLevels(at, ROW_BYTES); y = nextLevels(at, ROW_BYTES);
    c2 = twoDots(left, x, nextLeft, y, c2); c3 = twoDots(right, x, nextRight, y, c3);
    if (at == 1) break;
    x = fourLevels(at, 2 * ROW_BYTES); y = nextLevels(at, 2 * ROW_BYTES);
    c4 = twoDots(left, x, nextLeft, y, c4); c5 = twoDots(right, x, nextRight, y, c5);
    if (at == 2) break;
    x = fourLevels(at, 3 * ROW_BYTES); y = nextLevels(at, 3 * ROW_BYTES);
    c6 = twoDots(left, x, nextLeft, y, c6); c7 = twoDots(right, x, nextRight, y, c7);
    at += 8; weights += 64; ahead += 2 * aheadStep;
  } while (at != end);
  addStrip(a, header, sums, c0, c1, c2, c3, c4, c5, c6, c7);
}

/**
 * For processors on which `hasFusedDot` is true. A step then takes so few cycles that every other instruction counts, so the rows are at
 * constant offsets and there is no counter.
 */
export function fourRowsFused(a: usize, weights: usize, steps: i32, header: usize, sums: usize, ahead: usize, aheadStep: usize): void {
  let c0 = i32x4.splat(0), c1 = c0, c2 = c0, c3 = c0, c4 = c0, c5 = c0, c6 = c0, c7 = c0, x: v128, at = a;
  const end = a + 4 * steps;
  do {
    load<u8>(ahead);
    const left = v128.load(weights), right = v128.load(weights, 16);
    x = v128.load32_splat(at, LEVELS); c0 = fusedDot(left, x, c0); c1 = fusedDot(right, x, c1);
    x = v128.load32_splat(at, LEVELS + ROW_BYTES); c2 = fusedDot(left, x, c2); c3 = fusedDot(right, x, c3);
    x = v128.load32_splat(at, LEVELS + 2 * ROW_BYTES); c4 = fusedDot(left, x, c4); c5 = fusedDot(right, x, c5);
    x = v128.load32_splat(at, LEVELS + 3 * ROW_BYTES); c6 = fusedDot(left, x, c6); c7 = fusedDot(right, x, c7);
    at += 4; weights += 32; ahead += aheadStep;
  } while (at != end);
  addStrip(a, header, sums, c0, c1, c2, c3, c4, c5, c6, c7);
}

@inline
function addStrip(a: usize, header: usize, sums: usize, c0: v128, c1: v128, c2: v128, c3: v128, c4: v128, c5: v128, c6: v128, c7: v128): void {
  addTotals(a, header, sums, c0, c1);
  addTotals(a + ROW_BYTES, header, sums + SUMS_STRIDE, c2, c3);
  addTotals(a + 2 * ROW_BYTES, header, sums + 2 * SUMS_STRIDE, c4, c5);
  addTotals(a + 3 * ROW_BYTES, header, sums + 3 * SUMS_STRIDE, c6, c7);
}

/** Adds one row by one block to `sums`. */
export function oneRowInt8(a: usize, block: usize, steps: i32, sums: usize, ahead: usize): void {
  let c0 = i32x4.splat(0), c1 = c0, c2 = c0, c3 = c0, at = a, weights = block + BLOCK_HEADER_BYTES;
  do {
    load<u8>(ahead);
    const x = fourLevels(at, 0);
    if (ASC_FEATURE_RELAXED_SIMD) {
      c0 = dot(v128.load(weights), x, c0); c1 = dot(v128.load(weights, 16), x, c1);
    } else {
      c0 = dot(v128.load8x8_s(weights), x, c0); c1 = dot(v128.load8x8_s(weights, 8), x, c1);
      c2 = dot(v128.load8x8_s(weights, 16), x, c2); c3 = dot(v128.load8x8_s(weights, 24), x, c3);
    }
    at += 4 * LEVEL_BYTES; weights += 32; ahead += 32;
  } while (--steps);
  addTotals(a, block, sums, c0, c1);
  if (!ASC_FEATURE_RELAXED_SIMD) addTotals(a, block + 16, sums + 16, c2, c3);
}

/** Two vectors of totals are eight columns, or without relaxed SIMD the halves of four. */
@inline
function addTotals(row: usize, header: usize, sums: usize, left: v128, right: v128): void {
  if (ASC_FEATURE_RELAXED_SIMD) {
    addFour(row, header, sums, left);
    addFour(row, header + 16, sums + 16, right);
  } else {
    addFour(row, header, sums, i32x4.add(i32x4.shuffle(left, right, 0, 2, 4, 6), i32x4.shuffle(left, right, 1, 3, 5, 7)));
  }
}

@inline
function addFour(row: usize, header: usize, sums: usize, totals: v128): void {
  const centred = f32x4.sub(f32x4.convert_i32x4_s(totals), f32x4.mul(v128.load32_splat(row, 4), v128.load(header, 32)));
  v128.store(sums, f32x4.add(v128.load(sums), f32x4.mul(f32x4.mul(centred, v128.load(header)), v128.load32_splat(row))));
}
