/**
 * An i-vector that follows a recording as it arrives. Each frame is spliced with its neighbours and transformed, and
 * is shared among its likeliest Gaussians. It then waits for a weight, which may be revised for a while.
 */

import type { HostMatrix } from "../../base/host-matrix.js";
import { narrow } from "../../base/layout.js";
import type { Engine } from "../../tensor/engine.js";
import { Carry } from "../audio/carry.js";
import type { CmvnStats } from "../audio/cmvn.js";
import { blockRows, type FrameGrid, FrameProgram, Framer } from "../audio/framing.js";
import { onlineCmvnStage } from "../audio/online-cmvn.js";
import { flag, nonNegative, type OptionRules, real, resolveOptions, whole } from "../audio/options.js";
import type { Stage } from "../audio/stream.js";
import { type RowMap, top, Workspace } from "../audio/workspace.js";
import type { IvectorExtractor } from "./extractor.js";
import { IvectorStatistics, SubspaceTerms } from "./statistics.js";

/** The flags of Kaldi's online extraction. */
export interface IvectorOptions {
  /** The most Gaussians that share a frame. */
  readonly numGselect?: number;
  /** A Gaussian with a smaller share gets none. */
  readonly minPost?: number;
  /** What a frame counts for, since neighbours are far from independent. */
  readonly posteriorScale?: number;
  /** Past this count, unless it is 0, the prior grows along with the data. */
  readonly maxCount?: number;
  /** The statistics are of normalised frames, and not only the choice of Gaussians. */
  readonly onlineCmvnIextractor?: boolean;
}

export const IVECTOR_RULES: OptionRules<IvectorOptions> = {
  numGselect: whole(5, 1),
  minPost: real(0.025, "a number from 0 to below 0.5", (value) => value >= 0 && value < 0.5),
  posteriorScale: real(0.1, "a number above 0, up to 1", (value) => value > 0 && value <= 1),
  maxCount: nonNegative(0),
  onlineCmvnIextractor: flag(false),
};

/** An extractor on an engine, shared by any number of recordings. No scope of the engine frees it. */
export class IvectorModel {
  readonly extractor: IvectorExtractor;
  readonly options: Required<IvectorOptions>;
  /** From spliced frames to their transforms, and to the log-likelihoods of the Gaussians. */
  readonly programs: { readonly transform: FrameProgram; readonly score: FrameProgram };
  readonly #terms: SubspaceTerms;
  readonly #workspace: Workspace;

  constructor(engine: Engine, extractor: IvectorExtractor, options: IvectorOptions) {
    this.extractor = extractor;
    this.options = resolveOptions("I-vector extraction", IVECTOR_RULES, options);
    this.#terms = new SubspaceTerms(extractor.subspace);
    this.#workspace = new Workspace(engine);
    this.programs = this.#workspace.holding(() => buildPrograms(this.#workspace, extractor));
  }

  /** The statistics of a speaker who has not been heard yet. */
  newStatistics(): IvectorStatistics {
    return new IvectorStatistics(this.#terms, this.options.maxCount);
  }

  dispose(): void {
    this.#workspace.dispose();
  }
}

/** A frame whose weight may still change. */
interface HeldFrame {
  readonly features: Float32Array;
  /** Its likeliest Gaussians, best first, and their likelihoods as shares of the best's. */
  readonly gaussians: readonly number[];
  readonly likelihoods: readonly number[];
}

/** The i-vector of one recording. Frames count from its start. */
export class OnlineIvector {
  readonly statistics: IvectorStatistics;
  readonly #options: Required<IvectorOptions>;
  readonly #analyse: Stage<HostMatrix, HeldFrame[]>;
  /** The frames from `#first` on. */
  #held: HeldFrame[] = [];
  #first = 0;
  /** By frame, the weight that is not yet in the statistics. */
  readonly #pending = new Map<number, number>();
  #estimate: Float64Array;

  /** `statistics` and `speakerCmvn` sum up the speaker's earlier recordings. This recording is added to `statistics`. */
  constructor(model: IvectorModel, statistics = model.newStatistics(), speakerCmvn?: CmvnStats) {
    this.statistics = statistics;
    this.#options = model.options;
    this.#analyse = analysisStage(model, speakerCmvn);
    this.#estimate = new Float64Array(model.extractor.ivectorDim);
  }

  /** How many frames are ready. The latest few still wait for the frames that are spliced to their right. */
  get frames(): number {
    return this.#first + this.#held.length;
  }

  /** Takes features that are not normalised. A frame has no weight until it is given one. */
  accept(features: HostMatrix, last: boolean): void {
    this.#held = this.#held.concat(this.#analyse(features, last));
  }

  /** The frame need not have arrived, but must not have been released. */
  addWeight(frame: number, change: number): void {
    this.#pending.set(frame, (this.#pending.get(frame) ?? 0) + change);
  }

  /** Puts the weights of the frames before `end` into the statistics. */
  accumulate(end = this.frames): void {
    for (const [frame, weight] of this.#pending) {
      if (frame >= end) continue;
      this.#pending.delete(frame);
      if (weight !== 0) this.#addFrame(this.#held[frame - this.#first], weight);
    }
  }

  /** The i-vector from what has been accumulated. */
  estimate(): Float32Array {
    this.#estimate = this.statistics.estimate(this.#estimate);
    return Float32Array.from(this.#estimate);
  }

  /** Forgets the frames before `end`, which have been accumulated and whose weights will not change again. */
  release(end: number): void {
    this.#first += this.#held.splice(0, end - this.#first).length;
  }

  #addFrame({ features, gaussians, likelihoods }: HeldFrame, weight: number): void {
    // The threshold is on weighted shares, so a light frame goes wholly to its best Gaussian.
    const least = Math.min(this.#options.minPost / Math.abs(weight), 0.99);
    let count = 0;
    let total = 0;
    while (count < likelihoods.length && likelihoods[count] > least) total += likelihoods[count++];
    const cutoff = least * total;
    while (count > 1 && likelihoods[count - 1] < cutoff) total -= likelihoods[--count];
    const scale = (weight * this.#options.posteriorScale) / total;
    for (let i = 0; i < count; i++) this.statistics.add(gaussians[i], scale * likelihoods[i], features);
  }
}

function analysisStage(
  { extractor, options, programs }: IvectorModel,
  speakerStats?: CmvnStats,
): Stage<HostMatrix, HeldFrame[]> {
  const carry = new Carry();
  const cmvn = { ...extractor.cmvn, stats: extractor.globalStats, speakerStats };
  const normalize = onlineCmvnStage(extractor.featureDim, cmvn, carry);
  const transform = splicingStage(programs.transform, extractor, carry);
  const score = splicingStage(programs.score, extractor, carry);
  return (piece, last) => {
    const normalized = normalize(piece, last);
    const features = transform(options.onlineCmvnIextractor ? normalized : piece, last);
    const scores = score(normalized, last);
    return Array.from({ length: features.rows }, (_, row) => {
      const logLikelihoods = rowOf(scores, row);
      const gaussians = largest(logLikelihoods, options.numGselect);
      const likelihoods = gaussians.map((gaussian) =>
        Math.exp(logLikelihoods[gaussian] - logLikelihoods[gaussians[0]]),
      );
      return { features: rowOf(features, row), gaussians, likelihoods };
    });
  };
}

/**
 * Runs `program` on each frame together with its neighbours. Laid end to end, the frames are a signal, from which a
 * `Framer` cuts overlapping windows. The first and last frames are repeated where neighbours are missing.
 */
function splicingStage(program: FrameProgram, { splice }: IvectorExtractor, carry: Carry): Stage<HostMatrix> {
  const framer = new Framer(program, carry);
  const state = carry.keep<{ latest?: Float32Array }>({ latest: undefined });
  return (piece, last) => {
    const before = !state.latest && piece.rows > 0 ? splice.leftContext : 0;
    if (piece.rows > 0) state.latest = rowOf(piece, piece.rows - 1).slice();
    const { latest = new Float32Array(0) } = state;
    const after = last ? splice.rightContext : 0;
    const padded = new Float32Array((before + piece.rows + after) * latest.length);
    for (let i = 0; i < before; i++) padded.set(rowOf(piece, 0), i * latest.length);
    padded.set(piece.data, before * latest.length);
    for (let i = 1; i <= after; i++) padded.set(latest, padded.length - i * latest.length);
    return framer.advance(padded, last);
  };
}

function buildPrograms(workspace: Workspace, { featureDim, splice, lda, ubm }: IvectorExtractor) {
  const length = (splice.leftContext + 1 + splice.rightContext) * featureDim;
  const count = (values: number) => Math.max(0, (values - length) / featureDim + 1);
  const grid: FrameGrid = { start: 0, shift: featureDim, length, edges: "silence", count };
  const dim = lda.rows;
  const offset = new Float32Array(dim).map((_, row) => rowOf(lda, row)[length] ?? 0);
  const transform = affine(workspace, lda, length, offset);
  const score = affine(workspace, ubm.weights, 2 * dim, ubm.constants);
  const buffer = workspace.allocate([blockRows(grid), 2 * dim]);
  return {
    transform: new FrameProgram(workspace, grid, dim, transform),
    score: new FrameProgram(workspace, grid, ubm.constants.length, (builder, out, spliced) => {
      const powers = top(buffer, out.shape[0]);
      const transformed = transform(builder, narrow(powers, 1, 0, dim), spliced);
      builder.map("mul", narrow(powers, 1, dim, dim), transformed, transformed);
      return score(builder, out, powers);
    }),
  };
}

/** The product with the first `cols` columns of `matrix`, plus `offset`. */
function affine(workspace: Workspace, matrix: HostMatrix, cols: number, offset: Float32Array): RowMap {
  const product = workspace.filterBank(
    Array.from({ length: matrix.rows }, (_, row) => ({ start: 0, weights: rowOf(matrix, row).subarray(0, cols) })),
  );
  const addend = workspace.constant(offset);
  return (builder, out, input) => builder.map("add", out, product(builder, out, input), addend);
}

function rowOf({ cols, data }: HostMatrix, row: number): Float32Array {
  return data.subarray(row * cols, (row + 1) * cols);
}

/** Where the `count` largest values are, largest first. */
function largest(values: Float32Array, count: number): number[] {
  const best: number[] = [];
  let least = -Infinity;
  for (let i = 0; i < values.length; i++) {
    if (!(values[i] > least) && best.length === count) continue;
    let place = Math.min(best.length, count - 1);
    for (; place > 0 && values[i] > values[best[place - 1]]; place--) best[place] = best[place - 1];
    best[place] = i;
    least = values[best[best.length - 1]];
  }
  return best;
}
