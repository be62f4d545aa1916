/** NumPy's npy format: a signature, a Python dictionary that gives the type, order and shape, and the raw values. */

import { quote } from "../../base/describe.js";
import { dtypeOf, type TypedArray } from "../../base/dtype.js";
import { FormatError, LimitError, UnsupportedError } from "../../base/errors.js";
import { formatShape, type Shape } from "../../base/layout.js";
import type { Bytes } from "../bytes/bytes.js";
import { rejectOtherKinds } from "../bytes/identify.js";
import { setUint16, uint16At, uint32At } from "../bytes/little-endian.js";
import { type FileContents, unwrap } from "../bytes/source.js";
import { decodeUtf8, encodeText } from "../bytes/text.js";
import { KaldiReader } from "../kaldi/reader.js";
import { checkedBytes, countOf, type NdArray, STORED_TYPES, type StoredType, type WritableArray } from "./nd-array.js";

/** NumPy's own limit. */
export const MAX_NPY_RANK = 64;
const HEADER_BYTES_SEARCHED = 2 ** 16;
const SIGNATURE = Uint8Array.of(0x93, ...encodeText("NUMPY"));
const HEADER_ALIGNMENT = 64;

/** By NumPy's type code: the letter of the kind, then the size in bytes. */
const TYPES = new Map<string, StoredType>([
  ["f8", STORED_TYPES.float64],
  ["f4", STORED_TYPES.float32],
  ["f2", STORED_TYPES.float16],
  ["i8", STORED_TYPES.int64],
  ["u8", STORED_TYPES.uint64],
  ["i4", STORED_TYPES.int32],
  ["u4", STORED_TYPES.uint32],
  ["i2", STORED_TYPES.int16],
  ["u2", STORED_TYPES.uint16],
  ["i1", STORED_TYPES.int8],
  ["u1", STORED_TYPES.uint8],
  ["b1", STORED_TYPES.bool],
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

const TYPE_CODES = { float32: "<f4", float64: "<f8", int32: "<i4", uint8: "|u1" } as const;

/**
 * Reads an npy file of any byte order and element order. No value changes: uint8 stays so, float16 becomes float32, and
 * booleans and other integers become int32, or float64 if one is too large for that. Other types are an `UnsupportedError`.
 */
export function readNpy(contents: FileContents): NdArray {
  const { reader, type, fortranOrder, shape } = readNpyHeader(unwrap(contents));
  const [, byteOrder, code = ""] = /^([<>|=]?)(.*)$/.exec(type) ?? [];
  const stored = TYPES.get(code);
  if (!stored) {
    const name = REFUSED_KINDS.get(code[0]) ?? "an unknown type";
    throw new UnsupportedError(`The npy file holds ${name} (${quote(type)}); only real numbers can be read`);
  }
  const { bytes, decode } = stored;
  const raw = reader.readBytes(bytes * countOf(shape), `an array of ${formatShape(shape)}`);
  if (reader.remaining > 0) throw reader.error(`${reader.remaining} bytes follow the array of ${formatShape(shape)}`);
  // Reversing all the bytes swaps those of each value, and reverses the order of the values.
  const data = byteOrder === ">" ? decode(raw.toReversed()).reverse() : decode(raw);
  return { shape, data: fortranOrder ? toRowMajor(data, shape) : data };
}

/** Writes an npy file, little-endian and row-major. */
export function writeNpy({ shape, data }: WritableArray): Bytes {
  const values = checkedBytes({ shape, data });
  checkRank(shape);
  const tuple = shape.length === 1 ? `${shape[0]},` : shape.join(", ");
  const dictionary = `{'descr': '${TYPE_CODES[dtypeOf(data)]}', 'fortran_order': False, 'shape': (${tuple}), }`;
  const headerStart = SIGNATURE.length + 4;
  const dataStart = Math.ceil((headerStart + dictionary.length + 1) / HEADER_ALIGNMENT) * HEADER_ALIGNMENT;
  const bytes = new Uint8Array(dataStart + data.byteLength);
  bytes.set([...SIGNATURE, 1, 0]);
  setUint16(bytes, headerStart - 2, dataStart - headerStart);
  bytes.set(encodeText(`${dictionary.padEnd(dataStart - headerStart - 1)}\n`), headerStart);
  bytes.set(values, dataStart);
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
