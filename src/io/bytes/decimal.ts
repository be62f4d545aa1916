/**
 * Numbers to and from decimal text. Both directions rest on one fact: an integer below 2^53 and a power of
 * ten up to 10^22 are exact doubles, so their product or quotient is the correctly rounded result.
 */

import { decodeUtf8, isSpace } from "./text.js";

const POWERS_OF_TEN = Array.from({ length: 23 }, (_, exponent) => Number(`1e${exponent}`));

const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
// The forms with "#" and "(ind)" are those of Microsoft's C library.
const INFINITY = /^[+-]?(?:inf|infinity|1\.#inf0*)$/i;
const NOT_A_NUMBER = /^[+-]?(?:nan|nan\(ind\)|1\.#(?:qnan|ind)0*)$/i;

/** The value of a decimal number, "inf" or "nan"; undefined for any other text. */
export function parseNumber(text: string): number | undefined {
  if (DECIMAL.test(text)) return Number(text);
  if (INFINITY.test(text)) return text.startsWith("-") ? -Infinity : Infinity;
  return NOT_A_NUMBER.test(text) ? Number.NaN : undefined;
}

/** The value of a decimal integer that fits in 32 bits; undefined for any other text. */
export function parseInteger(text: string): number | undefined {
  const value = /^[+-]?\d+$/.test(text) ? Number(text) : Number.NaN;
  return (value | 0) === value ? value | 0 : undefined;
}

/** What to add to "Expected a number, but found …" when the cause can be told. */
export function numberHint(text: string): string {
  if (/^[+-]?\d+,\d+(?:e[+-]?\d+)?$/i.test(text)) return ": write numbers with a decimal point, not a decimal comma";
  return text.includes(",") ? ": separate numbers with spaces, not commas" : "";
}

/**
 * Parses the word that starts at `start`, and ends at a space, a semicolon or `limit`, into `out[index]`.
 * Returns where it ends, or -1 if it is not a number.
 */
export function scanNumber(
  bytes: Uint8Array,
  start: number,
  limit: number,
  out: Float32Array | Float64Array,
  index: number,
): number {
  const negative = bytes[start] === 0x2d;
  const first = negative ? start + 1 : start;
  let at = first;
  let point = -1;
  let mantissa = 0;
  for (; at < limit; at++) {
    const digit = bytes[at] - 0x30;
    if (digit >= 0 && digit <= 9) mantissa = mantissa * 10 + digit;
    else if (digit === -2 && point < 0) point = at;
    else break;
  }
  const end = numberEnd(bytes, at, limit);
  let decimals = point < 0 ? 0 : at - point - 1;
  const hasDigits = at - first > (point < 0 ? 0 : 1);
  // Small weights are common, and end like "e-05".
  if (bytes[at] === 0x65 && bytes[at + 1] === 0x2d && at + 2 < end) {
    let exponent = 0;
    for (at += 2; at < end && bytes[at] >= 0x30 && bytes[at] <= 0x39; at++) exponent = exponent * 10 + bytes[at] - 0x30;
    decimals += exponent;
  }
  if (end === at && hasDigits && mantissa < 2 ** 53 && decimals < POWERS_OF_TEN.length) {
    out[index] = (negative ? -mantissa : mantissa) / POWERS_OF_TEN[decimals];
    return end;
  }
  const value = parseNumber(decodeUtf8(bytes, start, end) ?? "");
  if (value === undefined) return -1;
  out[index] = value;
  return end;
}

export function numberEnd(bytes: Uint8Array, start: number, limit: number): number {
  let at = start;
  while (at < limit && !isSpace(bytes[at]) && bytes[at] !== 0x3b) at++;
  return at;
}

/** The shortest text that reads back as the same double. */
export function formatFloat64(value: number): string {
  if (Number.isFinite(value)) return Object.is(value, -0) ? "-0" : String(value);
  if (Number.isNaN(value)) return "nan";
  return value > 0 ? "inf" : "-inf";
}

/** Rounds to float32, and gives a short text that reads back as the same float32. */
export function formatFloat32(value: number): string {
  const single = Math.fround(value);
  if (single === 0 || !Number.isFinite(single)) return formatFloat64(single);
  const decimals = decimalsNeeded(Math.abs(single));
  if (decimals >= 0) {
    const scale = POWERS_OF_TEN[decimals];
    return String((Math.sign(single) * Math.round(Math.abs(single) * scale)) / scale);
  }
  const short = Number(single.toPrecision(6));
  const rounded = Math.fround(short) === single ? short : Number(single.toPrecision(9));
  // Digits padded with zeros would pass for an exact integer.
  return Math.abs(rounded) >= 1e9 ? rounded.toExponential() : String(rounded);
}

/** The room that `printFloat32` may need. */
export const MAX_FLOAT32_BYTES = 24;

/** Puts the text of a float32 at `start`, and gives where it ends. Ordinary values never become a string. */
export function printFloat32(single: number, bytes: Uint8Array, start: number): number {
  const size = Math.abs(single);
  let decimals = size >= 1e-6 ? decimalsNeeded(size) : -1;
  let at = start;
  if (decimals < 0) {
    const text = formatFloat32(single);
    for (let i = 0; i < text.length; i++) bytes[at++] = text.charCodeAt(i);
    return at;
  }
  let digits = Math.round(size * POWERS_OF_TEN[decimals]) | 0;
  for (; decimals > 0 && digits % 10 === 0; decimals--) digits = (digits / 10) | 0;
  let count = decimals + 1;
  while (digits >= POWERS_OF_TEN[count]) count++;
  if (single < 0) bytes[at++] = 0x2d;
  const end = at + count + (decimals > 0 ? 1 : 0);
  const point = decimals > 0 ? end - decimals - 1 : -1;
  for (let place = end - 1; place >= at; place--) {
    bytes[place] = place === point ? 0x2e : 0x30 + (digits % 10);
    if (place !== point) digits = (digits / 10) | 0;
  }
  return end;
}

/** The fewest decimals that give 6 to 9 digits and identify this positive float32; -1 if it is too large or small. */
function decimalsNeeded(size: number): number {
  const most = 8 - Math.floor(Math.log10(size));
  if (!(most >= 0 && most < POWERS_OF_TEN.length)) return -1;
  for (let decimals = Math.max(0, most - 3); decimals <= most; decimals++) {
    const scale = POWERS_OF_TEN[decimals];
    if (Math.fround(Math.round(size * scale) / scale) === size) return decimals;
  }
  return -1;
}
