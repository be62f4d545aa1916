/** The type of a tensor's elements. `uint8` is only for storing them: it computes as `int32` does. */
export type DType = "float32" | "float64" | "int32" | "uint8";

/** A typed array of one of the dtypes. */
export type TypedArray = Float32Array | Float64Array | Int32Array | Uint8ClampedArray;

/** The dtypes that Kaldi's matrices and vectors have. */
export type FloatType = "float32" | "float64";

/** A typed array of floats of either precision. */
export type FloatArray = Float32Array | Float64Array;

/**
 * A new `Float32Array`, `Float64Array`, `Int32Array` or `Uint8ClampedArray`, according to the dtype. Its buffer is a plain
 * `ArrayBuffer`, which is said by way of `slice` because TypeScript before 5.7 has no syntax for it.
 */
export type TypedArrayOf<Type extends DType> = ReturnType<
  { float32: Float32Array; float64: Float64Array; int32: Int32Array; uint8: Uint8ClampedArray }[Type]["slice"]
>;

export const ARRAY_TYPES = {
  float32: Float32Array,
  float64: Float64Array,
  int32: Int32Array,
  uint8: Uint8ClampedArray,
} as const;

export function bytesPerElement(dtype: DType): number {
  return dtype === "float64" ? 8 : dtype === "uint8" ? 1 : 4;
}

export function dtypeOf(array: TypedArray | Uint8Array): DType {
  if (array instanceof Float32Array) return "float32";
  if (array instanceof Float64Array) return "float64";
  return array.BYTES_PER_ELEMENT === 1 ? "uint8" : "int32";
}

export function isInteger(dtype: DType): dtype is "int32" | "uint8" {
  return dtype === "int32" || dtype === "uint8";
}

/** The nearest int32 towards zero, or 0 for NaN. */
export function saturate(value: number): number {
  return Math.min(Math.max(value, -(2 ** 31)), 2 ** 31 - 1) | 0;
}
