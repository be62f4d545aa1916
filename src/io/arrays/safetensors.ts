/** Hugging Face's safetensors format: the length of a JSON header, the header, and the raw values of each array. */

import { checkEntries, checkOptions, checkString } from "../../base/checks.js";
import { quote } from "../../base/describe.js";
import { dtypeOf } from "../../base/dtype.js";
import { ArgumentError, FormatError, LimitError, UnsupportedError } from "../../base/errors.js";
import { formatShape } from "../../base/layout.js";
import { located } from "../../base/locate.js";
import type { Bytes } from "../bytes/bytes.js";
import { explainFailure } from "../bytes/identify.js";
import { uint32At } from "../bytes/little-endian.js";
import { toBytes } from "../bytes/source.js";
import { decodeUtf8, encodeText } from "../bytes/text.js";
import {
  checkedBytes,
  countOf,
  isShape,
  type NdArray,
  STORED_TYPES,
  type StoredType,
  type WritableArray,
} from "./nd-array.js";

/** The format's own limit. */
export const MAX_SAFETENSORS_HEADER_BYTES = 100_000_000;
const LENGTH_BYTES = 8;
const METADATA = "__metadata__";

const TYPES = new Map<string, StoredType>([
  ["F64", STORED_TYPES.float64],
  ["F32", STORED_TYPES.float32],
  ["F16", STORED_TYPES.float16],
  ["BF16", STORED_TYPES.bfloat16],
  ["I64", STORED_TYPES.int64],
  ["U64", STORED_TYPES.uint64],
  ["I32", STORED_TYPES.int32],
  ["U32", STORED_TYPES.uint32],
  ["I16", STORED_TYPES.int16],
  ["U16", STORED_TYPES.uint16],
  ["I8", STORED_TYPES.int8],
  ["U8", STORED_TYPES.uint8],
  ["BOOL", STORED_TYPES.bool],
]);

const TYPE_CODES = { float32: "F32", float64: "F64", int32: "I32", uint8: "U8" } as const;

/** The arrays of a safetensors file by name, each of which `engine.tensor` takes. */
export interface Safetensors extends Map<string, NdArray> {
  /** The file's free-form strings. */
  readonly metadata: Readonly<Record<string, string>>;
}

/** How a safetensors file is written. */
export interface WriteSafetensorsOptions {
  /** Strings to store beside the arrays, such as a model's settings. */
  readonly metadata?: Readonly<Record<string, string>>;
}

/**
 * Reads every array. No value changes: uint8 stays so, float16 and bfloat16 become float32, and booleans and other integers
 * become int32, or float64 if one is too large for that. Other types are an `UnsupportedError`.
 */
export function readSafetensors(contents: Uint8Array | ArrayBuffer): Safetensors {
  const bytes = toBytes(contents);
  const { header, body } = explainFailure(bytes, "a safetensors file", ["safetensors"], () => split(bytes));
  const { [METADATA]: metadata, ...described } = header;
  const entries = Object.entries(described).map(([key, entry]) => ({
    key,
    ...located(
      () => ({ key }),
      () => entryOf(entry),
    ),
  }));
  // The arrays must fill the body, which also keeps a small file from naming the same bytes a million times.
  let filled = 0;
  for (const { key, start, end } of entries.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    if (start !== filled)
      throw new FormatError(`The array starts at ${start}, but those before it end at ${filled}`, { key });
    filled = end;
  }
  if (filled > body.length)
    throw new FormatError(`The file is cut short: it has ${body.length} of ${filled} bytes of values`);
  if (filled < body.length) throw new FormatError(`${body.length - filled} bytes follow the last array`);

  const arrays = entries.map(({ key, type, shape, start, end }) => {
    const data = located(
      () => ({ key }),
      () => type.decode(body.subarray(start, end)),
    );
    return [key, { shape, data }] as const;
  });
  return Object.assign(new Map(arrays), { metadata: { ...Object(metadata) } });
}

function split(bytes: Uint8Array): { header: Record<string, unknown>; body: Uint8Array } {
  const length = uint32At(bytes, 0) + 2 ** 32 * uint32At(bytes, 4);
  if (bytes[LENGTH_BYTES] !== "{".charCodeAt(0) || length >= 2 ** 32) {
    throw new FormatError(`Expected a safetensors file, but found ${quote(bytes)}`);
  }
  const end = LENGTH_BYTES + checkHeaderLength(length);
  if (end > bytes.length) throw new FormatError(`The file is cut short within its header of ${length} bytes`);
  try {
    return { header: JSON.parse(decodeUtf8(bytes, LENGTH_BYTES, end) ?? ""), body: bytes.subarray(end) };
  } catch (cause) {
    throw new FormatError("The header is not JSON in UTF-8", { byte: LENGTH_BYTES }, { cause });
  }
}

function checkHeaderLength(length: number): number {
  if (length <= MAX_SAFETENSORS_HEADER_BYTES) return length;
  throw new LimitError(`A header of ${length} bytes is past the limit of ${MAX_SAFETENSORS_HEADER_BYTES}`);
}

function entryOf(entry: unknown) {
  const { dtype, shape, data_offsets: offsets } = Object(entry) as Record<string, unknown>;
  if (typeof dtype !== "string" || !isShape(shape) || !isShape(offsets) || offsets.length !== 2) {
    throw new FormatError("Expected a dtype, a shape and two data_offsets");
  }
  const type = TYPES.get(dtype);
  if (!type)
    throw new UnsupportedError(`The type ${quote(dtype)} cannot be read, only ${[...TYPES.keys()].join(", ")}`);
  const [start, end] = offsets;
  if (end - start !== type.bytes * countOf(shape)) {
    throw new FormatError(`An array of ${formatShape(shape)} in ${dtype} cannot take ${end - start} bytes`);
  }
  return { type, shape, start, end };
}

/** Writes a safetensors file from a Map, or from any other list of names and arrays. */
export function writeSafetensors(
  arrays: Iterable<readonly [string, WritableArray]>,
  options?: WriteSafetensorsOptions,
): Bytes {
  const { metadata } = checkOptions("writeSafetensors", options, ["metadata"]);
  for (const [name, value] of Object.entries(metadata ?? {})) checkString(`The metadata ${quote(name)}`, value);
  const header = new Map<string, unknown>([[METADATA, metadata]]);
  const parts = Array.from(checkEntries("writeSafetensors", arrays), ([key, array]) => {
    if (header.has(checkString("A key", key))) throw new ArgumentError(`The key ${quote(key)} is already in use`);
    header.set(key, undefined);
    return {
      key,
      array,
      values: located(
        () => ({ key }),
        () => checkedBytes(array),
      ),
    };
  });
  // With the widest elements first, every array is aligned for a reader that maps the file.
  parts.sort((a, b) => b.array.data.BYTES_PER_ELEMENT - a.array.data.BYTES_PER_ELEMENT);
  let size = 0;
  for (const { key, array, values } of parts) {
    const offsets = [size, size + values.length];
    header.set(key, { dtype: TYPE_CODES[dtypeOf(array.data)], shape: array.shape, data_offsets: offsets });
    size += values.length;
  }
  const text = encodeText(JSON.stringify(Object.fromEntries(header)));
  const length = checkHeaderLength(8 * Math.ceil(text.length / 8));
  let at = LENGTH_BYTES + length;
  const bytes = new Uint8Array(at + size).fill(" ".charCodeAt(0), LENGTH_BYTES, at);
  new DataView(bytes.buffer).setUint32(0, length, true);
  bytes.set(text, LENGTH_BYTES);
  for (const { values } of parts) {
    bytes.set(values, at);
    at += values.length;
  }
  return bytes;
}
