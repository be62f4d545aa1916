import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { nextMatrix } from "../../src/io/kaldi/matrix-reader.js";
import { KaldiReader } from "../../src/io/kaldi/reader.js";

/** The one object in a Kaldi archive. */
export function onlyEntry(bytes, read = nextMatrix) {
  const reader = new KaldiReader(bytes);
  reader.readToken();
  reader.readHeader();
  return read(reader);
}

/** Rounding in a float32 FFT shows in a frame's weakest bins, so features agree less closely than networks do. */
const FEATURE_TOLERANCE = 1e-4;

/** The greatest difference, over the greatest expected size. */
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
