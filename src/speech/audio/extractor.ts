/** From samples to a network's input: resampling, features, normalisation and the choice of voiced frames. */

import { checkOptions } from "../../base/checks.js";
import { ArgumentError, DisposedError, UnsupportedError } from "../../base/errors.js";
import type { HostMatrix } from "../../base/host-matrix.js";
import { Random } from "../../base/random.js";
import type { Engine } from "../../tensor/engine.js";
import type { Tensor } from "../../tensor/tensor.js";
import { Carry } from "./carry.js";
import { accumulateStats, type CmvnStats, normalizer } from "./cmvn.js";
import { type FeatureProgram, fbankProgram, mfccProgram } from "./feature-program.js";
import { Framer } from "./framing.js";
import { type OnlineCmvn, onlineCmvnStage } from "./online-cmvn.js";
import {
  CMVN_RULES,
  type CmvnOptions,
  type CommonFeatureOptions,
  FBANK_RULES,
  type FbankOptions,
  MFCC_RULES,
  type MfccOptions,
  resolveOptions,
  SLIDING_CMVN_RULES,
  type SlidingCmvnOptions,
  VAD_RULES,
  type VadOptions,
} from "./options.js";
import { resampler } from "./resampler.js";
import {
  type AudioFormat,
  checkFormat,
  checkRecording,
  joined,
  type Recording,
  type Samples,
  toInt16Scale,
} from "./samples.js";
import { slidingCmvnStage } from "./sliding-cmvn.js";
import { type AudioStream, type Stage, StagedStream } from "./stream.js";
import { intoTensors } from "./tensors.js";
import { checkVadCanStream, vadStage, voicedFrameQueue } from "./vad.js";
import { Workspace } from "./workspace.js";

/** What may differ between the recordings of one extractor. The options apply in the order of this list. */
export interface ExtractionOptions {
  /** Chooses the dither's noise. The same audio with the same seed gives the same features. Default 0. */
  readonly seed?: number;
  /** Normalises by a corpus's or a speaker's statistics. */
  readonly cmvn?: CmvnOptions & { readonly stats: CmvnStats };
  /** Normalises by the frames so far and a corpus's statistics, as Kaldi's online decoders do. */
  readonly onlineCmvn?: OnlineCmvn;
  /** Normalises by a window that moves with each frame. */
  readonly slidingCmvn?: SlidingCmvnOptions;
  /** Keeps only the voiced frames, judged by their energy before normalisation, as the x-vector recipe does. */
  readonly vad?: VadOptions;
}

/** Computes one kind of features, for any number of recordings and streams. No scope of the engine frees it. */
export interface FeatureExtractor extends Disposable {
  /** The number of columns of the features. */
  readonly dim: number;
  /** The features of a whole recording, a row for each frame. */
  compute(recording: Recording, options?: ExtractionOptions): Tensor;
  /** @internal As `compute`, for features that are only to be written out. */
  computeOnHost(recording: Recording, options?: ExtractionOptions): HostMatrix;
  /** Gives the same rows as `compute`, from one channel that arrives in pieces. */
  stream(format: AudioFormat, options?: ExtractionOptions): AudioStream<Samples, Tensor>;
  /** Frees the extractor's memory. Its streams can then only be disposed. */
  dispose(): void;
}

/** Makes an extractor of mel-frequency cepstral coefficients, as `compute-mfcc-feats` gives them. */
export function createMfcc(engine: Engine, options: MfccOptions = {}): FeatureExtractor {
  const resolved = resolveOptions("createMfcc", MFCC_RULES, options);
  return new Extractor(engine, resolved, (workspace) => mfccProgram(workspace, resolved));
}

/** Makes an extractor of mel filterbank energies, as `compute-fbank-feats` gives them. */
export function createFbank(engine: Engine, options: FbankOptions = {}): FeatureExtractor {
  const resolved = resolveOptions("createFbank", FBANK_RULES, options);
  return new Extractor(engine, resolved, (workspace) => fbankProgram(workspace, resolved));
}

class Extractor implements FeatureExtractor {
  readonly dim: number;
  readonly #engine: Engine;
  readonly #options: Required<CommonFeatureOptions>;
  readonly #workspace: Workspace;
  readonly #features: FeatureProgram;
  #disposed = false;

  constructor(engine: Engine, options: Required<CommonFeatureOptions>, build: (into: Workspace) => FeatureProgram) {
    this.#engine = engine;
    this.#options = options;
    this.#workspace = new Workspace(engine);
    this.#features = this.#workspace.holding(() => build(this.#workspace));
    this.dim = this.#features.program.cols;
  }

  compute(recording: Recording, options?: ExtractionOptions): Tensor {
    return this.#engine.tensor(this.computeOnHost(recording, options));
  }

  computeOnHost(recording: Recording, options: ExtractionOptions = {}): HostMatrix {
    checkRecording(recording);
    const { channels } = recording;
    const samples = channels[Math.max(0, this.#options.channel)];
    if (!samples) {
      throw new ArgumentError(
        `There is no channel ${this.#options.channel}: the audio has ${channels.length}, counted from 0`,
      );
    }
    const workspace = new Workspace(this.#engine);
    try {
      return this.#starter(workspace, recording, options)(new Carry())(samples, true);
    } finally {
      workspace.dispose();
    }
  }

  stream(format: AudioFormat, options: ExtractionOptions = {}): AudioStream<Samples, Tensor> {
    checkFormat(format);
    if (this.#options.subtractMean) {
      throw new UnsupportedError("subtractMean needs the whole recording: give a stream slidingCmvn or cmvn instead");
    }
    if (options?.vad) checkVadCanStream(resolveOptions("Voice detection", VAD_RULES, options.vad));
    const workspace = new Workspace(this.#engine);
    return workspace.holding(() => {
      const start = this.#starter(workspace, format, options);
      return new StagedStream<Samples, Tensor>(
        (carry) => intoTensors(this.#engine, start(carry)),
        () => workspace.dispose(),
      );
    });
  }

  dispose(): void {
    this.#disposed = true;
    this.#workspace.dispose();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  #checkLive(): void {
    if (this.#disposed) throw new DisposedError("This feature extractor has been disposed");
    this.#workspace.checkEngine();
  }

  /** Sets up what a recording of this format needs in `workspace`, and returns a function that makes the stage for one. */
  #starter(workspace: Workspace, format: AudioFormat, options: ExtractionOptions) {
    this.#checkLive();
    const { sampleRate, sampleScale } = format;
    const { sampleFrequency, minDuration, subtractMean } = this.#options;
    const { program, dither } = this.#features;
    checkRate(sampleRate, this.#options);
    const { seed = 0 } = checkOptions("Feature extraction", options, [
      "seed",
      "cmvn",
      "onlineCmvn",
      "slidingCmvn",
      "vad",
    ]);
    const noise = new Random(seed).integer(2 ** 32);
    const startResampling = resampler(workspace, sampleRate, sampleFrequency);

    return (carry: Carry): Stage<Samples | undefined, HostMatrix> => {
      const gate = durationGate(minDuration, sampleRate, carry);
      const resample = startResampling(carry);
      const framer = new Framer(program, carry, (frame) => dither?.seek(noise, frame));
      const finish = finishingStage(this.dim, options, carry);
      return (piece = new Float32Array(0), last) => {
        this.#checkLive();
        let frames = framer.advance(resample(gate(toInt16Scale(piece, sampleScale)), last), last);
        if (subtractMean && frames.rows > 0) frames = normalizer(accumulateStats(frames), this.dim, false)(frames);
        return finish(frames, last);
      };
    };
  }
}

function checkRate(rate: number, { sampleFrequency, allowDownsample, allowUpsample }: Required<CommonFeatureOptions>) {
  if (rate === sampleFrequency || (rate > sampleFrequency ? allowDownsample : allowUpsample)) return;
  const remedy = rate > sampleFrequency ? "allowDownsample (--allow-downsample)" : "allowUpsample (--allow-upsample)";
  throw new ArgumentError(
    `The audio is at ${rate} Hz, but the features are for ${sampleFrequency} Hz: set ${remedy} to resample it`,
  );
}

/** For `minDuration`: holds samples back until there are `seconds` of them. */
function durationGate(seconds: number, sampleRate: number, carry: Carry): (samples: Samples) => Samples {
  const state = carry.keep<{ held?: Float32Array }>({ held: new Float32Array(0) });
  return (samples) => {
    if (!state.held) return samples;
    const all = joined(state.held, samples);
    state.held = Math.fround(all.length / sampleRate) < Math.fround(seconds) ? new Float32Array(all) : undefined;
    return state.held ? new Float32Array(0) : all;
  };
}

function finishingStage(cols: number, options: ExtractionOptions, carry: Carry): Stage<HostMatrix> {
  const { cmvn, onlineCmvn, slidingCmvn, vad } = options;
  const stages: Stage<HostMatrix>[] = [];
  if (cmvn) {
    const { stats, ...flags } = cmvn;
    stages.push(normalizer(stats, cols, resolveOptions("CMVN", CMVN_RULES, flags).normVars));
  }
  if (onlineCmvn) stages.push(onlineCmvnStage(cols, onlineCmvn, carry));
  if (slidingCmvn) {
    stages.push(slidingCmvnStage(cols, resolveOptions("Sliding CMVN", SLIDING_CMVN_RULES, slidingCmvn), carry));
  }
  const normalize: Stage<HostMatrix> = (frames, last) => stages.reduce((piece, stage) => stage(piece, last), frames);
  if (!vad) return normalize;
  const detect = vadStage(resolveOptions("Voice detection", VAD_RULES, vad), carry);
  const keepVoiced = voicedFrameQueue(cols, carry);
  return (frames, last) => keepVoiced(normalize(frames, last), detect(frames, last));
}
