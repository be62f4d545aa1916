import { checkInteger, checkOptions } from "../../base/checks.js";
import { ComputationError, DisposedError } from "../../base/errors.js";
import { MAX_CHANNELS } from "../audio/limits.js";
import { type AudioFormat, checkFormat, type Samples } from "../audio/samples.js";
import type { Decoding } from "./decoding.js";
import { SampleReader } from "./input.js";
import type { Utterance } from "./transcript.js";

/** The audio that a recogniser will be given. Any rate will do. */
export interface RecognizerOptions extends AudioFormat {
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
  /** The utterance under way, if it has any words yet. They may still change. */
  partial(): Utterance | undefined;
  /** Says that the audio is over, and returns the remaining utterances. It then takes no more until `reset`. */
  end(): Utterance[];
  /** Forgets the audio and its speaker, and starts again from time 0. */
  reset(): void;
  /** Frees the recogniser's memory. The model stays usable. */
  dispose(): void;
}

/** What a recogniser needs of its model. */
export interface DecodingSource {
  /** Throws once the model or its engine has been disposed. */
  checkAlive(): void;
  start(format: AudioFormat, channels: number): Decoding;
}

const REFUSALS = {
  ended: "The recogniser has ended: call reset() to start another recording",
  failed: "The recogniser stopped at an earlier error: call reset() to start another recording",
};

/** Guards a `Decoding` against bad samples and calls out of order. */
export class LiveRecognizer implements Recognizer {
  readonly #source: DecodingSource;
  readonly #format: AudioFormat;
  readonly #channels: number;
  #reader: SampleReader;
  #state: Decoding | keyof typeof REFUSALS | "disposed";

  constructor(source: DecodingSource, options: RecognizerOptions) {
    const { channels = 1 } = checkOptions("recognizer", options, ["sampleRate", "sampleScale", "channels"]);
    checkFormat(options);
    this.#source = source;
    this.#format = { sampleRate: options.sampleRate, sampleScale: options.sampleScale };
    this.#channels = checkInteger("channels", channels, 1, MAX_CHANNELS);
    this.#reader = new SampleReader(this.#format, this.#channels);
    this.#state = source.start(this.#format, this.#channels);
  }

  push(slice: Samples | Uint8Array): Utterance[] {
    const decoding = this.#decoding();
    const samples = this.#reader.read(slice);
    try {
      return decoding.push(samples);
    } catch (error) {
      this.#become("failed");
      throw error;
    }
  }

  partial(): Utterance | undefined {
    this.#checkAlive();
    return this.#state === "ended" ? undefined : this.#decoding().utterance();
  }

  end(): Utterance[] {
    const decoding = this.#decoding();
    this.#reader.checkWhole();
    try {
      return decoding.end();
    } finally {
      this.#become("ended");
    }
  }

  reset(): void {
    this.#checkAlive();
    this.#become(this.#source.start(this.#format, this.#channels));
    this.#reader = new SampleReader(this.#format, this.#channels);
  }

  dispose(): void {
    this.#become("disposed");
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  #become(state: Decoding | keyof typeof REFUSALS | "disposed"): void {
    if (typeof this.#state === "object") this.#state.dispose();
    this.#state = state;
  }

  #checkAlive(): void {
    if (this.#state === "disposed") throw new DisposedError("The recogniser was used after it was disposed");
    this.#source.checkAlive();
  }

  #decoding(): Decoding {
    this.#checkAlive();
    if (typeof this.#state === "object") return this.#state;
    throw new ComputationError(REFUSALS[this.#state as keyof typeof REFUSALS]);
  }
}
