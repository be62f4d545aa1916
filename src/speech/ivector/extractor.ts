/** The files of an i-vector extractor: a model's `ivector` folder. */

import { indexOfNonFinite } from "../../base/checks.js";
import { FormatError, ShapeError, UnsupportedError } from "../../base/errors.js";
import type { HostMatrix } from "../../base/host-matrix.js";
import { located } from "../../base/locate.js";
import { describeKind, explainFailure, type FileKind } from "../../io/bytes/identify.js";
import { unwrap } from "../../io/bytes/source.js";
import { nextMatrix, nextSymmetricMatrix, nextVector } from "../../io/kaldi/matrix-reader.js";
import { readMatrix } from "../../io/kaldi/object.js";
import { KaldiReader } from "../../io/kaldi/reader.js";
import { type CmvnStats, checkStats } from "../audio/cmvn.js";
import { parseConfig } from "../audio/config.js";
import {
  normalizedColumns,
  ONLINE_CMVN_RULES,
  type OnlineCmvnOptions,
  parseOnlineCmvnConfig,
} from "../audio/online-cmvn.js";
import { resolveOptions, whole } from "../audio/options.js";

export const IVECTOR_FILES = [
  "final.ie",
  "final.dubm",
  "final.mat",
  "global_cmvn.stats",
  "splice.conf",
  "online_cmvn.conf",
] as const;

/** Gives one of an extractor's files, with the name by which errors call it. It throws if the file is missing. */
export type IvectorFiles = (file: (typeof IVECTOR_FILES)[number]) => {
  readonly name: string;
  readonly bytes: Uint8Array;
};

/** An extractor whose parts are finite and fit each other. */
export interface IvectorExtractor {
  /** The columns of the frames that it takes, before any normalisation. */
  readonly featureDim: number;
  readonly ivectorDim: number;
  readonly globalStats: CmvnStats;
  readonly cmvn: Required<OnlineCmvnOptions>;
  /** How many frames on each side are spliced to a frame. */
  readonly splice: { readonly leftContext: number; readonly rightContext: number };
  /** From spliced frames to the space of the Gaussians. One more column than those frames have is an offset. */
  readonly lda: HostMatrix;
  readonly ubm: Ubm;
  readonly subspace: Subspace;
}

/** The universal background model. Gaussian g has the log-likelihood constants[g] + weights[g] · [x, x²]. */
export interface Ubm {
  readonly constants: Float32Array;
  readonly weights: HostMatrix;
}

/** For a speaker whose i-vector is w, Gaussian g has the mean projections[g] · w. */
export interface Subspace {
  readonly projections: readonly HostMatrix<Float64Array>[];
  /** The inverse of each Gaussian's covariance. */
  readonly precisions: readonly HostMatrix<Float64Array>[];
  /** The prior of w has unit variance, and the mean [priorOffset, 0, 0 …]. */
  readonly priorOffset: number;
}

const SPLICE_RULES = { leftContext: whole(4, 0), rightContext: whole(4, 0) };

/** Every error names the file at fault. The caller checks `featureDim` and `ivectorDim` against its network. */
export function readIvectorExtractor(files: IvectorFiles): IvectorExtractor {
  const read = <T>(file: Parameters<IvectorFiles>[0], parse: (bytes: Uint8Array) => T): T => {
    const { name, bytes } = files(file);
    return located(
      () => ({ file: name }),
      () => parse(bytes),
    );
  };
  const globalStats = read("global_cmvn.stats", (bytes) => {
    const stats = readMatrix(bytes, { dtype: "float64" });
    checkStats(stats, Math.max(1, stats.cols - 1), true);
    return stats;
  });
  const featureDim = globalStats.cols - 1;
  const cmvn = read("online_cmvn.conf", (bytes) => {
    const options = resolveOptions("Online CMVN", ONLINE_CMVN_RULES, parseOnlineCmvnConfig(bytes));
    normalizedColumns(featureDim, options);
    return options;
  });
  const splice = read("splice.conf", (bytes) =>
    resolveOptions("Splicing", SPLICE_RULES, parseConfig(bytes, "splicing", SPLICE_RULES, [])),
  );
  const lda = read("final.mat", (bytes) => {
    const matrix = readMatrix(bytes, { dtype: "float32" });
    const frames = splice.leftContext + 1 + splice.rightContext;
    if (matrix.cols === frames * featureDim || matrix.cols === frames * featureDim + 1) return finite(matrix);
    throw new ShapeError(
      `The transform has ${matrix.cols} columns, but splice.conf and global_cmvn.stats give it ${frames} frames of ${featureDim}`,
    );
  });
  const ubm = read("final.dubm", (bytes) => readObject(bytes, "gmm", (reader) => readUbm(reader, lda.rows)));
  const subspace = read("final.ie", (bytes) =>
    readObject(bytes, "extractor", (reader) => readSubspace(reader, ubm.constants.length, lda.rows)),
  );
  return { featureDim, ivectorDim: subspace.projections[0].cols, globalStats, cmvn, splice, lda, ubm, subspace };
}

function readObject<T>(contents: Uint8Array, kind: FileKind, parse: (reader: KaldiReader) => T): T {
  const bytes = unwrap(contents);
  return explainFailure(bytes, describeKind(kind), [kind], () => parse(KaldiReader.open(bytes)));
}

function readUbm(reader: KaldiReader, dim: number): Ubm {
  reader.expectToken("<DiagGMM>");
  // These follow from the rest, and Kaldi too computes them afresh.
  if (reader.acceptToken("<GCONSTS>")) nextVector(reader);
  reader.expectToken("<WEIGHTS>");
  const priors = nextVector(reader, "float32");
  const count = priors.length;
  const [scaledMeans, precisions] = ["<MEANS_INVVARS>", "<INV_VARS>"].map((token) => {
    reader.expectToken(token);
    const { rows, cols, data } = finite(nextMatrix(reader, "float32"));
    if (rows === count && cols === dim) return data;
    throw new ShapeError(
      `${token} is ${rows}×${cols}, but there are ${count} Gaussians, and final.mat has ${dim} rows`,
    );
  });
  reader.expectToken("</DiagGMM>");

  const data = new Float32Array(count * 2 * dim);
  const constants = priors.map((prior, g) => {
    let constant = Math.log(prior);
    for (let i = 0; i < dim; i++) {
      const [scaledMean, precision] = [scaledMeans[g * dim + i], precisions[g * dim + i]];
      data[2 * g * dim + i] = scaledMean;
      data[(2 * g + 1) * dim + i] = -precision / 2;
      constant += (Math.log(precision / (2 * Math.PI)) - scaledMean ** 2 / precision) / 2;
    }
    return constant;
  });
  // A Gaussian may have the weight 0, and so the constant −∞.
  if (!Number.isFinite(constants.reduce((a, b) => Math.max(a, b), -Infinity))) {
    throw new FormatError("The Gaussians' weights and variances must be positive");
  }
  return { constants, weights: { rows: count, cols: 2 * dim, data } };
}

function readSubspace(reader: KaldiReader, count: number, dim: number): Subspace {
  reader.expectToken("<IvectorExtractor>");
  reader.expectToken("<w>");
  if (nextMatrix(reader).rows > 0) {
    throw new UnsupportedError("The Gaussians' weights depend on the i-vector, so this is no online extractor");
  }
  reader.expectToken("<w_vec>");
  nextVector(reader);
  reader.expectToken("<M>");
  const found = reader.readSize();
  if (found !== count) throw new ShapeError(`The extractor has ${found} Gaussians, but final.dubm has ${count}`);
  const projections = Array.from({ length: count }, () => finite(nextMatrix(reader, "float64")));
  reader.expectToken("<SigmaInv>");
  const precisions = projections.map(({ rows, cols }, g) => {
    const precision = finite(nextSymmetricMatrix(reader));
    if (!isPositiveDefinite(precision)) throw new FormatError(`Gaussian ${g} has a covariance that is not positive`);
    if (rows === dim && cols === projections[0].cols && precision.rows === dim) return precision;
    throw new ShapeError(
      `Gaussian ${g} has a projection of ${rows}×${cols} and a covariance of ${precision.rows} rows, ` +
        `where final.mat and the first Gaussian call for ${dim}×${projections[0].cols} and ${dim}`,
    );
  });
  reader.expectToken("<IvectorOffset>");
  const priorOffset = reader.readFloat();
  if (!Number.isFinite(priorOffset)) throw reader.error(`The offset of the prior is ${priorOffset}`);
  reader.expectToken("</IvectorExtractor>");
  return { projections, precisions, priorOffset };
}

/** By elimination, whose pivots must all be positive. */
function isPositiveDefinite({ rows, data }: HostMatrix<Float64Array>): boolean {
  const rest = data.slice();
  for (let k = 0; k < rows; k++) {
    const pivot = rest[k * rows + k];
    if (!(pivot > 0)) return false;
    for (let i = k + 1; i < rows; i++) {
      const factor = rest[k * rows + i] / pivot;
      for (let j = i; j < rows; j++) rest[i * rows + j] -= factor * rest[k * rows + j];
    }
  }
  return true;
}

function finite<Matrix extends HostMatrix<Float32Array | Float64Array>>(matrix: Matrix): Matrix {
  const at = indexOfNonFinite(matrix.data);
  if (at >= 0) throw new FormatError(`A matrix of ${matrix.rows}×${matrix.cols} holds ${matrix.data[at]}`);
  return matrix;
}
