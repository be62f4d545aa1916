/** Gzip input. fflate inflates it; this file adds the limits and the checksums, which fflate does not verify. */

import { FormatError, LimitError } from "../../base/errors.js";
import { ByteQueue } from "./byte-queue.js";
import { crc32 } from "./crc32.js";
import { uint32At } from "./little-endian.js";
import { loadFflate } from "./load-fflate.cjs";

/** The most bytes in one array: an inflated file, or one entry of a streamed archive. */
export const MAX_OBJECT_BYTES = 2 ** 31 - 1;

/** A gzip file may inflate to this size, or to this many times the part that has been read, whichever is more. */
export const FREE_INFLATED_BYTES = 2 ** 25;
export const MAX_INFLATION_RATIO = 100;

/** Deflate expands at most 1032 times, so a slice of this size gives at most 17 MB. */
const SLICE_BYTES = 2 ** 14;
const TRAILER_BYTES = 8;
/** Enough recent input to hold a member's trailer once the next member's header has been read. */
const HISTORY_BYTES = 2 ** 17;

export function isGzip(bytes: Uint8Array): boolean {
  return bytes[0] === 0x1f && bytes[1] === 0x8b && bytes[2] === 8;
}

/** The bytes themselves, or what they inflate to if they are gzipped. */
export function inflateIfGzip(bytes: Uint8Array): Uint8Array {
  if (!isGzip(bytes)) return bytes;
  // The last four bytes state the size of the last member. Most files have only one, so the buffer never grows.
  const stated = uint32At(bytes, bytes.length - 4);
  const inflated = new ByteQueue(stated <= inflationLimit(bytes.length) ? stated : 0);
  const inflater = new GzipInflater();
  for (const piece of inflater.push(bytes)) {
    const limit = inflationLimit(inflater.received);
    if (inflated.length + piece.length > limit) {
      throw new LimitError(
        `${inflater.received} bytes of gzip inflate past the limit of ${limit}: gunzip the file first`,
      );
    }
    inflated.append(piece);
  }
  inflater.end();
  return inflated.bytes;
}

function inflationLimit(compressed: number): number {
  return Math.min(MAX_OBJECT_BYTES, Math.max(FREE_INFLATED_BYTES, MAX_INFLATION_RATIO * compressed));
}

/**
 * Inflates gzip data in small pieces. Joined gzip files are one file of several members, each with its checksum.
 * Zeros may follow the last, as they do when BSD's tar writes to a pipe.
 */
export class GzipInflater {
  readonly #gunzip = new (loadFflate().Gunzip)((piece) => {
    this.#checksum = crc32(piece, this.#checksum);
    this.#size += piece.length;
    this.#ready.push(piece);
  });
  readonly #history = new ByteQueue();
  readonly #ready: Uint8Array[] = [];
  #received = 0;
  #checksum = 0;
  #size = 0;
  #isInPadding = false;

  constructor() {
    this.#gunzip.onmember = (start) => this.#endMember(start);
  }

  /** How many compressed bytes have been taken in. */
  get received(): number {
    return this.#received;
  }

  *push(chunk: Uint8Array): Generator<Uint8Array> {
    for (let start = 0; start < chunk.length; start += SLICE_BYTES) {
      const slice = chunk.subarray(start, start + SLICE_BYTES);
      this.#history.drop(Math.max(0, this.#history.length - HISTORY_BYTES));
      this.#history.append(slice);
      this.#received += slice.length;
      if (!this.#isInPadding) this.#inflate(slice);
      else if (slice.some((byte) => byte !== 0)) throw damaged(this.#received);
      yield* this.#ready.splice(0);
    }
  }

  end(): void {
    if (!this.#isInPadding && !this.#isComplete()) throw damaged(this.#received);
  }

  #inflate(slice: Uint8Array): void {
    try {
      // A copy, since fflate keeps what it has not used yet.
      this.#gunzip.push(slice.slice());
    } catch (cause) {
      if (cause instanceof FormatError) throw cause;
      if (!this.#isComplete()) throw damaged(this.#received, cause);
      this.#isInPadding = true;
    }
  }

  /** Whether nothing but zeros has followed the member's trailer, which may itself end in some. */
  #isComplete(): boolean {
    const { bytes } = this.#history;
    for (let zeros = 0; !this.#hasTrailerBefore(this.#received - zeros); zeros++) {
      if (bytes.at(-1 - zeros) !== 0) return false;
    }
    return true;
  }

  #endMember(end: number): void {
    if (!this.#hasTrailerBefore(end)) throw damaged(end);
    this.#checksum = 0;
    this.#size = 0;
  }

  #hasTrailerBefore(end: number): boolean {
    const { bytes } = this.#history;
    const at = bytes.length - (this.#received - end) - TRAILER_BYTES;
    return at >= 0 && uint32At(bytes, at) === this.#checksum && uint32At(bytes, at + 4) === this.#size >>> 0;
  }
}

function damaged(byte: number, cause?: unknown): FormatError {
  return new FormatError("The gzip data is damaged or cut short, at or before this byte", { byte }, { cause });
}
