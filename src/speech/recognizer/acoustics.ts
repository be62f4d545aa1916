/** From samples to the scores that the search takes: features, online CMVN, the i-vector and the network. */

import { OutOfMemoryError } from "../../base/errors.js";
import type { HostMatrix } from "../../base/host-matrix.js";
import { layerBuffers } from "../../nnet/model/layer-weights.js";
import { Model } from "../../nnet/runtime/model.js";
import type { StreamOptions } from "../../nnet/runtime/options.js";
import { Stream } from "../../nnet/runtime/stream.js";
import type { Precision } from "../../ops/precision.js";
import type { Engine } from "../../tensor/engine.js";
import { finalizer } from "../../tensor/memory/owned.js";
import type { Tensor } from "../../tensor/tensor.js";
import { Carry } from "../audio/carry.js";
import type { CmvnStats } from "../audio/cmvn.js";
import type { FeatureExtractor } from "../audio/extractor.js";
import { onlineCmvnStage } from "../audio/online-cmvn.js";
import type { Samples } from "../audio/samples.js";
import type { AudioStream, Stage } from "../audio/stream.js";
import { framesOf } from "../audio/tensors.js";
import { IvectorModel, OnlineIvector } from "../ivector/online.js";
import { SilenceWeighting } from "../ivector/silence-weighting.js";
import { releaseBuffers } from "../model/files.js";
import type { ModelParts } from "../model/parts.js";

/** As in Vosk. It keeps the i-vectors of long recordings like those of the short ones that networks are trained on. */
const MAX_IVECTOR_COUNT = 100;

/** What a frame of silence counts for in the i-vector, as in Vosk. */
const SILENCE_WEIGHT = 0.001;

/** The most frames of speech that earlier utterances count for: ten minutes, after which Vosk forgets them all. */
const REMEMBERED_FRAMES = 60_000;

/** What the acoustic streams of a model share. */
export class AcousticModel {
  readonly engine: Engine;
  readonly features: FeatureExtractor;
  readonly cmvnStats: CmvnStats | undefined;
  readonly ivectors: IvectorModel | undefined;
  readonly silenceWeight: number;
  readonly network: Model;
  readonly options: ModelParts["network"] & StreamOptions;

  /** Empties the weights of `parts`, once they are packed. */
  constructor(engine: Engine, parts: ModelParts, precision?: Precision) {
    const { ivectorExtractor } = parts;
    this.engine = engine;
    this.cmvnStats = parts.cmvnStats;
    this.silenceWeight = parts.endpoint.silencePhones.length > 0 ? SILENCE_WEIGHT : 1;
    this.options = { ...parts.network, usePriors: true };
    try {
      this.features = parts.features.create(engine);
      this.ivectors = ivectorExtractor && new IvectorModel(engine, ivectorExtractor, { maxCount: MAX_IVECTOR_COUNT });
      this.network = new Model(engine, parts.modelFile, { precision });
      this.#packWeights();
      releaseBuffers([parts.modelFile.network, this.network.network].flatMap(layerBuffers));
    } catch (error) {
      this.dispose();
      if (!(error instanceof OutOfMemoryError)) throw error;
      // The engine's own advice, to use a scope, is of no help here.
      const advice = "use a smaller model, or raise maxMemoryBytes if it is set";
      throw new OutOfMemoryError(`The speech model's network does not fit in the engine: ${advice}`, { cause: error });
    }
    for (const part of [this.features, this.ivectors]) if (part) finalizer.register(this, part);
  }

  dispose(): void {
    for (const part of [this.features, this.ivectors, this.network]) part?.dispose();
  }

  /**
   * Runs each chunk that is unlike the ones before it, which packs all the weights that a stream will ever use. A network
   * that cannot stream, or whose weights do not fit, is thus refused before audio comes.
   */
  #packWeights(): void {
    const { engine, features, ivectors } = this;
    const stream = this.network.stream(this.options);
    try {
      engine.scope(() => {
        if (ivectors) stream.setIvector(engine.zeros([ivectors.extractor.ivectorDim]));
        stream.push(engine.zeros([stream.framesUntilRepeat, features.dim]));
      });
    } finally {
      stream.dispose();
    }
  }
}

/** Which rows of the utterance so far are silence, on the search's best path. */
export interface PathSilence {
  readonly frames: number;
  isSilence(frame: number): boolean;
}

/** The scores of one recording. Its CMVN, i-vector and network state carry over from one utterance to the next. */
export class AcousticStream {
  readonly #model: AcousticModel;
  readonly #features: AudioStream<Samples, Tensor>;
  readonly #normalize: Stage<HostMatrix> | undefined;
  readonly #ivector: OnlineIvector | undefined;
  readonly #network: Stream;
  #weighting: SilenceWeighting | undefined;
  #frames = 0;

  constructor(model: AcousticModel, sampleRate: number) {
    const { features, cmvnStats: stats, ivectors } = model;
    this.#model = model;
    this.#normalize = stats && onlineCmvnStage(features.dim, { stats }, new Carry());
    this.#ivector = ivectors && new OnlineIvector(ivectors);
    this.#features = features.stream({ sampleRate, sampleScale: "int16" });
    finalizer.register(this, this.#features);
    this.#network = model.network.stream(model.options);
    this.startUtterance(0);
  }

  /** How many rows of scores the features so far will give. */
  get rows(): number {
    return Math.ceil(this.#frames / this.#model.options.frameSubsamplingFactor);
  }

  /** `firstRow` counts rows of scores from the start of the recording. */
  startUtterance(firstRow: number): void {
    const { ivectors, silenceWeight, options } = this.#model;
    if (!this.#ivector || !ivectors) return;
    const subsampling = options.frameSubsamplingFactor;
    this.#ivector.statistics.limit(REMEMBERED_FRAMES * ivectors.options.posteriorScale);
    this.#weighting = new SilenceWeighting(this.#ivector, firstRow * subsampling, subsampling, silenceWeight);
  }

  /** Takes samples on the 16-bit scale, or none to end the recording. Sets the network's i-vector, and returns its input. */
  input(samples: Samples | undefined, path: PathSilence): Tensor {
    const last = samples === undefined;
    const features = last ? this.#features.end() : this.#features.push(samples);
    const frames = framesOf(features);
    this.#frames += frames.rows;
    this.#adapt(frames, last, path);
    return this.#normalize ? this.#model.engine.tensor(this.#normalize(frames, last)) : features;
  }

  /** Runs the network, and returns the rows that are now ready. Call this and `input` in a scope of the engine. */
  score(input: Tensor, last: boolean): Float32Array {
    const scores = this.#network.push(input);
    return framesOf(last ? this.#model.engine.concat([scores, this.#network.end()]) : scores).data;
  }

  /** As `score` for each, as one batch. If it throws, none has advanced. */
  static scoreAll(streams: readonly AcousticStream[], inputs: readonly Tensor[]): Tensor[] {
    return Stream.pushAll(
      streams.map((stream) => stream.#network),
      inputs,
    );
  }

  dispose(): void {
    this.#features.dispose();
    this.#network.dispose();
  }

  /** A chunk of the network gets the i-vector of all the frames that have arrived, even of those beyond its own. */
  #adapt(frames: HostMatrix, last: boolean, { frames: searched, isSilence }: PathSilence): void {
    if (!this.#ivector || !this.#weighting) return;
    this.#ivector.accept(frames, last);
    this.#weighting.update(searched, isSilence);
    const { latency, framesPerChunk } = this.#network;
    const chunksIn = (count: number) => Math.max(0, Math.ceil((count - latency) / framesPerChunk));
    if (!last && chunksIn(this.#frames) === chunksIn(this.#frames - frames.rows)) return;
    this.#ivector.accumulate();
    this.#ivector.release(this.#weighting.firstOpenInput(searched));
    this.#network.setIvector(this.#model.engine.tensor(this.#ivector.estimate()));
  }
}
