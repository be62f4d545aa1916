import { narrow } from "../../base/layout.js";
import { type Filter, type RowMap, top, type Workspace } from "./workspace.js";

const SHORTEST_FFT = 16;

export function isPowerOfTwo(n: number): boolean {
  return (n & (n - 1)) === 0;
}

/** The squared magnitudes of bins 0 … size/2, for up to `rows` frames of `size` samples. It may overwrite the frames. */
export function powerSpectrum(workspace: Workspace, size: number, rows: number): RowMap {
  if (size >= SHORTEST_FFT && isPowerOfTwo(size)) {
    const twiddles = workspace.constant(twiddleTable(size), [2, size]);
    return (builder, out, frames) => {
      builder.emit({ kind: "powerSpectrum", out, frames, twiddles });
      return out;
    };
  }
  const bins = size / 2 + 1;
  const transform = workspace.filterBank([...fourierBasis(size, Math.cos), ...fourierBasis(size, Math.sin)]);
  const buffer = workspace.allocate([rows, 2 * bins]);
  return (builder, out, frames) => {
    const parts = transform(builder, top(buffer, out.shape[0]), frames);
    builder.map("mul", parts, parts, parts);
    return builder.map("add", out, narrow(parts, 1, 0, bins), narrow(parts, 1, bins, bins));
  };
}

function twiddleTable(size: number): Float32Array {
  const table = new Float32Array(2 * size);
  for (let half = 1; half < size; half *= 2) {
    for (let j = 0; j < half; j++) {
      table[half + j] = Math.cos((-Math.PI * j) / half);
      table[size + half + j] = Math.sin((-Math.PI * j) / half);
    }
  }
  return table;
}

function fourierBasis(size: number, wave: (angle: number) => number): Filter[] {
  const period = Float32Array.from({ length: size }, (_, i) => wave((2 * Math.PI * i) / size));
  return Array.from({ length: size / 2 + 1 }, (_, bin) => ({
    start: 0,
    weights: period.map((_, i) => period[(bin * i) % size]),
  }));
}
