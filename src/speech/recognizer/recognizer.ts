import { checkFlag, checkInteger, checkOptions } from "../../base/checks.js";
import { ArgumentError, ComputationError, DisposedError } from "../../base/errors.js";
import { MAX_CHANNELS } from "../audio/limits.js";
import { type AudioFormat, checkFormat, type Samples } from "../audio/samples.js";
import type { Hint } from "../vocabulary/vocabulary.js";
import { Backlog, type Work, workAlone } from "./backlog.js";
import type { DecodingModel } from "./decoding.js";
import { SampleReader } from "./input.js";
import {
  checkRecognitionOptions,
  NOT_BOTH,
  RECOGNITION_OPTIONS,
  type RecognitionOptions,
  type Settings,
} from "./options.js";
import { Segmenter } from "./segmenter.js";
import type { Utterance } from "./transcript.js";

/** The audio that a recogniser will be given, at any rate, and how it is recognised. */
export interface RecognizerOptions extends AudioFormat, RecognitionOptions {
  /** How many channels are interleaved in the samples. They are mixed. Default 1. */
  readonly channels?: number;
}

/**
 * Recognises audio as it arrives, in constant memory. How the audio is sliced changes neither words nor times.
 * No scope of the engine frees it.
 */
export interface Recognizer extends Disposable {
  /**
   * Takes any number of samples, and returns the utterances that ended, perhaps none. Bytes, such as a `Buffer`, are
   * 16-bit little-endian PCM, and may end in the middle of a sample. Samples that are refused leave no trace.
   */
  push(samples: Samples | Uint8Array): Utterance[];
  /**
   * As `push`, but the event loop turns before each 0.2 s of audio, and a model's recognisers that are waiting advance as
   * one batch. The samples are copied at once. Every other call but `partial` and `dispose` first finishes the work.
   */
  pushAsync(samples: Samples | Uint8Array): Promise<Utterance[]>;
  /**
   * The utterance under way, if it has any words yet. They may still change. They are those of the best sentence, each
   * with a confidence of 1, unless `confidences` asks for its rivals to be weighed too, which is slower.
   */
  partial(options?: { readonly confidences?: boolean }): Utterance | undefined;
  /** Replaces the hints, from the next utterance on: at once, unless somebody is speaking. They outlast `reset`. */
  setHints(hints: readonly Hint[]): void;
  /** Says that the audio is over, and returns the remaining utterances. It then takes no more until `reset`. */
  end(): Utterance[];
  /** Forgets the audio and its speaker, and starts again from time 0. */
  reset(): void;
  /** Frees the recogniser's memory. A `pushAsync` that is under way rejects with a `DisposedError`. The model stays usable. */
  dispose(): void;
}

const REFUSALS = {
  ended: "The recogniser has ended: call reset() to start another recording",
  failed: "The recogniser stopped at an earlier error: call reset() to start another recording",
};

/** Guards a `Segmenter` against bad samples and calls out of order. */
export class LiveRecognizer implements Recognizer {
  /** Throws once the model or its engine has been disposed. */
  readonly #model: () => DecodingModel;
  #settings: Settings;
  readonly #format: AudioFormat;
  readonly #channels: number;
  readonly #backlog = new Backlog();
  #reader: SampleReader;
  #state: Segmenter | keyof typeof REFUSALS | "disposed";

  constructor(model: () => DecodingModel, options: RecognizerOptions) {
    const names = ["sampleRate", "sampleScale", "channels", ...RECOGNITION_OPTIONS] as const;
    const { channels = 1 } = checkOptions("recognizer", options, names);
    checkFormat(options);
    this.#model = model;
    this.#settings = checkRecognitionOptions(options, model());
    this.#format = { sampleRate: options.sampleRate, sampleScale: options.sampleScale };
    this.#channels = checkInteger("channels", channels, 1, MAX_CHANNELS);
    this.#reader = new SampleReader(this.#format, this.#channels);
    this.#state = this.#start();
  }

  push(slice: Samples | Uint8Array): Utterance[] {
    this.#backlog.finish();
    this.#segmenter();
    return workAlone(this.#push(this.#reader.read(slice)));
  }

  async pushAsync(slice: Samples | Uint8Array): Promise<Utterance[]> {
    this.#segmenter();
    return this.#backlog.add(this.#push(this.#reader.read(slice).slice()));
  }

  partial(options?: { readonly confidences?: boolean }): Utterance | undefined {
    this.#checkAlive();
    const confidences = checkFlag("confidences", checkOptions("partial", options, ["confidences"]).confidences);
    return this.#state === "ended" ? undefined : this.#segmenter().partial(confidences);
  }

  setHints(hints: readonly Hint[]): void {
    this.#backlog.finish();
    this.#checkAlive();
    if (this.#settings.hasPhrases) throw new ArgumentError(NOT_BOTH);
    const vocabulary = this.#model().vocabularies.hints(hints);
    this.#settings = { ...this.#settings, vocabulary };
    try {
      if (typeof this.#state === "object") this.#state.setVocabulary(vocabulary);
    } catch (error) {
      this.#become("failed");
      throw error;
    }
  }

  end(): Utterance[] {
    this.#backlog.finish();
    const segmenter = this.#segmenter();
    this.#reader.checkWhole();
    try {
      return segmenter.end();
    } finally {
      this.#become("ended");
    }
  }

  reset(): void {
    this.#backlog.finish();
    this.#checkAlive();
    this.#become(this.#start());
    this.#reader = new SampleReader(this.#format, this.#channels);
  }

  dispose(): void {
    this.#backlog.abandon(new DisposedError("The recogniser was disposed before it had taken these samples"));
    this.#become("disposed");
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  *#push(samples: Samples): Work<Utterance[]> {
    const segmenter = this.#segmenter();
    try {
      return yield* segmenter.pushInSteps(samples);
    } catch (error) {
      this.#become("failed");
      throw error;
    }
  }

  #start(): Segmenter {
    return new Segmenter(this.#model(), this.#format, this.#channels, this.#settings);
  }

  #become(state: Segmenter | keyof typeof REFUSALS | "disposed"): void {
    if (typeof this.#state === "object") this.#state.dispose();
    this.#state = state;
  }

  #checkAlive(): void {
    if (this.#state === "disposed") throw new DisposedError("The recogniser was used after it was disposed");
    this.#model();
  }

  #segmenter(): Segmenter {
    this.#checkAlive();
    if (typeof this.#state === "object") return this.#state;
    throw new ComputationError(REFUSALS[this.#state as keyof typeof REFUSALS]);
  }
}
