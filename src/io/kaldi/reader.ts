/**
 * Kaldi's objects are sequences of a few primitives, each with a binary and a text form. Binary data starts
 * with "\0B". Numbers are little-endian, as typed arrays are wherever WebAssembly runs.
 */

import { quote } from "../../base/describe.js";
import { FormatError, type InputLocation, LimitError, WrongFormatError } from "../../base/errors.js";
import { withLocation } from "../../base/input-location.js";
import { numberHint, parseInteger, parseNumber } from "../bytes/decimal.js";
import { MAX_OBJECT_BYTES } from "../bytes/gzip.js";
import { describeKind, identify } from "../bytes/identify.js";
import { toBytes } from "../bytes/source.js";
import { CARRIAGE_RETURN, countLineFeeds, decodeUtf8, isLineEnd, isSpace, LINE_FEED } from "../bytes/text.js";

/** The longest token or archive key, in bytes. */
export const MAX_TOKEN_BYTES = 65536;

const OPENING_BRACKET = 0x5b;
const CLOSING_BRACKET = 0x5d;

/** What a read that ran out of bytes is waiting for: a total `length`, and perhaps a `byte` such as a closing bracket. */
export interface Shortage {
  readonly length: number;
  readonly byte?: number;
}

/** The bytes ran out. A reader of streams catches this, and tries again once more have arrived. */
export class TruncatedError extends FormatError {
  readonly shortage: Shortage;

  constructor(reason: string, location: InputLocation, shortage: Shortage) {
    super(reason, location);
    this.shortage = shortage;
  }
}

/** Call it before fetching the `length` bytes that an entry of an archive turns out to need. */
export function checkEntryLength(length: number, place: InputLocation): void {
  if (length <= MAX_OBJECT_BYTES) return;
  const reason = `The entry needs ${length} bytes, and the limit for reading one is ${MAX_OBJECT_BYTES}`;
  const advice = "Unless the file is damaged, split the entry with Kaldi's extract-feature-segments";
  throw new LimitError(withLocation(`${reason}. ${advice}`, place));
}

export interface ReaderOptions {
  /** The reader may overwrite the bytes. Binary arrays then alias them, so a model is not in memory twice. */
  readonly consume?: boolean;
  /** More bytes may follow, so their end does not end a word or a line. */
  readonly partial?: boolean;
  /** Where the bytes start in their file. Without a line, errors give only the byte. */
  readonly origin?: Origin;
}

export interface Origin {
  readonly byte: number;
  readonly line?: number;
}

/** Reads primitives in either mode. Every fault is a FormatError with the byte, and in text mode the line. */
export class KaldiReader {
  readonly bytes: Uint8Array;
  readonly partial: boolean;
  /** Set by `readHeader`. */
  binary = false;
  /** The offset of the next byte. */
  position = 0;
  readonly #view: DataView;
  readonly #consume: boolean;
  readonly #origin: Origin;

  /** Starts on a whole file that has been through `unwrap`, past its header. */
  static open(bytes: Uint8Array, options?: ReaderOptions): KaldiReader {
    const reader = new KaldiReader(bytes, options);
    reader.readHeader();
    return reader;
  }

  constructor(
    bytes: Uint8Array,
    { consume = false, partial = false, origin = { byte: 0, line: 1 } }: ReaderOptions = {},
  ) {
    // Not a Node Buffer, whose `slice` does not copy.
    this.bytes = bytes.constructor === Uint8Array ? bytes : toBytes(bytes);
    this.#view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
    this.#consume = consume;
    this.#origin = origin;
    this.partial = partial;
  }

  get remaining(): number {
    return this.bytes.length - this.position;
  }

  /** Sets the mode from what comes next. */
  readHeader(): void {
    if (this.partial) this.require(this.bytes[this.position] === 0 ? 2 : 1, "a header");
    this.binary = this.bytes[this.position] === 0 && this.bytes[this.position + 1] === 0x42;
    if (this.binary) this.position += 2;
  }

  /** Slow, since it counts lines: call it only for an error. */
  location(position = this.position): InputLocation {
    const { byte, line } = this.#origin;
    if (this.binary || line === undefined) return { byte: byte + position };
    return { byte: byte + position, line: line + countLineFeeds(this.bytes.subarray(0, position)) };
  }

  /** An error to throw, located at `position`. */
  error(reason: string, position = this.position): FormatError {
    return new FormatError(reason, this.location(position));
  }

  /** An error to throw, which quotes the bytes from `start` to `end`. */
  unexpected(what: string, start: number, end: number): FormatError {
    const kind = identify(this.bytes.subarray(start));
    if (kind === "fst" || kind === "wave") {
      return new WrongFormatError(
        `This value is ${describeKind(kind)}, which cannot be read here`,
        this.location(start),
      );
    }
    const found = this.bytes.subarray(start, Math.min(end, start + MAX_TOKEN_BYTES));
    const hint = this.binary ? "" : numberHint(decodeUtf8(found) ?? "");
    return this.error(`Expected ${what}, but found ${quote(found)}${hint}`, start);
  }

  /** Throws unless `count` more bytes are there. Call it before allocating for a count from the file. */
  require(count: number, what: string): void {
    if (count <= this.remaining) return;
    const reason = `The input ends inside ${what}: it needs ${count} bytes, and has ${this.remaining}`;
    throw new TruncatedError(reason, this.location(), { length: this.position + count });
  }

  skipSpace(): void {
    while (this.position < this.bytes.length && isSpace(this.bytes[this.position])) this.position++;
  }

  /** The next byte, past any space in text mode; -1 at the end. */
  peek(): number {
    if (!this.binary) this.skipSpace();
    return this.bytes[this.position] ?? -1;
  }

  /** Whether only space is left. */
  atEnd(): boolean {
    let at = this.position;
    while (at < this.bytes.length && isSpace(this.bytes[at])) at++;
    return at >= this.bytes.length;
  }

  /** A view of the next `count` bytes. */
  readBytes(count: number, what = "a run of bytes"): Uint8Array {
    const start = this.#advance(count, what);
    return this.bytes.subarray(start, this.position);
  }

  /** The next `count` bytes, for a header of fixed fields. */
  readView(count: number, what: string): DataView {
    return new DataView(this.bytes.buffer, this.bytes.byteOffset + this.#advance(count, what), count);
  }

  /** The rest of the line, without its ending. Lines are text in both modes. */
  readLine(): string {
    const start = this.position;
    let end = start;
    while (end < this.bytes.length && !isLineEnd(this.bytes[end])) end++;
    if (end === this.bytes.length && (this.partial || end === start)) throw this.#ended("the end of a line", LINE_FEED);
    this.#passSeparator(end);
    const line = decodeUtf8(this.bytes, start, end);
    if (line === undefined) throw this.unexpected("a line of UTF-8 text", start, end);
    return line;
  }

  /** A word such as "<Dim>", and the one space after it. */
  readToken(what = "a token"): string {
    this.skipSpace();
    const start = this.position;
    const end = this.#wordEnd();
    if (end === this.bytes.length && (this.partial || end === start)) throw this.#ended(what);
    const token = end - start <= MAX_TOKEN_BYTES ? decodeUtf8(this.bytes, start, end) : undefined;
    if (token === undefined) throw this.unexpected(what, start, end);
    this.#passSeparator(end);
    return token;
  }

  /** The next token, left unread; "" if there is none. */
  peekToken(): string {
    const { position } = this;
    this.skipSpace();
    const token = decodeUtf8(this.bytes, this.position, this.#wordEnd());
    this.position = position;
    return token ?? "";
  }

  /** Reads the next token if it is this one. */
  acceptToken(token: string): boolean {
    const found = this.peekToken() === token;
    if (found) this.readToken();
    return found;
  }

  expectToken(token: string): void {
    this.skipSpace();
    const start = this.position;
    const found = this.readToken(token);
    if (found !== token) throw this.error(`Expected ${token}, but found ${quote(found)}`, start);
  }

  readBool(): boolean {
    const letter = this.peek();
    const start = this.#advance(1, "a boolean");
    if (letter !== 0x54 && letter !== 0x46) throw this.unexpected("T or F", start, this.#wordEnd());
    return letter === 0x54;
  }

  /** A 32-bit integer. */
  readInt(): number {
    if (!this.binary) return this.#parseWord("an integer", parseInteger);
    this.#readWidth("an integer", 4);
    return this.#rawInt("an integer");
  }

  /** An integer that is a count or a dimension, and so not negative. */
  readSize(): number {
    if (!this.binary) this.skipSpace();
    const start = this.position;
    return this.#checkSize(this.readInt(), start);
  }

  /** A number of 4 or 8 bytes. Text is not rounded to float32. */
  readFloat(): number {
    if (!this.binary) return this.#parseWord("a number", parseNumber);
    const width = this.#readWidth("a number", 4, 8);
    const start = this.#advance(width, "a number");
    return width === 4 ? this.#view.getFloat32(start, true) : this.#view.getFloat64(start, true);
  }

  /** As inside a model: "[ 1 2 3 ]" in text. */
  readIntVector(): Int32Array {
    return this.#readIntTuples(1, "an integer vector");
  }

  /** "[ 1,2 3,4 ]" in text. */
  readIntPairs(): [number, number][] {
    const flat = this.#readIntTuples(2, "a vector of integer pairs");
    return Array.from({ length: flat.length / 2 }, (_, pair) => [flat[2 * pair], flat[2 * pair + 1]]);
  }

  /** `count` raw floats. Call it just after `readSize`, whose bytes `consume` may overwrite. */
  readFloat32s(count: number, what: string): Float32Array {
    const start = this.#advance(4 * count, what);
    if (!this.#consume) return new Float32Array(this.bytes.slice(start, this.position).buffer);
    // Floats must be aligned. Moving them back overwrites only their own size field, which has been read.
    const shift = (this.bytes.byteOffset + start) % 4;
    if (shift > 0) this.bytes.copyWithin(start - shift, start, this.position);
    return new Float32Array(this.bytes.buffer, this.bytes.byteOffset + start - shift, count);
  }

  /** Moves past "[ … ]", and gives the range between the brackets. */
  readBrackets(what: string): { start: number; end: number } {
    if (this.peek() < 0) throw this.#ended(what);
    if (this.peek() !== OPENING_BRACKET) throw this.unexpected(`"[" to start ${what}`, this.position, this.#wordEnd());
    const start = this.position + 1;
    const end = this.bytes.indexOf(CLOSING_BRACKET, start);
    if (end < 0) throw this.#ended(`the "]" that ends ${what}`, CLOSING_BRACKET);
    this.position = end + 1;
    return { start, end };
  }

  #readIntTuples(size: number, what: string): Int32Array {
    if (this.binary) {
      this.#readWidth(what, 4);
      const start = this.position;
      const count = this.#checkSize(this.#rawInt(what), start);
      return new Int32Array(this.readBytes(4 * size * count, what).slice().buffer);
    }
    const { start, end } = this.readBrackets(what);
    const after = this.position;
    const values: number[] = [];
    for (this.position = start, this.skipSpace(); this.position < end; this.skipSpace()) {
      const wordEnd = Math.min(this.#wordEnd(), end);
      const parts = (decodeUtf8(this.bytes, this.position, wordEnd) ?? "").split(",");
      for (const part of parts) {
        const value = parts.length === size ? parseInteger(part) : undefined;
        if (value === undefined) throw this.unexpected(`an element of ${what}`, this.position, wordEnd);
        values.push(value);
      }
      this.position = wordEnd;
    }
    this.position = after;
    return Int32Array.from(values);
  }

  #parseWord(what: string, parse: (word: string) => number | undefined): number {
    this.skipSpace();
    const start = this.position;
    const word = this.readToken(what);
    const value = parse(word);
    if (value === undefined) throw this.unexpected(what, start, this.#wordEnd(start));
    return value;
  }

  /** Binary scalars follow a byte that gives their width. */
  #readWidth(what: string, ...allowed: number[]): number {
    const start = this.#advance(1, what);
    if (!allowed.includes(this.bytes[start])) throw this.unexpected(what, start, this.#wordEnd());
    return this.bytes[start];
  }

  #rawInt(what: string): number {
    return this.#view.getInt32(this.#advance(4, what), true);
  }

  #checkSize(size: number, position: number): number {
    if (size < 0) throw this.error(`Expected a size, but found ${size}`, position);
    return size;
  }

  /** Moves past `count` bytes, and gives the offset of the first. */
  #advance(count: number, what: string): number {
    this.require(count, what);
    this.position += count;
    return this.position - count;
  }

  /** Moves past the one space or line ending at `at`. */
  #passSeparator(at: number): void {
    const isCrLf = this.bytes[at] === CARRIAGE_RETURN && this.bytes[at + 1] === LINE_FEED;
    this.position = Math.min(at + (isCrLf ? 2 : 1), this.bytes.length);
  }

  /** Looks no further than one byte past the longest token. */
  #wordEnd(start = this.position): number {
    const limit = Math.min(this.bytes.length, start + MAX_TOKEN_BYTES + 1);
    let end = start;
    while (end < limit && !isSpace(this.bytes[end])) end++;
    return end;
  }

  #ended(what: string, byte?: number): TruncatedError {
    return new TruncatedError(`The input ends before ${what}`, this.location(), {
      length: this.bytes.length + 1,
      byte,
    });
  }
}
