/** Keeps silence out of an i-vector. What is silence is read off the search's best path, and revised as that changes. */

import type { OnlineIvector } from "./online.js";

/** How many of the network's output frames a revision reaches back, as in Kaldi. Older input can be forgotten. */
const REVISED_FRAMES = 100;

/** The weights of one utterance. Its frames are those of the network's output. */
export class SilenceWeighting {
  readonly #ivector: OnlineIvector;
  readonly #firstInput: number;
  readonly #subsampling: number;
  readonly #silenceWeight: number;
  readonly #weights: number[] = [];

  /** The utterance starts at input frame `firstInput`. */
  constructor(ivector: OnlineIvector, firstInput: number, subsampling: number, silenceWeight: number) {
    this.#ivector = ivector;
    this.#firstInput = firstInput;
    this.#subsampling = subsampling;
    this.#silenceWeight = silenceWeight;
  }

  /** The first input frame whose weight may still change, if the search has got to frame `searched`. */
  firstOpenInput(searched: number): number {
    // The next utterance starts where the search is, however far behind the input that may be.
    return this.#firstInput + this.#subsampling * Math.min(searched, this.#firstRevised());
  }

  /**
   * Weights every frame that has arrived. Those past the `searched` frames of the best path are taken to go on as it
   * ends, or to be silence if there is no path yet.
   */
  update(searched: number, isSilence: (frame: number) => boolean): void {
    const weights = this.#weights;
    const end = Math.ceil((this.#ivector.frames - this.#firstInput) / this.#subsampling);
    const start = this.#firstRevised();
    let weight = weights[start - 1] ?? this.#silenceWeight;
    for (let frame = start; frame < end; frame++) {
      if (frame < searched) weight = isSilence(frame) ? this.#silenceWeight : 1;
      const change = weight - (weights[frame] ?? 0);
      weights[frame] = weight;
      for (let i = 0; change !== 0 && i < this.#subsampling; i++) {
        this.#ivector.addWeight(this.#firstInput + frame * this.#subsampling + i, change);
      }
    }
  }

  #firstRevised(): number {
    return Math.max(0, this.#weights.length - REVISED_FRAMES);
  }
}
