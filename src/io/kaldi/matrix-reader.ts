/** Matrices and vectors in each of Kaldi's layouts: text, binary of either precision, and compressed. */

import { quote } from "../../base/describe.js";
import { ARRAY_TYPES, dtypeOf, type FloatArray, type FloatType } from "../../base/dtype.js";
import type { HostMatrix } from "../../base/host-matrix.js";
import { numberEnd, scanNumber } from "../bytes/decimal.js";
import { uint32At } from "../bytes/little-endian.js";
import { decodeUtf8, isLineEnd, isSpace } from "../bytes/text.js";
import { type CompressedFormat, compressedByteLength, decompress, isCompressedFormat } from "./compressed.js";
import type { KaldiReader } from "./reader.js";

/** The array type that a `dtype` option asks for. */
export type FloatArrayOf<Type extends FloatType> = { float32: Float32Array; float64: Float64Array }[Type];

const SEMICOLON = 0x3b;

/** Reads as `type`. `ReadOptions.dtype` says what happens without one. */
export function nextVector<Type extends FloatType>(reader: KaldiReader, type?: Type): FloatArrayOf<Type> {
  if (!reader.binary) {
    const start = reader.position;
    const { rows, cols, data } = readText(reader, "a vector", type);
    if (rows > 1) throw reader.error(`Expected a vector, but found a matrix of ${rows}×${cols}`, start);
    return convert(data, type);
  }
  const format = readFormat(reader, "a vector");
  const length = reader.readSize();
  return convert(readFloats(reader, format, length, `a vector of ${length}`), type);
}

/** Reads as `type`. `ReadOptions.dtype` says what happens without one. */
export function nextMatrix<Type extends FloatType>(reader: KaldiReader, type?: Type): HostMatrix<FloatArrayOf<Type>> {
  const { rows, cols, data } = reader.binary ? readBinaryMatrix(reader) : readText(reader, "a matrix", type);
  return { rows, cols, data: convert(data, type) };
}

/** Kaldi stores the lower triangle, row by row. The result has both. */
export function nextSymmetricMatrix(reader: KaldiReader): HostMatrix<Float64Array> {
  const what = "a symmetric matrix";
  const start = reader.position;
  let triangle: ArrayLike<number>;
  if (reader.binary) {
    const format = reader.readToken(what);
    if (format !== "FP" && format !== "DP") throw reader.unexpected(what, start, reader.position - 1);
    const size = reader.readSize();
    triangle = readFloats(reader, format, (size * (size + 1)) / 2, `${what} of ${size} rows`);
  } else {
    const values: number[] = [];
    reader.expectToken("[");
    while (!reader.acceptToken("]")) values.push(reader.readFloat());
    triangle = values;
  }
  const rows = (Math.sqrt(8 * triangle.length + 1) - 1) / 2;
  if (!Number.isInteger(rows))
    throw reader.error(`Expected ${what}, but ${triangle.length} values make no triangle`, start);
  const data = new Float64Array(rows * rows);
  for (let row = 0, at = 0; row < rows; row++) {
    for (let col = 0; col <= row; col++, at++) data[row * rows + col] = data[col * rows + row] = triangle[at];
  }
  return { rows, cols: rows, data };
}

function readFormat(reader: KaldiReader, wanted: "a matrix" | "a vector"): string {
  const start = reader.position;
  if (reader.peek() === 4) throw reader.error(`Expected ${wanted}, but found integers`);
  const token = reader.readToken(wanted);
  const isMatrix = token === "FM" || token === "DM" || isCompressedFormat(token);
  const found = isMatrix ? "a matrix" : token === "FV" || token === "DV" ? "a vector" : quote(token);
  if (found === wanted) return token;
  throw reader.error(`Expected ${wanted}, but found ${found}`, start);
}

function readBinaryMatrix(reader: KaldiReader): HostMatrix<FloatArray> {
  const format = readFormat(reader, "a matrix");
  if (isCompressedFormat(format)) return readCompressed(reader, format);
  const rows = reader.readSize();
  const cols = reader.readSize();
  const data = readFloats(reader, format, rows * cols, `a matrix of ${rows}×${cols}`);
  // Rows with no columns take no bytes, so a damaged file could claim billions of them.
  return { rows: cols === 0 ? 0 : rows, cols, data };
}

function readCompressed(reader: KaldiReader, format: CompressedFormat): HostMatrix {
  const start = reader.position;
  const { buffer } = reader.readBytes(16, "a compressed matrix").slice();
  const [min, range] = new Float32Array(buffer, 0, 2);
  const [rows, cols] = new Int32Array(buffer, 8, 2);
  const what = `a compressed matrix of ${rows}×${cols}`;
  if (rows < 0 || cols < 0) throw reader.error(`There cannot be ${what}`, start + 8);
  if (cols === 0) {
    // Kaldi writes four zero bytes too many after an empty one.
    if (reader.partial) reader.require(4, what);
    if (reader.remaining >= 4 && uint32At(reader.bytes, reader.position) === 0) reader.position += 4;
    return { rows: 0, cols: 0, data: new Float32Array(0) };
  }
  const header = { format, min, range, rows, cols };
  return decompress(header, reader.readBytes(compressedByteLength(header), what));
}

function readFloats(reader: KaldiReader, format: string, count: number, what: string): FloatArray {
  if (format.startsWith("F")) return reader.readFloat32s(count, what);
  return new Float64Array(reader.readBytes(8 * count, what).slice().buffer);
}

/** Rows end at a line's end or a semicolon. */
function readText(reader: KaldiReader, what: string, type?: FloatType): HostMatrix<FloatArray> {
  const { bytes, position } = reader;
  const { start, end } = reader.readBrackets(what);
  const ArrayType = ARRAY_TYPES[type ?? "float32"];
  let data: FloatArray = new ArrayType(((end - start) >>> 3) + 1);
  let count = 0;
  let rows = 0;
  let cols = 0;
  for (let at = start; at <= end; ) {
    const byte = bytes[at];
    if (at === end || isLineEnd(byte) || byte === SEMICOLON) {
      const length = count - rows * cols;
      if (rows === 0) cols = length;
      if (length > 0 && length !== cols) {
        throw reader.error(`Row ${rows + 1} has ${length} values, but the rows before it have ${cols}`, at);
      }
      if (length > 0) rows++;
      at++;
    } else if (isSpace(byte)) {
      at++;
    } else {
      if (count === data.length) {
        const full = data;
        data = new ArrayType(2 * count);
        data.set(full);
      }
      const next = scanNumber(bytes, at, end, data, count++);
      if (next < 0) throw reader.unexpected('a number or "]"', at, numberEnd(bytes, at, end));
      if (!type && isChangedInteger(data[count - 1], bytes, at, next)) {
        reader.position = position;
        return readText(reader, what, "float64");
      }
      at = next;
    }
  }
  return { rows, cols, data: data.slice(0, count) };
}

/** Whether the word is an integer, written out in full, that became another number as the float32 `single`. */
function isChangedInteger(single: number, bytes: Uint8Array, start: number, end: number): boolean {
  const word = Math.abs(single) < 2 ** 24 ? undefined : decodeUtf8(bytes, start, end);
  return word !== undefined && /^[+-]?\d{1,16}$/.test(word) && Number(word) !== single;
}

function convert<Type extends FloatType>(data: FloatArray, type?: Type): FloatArrayOf<Type> {
  return (type === undefined || type === dtypeOf(data) ? data : new ARRAY_TYPES[type](data)) as FloatArrayOf<Type>;
}
