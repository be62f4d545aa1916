import type { TypedArray } from "../../base/dtype.js";
import type { PowerSpectrumOp } from "../../ops/op.js";
import { rowOf } from "./block.js";

/** Treats the n real samples as n/2 complex ones, transforms those, and separates the even samples from the odd. */
export function powerSpectrum({ out, frames, twiddles }: PowerSpectrumOp): void {
  const half = frames.shape[1] / 2;
  const cos = rowOf(twiddles, 0);
  const sin = rowOf(twiddles, 1);
  const reversed = new Int32Array(half);
  for (let i = 1; i < half; i++) reversed[i] = (reversed[i >> 1] + (i & 1) * half) >> 1;
  const re = new Float64Array(half);
  const im = new Float64Array(half);

  for (let row = 0; row < frames.shape[0]; row++) {
    const samples = rowOf(frames, row);
    for (let i = 0; i < half; i++) {
      re[reversed[i]] = samples[2 * i];
      im[reversed[i]] = samples[2 * i + 1];
    }
    transform(re, im, cos, sin);

    const power = rowOf(out, row);
    for (let k = 0; k < half; k++) {
      const mirror = (half - k) % half;
      const oddRe = im[k] + im[mirror];
      const oddIm = re[mirror] - re[k];
      const binRe = re[k] + re[mirror] + oddRe * cos[half + k] - oddIm * sin[half + k];
      const binIm = im[k] - im[mirror] + oddRe * sin[half + k] + oddIm * cos[half + k];
      power[k] = (binRe * binRe + binIm * binIm) / 4;
    }
    power[half] = (re[0] - im[0]) ** 2;
  }
}

/** The radix-2 transform, in place, of values in bit-reversed order. */
function transform(re: Float64Array, im: Float64Array, cos: TypedArray, sin: TypedArray): void {
  for (let h = 1; h < re.length; h *= 2) {
    for (let start = 0; start < re.length; start += 2 * h) {
      for (let j = 0, low = start, high = start + h; j < h; j++, low++, high++) {
        const turnedRe = re[high] * cos[h + j] - im[high] * sin[h + j];
        const turnedIm = re[high] * sin[h + j] + im[high] * cos[h + j];
        re[high] = re[low] - turnedRe;
        im[high] = im[low] - turnedIm;
        re[low] += turnedRe;
        im[low] += turnedIm;
      }
    }
  }
}
