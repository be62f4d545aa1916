/**
 * The power spectrum of real frames. The n samples are read as n/2 complex points and transformed by
 * decimation in frequency, two radix-2 stages at a time, which leaves the bins in bit-reversed order.
 *
 * Each lane holds a frame of its own, so no stage needs a shuffle. `V` is v128 for four frames that have been
 * interleaved in the workspace, and f32 for one frame in place. The arithmetic is the same in both.
 */

import { WORKSPACE_BYTES } from "../../src/backend/wasm/protocol";
import { copyBlock } from "./common/copy-block";
import { madd } from "./common/simd";
import { PowerSpectrum } from "./structs.generated";

@inline
function twiddleCos(p: PowerSpectrum, entry: i32): v128 {
  return v128.load32_splat(p.twiddles.address + 4 * entry);
}

@inline
function twiddleSin(p: PowerSpectrum, entry: i32): v128 {
  return v128.load32_splat(p.twiddles.address + p.twiddles.rowStride + 4 * entry);
}

@inline
function real<V>(point: usize): v128 {
  return isVector<V>() ? v128.load(point) : v128.load32_zero(point);
}

@inline
function imaginary<V>(point: usize): v128 {
  return isVector<V>() ? v128.load(point, 16) : v128.load32_zero(point, 4);
}

@inline
function put<V>(point: usize, re: v128, im: v128): void {
  if (isVector<V>()) {
    v128.store(point, re);
    v128.store(point, im, 16);
  } else {
    v128.store_lane<f32>(point, re, 0);
    v128.store_lane<f32>(point, im, 0, 4);
  }
}

@inline
function turnedReal(re: v128, im: v128, cos: v128, sin: v128): v128 {
  return f32x4.sub(f32x4.mul(re, cos), f32x4.mul(im, sin));
}

@inline
function turnedImaginary(re: v128, im: v128, cos: v128, sin: v128): v128 {
  return madd<f32>(re, sin, f32x4.mul(im, cos));
}

@inline
function putTurned<V>(point: usize, re: v128, im: v128, cos: v128, sin: v128): void {
  put<V>(point, turnedReal(re, im, cos, sin), turnedImaginary(re, im, cos, sin));
}

/** The two stages that combine points `2·quarter` and then `quarter` apart. */
function twoStages<V>(p: PowerSpectrum, points: usize, quarter: i32): void {
  const gap = <usize>quarter * 2 * sizeof<V>(), end = points + <usize>p.frames.columns * sizeof<V>();
  for (let j = 0; j < quarter; j++) {
    const cos1 = twiddleCos(p, 2 * quarter + j), sin1 = twiddleSin(p, 2 * quarter + j);
    const cos2 = twiddleCos(p, quarter + j), sin2 = twiddleSin(p, quarter + j);
    const cos3 = turnedReal(cos1, sin1, cos2, sin2), sin3 = turnedImaginary(cos1, sin1, cos2, sin2);
    for (let a = points + j * 2 * sizeof<V>(); a < end; a += 4 * gap) {
      const b = a + gap, c = b + gap, d = c + gap;
      const aRe = real<V>(a), aIm = imaginary<V>(a), cRe = real<V>(c), cIm = imaginary<V>(c);
      const evenRe = f32x4.add(aRe, cRe), evenIm = f32x4.add(aIm, cIm);
      const acRe = f32x4.sub(aRe, cRe), acIm = f32x4.sub(aIm, cIm);
      const bRe = real<V>(b), bIm = imaginary<V>(b), dRe = real<V>(d), dIm = imaginary<V>(d);
      const oddRe = f32x4.add(bRe, dRe), oddIm = f32x4.add(bIm, dIm);
      const bdRe = f32x4.sub(bRe, dRe), bdIm = f32x4.sub(bIm, dIm);
      put<V>(a, f32x4.add(evenRe, oddRe), f32x4.add(evenIm, oddIm));
      putTurned<V>(b, f32x4.sub(evenRe, oddRe), f32x4.sub(evenIm, oddIm), cos2, sin2);
      putTurned<V>(c, f32x4.add(acRe, bdIm), f32x4.sub(acIm, bdRe), cos1, sin1);
      putTurned<V>(d, f32x4.sub(acRe, bdIm), f32x4.add(acIm, bdRe), cos3, sin3);
    }
  }
}

/** The stage that combines neighbours, where the number of stages is odd. */
function lastStage<V>(p: PowerSpectrum, points: usize): void {
  for (let a = points, end = points + <usize>p.frames.columns * sizeof<V>(); a < end; a += 4 * sizeof<V>()) {
    const b = a + 2 * sizeof<V>();
    const aRe = real<V>(a), aIm = imaginary<V>(a), bRe = real<V>(b), bIm = imaginary<V>(b);
    put<V>(a, f32x4.add(aRe, bRe), f32x4.add(aIm, bIm));
    put<V>(b, f32x4.sub(aRe, bRe), f32x4.sub(aIm, bIm));
  }
}

/** Stores the power of a bin, given twice its value. */
@inline
function storePower<V>(to: usize, stride: isize, re: v128, im: v128): void {
  const power = f32x4.mul(madd<f32>(re, re, f32x4.mul(im, im)), f32x4.splat(0.25));
  v128.store_lane<f32>(to, power, 0);
  if (isVector<V>()) {
    v128.store_lane<f32>(to + stride, power, 1);
    v128.store_lane<f32>(to + 2 * stride, power, 2);
    v128.store_lane<f32>(to + 3 * stride, power, 3);
  }
}

/** Points k and n/2 − k give the transforms of the even and the odd samples, and those give bins k and n/2 − k. */
function storeBins<V>(p: PowerSpectrum, points: usize, out: usize): void {
  const half = p.frames.columns >> 1, stride = p.out.rowStride;
  // `place` is k with its bits reversed, and `mirrorPlace` the same for n/2 − k.
  for (let k = 0, place = 0, mirrorPlace = 0; 2 * k <= half; k++) {
    const point = points + place * 2 * sizeof<V>(), mirror = points + mirrorPlace * 2 * sizeof<V>();
    const re = real<V>(point), im = imaginary<V>(point), mirrorRe = real<V>(mirror), mirrorIm = imaginary<V>(mirror);
    const evenRe = f32x4.add(re, mirrorRe), evenIm = f32x4.sub(im, mirrorIm);
    const oddRe = f32x4.add(im, mirrorIm), oddIm = f32x4.sub(mirrorRe, re);
    const cos = twiddleCos(p, half + k), sin = twiddleSin(p, half + k);
    const turnedRe = turnedReal(oddRe, oddIm, cos, sin), turnedIm = turnedImaginary(oddRe, oddIm, cos, sin);
    storePower<V>(out + 4 * k, stride, f32x4.add(evenRe, turnedRe), f32x4.add(evenIm, turnedIm));
    storePower<V>(out + 4 * (half - k), stride, f32x4.sub(evenRe, turnedRe), f32x4.sub(evenIm, turnedIm));
    // n/2 − (k + 1) is the complement of k, and counting up flips the trailing ones of k and the zero above them.
    mirrorPlace = half - 1 - place;
    place ^= half - (half >> (ctz(k + 1) + 1));
  }
}

function spectrumOf<V>(p: PowerSpectrum, points: usize, row: i32): void {
  let span = p.frames.columns >> 1;
  for (; span >= 4; span >>= 2) twoStages<V>(p, points, span >> 2);
  if (span == 2) lastStage<V>(p, points);
  storeBins<V>(p, points, p.out.at(row, 0));
}

/** An item is one frame. */
export function powerSpectrum(p: PowerSpectrum, start: i32, end: i32, workspace: usize): void {
  let row = start;
  for (; row + 4 <= end && p.frames.columns <= WORKSPACE_BYTES / 16; row += 4) {
    copyBlock<f32>(workspace, 16, 4, p.frames.at(row, 0), 4, p.frames.rowStride, p.frames.columns, 4);
    spectrumOf<v128>(p, workspace, row);
  }
  for (; row < end; row++) spectrumOf<f32>(p, p.frames.at(row, 0), row);
}
