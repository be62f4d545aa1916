/** The type of a tensor's elements. */
export type DType = "float32" | "float64" | "int32";

/** A typed array of one of the dtypes. */
export type TypedArray = Float32Array | Float64Array | Int32Array;

/** The dtypes that Kaldi's matrices and vectors have. */
export type FloatType = "float32" | "float64";

/** A typed array of floats of either precision. */
export type FloatArray = Float32Array | Float64Array;

/**
 * A new `Float32Array`, `Float64Array` or `Int32Array`, according to the dtype. Its buffer is a plain `ArrayBuffer`,
 * which is said by way of `slice` because TypeScript before 5.7 has no syntax for it.
 */
export type TypedArrayOf<Type extends DType> = ReturnType<
  { float32: Float32Array; float64: Float64Array; int32: Int32Array }[Type]["slice"]
>;

export const ARRAY_TYPES = { float32: Float32Array, float64: Float64Array, int32: Int32Array } as const;

export function bytesPerElement(dtype: DType): number {
  return dtype === "float64" ? 8 : 4;
}

export function dtypeOf(array: TypedArray): DType {
  if (array instanceof Float32Array) return "float32";
  return array instanceof Float64Array ? "float64" : "int32";
}

/** The nearest int32 towards zero, or 0 for NaN. */
export function saturate(value: number): number {
  return Math.min(Math.max(value, -(2 ** 31)), 2 ** 31 - 1) | 0;
}
