/** Resampling, CMVN and voice detection without an extractor, for audio and features that come from elsewhere. */

import { checkOptions } from "../../base/checks.js";
import { ShapeError } from "../../base/errors.js";
import type { HostMatrix } from "../../base/host-matrix.js";
import type { Engine } from "../../tensor/engine.js";
import type { Tensor } from "../../tensor/tensor.js";
import { Carry } from "./carry.js";
import { accumulateStats, type CmvnStats, checkStats, normalizer } from "./cmvn.js";
import { ONLINE_CMVN_RULES, type OnlineCmvn, onlineCmvnStage } from "./online-cmvn.js";
import {
  CMVN_RULES,
  type CmvnOptions,
  resolveOptions,
  SLIDING_CMVN_RULES,
  type SlidingCmvnOptions,
  VAD_RULES,
  type VadOptions,
} from "./options.js";
import { resampler } from "./resampler.js";
import { checkRecording, checkSampleRate, checkValues, type Recording, type Samples } from "./samples.js";
import { slidingCmvnStage } from "./sliding-cmvn.js";
import { type AudioStream, noRows, type Stage, StagedStream } from "./stream.js";
import { framesOf, intoTensors, tensorBeside } from "./tensors.js";
import { checkVadCanStream, vadStage, voicedRows } from "./vad.js";
import { Workspace } from "./workspace.js";

/** The recording at another rate, by Kaldi's method, on the scale that it had. */
export function resample(engine: Engine, recording: Recording, sampleRate: number): Recording<Float32Array> {
  checkRecording(recording);
  checkSampleRate(sampleRate, "The new rate");
  const workspace = new Workspace(engine);
  try {
    const start = resampler(workspace, recording.sampleRate, sampleRate);
    const channels = recording.channels.map(
      (channel) => new Float32Array(start(new Carry())(checkValues(channel), true)),
    );
    return { channels, sampleRate, sampleScale: recording.sampleScale };
  } finally {
    workspace.dispose();
  }
}

/** `resample` for one channel that arrives in pieces. The rates are in Hz. */
export function createResampleStream(
  engine: Engine,
  rates: { readonly from: number; readonly to: number },
): AudioStream<Samples, Float32Array> {
  const given = checkOptions("createResampleStream", rates, ["from", "to"]);
  const from = checkSampleRate(given.from, "from");
  const to = checkSampleRate(given.to, "to");
  const workspace = new Workspace(engine);
  const startResampling = workspace.holding(() => resampler(workspace, from, to));
  const start = (carry: Carry): Stage<Samples | undefined, Float32Array> => {
    const stage = startResampling(carry);
    return (piece = new Float32Array(0), last) => {
      workspace.checkEngine();
      return new Float32Array(stage(checkValues(piece), last));
    };
  };
  return new StagedStream(start, () => workspace.dispose());
}

/** The statistics of `features`, added to `earlier` ones: pass each result on to cover a speaker or a corpus. */
export function computeCmvnStats(features: Tensor, earlier?: CmvnStats): HostMatrix<Float64Array> {
  return accumulateStats(framesOf(features), earlier);
}

/** Subtracts the mean that `stats` give. Frames do not affect each other, so this serves for pieces too. */
export function applyCmvn(features: Tensor, stats: CmvnStats, options: CmvnOptions = {}): Tensor {
  const frames = framesOf(features);
  const normalize = normalizer(stats, frames.cols, resolveOptions("applyCmvn", CMVN_RULES, options).normVars);
  return tensorBeside(features, normalize(frames));
}

/** Subtracts from each frame the mean of a window that ends at it, which `stats` fill at first. */
export function applyOnlineCmvn(features: Tensor, stats: CmvnStats, options: Omit<OnlineCmvn, "stats"> = {}): Tensor {
  const frames = framesOf(features);
  return tensorBeside(features, startOnlineCmvn(stats, options, frames.cols, new Carry())(frames, true));
}

/** `applyOnlineCmvn` for features that arrive in pieces. It holds no frame back. */
export function createOnlineCmvnStream(
  engine: Engine,
  stats: CmvnStats,
  options: Omit<OnlineCmvn, "stats"> = {},
): AudioStream<Tensor, Tensor> {
  const cols = Math.max(1, (stats?.cols ?? 0) - 1);
  return new StagedStream((carry) => {
    const stage = startOnlineCmvn(stats, options, cols, carry);
    return intoTensors(engine, (piece: Tensor | undefined, last) => {
      const frames = piece === undefined ? noRows(cols) : framesOf(piece);
      checkStats(stats, frames.cols, false);
      return stage(frames, last);
    });
  });
}

function startOnlineCmvn(stats: CmvnStats, options: Omit<OnlineCmvn, "stats">, cols: number, carry: Carry) {
  const names = [...Object.keys(ONLINE_CMVN_RULES), "speakerStats"] as (keyof typeof options)[];
  return onlineCmvnStage(cols, { ...checkOptions("Online CMVN", options, names), stats }, carry);
}

/** Subtracts from each frame the mean of a window round it. */
export function applySlidingCmvn(features: Tensor, options: SlidingCmvnOptions = {}): Tensor {
  const frames = framesOf(features);
  const stage = slidingCmvnStage(frames.cols, resolveOptions("Sliding CMVN", SLIDING_CMVN_RULES, options), new Carry());
  return tensorBeside(features, stage(frames, true));
}

/** `applySlidingCmvn` for features that arrive in pieces. */
export function createSlidingCmvnStream(engine: Engine, options: SlidingCmvnOptions = {}): AudioStream<Tensor, Tensor> {
  const resolved = resolveOptions("Sliding CMVN", SLIDING_CMVN_RULES, options);
  return new StagedStream((carry) => {
    const stage = overTensors(carry, (cols) => slidingCmvnStage(cols, resolved, carry));
    return intoTensors(engine, stage);
  });
}

/** 1 for each voiced frame and 0 for the others, judged by the log energy in the first column. */
export function computeVad(features: Tensor, options: VadOptions = {}): Uint8Array {
  return vadStage(resolveOptions("Voice detection", VAD_RULES, options), new Carry())(framesOf(features), true);
}

/** `computeVad` for features that arrive in pieces. `vadEnergyMeanScale` must be 0. */
export function createVadStream(options: VadOptions): AudioStream<Tensor, Uint8Array> {
  const resolved = resolveOptions("Voice detection", VAD_RULES, options);
  checkVadCanStream(resolved);
  return new StagedStream((carry) => overTensors(carry, () => vadStage(resolved, carry)));
}

/** The rows of `features` where `voiced` is not 0. */
export function selectVoicedFrames(features: Tensor, voiced: ArrayLike<number>): Tensor {
  const frames = framesOf(features);
  if (voiced?.length !== frames.rows) {
    throw new ShapeError(`There are ${frames.rows} frames, but ${voiced?.length} decisions on which are voiced`);
  }
  return tensorBeside(features, voicedRows(frames, voiced));
}

/** Starts a stage on the first piece, whose width every later one must have. */
function overTensors<Out>(
  carry: Carry,
  start: (cols: number) => Stage<HostMatrix, Out>,
): Stage<Tensor | undefined, Out> {
  const state = carry.keep<{ stage?: Stage<HostMatrix, Out>; cols: number }>({ stage: undefined, cols: 0 });
  return (piece, last) => {
    const { stage, cols } = state;
    const frames = piece === undefined ? noRows(cols) : framesOf(piece);
    if (stage && frames.cols !== cols) {
      throw new ShapeError(`These frames have ${frames.cols} columns, but the stream's first had ${cols}`);
    }
    state.cols = frames.cols;
    state.stage ??= start(frames.cols);
    return state.stage(frames, last);
  };
}
