/**
 * The loops round the micro-kernels. From the outside in: a tile of MC rows by NC columns, whose sums live
 * in the workspace; each tap; a slab of KC rows of b, which stays in the second-level cache; a strip of four
 * rows of a, which stays in the first; and, in the micro-kernel, the slab's panels.
 *
 * Operands are read where they lie whenever that is as fast: a if its rows are contiguous, and b if it is
 * packed already, or too few rows will use it to pay for packing.
 */

import { copyBlock } from "./copy";
import { finish } from "./epilogue";
import { fourRows, oneRow, PANEL_BYTES, Slab, twoRows } from "./micro";
import { packPanels, panelWidth } from "./pack";
import { Gemm, Tap } from "./parameters";

// TUNE
@inline function T_(i: i32): i32 { const v = load<i32>(i * 4); return v ? v : i==0?24:i==1?256:i==2?8:i==3?256:i==4?8:i==5?4:i==6?128:4; }

/** Rows of a that are copied together when they are not contiguous: a cache line's worth. */
const BAND = 16;

// The workspace. It starts with the current `Slab`.
const SUMS: usize = 64;
const SUMS_BYTES: isize = 384 << 10;
const PACKED_B: usize = SUMS + SUMS_BYTES;
const PACKED_A: usize = PACKED_B + (384 << 10);
const SPARE: usize = PACKED_A + (64 << 10);

export function gemm<T>(parameters: usize, start: i32, end: i32, workspace: usize): void {
  const p = changetype<Gemm>(parameters);
  const top = start * p.itemRows, bottom = p.itemRows ? min(p.m, end * p.itemRows) : p.m;
  const left = start * p.itemColumns, right = p.itemRows ? p.n : min(p.n, end * p.itemColumns);
  const m = bottom - top;

  let panels = T_(0), kc = T_(1), inPlace = false;
  if (m <= T_(2)) {
    inPlace = !p.packed && p.taps > 0 && p.tap(0).bColumn == sizeof<T>() && m <= T_(7);
    panels = inPlace ? T_(3) : T_(5);
    kc = inPlace ? T_(4) : T_(6);
    if (!inPlace && !p.packed && p.taps > 0 && p.tap(0).bColumn == sizeof<T>()) { panels = T_(0); kc = T_(1); }
  }
  const nc = evenStep(right - left, panels * panelWidth<T>(), 4 * panelWidth<T>());
  const slab = changetype<Slab>(workspace);
  slab.sumsStride = nc * sizeof<T>();
  const mc = evenStep(m, <i32>(SUMS_BYTES / slab.sumsStride) & -4, 4);
  for (let column = left; column < right; column += nc) {
    for (let row = top; row < bottom; row += mc) {
      tile<T>(p, row, column, min(mc, bottom - row), min(nc, right - column), kc, inPlace, workspace);
    }
  }
}

/** Cuts `length` into the fewest parts of at most `most`, about equal, and multiples of `unit`, a power of two. */
@inline
function evenStep(length: i32, most: i32, unit: i32): i32 {
  const step = length <= most ? length : (length - 1) / ((length - 1) / most + 1) + 1;
  return (step + unit - 1) & -unit;
}

function tile<T>(p: Gemm, row: i32, column: i32, rows: i32, columns: i32, kc: i32, inPlace: bool, workspace: usize): void {
  const slab = changetype<Slab>(workspace);
  slab.panels = (columns - 1) / panelWidth<T>() + 1;
  slab.resumes = false;
  for (let i = 0; p.taps == 0 && i < rows; i++) {
    memory.fill(workspace + SUMS, 0, slab.sumsStride);
    finish<T>(p, row + i, column, 1, columns, workspace + SUMS, slab.sumsStride, workspace + SPARE);
  }
  for (let t = 0; t < p.taps; t++) {
    const tap = p.tap(t);
    const step = evenStep(tap.k, kc, 4);
    for (let k = 0; k < tap.k; k += step) {
      slab.depth = min(step, tap.k - k);
      locateB<T>(slab, p, tap, k, column, columns, inPlace, workspace + PACKED_B);
      const last = t == p.taps - 1 && k + step >= tap.k;
      // A tile of one slab needs no sums but those of the current strip.
      const keepsSums = slab.resumes || !last;
      for (let i = 0; i < rows; i += BAND) {
        const band = min(BAND, rows - i);
        const sums = workspace + SUMS + (keepsSums ? i * slab.sumsStride : 0);
        const a = locateA<T>(slab, tap, row + i, k, band, workspace + PACKED_A);
        for (let j = 0; j < band; j += 4) {
          const strip = min(4, band - j);
          const at = sums + (keepsSums ? j * slab.sumsStride : 0);
          multiply<T>(slab, a + j * slab.aRowStride, at, strip);
          if (last) finish<T>(p, row + i + j, column, strip, columns, at, slab.sumsStride, workspace + SPARE);
        }
      }
      slab.resumes = true;
    }
  }
}

@inline
function multiply<T>(slab: Slab, a: usize, sums: usize, rows: i32): void {
  if (rows == 4) return fourRows<T>(slab, a, sums);
  if (rows & 2) twoRows<T>(slab, a, sums);
  if (rows & 1) oneRow<T>(slab, a + (rows - 1) * slab.aRowStride, sums + (rows - 1) * slab.sumsStride);
}

@inline
function locateA<T>(slab: Slab, tap: Tap, row: i32, k: i32, rows: i32, buffer: usize): usize {
  const a = tap.a + row * tap.aRow + k * tap.aColumn;
  if (tap.aColumn == sizeof<T>()) {
    slab.aRowStride = tap.aRow;
    return a;
  }
  slab.aRowStride = slab.depth * sizeof<T>();
  copyBlock<T>(buffer, slab.aRowStride, sizeof<T>(), a, tap.aRow, tap.aColumn, rows, slab.depth);
  return buffer;
}

@inline
function locateB<T>(slab: Slab, p: Gemm, tap: Tap, k: i32, column: i32, columns: i32, inPlace: bool, buffer: usize): void {
  slab.b = tap.b + k * tap.bRow + (p.packed ? column / panelWidth<T>() : column) * tap.bColumn;
  slab.bRowStride = tap.bRow;
  if (p.packed) {
    slab.panelStride = tap.bColumn;
  } else if (inPlace && tap.bColumn == sizeof<T>()) {
    slab.panelStride = PANEL_BYTES;
  } else {
    packPanels<T>(buffer, slab.b, tap.bRow, tap.bColumn, slab.depth, columns);
    slab.b = buffer;
    slab.bRowStride = PANEL_BYTES;
    slab.panelStride = slab.depth * PANEL_BYTES;
  }
}
