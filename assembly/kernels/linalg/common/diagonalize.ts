/**
 * The implicit QR iteration, for a symmetric tridiagonal or an upper bidiagonal matrix whose norm is near 1. It has the
 * diagonal d, and e[i] links d[i] with d[i + 1]. A sweep chases a bulge along a block in which no link is negligible.
 * It runs from the block's larger end to its smaller, which keeps the small values of a graded matrix accurate.
 */

import { cosine, givens, Rotations, sine } from "./rotations";
import { at } from "./strided";
import { get, largestMagnitude, set, swap } from "./vectors";

/** After so many sweeps of one block, a link is compared with the whole matrix, and not only with its neighbours. */
const PATIENCE = 20;
const MOST_SWEEPS = 3000;

/** Leaves the values in d, in no order, and returns whether it converged. A symmetric matrix has one queue, given twice. */
export function diagonalize(d: usize, e: usize, n: i32, left: Rotations, right: Rotations): bool {
  const noise = 4 * f64.EPSILON * max(largestMagnitude(d, n), largestMagnitude(e, n - 1));
  let sweeps = 0, lastLow = n, lastHigh = n, downwards = true;
  for (let high = n - 1; high > 0; ) {
    let low = high;
    while (low > 0 && !isNegligible(d, e, low - 1, sweeps < PATIENCE ? 1e-140 : noise)) low--;
    if (low > 0) set(e, low - 1, 0);
    if (low != lastLow || high != lastHigh) sweeps = 0;
    if (low == high) {
      high--;
      continue;
    }
    if (high < lastLow) downwards = abs(get(d, low)) >= abs(get(d, high));
    lastLow = low;
    lastHigh = high;
    if (++sweeps > MOST_SWEEPS) return false;
    // Read backwards, a bidiagonal matrix is the transpose of another, so its two sides change places.
    const first = downwards ? low : high, last = downwards ? high : low, step = downwards ? 1 : -1, links = downwards ? e : e - 8;
    if (left == right) sweepTridiagonal(d, links, first, last, step, left);
    else sweepBidiagonal(d, links, first, last, step, downwards ? left : right, downwards ? right : left);
  }
  left.flush();
  right.flush();
  return true;
}

@inline
function isNegligible(d: usize, e: usize, i: i32, floor: f64): bool {
  const link = get(e, i);
  return abs(link) <= floor || link * link <= f64.EPSILON * f64.EPSILON * abs(get(d, i) * get(d, i + 1));
}

/** The shift is Wilkinson's: that eigenvalue of the last 2 × 2 block which is nearer its last element. */
function sweepTridiagonal(d: usize, e: usize, first: i32, last: i32, step: i32, vectors: Rotations): void {
  const gap = (get(d, last - step) - get(d, last)) / 2, square = get(e, last - step) * get(e, last - step);
  const shift = get(d, last) - square / (gap + copysign(sqrt(gap * gap + square), gap));
  let x = get(d, first) - shift, bulge = get(e, first), link = bulge;
  for (let k = first; k != last; k += step) {
    const next = k + step, turn = givens(x, bulge), c = cosine(turn), s = sine(turn);
    if (k != first) set(e, k - step, c * x + s * bulge);
    const upper = get(d, k), lower = get(d, next), t = s * (lower - upper) + 2 * c * link;
    // A wide turn all but swaps the two. Each is found from the one that it ends near, or a small one would cancel.
    const swaps = abs(s) > abs(c), change = swaps ? c * (c * (upper - lower) + 2 * s * link) : s * t;
    set(d, k, (swaps ? lower : upper) + change);
    set(d, next, (swaps ? upper : lower) - change);
    x = c * t - link;
    bulge = s * get(e, next);
    link = c * get(e, next);
    vectors.push(k, next, turn);
  }
  set(e, last - step, x);
}

/** The shift is the lesser singular value of the last 2 × 2 block. */
function sweepBidiagonal(d: usize, e: usize, first: i32, last: i32, step: i32, left: Rotations, right: Rotations): void {
  const f = abs(get(d, last - step)), g = get(e, last - step), h = abs(get(d, last)), head = get(d, first);
  const shift = (2 * f * h) / (sqrt((f + h) * (f + h) + g * g) + sqrt((f - h) * (f - h) + g * g));
  let least = h, greatest = h;
  for (let k = first; k != last; k += step) {
    if (abs(get(d, k)) < least) least = abs(get(d, k));
    greatest = max(greatest, max(abs(get(d, k)), abs(get(e, k))));
  }
  // A zero on the diagonal would stop the bulge, and a tiny shift would be lost in rounding.
  if (least <= f64.EPSILON * greatest || shift < 1e-8 * abs(head)) return sweepUnshifted(d, e, first, last, step, left, right);

  let x = (abs(head) - shift) * (copysign<f64>(1, head) + shift / head), bulge = get(e, first), link = bulge;
  for (let k = first; k != last; k += step) {
    const next = k + step;
    let turn = givens(x, bulge), c = cosine(turn), s = sine(turn);
    if (k != first) set(e, k - step, c * x + s * bulge);
    right.push(k, next, turn);
    const pivot = c * get(d, k) + s * link, above = c * link - s * get(d, k), below = s * get(d, next), corner = c * get(d, next);
    turn = givens(pivot, below);
    c = cosine(turn);
    s = sine(turn);
    left.push(k, next, turn);
    set(d, k, c * pivot + s * below);
    set(d, next, c * corner - s * above);
    x = c * above + s * corner;
    bulge = s * get(e, next);
    link = c * get(e, next);
  }
  set(e, last - step, x);
}

/** Demmel and Kahan's sweep with no shift. It subtracts nothing, so even the least values keep their digits. */
function sweepUnshifted(d: usize, e: usize, first: i32, last: i32, step: i32, left: Rotations, right: Rotations): void {
  let across = f64x2(1, 0), down = across;
  for (let k = first; k != last; k += step) {
    const x = cosine(across) * get(d, k);
    across = givens(x, get(e, k));
    const length = cosine(across) * x + sine(across) * get(e, k);
    if (k != first) set(e, k - step, sine(down) * length);
    const pivot = cosine(down) * length, below = sine(across) * get(d, k + step);
    down = givens(pivot, below);
    set(d, k, cosine(down) * pivot + sine(down) * below);
    right.push(k, k + step, across);
    left.push(k, k + step, down);
  }
  const corner = cosine(across) * get(d, last);
  set(d, last, cosine(down) * corner);
  set(e, last - step, sine(down) * corner);
}

/** Puts sign·d in ascending order, and the first `columns` of the rows of each matrix with it. */
export function sortValues(d: usize, n: i32, sign: f64, left: Rotations, right: Rotations): void {
  for (let i = 0; i < n; i++) {
    let best = i;
    for (let j = i + 1; j < n; j++) if (sign * get(d, j) < sign * get(d, best)) best = j;
    if (best == i) continue;
    swap(d + 8 * i, d + 8 * best, 1);
    swap(at(left.matrix, i, 0), at(left.matrix, best, 0), left.columns);
    if (right != left) swap(at(right.matrix, i, 0), at(right.matrix, best, 0), right.columns);
  }
}
