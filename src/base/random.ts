import { checkInteger } from "./checks.js";

/** Scrambles 32 bits so that each input bit affects every output bit (Wellons' lowbias32 constants). */
export function mix32(value: number): number {
  let bits = Math.imul(value ^ (value >>> 16), 0x7feb352d);
  bits = Math.imul(bits ^ (bits >>> 15), 0x846ca68b);
  return (bits ^ (bits >>> 16)) >>> 0;
}

/**
 * Number `counter` of the sequence named by `seed`: uniform in [0, 1) with 24 bits, so exact in
 * float32. It needs no state, which lets threads and GPUs produce the same sequence.
 */
export function uniformAt(seed: number, counter: number): number {
  const key = mix32(seed + 0x9e3779b9);
  return (mix32(mix32(counter ^ key) + key) >>> 8) / 2 ** 24;
}

/** A standard normal value from two uniform ones. */
export function boxMuller(first: number, second: number): number {
  return Math.sqrt(-2 * Math.log(1 - first)) * Math.cos(2 * Math.PI * second);
}

/** A seeded generator, the same on every platform. Not for cryptography. */
export class Random {
  readonly seed: number;
  /** How many numbers have been drawn. With the seed, this is the whole state. */
  position: number;

  constructor(seed: number, position = 0) {
    this.seed = checkInteger("A seed", seed);
    this.position = position;
  }

  /** In [0, 1). */
  uniform(): number {
    return uniformAt(this.sequence, this.position++);
  }

  /** The seed that `uniformAt` gets. The bits of the seed and the position above the 32nd select another sequence. */
  get sequence(): number {
    return this.seed + mix32(this.seed / 2 ** 32 + mix32(this.position / 2 ** 32));
  }

  /** In [0, bound). */
  integer(bound: number): number {
    return Math.floor((this.uniform() + this.uniform() / 2 ** 24) * bound);
  }

  /** Standard normal. */
  normal(): number {
    return boxMuller(this.uniform(), this.uniform());
  }
}
