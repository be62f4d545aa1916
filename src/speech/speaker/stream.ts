import { finalizer } from "../../tensor/memory/owned.js";
import type { Tensor } from "../../tensor/tensor.js";
import type { Samples } from "../audio/samples.js";
import type { AudioStream } from "../audio/stream.js";
import { framesOf } from "../audio/tensors.js";
import { LEAST_FRAMES, type SpeakerExtractor } from "./extractor.js";

/** The voice of an utterance. */
export interface Speaker {
  /** Vectors of one voice point the same way, so compare them by their cosine. */
  readonly vector: readonly number[];
  /** How many frames of speech it was made from, usually of 10 ms each. More give a surer vector. */
  readonly frames: number;
}

/** Holds a speaker model's features for the utterance under way. Times are in seconds from the start of the recording. */
export class SpeakerStream {
  readonly #extractor: SpeakerExtractor;
  readonly #features: AudioStream<Samples, Tensor>;
  readonly #frames: Float32Array[] = [];
  /** The number of the first frame that is held. */
  #first: number;

  constructor(extractor: SpeakerExtractor, sampleRate: number, start: number) {
    extractor.checkAlive();
    this.#extractor = extractor;
    this.#first = this.#frameAt(start);
    this.#features = extractor.features.stream({ sampleRate, sampleScale: "int16" });
    finalizer.register(this, this.#features);
  }

  accept(samples: Samples): void {
    this.#extractor.checkAlive();
    const { rows, cols, data } = this.#extractor.engine.scope(() => framesOf(this.#features.push(samples)));
    for (let row = 0; row < rows; row++) this.#frames.push(data.subarray(row * cols, (row + 1) * cols));
  }

  /** The voice in these stretches of speech, if they are long enough. */
  speakerIn(speech: readonly { start: number; end: number }[]): Speaker | undefined {
    const frames = speech.flatMap(({ start, end }) => this.#frames.slice(this.#indexAt(start), this.#indexAt(end)));
    if (frames.length < LEAST_FRAMES) return undefined;
    const cols = frames[0].length;
    const data = new Float32Array(frames.length * cols);
    for (const [row, frame] of frames.entries()) data.set(frame, row * cols);
    return { vector: this.#extractor.vectorOf({ rows: frames.length, cols, data }), frames: frames.length };
  }

  forgetBefore(time: number): void {
    this.#first += this.#frames.splice(0, this.#indexAt(time)).length;
  }

  dispose(): void {
    this.#features.dispose();
  }

  #frameAt(time: number): number {
    return Math.round(time / this.#extractor.frameSeconds);
  }

  #indexAt(time: number): number {
    return Math.max(0, this.#frameAt(time) - this.#first);
  }
}
