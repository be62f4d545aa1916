/** The online i-vectors of whole recordings, for a network that is run or trained offline. */

import type { HostMatrix } from "../../base/host-matrix.js";
import { accumulateStats, type CmvnStats } from "../audio/cmvn.js";
import { type IvectorModel, OnlineIvector } from "./online.js";
import type { IvectorStatistics } from "./statistics.js";

/** So many frames are analysed at once. */
const BLOCK_FRAMES = 1000;

/** The flags of `ivector-extract-online2` that say when i-vectors are taken, and what a speaker carries over. */
export interface SpeakerOptions {
  /** An i-vector is estimated at every so many frames, from those up to it. */
  readonly ivectorPeriod: number;
  /** The output has a row for each frame, and not only for each estimate. */
  readonly repeat: boolean;
  /** Every row is the estimate from the whole recording. */
  readonly greedyIvectorExtractor: boolean;
  /** The most frames that earlier recordings count for. */
  readonly maxRememberedFrames: number;
}

/** One speaker's recordings, each of which starts from what the earlier ones taught. */
export class Speaker {
  readonly #model: IvectorModel;
  readonly #options: SpeakerOptions;
  readonly #statistics: IvectorStatistics;
  #cmvn: CmvnStats | undefined;

  constructor(model: IvectorModel, options: SpeakerOptions) {
    this.#model = model;
    this.#options = options;
    this.#statistics = model.newStatistics();
  }

  /** Each frame has the weight 1, unless `weights` are given: frames past their end then have none. */
  extract(features: HostMatrix, weights?: Float32Array): HostMatrix {
    const { ivectorPeriod, repeat, greedyIvectorExtractor: greedy } = this.#options;
    const ivector = new OnlineIvector(this.#model, this.#statistics, this.#cmvn);
    let read = 0;
    let weighted = 0;
    const accumulateUpTo = (end: number) => {
      for (; weighted < end; weighted++) {
        while (ivector.frames <= weighted) {
          ivector.accumulate();
          ivector.release(weighted);
          const data = features.data.subarray(read * features.cols, (read + BLOCK_FRAMES) * features.cols);
          read += BLOCK_FRAMES;
          ivector.accept({ rows: data.length / features.cols, cols: features.cols, data }, read >= features.rows);
        }
        ivector.addWeight(weighted, weights ? (weights[weighted] ?? 0) : 1);
      }
      ivector.accumulate();
    };

    const stride = repeat ? 1 : ivectorPeriod;
    const [rows, cols] = [Math.ceil(features.rows / stride), this.#model.extractor.ivectorDim];
    const data = new Float32Array(rows * cols);
    for (let row = 0; row < rows; row++) {
      accumulateUpTo(greedy ? features.rows : row * stride + 1);
      if (greedy ? row === 0 : (row * stride) % ivectorPeriod === 0) data.set(ivector.estimate(), row * cols);
      else data.copyWithin(row * cols, (row - 1) * cols, row * cols);
    }
    this.#remember(features);
    return { rows, cols, data };
  }

  #remember(features: HostMatrix): void {
    const { maxRememberedFrames } = this.#options;
    this.#statistics.limit(maxRememberedFrames * this.#model.options.posteriorScale);
    if (maxRememberedFrames < 1) return;
    const stats = accumulateStats(features, this.#cmvn);
    const count = stats.data[features.cols];
    const kept = Math.min(count, maxRememberedFrames);
    this.#cmvn = { ...stats, data: stats.data.map((value) => (value / count) * kept) };
  }
}
