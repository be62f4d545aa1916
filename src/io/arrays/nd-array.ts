/** Arrays in files: what they are in memory, and how each stored type of element becomes one that a tensor has. */

import { checkArray } from "../../base/checks.js";
import { ARRAY_TYPES, type TypedArray } from "../../base/dtype.js";
import { ArgumentError, ShapeError, UnsupportedError } from "../../base/errors.js";
import { formatShape, type Shape, sizeOf } from "../../base/layout.js";

/** An array of any rank in ordinary memory, with its values in row-major order. */
export interface NdArray<Data = TypedArray> {
  /** The length of each axis. A scalar has none. */
  readonly shape: Shape;
  /** As many values as the product of `shape`. */
  readonly data: Data;
}

/** An array to be written. A `Uint8Array` is uint8, as a `Uint8ClampedArray` is. */
export type WritableArray = NdArray<TypedArray | Uint8Array>;

/** The bytes of an array that is about to be written. */
export function checkedBytes({ shape, data }: WritableArray): Uint8Array {
  if (![...Object.values(ARRAY_TYPES), Uint8Array].some((type) => data instanceof type)) {
    throw new ArgumentError("The data of an array must be a Float32Array, a Float64Array, an Int32Array or bytes");
  }
  if (!isShape(checkArray("A shape", shape)) || countOf(shape) !== data.length) {
    throw new ShapeError(`An array of ${formatShape(shape)} cannot have ${data.length} values`);
  }
  return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
}

export function isShape(value: unknown): value is Shape {
  return Array.isArray(value) && value.every((length) => Number.isSafeInteger(length) && length >= 0);
}

/** As `sizeOf`, but 0 even if the other lengths multiply to infinity. */
export function countOf(shape: Shape): number {
  return shape.includes(0) ? 0 : sizeOf(shape);
}

export interface StoredType {
  readonly bytes: number;
  /** Takes little-endian elements, and may keep their buffer. No value changes. */
  decode(buffer: ArrayBuffer): TypedArray;
}

export const STORED_TYPES = {
  float64: { bytes: 8, decode: (buffer) => new Float64Array(buffer) },
  float32: { bytes: 4, decode: (buffer) => new Float32Array(buffer) },
  float16: { bytes: 2, decode: (buffer) => widenHalves(new Uint16Array(buffer)) },
  bfloat16: { bytes: 2, decode: (buffer) => widenBfloats(new Uint16Array(buffer)) },
  int64: { bytes: 8, decode: (buffer) => narrowLongs(new BigInt64Array(buffer)) },
  uint64: { bytes: 8, decode: (buffer) => narrowLongs(new BigUint64Array(buffer)) },
  int32: { bytes: 4, decode: (buffer) => new Int32Array(buffer) },
  uint32: { bytes: 4, decode: (buffer) => narrowUnsigned(new Int32Array(buffer)) },
  int16: { bytes: 2, decode: (buffer) => new Int32Array(new Int16Array(buffer)) },
  uint16: { bytes: 2, decode: (buffer) => new Int32Array(new Uint16Array(buffer)) },
  int8: { bytes: 1, decode: (buffer) => new Int32Array(new Int8Array(buffer)) },
  uint8: { bytes: 1, decode: (buffer) => new Uint8ClampedArray(buffer) },
  bool: { bytes: 1, decode: (buffer) => widenBooleans(new Uint8Array(buffer)) },
} satisfies Record<string, StoredType>;

/** The float32 of every float16, by its bits. */
let halves: Float32Array | undefined;

function widenHalves(stored: Uint16Array): Float32Array {
  halves ??= new Float32Array(2 ** 16).map((_, bits) => halfToNumber(bits));
  const [table, values] = [halves, new Float32Array(stored.length)];
  for (let i = 0; i < values.length; i++) values[i] = table[stored[i]];
  return values;
}

function halfToNumber(bits: number): number {
  const sign = bits & 0x8000 ? -1 : 1;
  const exponent = (bits >> 10) & 0x1f;
  const fraction = bits & 0x3ff;
  if (exponent === 0x1f) return fraction === 0 ? sign * Infinity : Number.NaN;
  return sign * (exponent === 0 ? fraction * 2 ** -24 : (1024 + fraction) * 2 ** (exponent - 25));
}

/** A bfloat16 is the upper half of a float32. */
function widenBfloats(stored: Uint16Array): Float32Array {
  const bits = new Int32Array(stored.length);
  for (let i = 0; i < bits.length; i++) bits[i] = stored[i] << 16;
  return new Float32Array(bits.buffer);
}

function widenBooleans(stored: Uint8Array): Int32Array {
  const values = new Int32Array(stored.length);
  for (let i = 0; i < values.length; i++) values[i] = Math.min(stored[i], 1);
  return values;
}

function narrowUnsigned(bits: Int32Array): TypedArray {
  let signs = 0;
  for (let i = 0; i < bits.length; i++) signs |= bits[i];
  return signs < 0 ? new Float64Array(new Uint32Array(bits.buffer)) : bits;
}

/** Works on pairs of words, since making a BigInt of each takes a hundred times as long. */
function narrowLongs(longs: BigInt64Array | BigUint64Array): TypedArray {
  const [words, values] = [new Int32Array(longs.buffer), new Int32Array(longs.length)];
  const signMask = longs instanceof BigInt64Array ? -1 : 0;
  for (let i = 0; i < values.length; i++) {
    const low = words[2 * i];
    if (words[2 * i + 1] !== low >> 31 || (low & ~signMask) < 0) return exactNumbers(longs, signMask !== 0);
    values[i] = low;
  }
  return values;
}

function exactNumbers(longs: BigInt64Array | BigUint64Array, isSigned: boolean): Float64Array {
  const [words, values] = [new Uint32Array(longs.buffer), new Float64Array(longs.length)];
  for (let i = 0; i < values.length; i++) {
    const high = 2 ** 32 * (isSigned ? words[2 * i + 1] | 0 : words[2 * i + 1]);
    values[i] = high + words[2 * i];
    if (values[i] - high !== words[2 * i]) {
      const name = isSigned ? "int64" : "uint64";
      throw new UnsupportedError(`The file holds the ${name} ${longs[i]}, which neither int32 nor float64 can hold`);
    }
  }
  return values;
}
