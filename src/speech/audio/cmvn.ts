/** Cepstral mean and variance normalisation by fixed statistics: of a corpus, a speaker or one recording. */

import { ArgumentError, ShapeError } from "../../base/errors.js";
import type { HostMatrix } from "../../base/host-matrix.js";
import { readMatrix } from "../../io/kaldi/object.js";

/**
 * Kaldi's statistics of frames with D columns, a matrix of 2×(D + 1). Its first row holds the sums and then the
 * number of frames, and its second the sums of squares. A `global_cmvn.stats` file is one of these.
 */
export type CmvnStats = HostMatrix<Float32Array | Float64Array>;

export const LEAST_VARIANCE = 1e-20;

export function accumulateStats({ rows, cols, data }: HostMatrix, earlier?: CmvnStats): HostMatrix<Float64Array> {
  const stats = new Float64Array(2 * (cols + 1));
  if (earlier) {
    checkShape(earlier, cols, true);
    stats.set(earlier.data);
  }
  for (let row = 0; row < rows; row++) {
    for (let col = 0; col < cols; col++) {
      const value = data[row * cols + col];
      stats[col] += value;
      stats[cols + 1 + col] += value * value;
    }
  }
  stats[cols] += rows;
  return { rows: 2, cols: cols + 1, data: stats };
}

/** Checks the statistics, and returns the function that normalises frames of `cols` columns by them. */
export function normalizer(stats: CmvnStats, cols: number, normVars: boolean): (frames: HostMatrix) => HostMatrix {
  checkStats(stats, cols, normVars);
  const count = stats.data[cols];
  const means = Float64Array.from({ length: cols }, (_, col) => stats.data[col] / count);
  const scales = means.map((mean, col) =>
    normVars ? Math.max(stats.data[cols + 1 + col] / count - mean * mean, LEAST_VARIANCE) ** -0.5 : 1,
  );
  return (frames) => ({ ...frames, data: frames.data.map((value, i) => (value - means[i % cols]) * scales[i % cols]) });
}

/** Reads a file such as global_cmvn.stats, for frames of `cols` columns. */
export function readCmvnStats(bytes: Uint8Array, cols: number): CmvnStats {
  const stats = readMatrix(bytes, { dtype: "float64" });
  checkStats(stats, cols, false);
  return stats;
}

export function checkStats(stats: CmvnStats, cols: number, normVars: boolean): void {
  checkShape(stats, cols, normVars);
  const count = stats.data[cols];
  if (!(count >= 1)) throw new ArgumentError(`The CMVN statistics are of ${count} frames, and need at least 1`);
  if (!stats.data.every(Number.isFinite)) throw new ArgumentError("The CMVN statistics hold NaN or infinity");
}

/** Without `needsSquares`, the first row alone will do. */
function checkShape(stats: CmvnStats, cols: number, needsSquares: boolean): void {
  const hasRows = stats?.rows === 2 || (stats?.rows === 1 && !needsSquares);
  if (!hasRows || stats.cols !== cols + 1 || stats.data?.length !== stats.rows * stats.cols) {
    const found = stats?.data ? `${stats.rows}×${stats.cols}` : "no matrix { rows, cols, data }";
    throw new ShapeError(`Frames of ${cols} columns need CMVN statistics of 2×${cols + 1}, but these are ${found}`);
  }
}
