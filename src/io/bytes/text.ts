/** Bytes to text and back. A text file is UTF-8, or UTF-16 with a byte-order mark. */

import { FormatError, LimitError } from "../../base/errors.js";

/** The most bytes that become one string. JavaScript engines stop at about twice as many. */
export const MAX_TEXT_BYTES = 2 ** 28;

export const LINE_FEED = 10;
export const CARRIAGE_RETURN = 13;

export const NOT_TEXT = "The text is neither UTF-8 nor UTF-16 with a byte-order mark: save it as UTF-8";

/** The encoding that the byte-order mark names; UTF-8 if there is none. */
export function encodingOf([first, second]: Uint8Array): "utf-8" | "utf-16le" | "utf-16be" {
  return first === 0xff && second === 0xfe ? "utf-16le" : first === 0xfe && second === 0xff ? "utf-16be" : "utf-8";
}

export function hasUtf8Mark(bytes: Uint8Array, at = 0): boolean {
  return bytes[at] === 0xef && bytes[at + 1] === 0xbb && bytes[at + 2] === 0xbf;
}

/** The text of a file, with "\n" for every line ending. For a part of a file, give the number of its first line. */
export function decodeText(bytes: Uint8Array, firstLine = 1): string {
  const text = decode(bytes, encodingOf(bytes));
  if (!isText(text)) throw new FormatError(NOT_TEXT, { line: firstLine + countGoodLines(bytes) });
  // Files that were joined keep their byte-order marks.
  return text.replace(/\r\n?/g, "\n").replaceAll("\n\uFEFF", "\n");
}

function isText(decoded: string | undefined): decoded is string {
  return decoded !== undefined && !decoded.includes("\0");
}

/** Only to say where an error is. */
function countGoodLines(bytes: Uint8Array): number {
  for (let start = 0, count = 0; ; count++) {
    const end = bytes.indexOf(LINE_FEED, start);
    if (end < 0 || !isText(decodeUtf8(bytes, start, end))) return count;
    start = end + 1;
  }
}

export interface TextLine {
  /** Counts from 1. */
  readonly line: number;
  /** Trimmed, and never empty. */
  readonly text: string;
}

/** The lines that are not blank. With `comments`, "#" and the rest of its line are dropped first. */
export function textLines(bytes: Uint8Array, { comments = false } = {}): TextLine[] {
  const all = decodeText(bytes);
  const lines: TextLine[] = [];
  // Not `split`: a file of blank lines could make its array too long.
  for (let start = 0, end = 0, line = 1; start < all.length; start = end + 1, line++) {
    end = all.indexOf("\n", start);
    if (end < 0) end = all.length;
    const whole = all.slice(start, end);
    const text = (comments ? whole.split("#", 1)[0] : whole).trim();
    if (text !== "") lines.push({ line, text });
  }
  return lines;
}

export function encodeText(text: string): Uint8Array {
  return new TextEncoder().encode(text);
}

/** A word or a line among other data; undefined if it is not UTF-8. */
export function decodeUtf8(bytes: Uint8Array, start = 0, end = bytes.length): string | undefined {
  return decode(bytes.subarray(start, end), "utf-8");
}

/** One character for each byte, for matching binary signatures. */
export function byteString(bytes: Uint8Array, start: number, length: number): string {
  return String.fromCharCode(...bytes.subarray(start, start + length));
}

/** Space, tab, line feed, vertical tab, form feed or carriage return. */
export function isSpace(byte: number): boolean {
  return byte === 32 || (byte >= 9 && byte <= 13);
}

export function isLineEnd(byte: number): boolean {
  return byte === LINE_FEED || byte === CARRIAGE_RETURN;
}

export function countLineFeeds(bytes: Uint8Array): number {
  let count = 0;
  for (let at = bytes.indexOf(LINE_FEED); at >= 0; at = bytes.indexOf(LINE_FEED, at + 1)) count++;
  return count;
}

/** Kept, because making a decoder takes longer than decoding a word. */
const decoders: Record<string, TextDecoder> = {};

function decode(bytes: Uint8Array, encoding: string): string | undefined {
  const { length, buffer } = bytes;
  if (length > MAX_TEXT_BYTES) throw new LimitError(`A text of ${length} bytes is past the limit of ${MAX_TEXT_BYTES}`);
  decoders[encoding] ??= new TextDecoder(encoding, { fatal: true });
  try {
    // Browsers refuse to decode shared memory.
    return decoders[encoding].decode(buffer instanceof ArrayBuffer ? bytes : new Uint8Array(bytes));
  } catch {
    return undefined;
  }
}
