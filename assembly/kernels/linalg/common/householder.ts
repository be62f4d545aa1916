/**
 * Householder reflectors, I − tau·vᵀv. Each v is a row of a working matrix, and acts on rows, so that all vectors are
 * contiguous. Row k holds zeros, then a 1 in column k, then the rest of v.
 */

import { subtractProduct } from "./product";
import { unitScale } from "./range";
import { at, corner, Strided, strided, transposed } from "./strided";
import { addScaled, clear, divide, dot, get, largestMagnitude, set } from "./vectors";
import { BLOCK_AREA } from "./workspace";

/** The reflectors in a block, and the most rows that it is applied to at a time. */
const BLOCK = 32;
const BAND = 256;

/** Replaces x by the v that reflects it onto its first axis, stores tau, and returns the first element of the image. */
export function makeReflector(x: usize, n: i32, tau: usize): f64 {
  let tail = dot(x + 8, x + 8, n - 1), factor: f64 = 1;
  if (!(tail > 1e-280 && tail < 1e280 && abs(get(x, 0)) < 1e140)) {
    factor = unitScale(largestMagnitude(x, n));
    divide(x, 1 / factor, n);
    tail = dot(x + 8, x + 8, n - 1);
  }
  const head = get(x, 0);
  set(x, 0, 1);
  store<f64>(tau, 0);
  if (tail == 0) return head / factor;
  const image = -copysign(sqrt(head * head + tail), head);
  divide(x + 8, head - image, n - 1);
  store<f64>(tau, (image - head) / image);
  return image / factor;
}

@inline
export function reflect(row: usize, v: usize, tau: f64, n: i32): void {
  addScaled(row, -tau * dot(row, v, n), v, n);
}

/** Applies `count` reflectors, at most a block, to the rows of c: first to last, or `backwards`. */
function applyBlock(c: Strided, rows: i32, n: i32, v: Strided, taus: usize, count: i32, backwards: bool, workspace: usize): void {
  if (count < 8 || rows < 16) {
    for (let step = 0; step < count; step++) {
      const k = backwards ? count - 1 - step : step;
      for (let i = 0; i < rows; i++) reflect(at(c, i, k), at(v, k, k), get(taus, k), n - k);
    }
    return;
  }
  // A row loses y·v. Each y[k] follows from the row's product with v[k], less what the reflectors before k took away.
  const overlaps = strided(workspace + BLOCK_AREA, 8 * BLOCK, 8), y = corner(overlaps, BLOCK, 0);
  clear(at(overlaps, 0, 0), BLOCK * count);
  subtractProduct(overlaps, v, transposed(v), count, count, n, workspace);
  for (let top = 0; top < rows; top += BAND) {
    const band = corner(c, top, 0), height = min(BAND, rows - top);
    clear(at(y, 0, 0), BLOCK * height);
    subtractProduct(y, band, transposed(v), height, count, n, workspace);
    for (let step = 0; step < count; step++) {
      const k = backwards ? count - 1 - step : step, before = backwards ? k + 1 : 0;
      for (let i = 0; i < height; i++) {
        store<f64>(at(y, i, k), get(taus, k) * (dot(at(y, i, before), at(overlaps, k, before), step) - load<f64>(at(y, i, k))));
      }
    }
    subtractProduct(band, y, v, height, n, count, workspace);
  }
}

/**
 * c = c·Qᵀ, where Q is the product of `count` reflectors of length n. If c starts as the identity, each block of them
 * leaves the rows before it alone.
 */
export function applyReflectors(
  c: Strided, rows: i32, n: i32, v: Strided, taus: usize, count: i32, isIdentity: bool, workspace: usize,
): void {
  for (let k = (count - 1) & -BLOCK; k >= 0; k -= BLOCK) {
    const top = isIdentity ? k : 0;
    applyBlock(corner(c, top, k), rows - top, n - k, corner(v, k, k), taus + 8 * k, min(BLOCK, count - k), true, workspace);
  }
}

/** w = l·Qᵀ: the transpose of a QR factorisation. The first min(rows, n) rows of w become the reflectors of Q. */
export function factorLq(w: Strided, rows: i32, n: i32, l: Strided, taus: usize, workspace: usize): void {
  const count = min(rows, n);
  for (let first = 0; first < count; first += BLOCK) {
    const end = min(first + BLOCK, count);
    for (let k = first; k < end; k++) {
      moveRow(at(l, k, 0), at(w, k, 0), k);
      store<f64>(at(l, k, k), makeReflector(at(w, k, k), n - k, taus + 8 * k));
      clear(at(l, k, k + 1), count - k - 1);
      for (let i = k + 1; i < end; i++) reflect(at(w, i, k), at(w, k, k), get(taus, k), n - k);
    }
    applyBlock(corner(w, end, first), rows - end, n - first, corner(w, first, first), taus + 8 * first, end - first, false, workspace);
  }
  for (let i = count; i < rows; i++) moveRow(at(l, i, 0), at(w, i, 0), count);
}

function moveRow(to: usize, from: usize, n: i32): void {
  for (let j = 0; j < n; j++) set(to, j, get(from, j));
  clear(from, n);
}
