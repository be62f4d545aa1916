/**
 * The product of paired.ts, for a few groups of seven rows. Kaldi's usual chunk of 21 frames is seven rows after
 * subsampling, and pairs would waste much of a strip on those. Three rows take four products in place of six (Winograd's F(3, 2)):
 *
 *     x₀·b₀ + x₁·b₁ = s + d + (x₀ − x₂)·b₀        s = ½(x₁ + x₂)·(b₁ + b₀)
 *     x₁·b₀ + x₂·b₁ = s − d                       d = ½(x₁ − x₂)·(b₁ − b₀)
 *     x₂·b₀ + x₃·b₁ = s + d + (x₃ − x₁)·b₁
 *
 * A group is two such triples and a plain row. Its ten products are two halves of five, which is all that the registers
 * hold. Each product is summed as slab.ts says, so blocks and threads change no bits.
 */

import { MAX_SEVENS } from "../../../src/backend/wasm/protocol";
import { finish } from "./epilogue";
import { gemm } from "./gemm";
import { PANEL_BYTES } from "./micro";
import { FACTOR_BYTES, groupsByPanel, HALF } from "./micro-sevens";
import { panelWidth } from "../pack";
import { Gemm } from "../structs.generated";
import { evenStep, Slab, wholeChains } from "./slab";
import { FACTORS_BYTES, MAX_COLUMNS, SUMS_STRIDE } from "./winograd";

// The workspace. It starts with the current `Slab`. The first half of a group has the products by b₀ of the two triples
// and of the plain row, and then the two s. The second has the same by b₁, and then the two d.
const SUMS: usize = 64;
const SUMS_BYTES = MAX_SEVENS * 2 * HALF;
const FACTORS: usize = SUMS + 2 * SUMS_BYTES;
const SPARE: usize = FACTORS + FACTORS_BYTES;

export function sevensGemm(p: Gemm, start: i32, end: i32, workspace: usize): void {
  const groups = p.out.rows / 7;
  // The first and last row of a triple each include a frame that must cancel out, and a NaN or an infinity would not.
  if (!hasFiniteFrames(p)) return gemm<f32>(p, start, end, workspace);
  const left = start * p.itemColumns, right = min(p.out.columns, end * p.itemColumns);
  const nc = evenStep(right - left, MAX_COLUMNS, panelWidth<f32>());
  for (let column = left; column < right; column += nc) {
    const columns = min(nc, right - column);
    multiplyTile(p, groups, column, columns, workspace);
    for (let group = 0; group < groups; group++) {
      finishGroup(p, firstRow(p, group), column, columns, workspace + SUMS + group * 2 * HALF, workspace + SPARE);
    }
  }
}

function hasFiniteFrames(p: Gemm): bool {
  const tap = p.taps(0);
  let differences = i32x4.splat(0);
  for (let row = 0; row < p.out.rows; row++) {
    for (let at = tap.a.at(row, 0), end = at + tap.a.columns * sizeof<f32>(); at < end; at += 16) {
      const x = v128.load(at);
      differences = v128.or(differences, f32x4.sub(x, x));
    }
  }
  return !v128.any_true(differences);
}

/** The first row of a group. Its other rows follow, each `lag` further on. */
@inline
function firstRow(p: Gemm, group: i32): i32 {
  return group + (group / p.lag) * 6 * p.lag;
}

function multiplyTile(p: Gemm, groups: i32, column: i32, columns: i32, workspace: usize): void {
  const slab = changetype<Slab>(workspace), tap = p.taps(0);
  const kc = wholeChains(tap.a.columns, FACTORS_BYTES / (2 * FACTOR_BYTES * groups));
  slab.tapStride = p.taps(1).b.address - tap.b.address;
  slab.unfinished = SUMS_BYTES;
  for (let k = 0; k < tap.a.columns; k += kc) {
    const depth = min(kc, tap.a.columns - k), half = depth * FACTOR_BYTES;
    for (let group = 0; group < groups; group++) {
      const x = tap.a.at(firstRow(p, group), 0) + k * sizeof<f32>();
      makeFactors(workspace + FACTORS + group * 2 * half, half, x, p.lag * tap.a.rowStride);
    }
    let b = tap.b.address + (column / panelWidth<f32>()) * tap.b.columnStride + k * PANEL_BYTES;
    for (let done = 0; done < columns; done += panelWidth<f32>(), b += tap.b.columnStride) {
      groupsByPanel(slab, workspace + FACTORS, b, workspace + SUMS + done * sizeof<f32>(), groups, depth, k > 0);
    }
  }
}

/** Writes the left factors of both halves of a group, each `half` bytes long, from the eight rows that start at `x`. */
function makeFactors(to: usize, half: isize, x: usize, lag: isize): void {
  for (const end = to + half; to < end; to += 4 * FACTOR_BYTES, x += 16) {
    makeTripleFactors(to, to + half, x, lag);
    makeTripleFactors(to + 16, to + half + 16, x + 3 * lag, lag);
    v128.store(to, v128.load(x + 6 * lag), 32);
    v128.store(to + half, v128.load(x + 7 * lag), 32);
  }
}

@inline
function makeTripleFactors(first: usize, second: usize, x: usize, lag: isize): void {
  const x1 = v128.load(x + lag), x2 = v128.load(x + 2 * lag);
  // Halved first, so that their sum cannot overflow.
  const half1 = f32x4.mul(x1, f32x4.splat(0.5)), half2 = f32x4.mul(x2, f32x4.splat(0.5));
  v128.store(first, f32x4.sub(v128.load(x), x2));
  v128.store(first, f32x4.add(half1, half2), 48);
  v128.store(second, f32x4.sub(v128.load(x + 3 * lag), x1));
  v128.store(second, f32x4.sub(half1, half2), 48);
}

function finishGroup(p: Gemm, row: i32, column: i32, columns: i32, sums: usize, spare: usize): void {
  for (let at = sums, end = sums + columns * sizeof<f32>(); at < end; at += 16) {
    // Each of the rows takes the place of a product: all are read first.
    const s0 = v128.load(at, 3 * SUMS_STRIDE), d0 = v128.load(at, HALF + 3 * SUMS_STRIDE), both0 = f32x4.add(s0, d0);
    const s1 = v128.load(at, 4 * SUMS_STRIDE), d1 = v128.load(at, HALF + 4 * SUMS_STRIDE), both1 = f32x4.add(s1, d1);
    const y0 = f32x4.add(both0, v128.load(at)), y2 = f32x4.add(both0, v128.load(at, HALF));
    const y3 = f32x4.add(both1, v128.load(at, SUMS_STRIDE)), y5 = f32x4.add(both1, v128.load(at, HALF + SUMS_STRIDE));
    const y6 = f32x4.add(v128.load(at, 2 * SUMS_STRIDE), v128.load(at, HALF + 2 * SUMS_STRIDE));
    v128.store(at, y0);
    v128.store(at, f32x4.sub(s0, d0), SUMS_STRIDE);
    v128.store(at, y2, 2 * SUMS_STRIDE);
    v128.store(at, y3, 3 * SUMS_STRIDE);
    v128.store(at, f32x4.sub(s1, d1), 4 * SUMS_STRIDE);
    v128.store(at, y5, 5 * SUMS_STRIDE);
    v128.store(at, y6, 6 * SUMS_STRIDE);
  }
  for (let i = 0; i < 7; i++) finish<f32>(p, 0, row + i * p.lag, column, 1, columns, sums + i * SUMS_STRIDE, SUMS_STRIDE, spare);
}
