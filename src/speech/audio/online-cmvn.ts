/** Normalisation that looks at no later frame, as Kaldi's online decoders and `apply-cmvn-online` do it. */

import { ArgumentError } from "../../base/errors.js";
import type { HostMatrix } from "../../base/host-matrix.js";
import type { FileContents } from "../../io/bytes/source.js";
import type { Carry } from "./carry.js";
import { type CmvnStats, checkStats, LEAST_VARIANCE } from "./cmvn.js";
import { parseConfig } from "./config.js";
import { type CmvnOptions, flag, type OptionRules, resolveOptions, whole } from "./options.js";
import type { Stage } from "./stream.js";

/** The flags of `apply-cmvn-online`. */
export interface OnlineCmvnOptions extends CmvnOptions {
  /** The length in frames of the window, which ends at each frame. Default 600. */
  readonly cmnWindow?: number;
  /** Until the window is full, the speaker's statistics count as up to this many frames. Default 600. */
  readonly speakerFrames?: number;
  /** If it is still not full, the global statistics count as up to this many. Default 200. */
  readonly globalFrames?: number;
  /** Subtract the mean. Default true. */
  readonly normMeans?: boolean;
  /** Columns to leave as they are, such as `"13:14:15"`. Default none. */
  readonly skipDims?: string;
}

export const ONLINE_CMVN_RULES: OptionRules<OnlineCmvnOptions> = {
  cmnWindow: whole(600, 1),
  speakerFrames: whole(600, 0),
  globalFrames: whole(200, 0),
  normMeans: flag(true),
  normVars: flag(false),
  skipDims: {
    fallback: "",
    expected: "column numbers with colons between them",
    accepts: (value) => typeof value === "string" && /^(?:\d+(?::\d+)*)?$/.test(value),
  },
};

/** The options in a file such as online_cmvn.conf. A string is the text itself. A `FormatError` names the line at fault. */
export function parseOnlineCmvnConfig(contents: FileContents): OnlineCmvnOptions {
  return parseConfig(contents, "online CMVN", ONLINE_CMVN_RULES, []);
}

/** Online CMVN's options, and the statistics that fill its window until the recording has enough frames of its own. */
export interface OnlineCmvn extends OnlineCmvnOptions {
  /** Of the training data: a model's global_cmvn.stats. */
  readonly stats: CmvnStats;
  /** Of the same speaker's earlier recordings, if any. */
  readonly speakerStats?: CmvnStats;
}

/** Gives each frame as soon as it arrives. The sums run along with the window, in float64 so as not to drift. */
export function onlineCmvnStage(cols: number, given: OnlineCmvn, carry: Carry): Stage<HostMatrix> {
  const { stats: global, speakerStats: speaker, ...flags } = given;
  const options = resolveOptions("Online CMVN", ONLINE_CMVN_RULES, flags);
  const { cmnWindow, speakerFrames, globalFrames, normVars } = options;
  checkStats(global, cols, normVars);
  if (speaker) checkStats(speaker, cols, normVars);
  const columns = normalizedColumns(cols, options);
  // The count of frames lies between the sums and the squares, as in `CmvnStats`.
  const state = carry.keep({ window: new Float64Array(2 * cols + 1), held: new Float32Array(0) as Float32Array });
  const priorOf = (at: number, speakerShare: number, globalShare: number) =>
    globalShare * global.data[at] + (speaker ? speakerShare * speaker.data[at] : 0);

  return (piece) => {
    const window = state.window.slice();
    const frames = appended(state.held, piece.data);
    const data = piece.data.slice();
    for (let row = 0, at = state.held.length; row < piece.rows; row++, at += cols) {
      const leaving = at - cmnWindow * cols;
      if (leaving < 0) window[cols]++;
      const room = cmnWindow - window[cols];
      const fromSpeaker = speaker ? Math.min(room, speakerFrames, speaker.data[cols]) : 0;
      const fromGlobal = Math.min(room - fromSpeaker, globalFrames);
      const speakerShare = speaker ? fromSpeaker / speaker.data[cols] : 0;
      const globalShare = fromGlobal / global.data[cols];
      const count = window[cols] + fromSpeaker + fromGlobal;
      for (const col of columns) {
        const value = frames[at + col];
        const old = leaving < 0 ? 0 : frames[leaving + col];
        window[col] += value - old;
        const mean = (window[col] + priorOf(col, speakerShare, globalShare)) / count;
        let variance = 1;
        if (normVars) {
          const square = cols + 1 + col;
          window[square] += value * value - old * old;
          variance = (window[square] + priorOf(square, speakerShare, globalShare)) / count - mean * mean;
        }
        data[row * cols + col] = (value - mean) / Math.sqrt(Math.max(variance, LEAST_VARIANCE));
      }
    }
    Object.assign(state, { window, held: frames.subarray(-cmnWindow * cols) });
    return { rows: piece.rows, cols, data };
  };
}

/**
 * Writes into the room after `held` if there is any, so that a short piece costs no copy of the whole window.
 * `held` itself is not changed, so a `Carry` can still roll back to it.
 */
function appended(held: Float32Array, more: Float32Array): Float32Array {
  let room = new Float32Array(held.buffer, held.byteOffset);
  if (room.length < held.length + more.length) {
    room = new Float32Array(2 * held.length + more.length);
    room.set(held);
  }
  room.set(more, held.length);
  return room.subarray(0, held.length + more.length);
}

/** The columns that the options normalise. It throws if they do not suit frames of `cols` columns. */
export function normalizedColumns(
  cols: number,
  { normMeans, normVars, skipDims }: Required<OnlineCmvnOptions>,
): number[] {
  if (normVars && !normMeans) throw new ArgumentError("Online CMVN cannot normalise variances without means");
  const skipped = new Set(skipDims === "" ? [] : skipDims.split(":").map(Number));
  for (const col of skipped) {
    if (col >= cols) throw new ArgumentError(`Online CMVN is to skip column ${col}, but the frames have ${cols}`);
  }
  return Array.from({ length: normMeans ? cols : 0 }, (_, col) => col).filter((col) => !skipped.has(col));
}
