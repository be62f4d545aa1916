/** NumPy's npy format: a signature, a Python dictionary that gives the type, order and shape, and the raw values. */

import { checkArray } from "../../base/checks.js";
import { quote } from "../../base/describe.js";
import { dtypeOf, type TypedArray } from "../../base/dtype.js";
import { ArgumentError, FormatError, LimitError, ShapeError, UnsupportedError } from "../../base/errors.js";
import { formatShape, type Shape, sizeOf } from "../../base/layout.js";
import type { Bytes } from "../bytes/bytes.js";
import { rejectOtherKinds } from "../bytes/identify.js";
import { setUint16, uint16At, uint32At } from "../bytes/little-endian.js";
import { type FileContents, unwrap } from "../bytes/source.js";
import { decodeUtf8, encodeText } from "../bytes/text.js";
import { KaldiReader } from "../kaldi/reader.js";

/** An array of any rank in ordinary memory, with its values in row-major order. */
export interface NdArray {
  /** The length of each axis. A scalar has none. */
  readonly shape: Shape;
  /** As many values as the product of `shape`. */
  readonly data: TypedArray;
}

/** NumPy's own limit. */
export const MAX_NPY_RANK = 64;
const HEADER_BYTES_SEARCHED = 2 ** 16;
const SIGNATURE = Uint8Array.of(0x93, ...encodeText("NUMPY"));
const HEADER_ALIGNMENT = 64;

/** By NumPy's type code: the letter of the kind, then the size in bytes. */
const DECODERS = new Map<string, (buffer: ArrayBuffer) => TypedArray>([
  ["f8", (buffer) => new Float64Array(buffer)],
  ["f4", (buffer) => new Float32Array(buffer)],
  ["f2", (buffer) => Float32Array.from(new Uint16Array(buffer), halfToNumber)],
  ["i8", (buffer) => narrowest(exactNumbers(new BigInt64Array(buffer), "int64"))],
  ["u8", (buffer) => narrowest(exactNumbers(new BigUint64Array(buffer), "uint64"))],
  ["i4", (buffer) => new Int32Array(buffer)],
  ["u4", (buffer) => narrowest(new Float64Array(new Uint32Array(buffer)))],
  ["i2", (buffer) => new Int32Array(new Int16Array(buffer))],
  ["u2", (buffer) => new Int32Array(new Uint16Array(buffer))],
  ["i1", (buffer) => new Int32Array(new Int8Array(buffer))],
  ["u1", (buffer) => new Int32Array(new Uint8Array(buffer))],
  ["b1", (buffer) => new Int32Array(new Uint8Array(buffer)).map(Math.sign)],
]);

const REFUSED_KINDS = new Map([
  ["[", "structured records"],
  ["c", "complex numbers"],
  ["f", "long doubles"],
  ["O", "pickled Python objects"],
  ["S", "byte strings"],
  ["U", "strings"],
  ["M", "dates"],
  ["m", "time spans"],
]);

const TYPE_CODES = { float32: "<f4", float64: "<f8", int32: "<i4" } as const;

/**
 * Reads an npy file of any byte order and element order. No value changes: float16 becomes float32, and booleans
 * and integers become int32, or float64 if one is too large for that. Other types are an `UnsupportedError`.
 */
export function readNpy(contents: FileContents): NdArray {
  const { reader, type, fortranOrder, shape } = readNpyHeader(unwrap(contents));
  const [, byteOrder, code = ""] = /^([<>|=]?)(.*)$/.exec(type) ?? [];
  const decode = DECODERS.get(code);
  if (!decode) {
    const name = REFUSED_KINDS.get(code[0]) ?? "an unknown type";
    throw new UnsupportedError(`The npy file holds ${name} (${quote(type)}); only real numbers can be read`);
  }
  const width = Number(code[1]);
  const size = shape.includes(0) ? 0 : sizeOf(shape);
  const raw = reader.readBytes(width * size, `an array of ${formatShape(shape)}`).slice();
  if (reader.remaining > 0) throw reader.error(`${reader.remaining} bytes follow the array of ${formatShape(shape)}`);
  // Reversing all the bytes swaps those of each value, and reverses the order of the values.
  const data = byteOrder === ">" ? decode(raw.reverse().buffer).reverse() : decode(raw.buffer);
  return { shape, data: fortranOrder ? toRowMajor(data, shape) : data };
}

/** Writes an npy file, little-endian and row-major. */
export function writeNpy({ shape, data }: NdArray): Bytes {
  if (!(data instanceof Float32Array || data instanceof Float64Array || data instanceof Int32Array)) {
    throw new ArgumentError("The data of an array must be a Float32Array, a Float64Array or an Int32Array");
  }
  if (
    !checkArray("A shape", shape).every((length) => Number.isSafeInteger(length) && length >= 0) ||
    sizeOf(shape) !== data.length
  ) {
    throw new ShapeError(`An array of ${formatShape(shape)} cannot have ${data.length} values`);
  }
  checkRank(shape);
  const tuple = shape.length === 1 ? `${shape[0]},` : shape.join(", ");
  const dictionary = `{'descr': '${TYPE_CODES[dtypeOf(data)]}', 'fortran_order': False, 'shape': (${tuple}), }`;
  const headerStart = SIGNATURE.length + 4;
  const dataStart = Math.ceil((headerStart + dictionary.length + 1) / HEADER_ALIGNMENT) * HEADER_ALIGNMENT;
  const bytes = new Uint8Array(dataStart + data.byteLength);
  bytes.set([...SIGNATURE, 1, 0]);
  setUint16(bytes, headerStart - 2, dataStart - headerStart);
  bytes.set(encodeText(`${dictionary.padEnd(dataStart - headerStart - 1)}\n`), headerStart);
  bytes.set(new Uint8Array(data.buffer, data.byteOffset, data.byteLength), dataStart);
  return bytes;
}

/** The reader is left at the first value. `type` is NumPy's, such as "<f4". */
export function readNpyHeader(bytes: Uint8Array): {
  reader: KaldiReader;
  type: string;
  fortranOrder: boolean;
  shape: Shape;
} {
  const reader = new KaldiReader(bytes, { origin: { byte: 0 } });
  if (!SIGNATURE.every((byte, i) => bytes[i] === byte)) {
    rejectOtherKinds(bytes, "an npy file", []);
    throw reader.error(`Expected an npy file, but found ${quote(bytes)}`);
  }
  const what = "the npy header";
  const version = reader.readBytes(SIGNATURE.length + 2, what)[SIGNATURE.length];
  if (version < 1 || version > 3) throw new UnsupportedError(`The npy file is of version ${version}; 1 to 3 are read`);
  const length = version === 1 ? uint16At(reader.readBytes(2, what), 0) : uint32At(reader.readBytes(4, what), 0);
  const start = reader.position;
  const header = decodeUtf8(reader.readBytes(length, what).subarray(0, HEADER_BYTES_SEARCHED)) ?? "";
  // The type is in quotes, or for records is a list.
  const type = /['"]descr['"]\s*:\s*['"]?(\[[^\]]*\]|[^'"]*)/.exec(header)?.[1];
  const order = /['"]fortran_order['"]\s*:\s*(True|False)/.exec(header)?.[1];
  // Python 2 put "L" after long integers.
  const lengths = /['"]shape['"]\s*:\s*\(([\d\sL,]*)\)/.exec(header)?.[1].split(",");
  const shape = lengths?.filter((text) => text.trim() !== "").map((text) => Number(text.replace("L", "")));
  if (type === undefined || order === undefined || !shape?.every(Number.isSafeInteger)) {
    throw new FormatError(`Expected descr, fortran_order and shape, but found ${quote(header)}`, { byte: start });
  }
  checkRank(shape);
  return { reader, type, fortranOrder: order === "True", shape };
}

function checkRank({ length }: Shape): void {
  if (length > MAX_NPY_RANK) throw new LimitError(`An array of ${length} axes is past the limit of ${MAX_NPY_RANK}`);
}

function toRowMajor(columnMajor: TypedArray, shape: Shape): TypedArray {
  const data = columnMajor.slice();
  let next = 0;
  function visit(axis: number, offset: number, stride: number): void {
    for (let i = 0; i < shape[axis]; i++) {
      if (axis === shape.length - 1) data[next++] = columnMajor[offset + i * stride];
      else visit(axis + 1, offset + i * stride, stride * shape[axis]);
    }
  }
  if (data.length > 1) visit(0, 0, 1);
  return data;
}

function halfToNumber(bits: number): number {
  const sign = bits & 0x8000 ? -1 : 1;
  const exponent = (bits >> 10) & 0x1f;
  const fraction = bits & 0x3ff;
  if (exponent === 0x1f) return fraction === 0 ? sign * Infinity : Number.NaN;
  return sign * (exponent === 0 ? fraction * 2 ** -24 : (1024 + fraction) * 2 ** (exponent - 25));
}

function exactNumbers(integers: BigInt64Array | BigUint64Array, name: string): Float64Array {
  return new Float64Array(integers.length).map((_, i) => {
    const value = Number(integers[i]);
    if (BigInt(value) === integers[i]) return value;
    throw new UnsupportedError(
      `The npy file holds the ${name} ${integers[i]}, which neither int32 nor float64 can hold`,
    );
  });
}

function narrowest(integers: Float64Array): TypedArray {
  return integers.every((value) => (value | 0) === value) ? new Int32Array(integers) : integers;
}
