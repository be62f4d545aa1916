/**
 * Kaldi's lossy matrix formats. Each starts with the least value, the range and the shape.
 *
 * - CM2 and CM3 spread 16-bit or 8-bit codes evenly over the range, row by row.
 * - CM gives each column four 16-bit knots (its extremes and quartiles), then stores the columns as 8-bit
 *   codes on the three lines between the knots. Half of the codes lie between the quartiles.
 *
 * The arithmetic rounds to float32 where Kaldi's does, so that both give the same bits.
 */

import { describe } from "../../base/describe.js";
import { ArgumentError } from "../../base/errors.js";
import type { HostMatrix } from "../../base/host-matrix.js";
import { setUint16, uint16At } from "../bytes/little-endian.js";

export type CompressedFormat = "CM" | "CM2" | "CM3";

/** In the order of Kaldi's numbers for them, which start at 1. */
export const COMPRESSION_METHODS = [
  "auto",
  "speech",
  "two-byte",
  "two-byte-integer",
  "one-byte",
  "one-byte-integer",
  "one-byte-unit",
] as const;

/**
 * How to compress a matrix: Kaldi's methods 1 to 7, in this order. `"auto"` is `"speech"` above 8 rows and `"two-byte"`
 * otherwise. The integer methods are exact for int16 and uint8, and `"one-byte-unit"` covers 0 to 1.
 */
export type CompressionMethod = (typeof COMPRESSION_METHODS)[number];

interface CompressedHeader {
  readonly format: CompressedFormat;
  readonly min: number;
  readonly range: number;
  readonly rows: number;
  readonly cols: number;
}

const f32 = Math.fround;
const KNOT_CODES = [0, 64, 192, 255];
const KNOT_BYTES = 8;

/** The other methods take the matrix's own range. */
const FIXED_RANGES: { [Method in CompressionMethod]?: { min: number; range: number } } = {
  "two-byte-integer": { min: -32768, range: 65535 },
  "one-byte-integer": { min: 0, range: 255 },
  "one-byte-unit": { min: 0, range: 1 },
};

export function checkCompression(method: CompressionMethod | undefined): CompressionMethod | undefined {
  if (method === undefined || COMPRESSION_METHODS.includes(method)) return method;
  throw new ArgumentError(`compression must be one of ${COMPRESSION_METHODS.join(", ")}, not ${describe(method)}`);
}

export function isCompressedFormat(token: string): token is CompressedFormat {
  return token === "CM" || token === "CM2" || token === "CM3";
}

export function compressedByteLength({ format, rows, cols }: CompressedHeader): number {
  return format === "CM" ? cols * (KNOT_BYTES + rows) : rows * cols * (format === "CM2" ? 2 : 1);
}

export function decompress(header: CompressedHeader, body: Uint8Array): HostMatrix {
  const { format, min, range, rows, cols } = header;
  const data = new Float32Array(rows * cols);
  if (format === "CM2") {
    const unit = f32(range * (1 / 65535));
    for (let i = 0; i < data.length; i++) data[i] = min + f32(uint16At(body, 2 * i) * unit);
  } else if (format === "CM3") {
    const unit = f32(range * (1 / 255));
    for (let i = 0; i < data.length; i++) data[i] = min + f32(body[i] * unit);
  } else {
    for (let col = 0; col < cols; col++) {
      const [p0, p25, p75, p100] = knotsOf(header, body, col);
      const [low, middle, high] = [f32(p25 - p0), f32(p75 - p25), f32(p100 - p75)];
      for (let row = 0, at = cols * KNOT_BYTES + col * rows; row < rows; row++, at++) {
        const code = body[at];
        if (code <= 64) data[row * cols + col] = p0 + f32(low * code) * (1 / 64);
        else if (code <= 192) data[row * cols + col] = p25 + f32(middle * (code - 64)) * (1 / 128);
        else data[row * cols + col] = p75 + f32(high * (code - 192)) * (1 / 63);
      }
    }
  }
  return { rows, cols, data };
}

/** The matrix must not be empty. */
export function compress(
  matrix: HostMatrix,
  method: CompressionMethod,
): { header: CompressedHeader; body: Uint8Array } {
  const { rows, cols, data } = matrix;
  const header = chooseHeader(matrix, method);
  const body = new Uint8Array(compressedByteLength(header));
  if (header.format === "CM2") {
    for (let i = 0; i < data.length; i++) setUint16(body, 2 * i, quantise(header, data[i], 65535));
  } else if (header.format === "CM3") {
    for (let i = 0; i < data.length; i++) body[i] = quantise(header, data[i], 255);
  } else {
    const column = new Float32Array(rows);
    for (let col = 0; col < cols; col++) {
      for (let row = 0; row < rows; row++) column[row] = data[row * cols + col];
      writeKnots(header, body, col, column.toSorted());
      const knots = knotsOf(header, body, col);
      for (let row = 0; row < rows; row++) body[cols * KNOT_BYTES + col * rows + row] = codeBetween(knots, column[row]);
    }
  }
  return { header, body };
}

function chooseHeader({ rows, cols, data }: HostMatrix, method: CompressionMethod): CompressedHeader {
  let min = Infinity;
  let max = -Infinity;
  for (let i = 0; i < data.length; i++) {
    min = Math.min(min, data[i]);
    max = Math.max(max, data[i]);
  }
  const range = f32((max === min ? f32(min + 1 + Math.abs(min)) : max) - min);
  if (!Number.isFinite(range)) throw new ArgumentError("A matrix that holds NaN or infinity cannot be compressed");
  const format = method.startsWith("one-byte")
    ? "CM3"
    : method === "speech" || (method === "auto" && rows > 8)
      ? "CM"
      : "CM2";
  return { format, min, range, rows, cols, ...FIXED_RANGES[method] };
}

function quantise({ min, range }: CompressedHeader, value: number, topCode: number): number {
  const fraction = Math.min(1, Math.max(0, f32(f32(value - min) / range)));
  return Math.trunc(f32(fraction * topCode) + 0.499);
}

/** Knots must rise strictly, so each is raised above the one before, and capped to leave room for those after. */
function writeKnots(header: CompressedHeader, body: Uint8Array, col: number, sorted: Float32Array): void {
  const quarter = sorted.length >> 2;
  const ranks = sorted.length > 4 ? [0, quarter, 3 * quarter, sorted.length - 1] : [0, 1, 2, 3];
  let previous = -1;
  ranks.forEach((rank, knot) => {
    const code = rank < sorted.length ? quantise(header, sorted[rank], 65535) : 0;
    previous = Math.min(Math.max(code, previous + 1), 65532 + knot);
    setUint16(body, col * KNOT_BYTES + 2 * knot, previous);
  });
}

function knotsOf({ min, range }: CompressedHeader, body: Uint8Array, col: number): number[] {
  const unit = f32(range * f32(1 / 65535));
  return KNOT_CODES.map((_, knot) => f32(min + f32(unit * uint16At(body, col * KNOT_BYTES + 2 * knot))));
}

function codeBetween(knots: readonly number[], value: number): number {
  const line = value < knots[1] ? 0 : value < knots[2] ? 1 : 2;
  const codes = KNOT_CODES[line + 1] - KNOT_CODES[line];
  const fraction = f32(f32(value - knots[line]) / f32(knots[line + 1] - knots[line])) || 0;
  return KNOT_CODES[line] + Math.min(codes, Math.max(0, Math.trunc(f32(fraction * codes) + 0.5)));
}
