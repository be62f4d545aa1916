/**
 * A float32 product with two packed taps that read the same rows, `lag` apart, as most layers of a TDNN-F do.
 * A pair of its rows takes three row products in place of four (Winograd's F(2, 2)):
 *
 *     x₀·b₀ + x₁·b₁ = (x₀ − x₁)·b₀ + x₁·(b₀ + b₁)
 *     x₁·b₀ + x₂·b₁ = (x₂ − x₁)·b₁ + x₁·(b₀ + b₁)
 *
 * The terms in x are the *left factors*. b₀ + b₁ is made a panel at a time, so the weights take no more memory and no
 * more fetching. Each product is summed as slab.ts says, so blocks and threads change no bits. The loops are those of
 * `stream` in gemm.ts.
 */

import { CHAIN } from "../../../src/ops/summation";
import { addRow } from "../common/carry";
import { finish } from "./epilogue";
import { pairsByBothPanels, pairsByPanel, PANEL_BYTES } from "./micro";
import { panelWidth } from "../pack";
import { Gemm } from "../structs.generated";
import { evenStep, Slab, wholeChains } from "./slab";
import { FACTORS_BYTES, MAX_COLUMNS, SUMS_STRIDE } from "./winograd";

const MAX_PAIRS = 64;
const MAX_KC = 2048;

/** With at most this many pairs, each strip forms b₀ + b₁ in registers. With more, it is stored once for all strips. */
const FEW_PAIRS = 8;

// The workspace. It starts with the current `Slab`. Sums and factors are three matrices each, with a row for each pair.
const SUMS: usize = 64;
const FACTORS: usize = SUMS + 3 * MAX_PAIRS * SUMS_STRIDE;
const PANEL_SUM: usize = FACTORS + FACTORS_BYTES;
const SPARE: usize = PANEL_SUM + CHAIN * PANEL_BYTES;

export function pairedGemm(p: Gemm, start: i32, end: i32, workspace: usize): void {
  const top = start * p.itemRows, bottom = p.itemRows ? min(p.pairs, end * p.itemRows) : p.pairs;
  const left = start * p.itemColumns, right = p.itemRows ? p.out.columns : min(p.out.columns, end * p.itemColumns);
  const mc = evenStep(bottom - top, MAX_PAIRS, 4), nc = evenStep(right - left, MAX_COLUMNS, panelWidth<f32>());
  for (let column = left; column < right; column += nc) {
    changetype<Slab>(workspace).continues = column + nc < right;
    for (let pair = top; pair < bottom; pair += mc) {
      const pairs = min(mc, bottom - pair), columns = min(nc, right - column);
      multiplyTile(p, pair, (pairs + 3) & -4, column, columns, workspace);
      finishTile(p, pair, pairs, column, columns, workspace);
    }
  }
}

/** The upper row of a pair. The lower is `lag` further on, if the product has that many. */
@inline
function upperRow(p: Gemm, pair: i32): i32 {
  return pair + (pair / p.lag) * p.lag;
}

/** `pairs` is a multiple of four, and may reach past the last. */
function multiplyTile(p: Gemm, first: i32, pairs: i32, column: i32, columns: i32, workspace: usize): void {
  const slab = changetype<Slab>(workspace), tap = p.taps(0);
  const kc = wholeChains(tap.a.columns, min(MAX_KC, FACTORS_BYTES / (3 * <i32>sizeof<f32>() * pairs)));
  slab.tapStride = p.taps(1).b.address - tap.b.address;
  slab.aheadStep = (4 * PANEL_BYTES) / (3 * (pairs >> 2));
  slab.sumsStride = SUMS_STRIDE;
  for (let k = 0; k < tap.a.columns; k += kc) {
    const depth = min(kc, tap.a.columns - k);
    slab.aRowStride = depth * sizeof<f32>();
    const a = workspace + FACTORS, aPart = pairs * slab.aRowStride;
    for (let i = 0; i < pairs; i++) {
      makeFactors(p, upperRow(p, min(first + i, p.pairs - 1)), k, a + i * slab.aRowStride, slab.aRowStride, aPart);
    }
    let b = tap.b.address + (column / panelWidth<f32>()) * tap.b.columnStride + k * PANEL_BYTES;
    for (let done = 0; done < columns; done += panelWidth<f32>(), b += tap.b.columnStride) {
      const sums = workspace + SUMS + done * sizeof<f32>();
      const next = done + panelWidth<f32>() < columns || slab.continues ? b + tap.b.columnStride : b;
      for (let at = 0; at < depth; at += CHAIN) {
        slab.seek(at, CHAIN, depth, k > 0);
        threeProducts(slab, a + at * sizeof<f32>(), b + at * PANEL_BYTES, sums, pairs, next + at * PANEL_BYTES, workspace);
      }
    }
  }
}

/** One chain of one panel. */
@inline
function threeProducts(slab: Slab, a: usize, b: usize, sums: usize, pairs: i32, next: usize, workspace: usize): void {
  const aPart = pairs * slab.aRowStride, sumsPart = pairs * SUMS_STRIDE;
  next = pairsByPanel(slab, a, b, sums, pairs, next);
  next = pairsByPanel(slab, a + aPart, b + slab.tapStride, sums + sumsPart, pairs, next);
  if (pairs <= FEW_PAIRS) {
    pairsByBothPanels(slab, a + 2 * aPart, b, sums + 2 * sumsPart, pairs, next);
  } else {
    addRow<f32>(workspace + PANEL_SUM, b, b + slab.tapStride, slab.depth * PANEL_BYTES);
    pairsByPanel(slab, a + 2 * aPart, workspace + PANEL_SUM, sums + 2 * sumsPart, pairs, next);
  }
}

/** Writes `bytes` each of x₀ − x₁, x₂ − x₁ and x₁, `part` apart. A row with no partner has no x₂. */
function makeFactors(p: Gemm, row: i32, k: i32, to: usize, bytes: isize, part: isize): void {
  const tap = p.taps(0), lag = p.lag * tap.a.rowStride;
  const x0 = tap.a.at(row, 0) + k * sizeof<f32>(), x1 = x0 + lag, x2 = row + p.lag < p.out.rows ? x1 + lag : x1;
  for (let at: isize = 0; at < bytes; at += 16) {
    const middle = v128.load(x1 + at);
    v128.store(to + at, f32x4.sub(v128.load(x0 + at), middle));
    v128.store(to + part + at, f32x4.sub(v128.load(x2 + at), middle));
    v128.store(to + 2 * part + at, middle);
  }
}

function finishTile(p: Gemm, first: i32, pairs: i32, column: i32, columns: i32, workspace: usize): void {
  const part = ((pairs + 3) & -4) * SUMS_STRIDE;
  for (let i = 0; i < pairs; i++) {
    const upper = upperRow(p, first + i), shared = workspace + SUMS + i * SUMS_STRIDE + 2 * part;
    for (let row = upper, sums = shared - 2 * part; sums < shared && row < p.out.rows; row += p.lag, sums += part) {
      addRow<f32>(sums, sums, shared, columns * sizeof<f32>());
      finish<f32>(p, 0, row, column, 1, columns, sums, SUMS_STRIDE, workspace + SPARE);
    }
  }
}
