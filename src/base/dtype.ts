export type DType = "float32" | "float64" | "int32";

export type TypedArray = Float32Array | Float64Array | Int32Array;

export type FloatType = "float32" | "float64";

export type FloatArray = Float32Array | Float64Array;

export const ARRAY_TYPES = { float32: Float32Array, float64: Float64Array, int32: Int32Array } as const;

export function bytesPerElement(dtype: DType): number {
  return dtype === "float64" ? 8 : 4;
}

export function dtypeOf(array: TypedArray): DType {
  if (array instanceof Float32Array) return "float32";
  return array instanceof Float64Array ? "float64" : "int32";
}
