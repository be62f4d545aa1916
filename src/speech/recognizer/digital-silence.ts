/**
 * A muted microphone, or padding, gives one value over and over. No model was trained on that: its features are so far
 * from any sound's that they spoil the i-vector and the CMVN of the speech after it, and words may be heard in it.
 */

import { Random } from "../../base/random.js";

/** A signal that stays at one value for this long is not sound. It is under a frame, so that no frame is all silence. */
const LEAST_SECONDS = 0.02;

/** The peak of the noise that takes its place, on the 16-bit scale: that of a very quiet room. */
const NOISE_PEAK = 8;

/** Finds the digital silence of one recording. Times are in seconds. */
export class DigitalSilence {
  readonly #sampleRate: number;
  readonly #random = new Random(0);
  /** The stretches of silence that have ended, in samples. */
  #stretches: { start: number; end: number }[] = [];
  #samples = 0;
  /** The latest value, and the sample since which it has held. */
  #value = 0;
  #since = 0;

  constructor(sampleRate: number) {
    this.#sampleRate = sampleRate;
  }

  /** Takes the next samples, and adds faint noise to those that are silence. */
  fill(samples: Float32Array): void {
    const least = LEAST_SECONDS * this.#sampleRate;
    for (let i = 0; i < samples.length; i++, this.#samples++) {
      const isLong = this.#samples - this.#since >= least;
      if (samples[i] !== this.#value) {
        if (isLong) this.#stretches.push({ start: this.#since, end: this.#samples });
        this.#value = samples[i];
        this.#since = this.#samples;
      } else if (isLong) {
        samples[i] += NOISE_PEAK * (2 * this.#random.uniform() - 1);
      }
    }
  }

  /** Whether there was only digital silence from `start` to `end`. */
  covers(start: number, end: number): boolean {
    const [first, last] = [start * this.#sampleRate, end * this.#sampleRate];
    return first >= this.#since || this.#stretches.some((stretch) => first >= stretch.start && last <= stretch.end);
  }

  forgetBefore(time: number): void {
    this.#stretches = this.#stretches.filter(({ end }) => end >= time * this.#sampleRate);
  }
}
