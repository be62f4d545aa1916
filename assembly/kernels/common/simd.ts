/** a·b + c on lanes of `T`, which is f32 or f64. The relaxed builds round once where the processor can. */
@inline
export function madd<T>(a: v128, b: v128, c: v128): v128 {
  if (ASC_FEATURE_RELAXED_SIMD) return v128.relaxed_madd<T>(a, b, c);
  return v128.add<T>(v128.mul<T>(a, b), c);
}

/** How many `T` a vector holds. */
@inline
export function lanes<T>(): i32 {
  return 16 / <i32>sizeof<T>();
}
