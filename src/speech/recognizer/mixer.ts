import { type AudioFormat, INT16_FULL_SCALE, type Samples } from "../audio/samples.js";

/**
 * As in Vosk. The i-vector is revised and endpoints are tested between pieces, so the words depend on where pieces
 * end. They therefore lie on a fixed grid, however the audio is sliced, and even when all of it is at hand.
 */
export const PIECES_PER_SECOND = 5;

/** Mixes interleaved channels to their mean on the 16-bit scale, and cuts that into pieces of one length. */
export class Mixer {
  readonly #channels: number;
  readonly #gain: number;
  readonly #piece: Float32Array;
  #filled = 0;
  /** The channel that comes next, and the sum of those before it. */
  #channel = 0;
  #sum = 0;

  constructor({ sampleRate, sampleScale }: AudioFormat, channels: number) {
    this.#channels = channels;
    this.#gain = (sampleScale === "unit" ? INT16_FULL_SCALE : 1) / channels;
    this.#piece = new Float32Array(Math.ceil(sampleRate / PIECES_PER_SECOND));
  }

  /** Yields each piece that is now whole. The next piece overwrites it. */
  *add(samples: Samples): Generator<Float32Array, void> {
    for (let at = this.#fill(samples, 0); this.#filled === this.#piece.length; at = this.#fill(samples, at)) {
      this.#filled = 0;
      yield this.#piece;
    }
  }

  /** What has come since the last whole piece. */
  rest(): Float32Array {
    return this.#piece.subarray(0, this.#filled);
  }

  /** Takes samples from `at` on until the piece is whole, and returns how far it got. */
  #fill(samples: Samples, at: number): number {
    for (; at < samples.length && this.#filled < this.#piece.length; at++) {
      this.#sum += samples[at];
      if (++this.#channel < this.#channels) continue;
      this.#piece[this.#filled++] = this.#sum * this.#gain;
      this.#channel = this.#sum = 0;
    }
    return at;
  }
}
