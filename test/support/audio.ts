import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { KaldiReader } from "../../src/io/reader.js";

/** The one object in a Kaldi archive. */
export function onlyEntry(bytes, kind = "readMatrixAs") {
  const reader = new KaldiReader(bytes);
  reader.readToken();
  reader.readHeader();
  return reader[kind]();
}

/**
 * The greatest difference, over the greatest expected size. Kaldi differs from itself by 1e-6 with another BLAS.
 * The rest of the allowance is for its float32 FFT, whose rounding shows in a frame's weakest bins.
 */
export const FEATURE_TOLERANCE = 1e-4;

export function relativeError(actual, expected) {
  let difference = 0;
  let size = 0;
  expected.forEach((value, i) => {
    difference = Math.max(difference, Math.abs(actual[i] - value));
    size = Math.max(size, Math.abs(value));
  });
  return difference / size;
}

export function expectFeatures(tensor, expected, tolerance = FEATURE_TOLERANCE) {
  expect(tensor.shape).toEqual([expected.rows, expected.cols]);
  expect(relativeError(tensor.toTypedArray(), expected.data)).toBeLessThan(tolerance);
}

export function kaldiFlags(options) {
  return Object.entries(options).map(([name, value]) => `--${name.replace(/[A-Z]/g, "-$&").toLowerCase()}=${value}`);
}

export function readEntry(path) {
  return onlyEntry(readFileSync(path));
}
