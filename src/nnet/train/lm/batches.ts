/**
 * An epoch's batches. The text is cut into stretches that are read side by side, as the sequences of each batch. Each
 * token is the target of the one before it, and the first token that of the last, which is always `<eos>`.
 */

import type { Batch } from "../task/batch.js";

export interface TextBatch extends Batch {
  /** How many of its rows hold a token, and not padding. */
  readonly tokens: number;
}

/** The fractional parts of its multiples spread evenly over 0 to 1, and so do the epochs' cuts. */
const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;

/** Which batch of which epoch each step of a run has. All numbers count from 0. */
export class Epochs {
  readonly #cut: (epoch: number) => TextBatch[];
  readonly #stepsPerEpoch: number;
  readonly #oldBatches: readonly TextBatch[];
  readonly #oldEpochs: number;
  #latest: { readonly epoch: number; readonly batches: readonly TextBatch[] };

  /** The epochs that the first `version1Steps` steps have begun keep the batches of format version 1. */
  constructor(corpus: Int32Array, batchSize: number, frames: number, version1Steps: number) {
    this.#cut = (epoch) => cutIntoBatches(corpus, batchSize, frames, epoch);
    this.#latest = { epoch: 0, batches: this.#cut(0) };
    this.#stepsPerEpoch = this.#latest.batches.length;
    this.#oldBatches = version1Steps > 0 ? version1Batches(corpus, batchSize, frames) : [];
    this.#oldEpochs = this.#oldBatches.length && Math.ceil(version1Steps / this.#oldBatches.length);
  }

  /** The steps of the first `epochs` epochs. */
  stepsOf(epochs: number): number {
    const old = Math.min(epochs, this.#oldEpochs);
    return old * this.#oldBatches.length + (epochs - old) * this.#stepsPerEpoch;
  }

  locate(step: number): { epoch: number; batches: readonly TextBatch[]; index: number } {
    const batches = this.#oldBatches;
    const steps = step - this.stepsOf(this.#oldEpochs);
    if (steps < 0) return { epoch: Math.floor(step / batches.length), batches, index: step % batches.length };
    const epoch = this.#oldEpochs + Math.floor(steps / this.#stepsPerEpoch);
    if (epoch !== this.#latest.epoch) this.#latest = { epoch, batches: this.#cut(epoch) };
    return { ...this.#latest, index: steps % this.#stepsPerEpoch };
  }
}

/**
 * Every token is a target exactly once. A short text gets fewer sequences, so that each has `frames` of context.
 *
 * The text is a ring, which each epoch cuts in other places. With fixed cuts a model learns a short text by the
 * distance from the last one, and its loss in training is far below that on the unbroken text.
 */
export function cutIntoBatches(corpus: Int32Array, batchSize: number, frames: number, epoch = 0): TextBatch[] {
  const sequences = Math.max(1, Math.min(batchSize, Math.floor(corpus.length / frames)));
  const shift = sequences > 1 ? Math.floor(((epoch * GOLDEN_RATIO) % 1) * (corpus.length / sequences)) : 0;
  const startOf = (sequence: number) => shift + Math.floor((sequence * corpus.length) / sequences);
  const stretches = Array.from({ length: sequences }, (_, i) => ({ start: startOf(i), end: startOf(i + 1) }));
  return batchesOf(corpus, stretches, frames);
}

/** For resuming a run of format version 1, which skipped the first token of each stretch and any last partial batch. */
function version1Batches(corpus: Int32Array, batchSize: number, frames: number): TextBatch[] {
  const length = Math.floor((Math.floor(corpus.length / batchSize) - 1) / frames) * frames;
  const starts = Array.from({ length: batchSize }, (_, i) => 1 + Math.round((i * corpus.length) / batchSize));
  const stretches = starts.map((start) => ({ start, end: start + length }));
  return batchesOf(corpus, stretches, frames);
}

/** Only the last frame can have padding, since the stretches differ in length by at most 1. */
function batchesOf(corpus: Int32Array, stretches: { start: number; end: number }[], frames: number): TextBatch[] {
  const sequences = stretches.length;
  const length = stretches.reduce((longest, { start, end }) => Math.max(longest, end - start), 0);
  const [inputs, targets] = [new Int32Array(length * sequences), new Int32Array(length * sequences)];
  stretches.forEach(({ start, end }, sequence) => {
    for (let at = start, row = sequence; at < end; at++, row += sequences) {
      inputs[row] = corpus[(at + corpus.length - 1) % corpus.length];
      targets[row] = corpus[at % corpus.length];
    }
  });
  const size = sequences * frames;
  const padding = stretches.map(({ start, end }) => length - (end - start));
  return Array.from({ length: Math.ceil(length / frames) }, (_, step) => {
    const [input, target] = [inputs, targets].map((all) => all.subarray(step * size, (step + 1) * size));
    const isPadded = (step + 1) * frames >= length && padding.includes(1);
    if (!isPadded) return { sequences, input, target, tokens: input.length };
    const scoredRows = new Float32Array(input.length).fill(1);
    scoredRows.set(
      padding.map((missing) => 1 - missing),
      input.length - sequences,
    );
    return { sequences, input, target, scoredRows, tokens: scoredRows.reduce((a, b) => a + b) };
  });
}
