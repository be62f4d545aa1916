/** The product on which the factorisations are blocked: gemm's packing and micro-kernel, called from inside a kernel. */

import { fourRows, PANEL_BYTES } from "../../gemm/micro";
import { Slab } from "../../gemm/slab";
import { packPanels } from "../../pack";
import { at, columnStride, corner, rowStride, Strided } from "./strided";
import { addScaled } from "./vectors";

const KC = 128;
const NC = 256;

// The workspace starts with the `Slab`.
const STRIP = 256;
const EDGE = STRIP + 4 * KC * 8;
const PACKED = EDGE + 4 * NC * 8;

/**
 * c −= a·b, where c is m × n and has contiguous rows. With `lower`, what lies above the diagonal of c is not wanted,
 * and most of it is skipped.
 */
export function subtractProduct(c: Strided, a: Strided, b: Strided, m: i32, n: i32, k: i32, workspace: usize, lower: bool = false): void {
  const slab = changetype<Slab>(workspace);
  memory.fill(workspace, 0, offsetof<Slab>());
  slab.bRowStride = PANEL_BYTES;
  slab.aRowStride = KC * 8;
  for (let column = 0; column < n; column += NC) {
    const columns = min(NC, n - column);
    for (let done = 0; done < k; done += KC) {
      slab.depth = min(KC, k - done);
      slab.panelStride = slab.depth * PANEL_BYTES;
      packPanels<f64>(workspace + PACKED, at(b, done, column), rowStride(b), columnStride(b), slab.depth, columns);
      for (let row = lower ? column : 0; row < m; row += 4) {
        const wanted = lower ? min(columns, row + 4 - column) : columns;
        subtractStrip(corner(c, row, column), corner(a, row, done), min(4, m - row), wanted, workspace);
      }
    }
  }
}

/** The micro-kernel adds four rows by four columns at a time. So it gets −a, and sums for a ragged edge go through `EDGE`. */
function subtractStrip(c: Strided, a: Strided, rows: i32, columns: i32, workspace: usize): void {
  const slab = changetype<Slab>(workspace), step = columnStride(a);
  for (let i = 0; i < rows; i++) {
    let from = at(a, i, 0), to = workspace + STRIP + i * KC * 8;
    const end = to + slab.depth * 8;
    if (step == 8) for (; to < end; to += 16, from += 16) v128.store(to, f64x2.neg(v128.load(from)));
    else for (; to < end; to += 8, from += step) store<f64>(to, -load<f64>(from));
  }
  const whole = rows == 4 ? columns & -4 : 0;
  multiply(slab, at(c, 0, 0), rowStride(c), 0, whole, true);
  if (whole == columns) return;
  multiply(slab, workspace + EDGE, NC * 8, whole, columns, false);
  for (let i = 0; i < rows; i++) addScaled(at(c, i, whole), 1, workspace + EDGE + i * NC * 8, columns - whole);
}

function multiply(slab: Slab, sums: usize, sumsStride: isize, first: i32, end: i32, adds: bool): void {
  const workspace = changetype<usize>(slab);
  slab.b = workspace + PACKED + (first >> 2) * slab.panelStride;
  slab.panels = (end - first + 3) >> 2;
  slab.sumsStride = sumsStride;
  slab.adds = adds;
  fourRows<f64>(slab, workspace + STRIP, sums);
}
