/** From bytes to text, once for every text format: whatever an editor did to a file is undone here. */

import { FormatError, LimitError } from "../base/errors.js";

/** The most bytes that become one string. JavaScript engines stop at about twice as many. */
export const MAX_TEXT_BYTES = 2 ** 28;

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
  const text = typeof input === "string" ? input : decodeLines(toUtf8(input));
  const plain = text.replace(/^\uFEFF/gm, "").replace(/\r\n?/g, "\n");
  const zero = plain.indexOf("\0");
  if (zero >= 0) {
    throw new FormatError("Expected text, but found binary data", { line: plain.slice(0, zero).split("\n").length });
  }
  return plain;
}

export interface TextLine {
  /** Counts from 1. */
  readonly line: number;
  /** Trimmed, and never empty. */
  readonly text: string;
}

/** The lines that hold something. With `comments`, "#" and what follows it on a line are dropped first. */
export function textLines(input: Uint8Array | string, { comments = false } = {}): TextLine[] {
  const lines: TextLine[] = [];
  decodeText(input)
    .split("\n")
    .forEach((whole, index) => {
      const text = (comments ? whole.split("#", 1)[0] : whole).trim();
      if (text !== "") lines.push({ line: index + 1, text });
    });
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
  return byte === 10 || byte === 13;
}

export function countLineFeeds(bytes: Uint8Array): number {
  let count = 0;
  for (let at = bytes.indexOf(10); at >= 0; at = bytes.indexOf(10, at + 1)) count++;
  return count;
}

function decodeLines(bytes: Uint8Array): string {
  const text = decodeUtf8(bytes);
  if (text !== undefined) return text;
  const [valid] = new TextDecoder().decode(unshared(bytes)).split("\uFFFD", 1);
  const reason = bytes.includes(0) ? "Expected text, but found binary data" : "The text is neither UTF-8 nor UTF-16";
  throw new FormatError(reason, { line: valid.split("\n").length });
}

function checkTextLength({ length }: Uint8Array): void {
  if (length > MAX_TEXT_BYTES) throw new LimitError(`A text of ${length} bytes is past the limit of ${MAX_TEXT_BYTES}`);
}

/** Browsers refuse to decode shared memory. */
function unshared(bytes: Uint8Array): Uint8Array {
  return bytes.buffer instanceof ArrayBuffer ? bytes : new Uint8Array(bytes);
}
