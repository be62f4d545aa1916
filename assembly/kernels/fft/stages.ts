/**
 * The Fourier transform in place, by decimation in frequency with mixed radices. It leaves the bins in the order that
 * src/ops/fourier.ts gives. A point is a vector of real parts and then one of imaginary parts. Each lane holds a row of
 * its own, so no stage needs a shuffle.
 */

import { madd } from "../common/simd";

export const POINT: usize = 32;

/** Longer spans are finished one at a time, so that their later stages find them in the first-level cache. */
const CACHED_SPAN: usize = 256;

@inline
export function cosAt<T>(root: usize): v128 {
  return v128.load_splat<T>(root);
}

@inline
export function sinAt<T>(root: usize): v128 {
  return v128.load_splat<T>(root, sizeof<T>());
}

@inline
export function turnedReal<T>(re: v128, im: v128, cos: v128, sin: v128): v128 {
  return v128.sub<T>(v128.mul<T>(re, cos), v128.mul<T>(im, sin));
}

@inline
export function turnedImaginary<T>(re: v128, im: v128, cos: v128, sin: v128): v128 {
  return madd<T>(re, sin, v128.mul<T>(im, cos));
}

@inline
function put(point: usize, re: v128, im: v128): void {
  v128.store(point, re);
  v128.store(point, im, 16);
}

@inline
function putTurned<T>(point: usize, re: v128, im: v128, cos: v128, sin: v128): void {
  put(point, turnedReal<T>(re, im, cos, sin), turnedImaginary<T>(re, im, cos, sin));
}

/** Four points, `gap` apart. Unless `turns`, the twiddle factors are 1. */
@inline
function butterfly<T>(a: usize, gap: usize, turns: bool, cos1: v128, sin1: v128, cos2: v128, sin2: v128, cos3: v128, sin3: v128): void {
  const b = a + gap, c = b + gap, d = c + gap;
  const aRe = v128.load(a), aIm = v128.load(a, 16), cRe = v128.load(c), cIm = v128.load(c, 16);
  const evenRe = v128.add<T>(aRe, cRe), evenIm = v128.add<T>(aIm, cIm);
  const acRe = v128.sub<T>(aRe, cRe), acIm = v128.sub<T>(aIm, cIm);
  const bRe = v128.load(b), bIm = v128.load(b, 16), dRe = v128.load(d), dIm = v128.load(d, 16);
  const oddRe = v128.add<T>(bRe, dRe), oddIm = v128.add<T>(bIm, dIm);
  const bdRe = v128.sub<T>(bRe, dRe), bdIm = v128.sub<T>(bIm, dIm);
  put(a, v128.add<T>(evenRe, oddRe), v128.add<T>(evenIm, oddIm));
  if (turns) {
    putTurned<T>(c, v128.sub<T>(evenRe, oddRe), v128.sub<T>(evenIm, oddIm), cos2, sin2);
    putTurned<T>(b, v128.add<T>(acRe, bdIm), v128.sub<T>(acIm, bdRe), cos1, sin1);
    putTurned<T>(d, v128.sub<T>(acRe, bdIm), v128.add<T>(acIm, bdRe), cos3, sin3);
  } else {
    put(c, v128.sub<T>(evenRe, oddRe), v128.sub<T>(evenIm, oddIm));
    put(b, v128.add<T>(acRe, bdIm), v128.sub<T>(acIm, bdRe));
    put(d, v128.sub<T>(acRe, bdIm), v128.add<T>(acIm, bdRe));
  }
}

// Each stage combines points that are `gap` bytes apart. Root j of its span is at roots + j·step.

function radixFour<T>(points: usize, end: usize, gap: usize, roots: usize, step: usize): void {
  const none = i32x4.splat(0);
  for (let a = points; a < end; a += 4 * gap) butterfly<T>(a, gap, false, none, none, none, none, none, none);
  for (let first = POINT, turn = step; first < gap; first += POINT, turn += step) {
    const cos1 = cosAt<T>(roots + turn), sin1 = sinAt<T>(roots + turn);
    const cos2 = cosAt<T>(roots + 2 * turn), sin2 = sinAt<T>(roots + 2 * turn);
    const cos3 = cosAt<T>(roots + 3 * turn), sin3 = sinAt<T>(roots + 3 * turn);
    for (let a = points + first; a < end; a += 4 * gap) butterfly<T>(a, gap, true, cos1, sin1, cos2, sin2, cos3, sin3);
  }
}

function radixTwo<T>(points: usize, end: usize, gap: usize, roots: usize, step: usize): void {
  for (let first: usize = 0; first < gap; first += POINT, roots += step) {
    const cos = cosAt<T>(roots), sin = sinAt<T>(roots);
    for (let a = points + first; a < end; a += 2 * gap) {
      const aRe = v128.load(a), aIm = v128.load(a, 16), bRe = v128.load(a + gap), bIm = v128.load(a + gap, 16);
      put(a, v128.add<T>(aRe, bRe), v128.add<T>(aIm, bIm));
      putTurned<T>(a + gap, v128.sub<T>(aRe, bRe), v128.sub<T>(aIm, bIm), cos, sin);
    }
  }
}

/** Points t and radix − t meet the same cosines and opposite sines, so their sums and differences go to `spare`. */
function radixOdd<T>(points: usize, end: usize, gap: usize, roots: usize, step: usize, radix: usize, spare: usize): void {
  const unit = (gap / POINT) * step, circle = radix * unit, spareEnd = spare + (radix - 1) * POINT;
  for (let first: usize = 0, turn: usize = 0; first < gap; first += POINT, turn += step) {
    for (let a = points + first; a < end; a += radix * gap) {
      const aRe = v128.load(a), aIm = v128.load(a, 16);
      let totalRe = aRe, totalIm = aIm;
      for (let low = a + gap, high = a + (radix - 1) * gap, pair = spare; low < high; low += gap, high -= gap, pair += 2 * POINT) {
        const lowRe = v128.load(low), lowIm = v128.load(low, 16), highRe = v128.load(high), highIm = v128.load(high, 16);
        const sumRe = v128.add<T>(lowRe, highRe), sumIm = v128.add<T>(lowIm, highIm);
        put(pair, sumRe, sumIm);
        put(pair + POINT, v128.sub<T>(lowRe, highRe), v128.sub<T>(lowIm, highIm));
        totalRe = v128.add<T>(totalRe, sumRe);
        totalIm = v128.add<T>(totalIm, sumIm);
      }
      put(a, totalRe, totalIm);
      for (let q: usize = 1; q * 2 < radix; q++) {
        let evenRe = aRe, evenIm = aIm, oddRe = i32x4.splat(0), oddIm = oddRe;
        for (let pair = spare, angle: usize = 0; pair < spareEnd; pair += 2 * POINT) {
          angle += q * unit;
          angle = select(angle - circle, angle, angle >= circle);
          const cos = cosAt<T>(roots + angle), sin = sinAt<T>(roots + angle);
          evenRe = madd<T>(v128.load(pair), cos, evenRe);
          evenIm = madd<T>(v128.load(pair, 16), cos, evenIm);
          oddRe = madd<T>(v128.load(pair, 32), sin, oddRe);
          oddIm = madd<T>(v128.load(pair, 48), sin, oddIm);
        }
        const low = roots + q * turn, high = roots + (radix - q) * turn;
        putTurned<T>(a + q * gap, v128.sub<T>(evenRe, oddIm), v128.add<T>(evenIm, oddRe), cosAt<T>(low), sinAt<T>(low));
        putTurned<T>(a + (radix - q) * gap, v128.add<T>(evenRe, oddIm), v128.sub<T>(evenIm, oddRe), cosAt<T>(high), sinAt<T>(high));
      }
    }
  }
}

/** As `radicesOf` in src/ops/fourier.ts. */
@inline
function firstRadix(span: usize): usize {
  if (span % 2 == 0) return span % 4 == 0 ? 4 : 2;
  let radix: usize = 3;
  while (span % radix != 0) radix += 2;
  return radix;
}

/** Transforms `span` points. `spare` has room for as many as the largest odd radix. */
export function transform<T>(points: usize, span: usize, roots: usize, step: usize, spare: usize): void {
  const end = points + span * POINT, isLong = span > CACHED_SPAN;
  while (span > 1) {
    const radix = firstRadix(span);
    span = radix == 4 ? span >> 2 : span / radix;
    const gap = span * POINT;
    if (radix == 4) radixFour<T>(points, end, gap, roots, step);
    else if (radix == 2) radixTwo<T>(points, end, gap, roots, step);
    else radixOdd<T>(points, end, gap, roots, step, radix, spare);
    step *= radix;
    if (!isLong) continue;
    for (; points < end; points += gap) transform<T>(points, span, roots, step, spare);
    return;
  }
}
