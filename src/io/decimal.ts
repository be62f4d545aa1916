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
  const decimals = point < 0 ? 0 : at - point - 1;
  const hasDigits = at - first > (point < 0 ? 0 : 1);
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
  const magnitude = Math.floor(Math.log10(Math.abs(single)));
  for (let digits = 6; digits <= 9; digits++) {
    const decimals = digits - 1 - magnitude;
    const scale = POWERS_OF_TEN[Math.abs(decimals)];
    if (scale === undefined) break;
    const rounded = decimals >= 0 ? Math.round(single * scale) / scale : Math.round(single / scale) * scale;
    if (Math.fround(rounded) === single) return String(rounded);
  }
  const short = Number(single.toPrecision(6));
  return String(Math.fround(short) === single ? short : Number(single.toPrecision(9)));
}
