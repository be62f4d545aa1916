/**
 * A model may hear words in the buzz of mains or a fan, which is voiced as a vowel is. Level alone cannot tell that from
 * quiet speech, but speech rises and falls several times a second. So room noise is what is both faint and steady.
 */

import { INT16_FULL_SCALE } from "../audio/samples.js";

/** Long enough for a few cycles of mains. */
const BLOCK_SECONDS = 0.05;

/** So many blocks in a row are steady if their powers lie within 1.5 dB. At 2, weak words in hiss begin to count. */
const STEADY_BLOCKS = 8;
const STEADY_RATIO = 10 ** (1.5 / 10);

/** A power of -50 dBFS. */
const FAINT_POWER = INT16_FULL_SCALE ** 2 * 10 ** (-50 / 10);

/** Rumble below this wanders in level, and carries no speech. */
const RUMBLE_HZ = 150;

/** Where noise starts and stops, a block at each end is not steady. */
const EDGE_BLOCKS = 2;

/** Powers in two bands, so that hiss cannot hide a vowel, nor hum a consonant. */
interface Block {
  low: number;
  high: number;
  isNoise: boolean;
}

/** Finds the room noise of one recording. Times are in seconds. */
export class RoomNoise {
  readonly #blockLength: number;
  readonly #blocksPerSecond: number;
  readonly #decay: number;
  readonly #blocks: Block[] = [];
  /** The number of the first block that is held. */
  #first = 0;
  #open: Block = { low: 0, high: 0, isNoise: false };
  #filled = 0;
  /** The latest sample, and the same without rumble. */
  #sample: number | undefined;
  #filtered = 0;

  constructor(sampleRate: number) {
    this.#blockLength = Math.ceil(BLOCK_SECONDS * sampleRate);
    this.#blocksPerSecond = sampleRate / this.#blockLength;
    this.#decay = Math.exp((-2 * Math.PI * RUMBLE_HZ) / sampleRate);
  }

  /** Takes the next samples, on the 16-bit scale. */
  accept(samples: Float32Array): void {
    for (let at = 0; at < samples.length; ) {
      const part = samples.subarray(at, at + this.#blockLength - this.#filled);
      this.#addToBlock(part);
      at += part.length;
      this.#filled += part.length;
      if (this.#filled === this.#blockLength) this.#closeBlock();
    }
  }

  /** Whether there was nothing else from `start` to `end`. */
  covers(start: number, end: number): boolean {
    const from = Math.min(this.#indexAt(start), this.#blocks.length - 1);
    const blocks = this.#blocks.slice(from, this.#indexAt(end) + 1);
    const others = blocks.filter(({ isNoise }) => !isNoise).length;
    return blocks.length > 0 && others <= Math.min(EDGE_BLOCKS, blocks.length / 4);
  }

  forgetBefore(time: number): void {
    this.#first += this.#blocks.splice(0, Math.min(this.#indexAt(time), this.#blocks.length - STEADY_BLOCKS)).length;
  }

  #indexAt(time: number): number {
    return Math.max(0, Math.floor(time * this.#blocksPerSecond) - this.#first);
  }

  /** The sums run in local variables, which is several times as fast as in fields. */
  #addToBlock(samples: Float32Array): void {
    const decay = this.#decay;
    let { low, high } = this.#open;
    let previous = +(this.#sample ?? samples[0]);
    let filtered = this.#filtered;
    for (let i = 0; i < samples.length; i++) {
      const change = samples[i] - previous;
      previous = samples[i];
      filtered = decay * (filtered + change);
      low += filtered * filtered;
      high += change * change;
    }
    this.#open = { low, high, isNoise: false };
    this.#sample = previous;
    this.#filtered = filtered;
  }

  #closeBlock(): void {
    this.#blocks.push(this.#open);
    this.#open = { low: 0, high: 0, isNoise: false };
    this.#filled = 0;
    const latest = this.#blocks.slice(-STEADY_BLOCKS);
    const [low, high] = [latest.map(({ low }) => low), latest.map(({ high }) => high)];
    const isSteady = (powers: number[]) => Math.max(...powers) <= STEADY_RATIO * Math.min(...powers);
    const isFaint = Math.max(...low) <= FAINT_POWER * this.#blockLength;
    if (latest.length < STEADY_BLOCKS || !isFaint || !isSteady(low) || !isSteady(high)) return;
    for (const block of latest) block.isNoise = true;
  }
}
