import type { Bytes } from "./bytes.js";

/** Doubling stops here, so that the longest queue still fits in a typed array. */
const MAX_SPARE_BYTES = 2 ** 29;

/** Bytes that arrive in pieces and leave from the front, in amortised linear time. `append` may overwrite earlier `bytes`. */
export class ByteQueue {
  #buffer: Bytes;
  #start = 0;
  #end = 0;

  constructor(capacity = 0) {
    this.#buffer = new Uint8Array(capacity);
  }

  get length(): number {
    return this.#end - this.#start;
  }

  get bytes(): Bytes {
    return this.#buffer.subarray(this.#start, this.#end);
  }

  append(piece: Uint8Array): void {
    if (this.#end + piece.length > this.#buffer.length) {
      const kept = this.bytes;
      // Allocating costs more than moving the bytes to the front, so the buffer is replaced only if it is too small.
      const wanted = kept.length + piece.length + Math.min(kept.length, MAX_SPARE_BYTES);
      if (wanted > this.#buffer.length) this.#buffer = new Uint8Array(wanted);
      this.#buffer.set(kept);
      this.#start = 0;
      this.#end = kept.length;
    }
    this.#buffer.set(piece, this.#end);
    this.#end += piece.length;
  }

  drop(count: number): void {
    this.#start += count;
  }
}
