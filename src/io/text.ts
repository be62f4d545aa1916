/** From bytes to text, once for every text format: whatever an editor did to a file is undone here. */

import { FormatError, LimitError } from "../base/errors.js";

/** The most bytes that become one string. JavaScript engines stop at about twice as many. */
export const MAX_TEXT_BYTES = 2 ** 28;

export const LINE_FEED = 10;
export const CARRIAGE_RETURN = 13;
const NUMBER_SIGN = 0x23;

export type TextEncoding = "utf-8" | "utf-16le" | "utf-16be";

/** How many leading bytes `detectEncoding` looks at. */
export const ENCODING_SIGNATURE_BYTES = 4;

/** Goes by the byte-order mark, or else by the zero bytes that UTF-16 gives to two ASCII characters. */
export function detectEncoding(bytes: Uint8Array): TextEncoding {
  const [a, b, c, d] = bytes;
  if ((a === 0xff && b === 0xfe) || (a > 0 && b === 0 && c > 0 && d === 0)) return "utf-16le";
  if ((a === 0xfe && b === 0xff) || (a === 0 && b > 0 && c === 0 && d > 0)) return "utf-16be";
  return "utf-8";
}

export function hasUtf8Mark(bytes: Uint8Array, at = 0): boolean {
  return bytes[at] === 0xef && bytes[at + 1] === 0xbb && bytes[at + 2] === 0xbf;
}

/** The same text in UTF-8 with no byte-order mark. Text that is already UTF-8 is not copied. */
export function toUtf8(bytes: Uint8Array): Uint8Array {
  const encoding = detectEncoding(bytes);
  if (encoding === "utf-8") return hasUtf8Mark(bytes) ? bytes.subarray(3) : bytes;
  checkTextLength(bytes);
  return encodeText(new TextDecoder(encoding).decode(unshared(bytes)));
}

/** The text of a file, with "\n" for every line ending. Bytes that are not text are refused. */
export function decodeText(input: Uint8Array | string): string {
  return decodeLines(plainLines(typeof input === "string" ? encodeText(input) : toUtf8(input), false));
}

export interface TextLine {
  /** Counts from 1. */
  readonly line: number;
  /** Trimmed, and never empty. */
  readonly text: string;
}

/** The lines that hold something. With `comments`, "#" and what follows it on a line are dropped first. */
export function textLines(input: Uint8Array, { comments = false } = {}): TextLine[] {
  const all = decodeLines(plainLines(toUtf8(input), comments));
  const lines: TextLine[] = [];
  // Not `split`, whose array a file of blank lines could make too long for any memory.
  for (let start = 0, line = 1; start < all.length; start++, line++) {
    if (all[start] === "\n") continue;
    const found = all.indexOf("\n", start);
    const end = found < 0 ? all.length : found;
    const text = all.slice(start, end).trim();
    if (text !== "") lines.push({ line, text });
    start = end;
  }
  return lines;
}

export function encodeText(text: string): Uint8Array {
  return new TextEncoder().encode(text);
}

/** Decodes a word or a line, or gives undefined if it is not UTF-8. */
export function decodeUtf8(bytes: Uint8Array, start = 0, end = bytes.length): string | undefined {
  // Tokens are short and ASCII, and for those a decoder costs more than the loop.
  if (end - start <= 64) {
    let text = "";
    let at = start;
    for (; at < end && bytes[at] < 0x80; at++) text += String.fromCharCode(bytes[at]);
    if (at === end) return text;
  }
  const part = bytes.subarray(start, end);
  checkTextLength(part);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(unshared(part));
  } catch {
    return undefined;
  }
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

/**
 * A copy with one line feed for each line ending, and none of the byte-order marks that joined files bring along.
 * Comments go before anything is decoded, so their encoding does not matter.
 */
function plainLines(bytes: Uint8Array, dropComments: boolean): Uint8Array {
  checkTextLength(bytes);
  const plain = new Uint8Array(bytes.length);
  let length = 0;
  for (let at = 0, inComment = false; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === 0) throw errorAfter(plain.subarray(0, length), "Expected text, but found binary data");
    if (isLineEnd(byte)) {
      if (byte === CARRIAGE_RETURN && bytes[at + 1] === LINE_FEED) at++;
      plain[length++] = LINE_FEED;
      inComment = false;
    } else if (inComment || (dropComments && byte === NUMBER_SIGN)) inComment = true;
    else if (hasUtf8Mark(bytes, at) && (length === 0 || plain[length - 1] === LINE_FEED)) at += 2;
    else plain[length++] = byte;
  }
  return plain.subarray(0, length);
}

function decodeLines(bytes: Uint8Array): string {
  const text = decodeUtf8(bytes);
  if (text !== undefined) return text;
  const [valid] = new TextDecoder().decode(bytes).split("\uFFFD", 1);
  throw errorAfter(encodeText(valid), "The text is neither UTF-8 nor UTF-16");
}

function errorAfter(soundText: Uint8Array, reason: string): FormatError {
  return new FormatError(reason, { line: 1 + countLineFeeds(soundText) });
}

function checkTextLength({ length }: Uint8Array): void {
  if (length > MAX_TEXT_BYTES) throw new LimitError(`A text of ${length} bytes is past the limit of ${MAX_TEXT_BYTES}`);
}

/** Browsers refuse to decode shared memory. */
function unshared(bytes: Uint8Array): Uint8Array {
  return bytes.buffer instanceof ArrayBuffer ? bytes : new Uint8Array(bytes);
}
