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
  /** Copies little-endian elements out of a file. No value changes. */
  decode(raw: Uint8Array): TypedArray;
}

/** @internal */
export const STORED_TYPES = {
  float64: { bytes: 8, decode: (raw) => new Float64Array(raw.slice().buffer) },
  float32: { bytes: 4, decode: (raw) => new Float32Array(raw.slice().buffer) },
  float16: { bytes: 2, decode: (raw) => widenHalves(viewAs(Uint16Array, raw)) },
  bfloat16: { bytes: 2, decode: (raw) => widenBfloats(viewAs(Uint16Array, raw)) },
  int64: { bytes: 8, decode: (raw) => narrowLongs(viewAs(Int32Array, raw), true) },
  uint64: { bytes: 8, decode: (raw) => narrowLongs(viewAs(Int32Array, raw), false) },
  int32: { bytes: 4, decode: (raw) => new Int32Array(raw.slice().buffer) },
  uint32: { bytes: 4, decode: (raw) => narrowUnsigned(new Int32Array(raw.slice().buffer)) },
  int16: { bytes: 2, decode: (raw) => new Int32Array(viewAs(Int16Array, raw)) },
  uint16: { bytes: 2, decode: (raw) => new Int32Array(viewAs(Uint16Array, raw)) },
  int8: { bytes: 1, decode: (raw) => new Int32Array(viewAs(Int8Array, raw)) },
  uint8: { bytes: 1, decode: (raw) => new Uint8ClampedArray(raw) },
  bool: { bytes: 1, decode: widenBooleans },
} satisfies Record<string, StoredType>;

/** For reading. It is a copy only where the bytes are not aligned. */
function viewAs<Elements>(
  type: { BYTES_PER_ELEMENT: number; new (buffer: ArrayBufferLike, offset: number, length: number): Elements },
  raw: Uint8Array,
): Elements {
  const { buffer, byteOffset } = raw.byteOffset % type.BYTES_PER_ELEMENT === 0 ? raw : raw.slice();
  return new type(buffer, byteOffset, raw.length / type.BYTES_PER_ELEMENT);
}

/** The float32 of every float16, by its bits. */
let halves: Float32Array | undefined;

function widenHalves(stored: Uint16Array): Float32Array {
  halves ??= new Float32Array(2 ** 16).map((_, bits) => halfToNumber(bits));
  const [table, values] = [halves, new Float32Array(stored.length)];
  let i = 0;
  // Four at a time, since the loop costs as much as a look-up.
  for (; i + 3 < values.length; i += 4) {
    values[i] = table[stored[i]];
    values[i + 1] = table[stored[i + 1]];
    values[i + 2] = table[stored[i + 2]];
    values[i + 3] = table[stored[i + 3]];
  }
  for (; i < values.length; i++) values[i] = table[stored[i]];
  return values;
}

function halfToNumber(bits: number): number {
  const sign = bits & 0x8000 ? -1 : 1;
  const exponent = (bits >> 10) & 0x1f;
  const fraction = bits & 0x3ff;
  if (exponent === 0x1f) return fraction === 0 ? sign * Infinity : Number.NaN;
  return sign * (exponent === 0 ? fraction * 2 ** -24 : (1024 + fraction) * 2 ** (exponent - 25));
}

/** A bfloat16 is the upper half of a float32. The platform's own loops widen each to 32 bits, and move it up there. */
function widenBfloats(stored: Uint16Array): Float32Array {
  const { buffer } = new Uint32Array(stored);
  new Uint16Array(buffer).copyWithin(1, 0).fill(0, 0, 1);
  return new Float32Array(buffer);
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
function narrowLongs(words: Int32Array, isSigned: boolean): TypedArray {
  const values = new Int32Array(words.length / 2);
  let misfits = 0;
  let signs = 0;
  for (let i = 0; i < values.length; i++) {
    const low = words[2 * i];
    misfits |= words[2 * i + 1] ^ (low >> 31);
    signs |= low;
    values[i] = low;
  }
  return misfits === 0 && (isSigned || signs >= 0) ? values : exactNumbers(words, isSigned);
}

function exactNumbers(words: Int32Array, isSigned: boolean): Float64Array {
  const values = new Float64Array(words.length / 2);
  for (let i = 0; i < values.length; i++) {
    const low = words[2 * i] >>> 0;
    const high = 2 ** 32 * (isSigned ? words[2 * i + 1] : words[2 * i + 1] >>> 0);
    values[i] = high + low;
    if (values[i] - high !== low) {
      const long = `${isSigned ? "int64" : "uint64"} ${BigInt(high) + BigInt(low)}`;
      throw new UnsupportedError(`The file holds the ${long}, which neither int32 nor float64 can hold`);
    }
  }
  return values;
}
