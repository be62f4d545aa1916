import type { TypedArray } from "../../base/dtype.js";
import type { RoutineDefinition } from "../definition.js";
import { rowOf } from "../reference/host-block.js";
import type { View } from "../view.js";

/**
 * The squared magnitudes of bins 0 … n/2 of the Fourier transform of each float32 row of `frames`,
 * whose length n is a power of two, at least 16. Rows have unit stride. `frames` is overwritten.
 */
export interface PowerSpectrumOp {
  readonly kind: "powerSpectrum";
  readonly out: View;
  readonly frames: View;
  /** Contiguous, of shape [2, n]: entry h + j is the cosine, then the sine, of −πj/h, for j < h and h = 1, 2, 4 … n/2. */
  readonly twiddles: View;
}

export const powerSpectrum: RoutineDefinition<PowerSpectrumOp> = {
  operands: { out: "write", frames: "update", twiddles: "read" },
  settings: [],
  dtypes: ["float32"],

  check({ out, frames, twiddles }, check) {
    const [rows, n] = check.shapeOf(frames, "frames", 2);
    if (n < 16 || !Number.isInteger(Math.log2(n)))
      check.fail(`the frame length ${n} is not a power of two of at least 16`);
    check.denseRows(frames, "frames", rows, n);
    check.denseRows(out, "out", rows, n / 2 + 1);
    check.contiguous(twiddles, "twiddles", [2, n]);
  },

  work: ({ frames: { shape } }) => ({ items: shape[0], cost: shape[1] * Math.log2(shape[1]) }),

  reference: computeSpectra,
};

/** Treats the n real samples as n/2 complex ones, transforms those, and separates the even samples from the odd. */
function computeSpectra({ out, frames, twiddles }: PowerSpectrumOp): void {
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
