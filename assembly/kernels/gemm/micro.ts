/**
 * The micro-kernels. Each adds the product of a few rows of a and some panels of b to a strip of sums.
 *
 * Each keeps up to eight vectors of sums in registers: enough to hide the latency of a multiply-add, and few enough
 * that x86 spills none. slab.ts gives the order of summing, which is the same in all of them.
 */

import { CHAIN } from "../../../src/ops/summation";
import { madd } from "../common/simd";
import { Slab } from "./slab";

/** A row of a panel: two vectors. */
export const PANEL_BYTES: isize = 32;

/**
 * With few rows, a product is bound by reading the weights. If the strips take turns, each for this much of k, the
 * weights are read at a steady rate and the hardware prefetcher keeps up. Five turns make a chain.
 */
export const TURN_DEPTH = 52;

/** What a strip does beside its arithmetic. WebAssembly cannot prefetch, so to "fetch" is to load one byte at every fourth k. */
const enum Extra {
  None,
  /** Stores the panel, packed, at `ahead`. */
  Pack,
  /** Fetches the next panel, from `ahead`. */
  Fetch,
  /** Fetches the next panel of both taps, for paired.ts. */
  FetchBothTaps,
  /** The same, and it multiplies by the sum of the two taps' panels. */
  SumBothTaps,
}

/**
 * Three or four rows by one panel, over at most one chain. `midChain` says that the slab neither starts nor ends one,
 * and `sums` is then the unfinished chain. `midChain`, `rows` and `extra` are constants wherever this is inlined.
 */
@inline
function onePanel<T>(slab: Slab, a: usize, b: usize, sums: usize, rows: i32, midChain: bool, extra: Extra, ahead: usize): void {
  const size = sizeof<T>();
  const step = extra <= Extra.Pack ? slab.bRowStride : PANEL_BYTES, aheadStep = slab.aheadStep, tapStride = slab.tapStride;
  const packing = extra == Extra.Pack, summing = extra == Extra.SumBothTaps;
  let c0 = i32x4.splat(0), c1 = c0, c2 = c0, c3 = c0, c4 = c0, c5 = c0, c6 = c0, c7 = c0;
  if (midChain || slab.resumes) {
    let row = midChain ? sums : sums + slab.unfinished;
    c0 = v128.load(row); c1 = v128.load(row, 16); row += slab.sumsStride;
    c2 = v128.load(row); c3 = v128.load(row, 16); row += slab.sumsStride;
    c4 = v128.load(row); c5 = v128.load(row, 16); row += slab.sumsStride;
    if (rows == 4) { c6 = v128.load(row); c7 = v128.load(row, 16); }
  }
  let a0 = a, a1 = a0 + slab.aRowStride, a2 = a1 + slab.aRowStride, a3 = a2 + slab.aRowStride;
  let x: v128, left: v128, right: v128;
  // Unrolled, with an exit after each step. Without the exits, V8 hoists the loads of all four steps, and spills.
  // `SumBothTaps` has more loads, and needs another exit, never taken, within each step.
  for (let k = slab.depth; ; a0 += 4 * size, a1 += 4 * size, a2 += 4 * size, a3 += 4 * size) {
    // A load may trap, so no compiler drops it.
    if (extra >= Extra.FetchBothTaps) load<u8>(ahead + tapStride);
    if (extra >= Extra.Fetch) { load<u8>(ahead); ahead += aheadStep; }
    left = v128.load(b); right = v128.load(b, 16);
    if (summing) { left = v128.add<T>(left, v128.load(b + tapStride)); right = v128.add<T>(right, v128.load(b + tapStride, 16)); }
    if (packing) { v128.store(ahead, left); v128.store(ahead, right, 16); ahead += PANEL_BYTES; }
    b += step;
    x = v128.load_splat<T>(a0); c0 = madd<T>(x, left, c0); c1 = madd<T>(x, right, c1);
    x = v128.load_splat<T>(a1); c2 = madd<T>(x, left, c2); c3 = madd<T>(x, right, c3);
    if (summing && b == 0) break;
    x = v128.load_splat<T>(a2); c4 = madd<T>(x, left, c4); c5 = madd<T>(x, right, c5);
    if (rows == 4) { x = v128.load_splat<T>(a3); c6 = madd<T>(x, left, c6); c7 = madd<T>(x, right, c7); }
    if (k == 1) break;
    left = v128.load(b); right = v128.load(b, 16);
    if (summing) { left = v128.add<T>(left, v128.load(b + tapStride)); right = v128.add<T>(right, v128.load(b + tapStride, 16)); }
    if (packing) { v128.store(ahead, left); v128.store(ahead, right, 16); ahead += PANEL_BYTES; }
    b += step;
    x = v128.load_splat<T>(a0, size); c0 = madd<T>(x, left, c0); c1 = madd<T>(x, right, c1);
    x = v128.load_splat<T>(a1, size); c2 = madd<T>(x, left, c2); c3 = madd<T>(x, right, c3);
    if (summing && b == 0) break;
    x = v128.load_splat<T>(a2, size); c4 = madd<T>(x, left, c4); c5 = madd<T>(x, right, c5);
    if (rows == 4) { x = v128.load_splat<T>(a3, size); c6 = madd<T>(x, left, c6); c7 = madd<T>(x, right, c7); }
    if (k == 2) break;
    left = v128.load(b); right = v128.load(b, 16);
    if (summing) { left = v128.add<T>(left, v128.load(b + tapStride)); right = v128.add<T>(right, v128.load(b + tapStride, 16)); }
    if (packing) { v128.store(ahead, left); v128.store(ahead, right, 16); ahead += PANEL_BYTES; }
    b += step;
    x = v128.load_splat<T>(a0, 2 * size); c0 = madd<T>(x, left, c0); c1 = madd<T>(x, right, c1);
    x = v128.load_splat<T>(a1, 2 * size); c2 = madd<T>(x, left, c2); c3 = madd<T>(x, right, c3);
    if (summing && b == 0) break;
    x = v128.load_splat<T>(a2, 2 * size); c4 = madd<T>(x, left, c4); c5 = madd<T>(x, right, c5);
    if (rows == 4) { x = v128.load_splat<T>(a3, 2 * size); c6 = madd<T>(x, left, c6); c7 = madd<T>(x, right, c7); }
    if (k == 3) break;
    left = v128.load(b); right = v128.load(b, 16);
    if (summing) { left = v128.add<T>(left, v128.load(b + tapStride)); right = v128.add<T>(right, v128.load(b + tapStride, 16)); }
    if (packing) { v128.store(ahead, left); v128.store(ahead, right, 16); ahead += PANEL_BYTES; }
    b += step;
    x = v128.load_splat<T>(a0, 3 * size); c0 = madd<T>(x, left, c0); c1 = madd<T>(x, right, c1);
    x = v128.load_splat<T>(a1, 3 * size); c2 = madd<T>(x, left, c2); c3 = madd<T>(x, right, c3);
    if (summing && b == 0) break;
    x = v128.load_splat<T>(a2, 3 * size); c4 = madd<T>(x, left, c4); c5 = madd<T>(x, right, c5);
    if (rows == 4) { x = v128.load_splat<T>(a3, 3 * size); c6 = madd<T>(x, left, c6); c7 = madd<T>(x, right, c7); }
    if ((k -= 4) == 0) break;
  }
  const stride = slab.sumsStride;
  let row = midChain ? sums : sums + slab.target;
  // Each branch has stores of its own. If they shared them, V8 would order the loop's arithmetic against its loads.
  if (!midChain && slab.adds) {
    addInto<T>(row, c0, c1); row += stride;
    addInto<T>(row, c2, c3); row += stride;
    addInto<T>(row, c4, c5); row += stride;
    if (rows == 4) addInto<T>(row, c6, c7);
  } else {
    v128.store(row, c0); v128.store(row, c1, 16); row += stride;
    v128.store(row, c2); v128.store(row, c3, 16); row += stride;
    v128.store(row, c4); v128.store(row, c5, 16); row += stride;
    if (rows == 4) { v128.store(row, c6); v128.store(row, c7, 16); }
  }
}

@inline
function addInto<T>(row: usize, left: v128, right: v128): void {
  v128.store(row, v128.add<T>(left, v128.load(row)));
  v128.store(row, v128.add<T>(right, v128.load(row, 16)), 16);
}

/** Four rows by one panel at a time. */
@inline
export function fourRows<T>(slab: Slab, a: usize, sums: usize): void {
  if (slab.depth > CHAIN) {
    for (let panel = 0; panel < slab.panels; panel++, sums += PANEL_BYTES) {
      inPieces<T>(slab, a, slab.b + panel * slab.panelStride, sums, 4, CHAIN);
    }
  } else if (slab.resumes && slab.target != 0) {
    fourRowsMidChain<T>(slab, a, sums + slab.unfinished);
  } else {
    fourRowsOneChain<T>(slab, a, sums);
  }
}

function fourRowsOneChain<T>(slab: Slab, a: usize, sums: usize): void {
  for (let panel = 0; panel < slab.panels; panel++, sums += PANEL_BYTES) {
    onePanel<T>(slab, a, slab.b + panel * slab.panelStride, sums, 4, false, Extra.None, 0);
  }
}

/** `fourRows` without its branches, which cost too much in the very shallow slabs of a row-major b. */
function fourRowsMidChain<T>(slab: Slab, a: usize, chain: usize): void {
  for (let panel = 0; panel < slab.panels; panel++, chain += PANEL_BYTES) {
    onePanel<T>(slab, a, slab.b + panel * slab.panelStride, chain, 4, true, Extra.None, 0);
  }
}

/** As `fourRows`, and it packs the panels, one after another, at `to`. */
export function fourRowsPacking<T>(slab: Slab, a: usize, sums: usize, to: usize): void {
  for (let panel = 0; panel < slab.panels; panel++, sums += PANEL_BYTES, to += slab.depth * PANEL_BYTES) {
    onePanel<T>(slab, a, slab.b + panel * slab.panelStride, sums, 4, false, Extra.Pack, to);
  }
}

/** Whole strips by one packed panel. Each fetches its share of `next`. Returns the address to fetch from next. */
@inline
function strips<T>(slab: Slab, a: usize, b: usize, sums: usize, rows: i32, extra: Extra, next: usize): usize {
  const share = (slab.depth * slab.aheadStep) >> 2;
  for (; rows >= 4; rows -= 4, a += 4 * slab.aRowStride, sums += 4 * slab.sumsStride, next += share) {
    onePanel<T>(slab, a, b, sums, 4, false, extra, next);
  }
  return next;
}

/** Strips of four rows, and perhaps a last one of three. */
export function stripsByPanel<T>(slab: Slab, a: usize, b: usize, sums: usize, rows: i32, next: usize): void {
  next = strips<T>(slab, a, b, sums, rows, Extra.Fetch, next);
  const done = rows & -4;
  if (done < rows) onePanel<T>(slab, a + done * slab.aRowStride, b, sums + done * slab.sumsStride, 3, false, Extra.Fetch, next);
}

/** Four, seven or eight rows by one panel, in pieces of at most `most` of k. */
export function inPieces<T>(slab: Slab, a: usize, b: usize, sums: usize, rows: i32, most: i32): void {
  const depth = slab.depth, adds = slab.adds, below = sums + 4 * slab.sumsStride, aBelow = 4 * slab.aRowStride;
  for (let k = 0; k < depth; k += slab.depth, a += slab.depth * sizeof<T>(), b += slab.depth * slab.bRowStride) {
    slab.seek(k, most, depth, adds);
    stripOfFour<T>(slab, a, b, sums);
    if (rows == 8) stripOfFour<T>(slab, a + aBelow, b, below);
    if (rows == 7) stripOfThree<T>(slab, a + aBelow, b, below);
  }
  slab.rewind(depth, adds);
}

function stripOfFour<T>(slab: Slab, a: usize, b: usize, sums: usize): void {
  onePanel<T>(slab, a, b, sums, 4, false, Extra.None, 0);
}

function stripOfThree<T>(slab: Slab, a: usize, b: usize, sums: usize): void {
  onePanel<T>(slab, a, b, sums, 3, false, Extra.None, 0);
}

export function pairsByPanel(slab: Slab, a: usize, b: usize, sums: usize, pairs: i32, next: usize): usize {
  return strips<f32>(slab, a, b, sums, pairs, Extra.FetchBothTaps, next);
}

export function pairsByBothPanels(slab: Slab, a: usize, b: usize, sums: usize, pairs: i32, next: usize): usize {
  return strips<f32>(slab, a, b, sums, pairs, Extra.SumBothTaps, next);
}

/** The address of a panel. One past the end repeats the last, and its sums land in the padding. */
@inline
function panelOf(slab: Slab, panel: i32): usize {
  return slab.b + min(panel, slab.panels - 1) * slab.panelStride;
}

/** Two rows by two panels at a time. */
export function twoRows<T>(slab: Slab, a: usize, sums: usize): void {
  const step = slab.bRowStride;
  for (let panel = 0; panel < slab.panels; panel += 2, sums += 2 * PANEL_BYTES) {
    let a0 = a, a1 = a + slab.aRowStride;
    let b0 = panelOf(slab, panel), b1 = panelOf(slab, panel + 1);
    for (let done = 0; done < slab.depth; done += CHAIN) {
      let c0 = i32x4.splat(0), c1 = c0, c2 = c0, c3 = c0, c4 = c0, c5 = c0, c6 = c0, c7 = c0;
      if (slab.resumes) {
        const upper = sums + slab.unfinished, lower = upper + slab.sumsStride;
        c0 = v128.load(upper); c1 = v128.load(upper, 16); c2 = v128.load(upper, 32); c3 = v128.load(upper, 48);
        c4 = v128.load(lower); c5 = v128.load(lower, 16); c6 = v128.load(lower, 32); c7 = v128.load(lower, 48);
      }
      let k = min(CHAIN, slab.depth - done);
      do {
        const x = v128.load_splat<T>(a0), y = v128.load_splat<T>(a1);
        let b = v128.load(b0); c0 = madd<T>(x, b, c0); c4 = madd<T>(y, b, c4);
        b = v128.load(b0, 16); c1 = madd<T>(x, b, c1); c5 = madd<T>(y, b, c5);
        b = v128.load(b1); c2 = madd<T>(x, b, c2); c6 = madd<T>(y, b, c6);
        b = v128.load(b1, 16); c3 = madd<T>(x, b, c3); c7 = madd<T>(y, b, c7);
        a0 += sizeof<T>(); a1 += sizeof<T>(); b0 += step; b1 += step;
      } while (--k);
      storeFour<T>(slab, sums, slab.adds || done > 0, c0, c1, c2, c3);
      storeFour<T>(slab, sums + slab.sumsStride, slab.adds || done > 0, c4, c5, c6, c7);
    }
  }
}

/** One row by four panels at a time. */
export function oneRow<T>(slab: Slab, a: usize, sums: usize): void {
  const step = slab.bRowStride;
  for (let panel = 0; panel < slab.panels; panel += 4, sums += 4 * PANEL_BYTES) {
    let a0 = a, b0 = panelOf(slab, panel), b1 = panelOf(slab, panel + 1);
    let b2 = panelOf(slab, panel + 2), b3 = panelOf(slab, panel + 3);
    for (let done = 0; done < slab.depth; done += CHAIN) {
      let c0 = i32x4.splat(0), c1 = c0, c2 = c0, c3 = c0, c4 = c0, c5 = c0, c6 = c0, c7 = c0;
      if (slab.resumes) {
        const row = sums + slab.unfinished;
        c0 = v128.load(row); c1 = v128.load(row, 16); c2 = v128.load(row, 32); c3 = v128.load(row, 48);
        c4 = v128.load(row, 64); c5 = v128.load(row, 80); c6 = v128.load(row, 96); c7 = v128.load(row, 112);
      }
      let k = min(CHAIN, slab.depth - done);
      do {
        const x = v128.load_splat<T>(a0);
        c0 = madd<T>(x, v128.load(b0), c0); c1 = madd<T>(x, v128.load(b0, 16), c1); b0 += step;
        c2 = madd<T>(x, v128.load(b1), c2); c3 = madd<T>(x, v128.load(b1, 16), c3); b1 += step;
        // Never taken. It keeps V8 from hoisting the loads below, and spilling.
        if (a0 == 0) break;
        c4 = madd<T>(x, v128.load(b2), c4); c5 = madd<T>(x, v128.load(b2, 16), c5); b2 += step;
        c6 = madd<T>(x, v128.load(b3), c6); c7 = madd<T>(x, v128.load(b3, 16), c7); b3 += step;
        a0 += sizeof<T>();
      } while (--k);
      storeFour<T>(slab, sums, slab.adds || done > 0, c0, c1, c2, c3);
      storeFour<T>(slab, sums + 64, slab.adds || done > 0, c4, c5, c6, c7);
    }
  }
}

/** Ends a chain, or a part of one, for two panels of one row. */
@inline
function storeFour<T>(slab: Slab, sums: usize, adds: bool, c0: v128, c1: v128, c2: v128, c3: v128): void {
  if (adds) {
    c0 = v128.add<T>(c0, v128.load(sums)); c1 = v128.add<T>(c1, v128.load(sums, 16));
    c2 = v128.add<T>(c2, v128.load(sums, 32)); c3 = v128.add<T>(c3, v128.load(sums, 48));
  }
  const to = sums + slab.target;
  v128.store(to, c0); v128.store(to, c1, 16); v128.store(to, c2, 32); v128.store(to, c3, 48);
}
