/** Reads OpenFst's binary fields, which are little-endian and unpadded. */

import { FormatError } from "../../base/errors.js";
import { decodeUtf8 } from "../../io/bytes/text.js";

export class Cursor {
  at = 0;
  readonly #bytes: Uint8Array;
  readonly #view: DataView;

  constructor(bytes: Uint8Array) {
    this.#bytes = bytes;
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }

  get remaining(): number {
    return this.#bytes.length - this.at;
  }

  error(reason: string): FormatError {
    return new FormatError(reason, { byte: this.at });
  }

  /** Moves past `length` bytes, and says where they start. */
  skip(length: number): number {
    if (length < 0 || length > this.remaining) throw this.error("The FST is cut short or damaged");
    this.at += length;
    return this.at - length;
  }

  flag(): boolean {
    return this.#bytes[this.skip(1)] !== 0;
  }

  int32(): number {
    return this.#view.getInt32(this.skip(4), true);
  }

  int64(): number {
    return (this.int32() >>> 0) + this.int32() * 2 ** 32;
  }

  /** A number of items that follow. It is checked against the bytes left, so that it is safe to allocate by. */
  count(bytesEach: number): number {
    const count = this.int64();
    this.at = this.skip(count * bytesEach);
    return count;
  }

  string(): string {
    const text = decodeUtf8(this.#bytes, this.skip(this.int32()), this.at);
    if (text === undefined) throw this.error("A name or word in the FST is not UTF-8");
    return text;
  }

  /** Checks a string and moves past it. ASCII needs no decoding for that. */
  skipString(): void {
    const bytes = this.#bytes;
    const field = this.at;
    let at = this.skip(this.int32());
    while (at < this.at && bytes[at] < 0x80) at++;
    if (at === this.at) return;
    this.at = field;
    this.string();
  }

  copySince(start: number): Uint8Array {
    return new Uint8Array(this.#bytes.subarray(start, this.at));
  }

  /** A view of the file if the numbers are aligned in memory, and otherwise a copy. */
  int32s(count: number): Int32Array {
    const { buffer, byteOffset } = this.#bytes;
    const start = byteOffset + this.skip(count * 4);
    return start % 4 === 0
      ? new Int32Array(buffer, start, count)
      : new Int32Array(buffer.slice(start, start + count * 4));
  }
}
