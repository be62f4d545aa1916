/** Scaling by powers of two, which rounds nothing, keeps very large and very small matrices within float64's range. */

/** ⌊log₂|x|⌋, limited so that two to that power, and to its negative, are normal numbers. */
@inline
export function exponentOf(x: f64): i32 {
  return max(-1022, min(1022, (<i32>(reinterpret<u64>(x) >> 52) & 0x7ff) - 1023));
}

@inline
export function powerOfTwo(exponent: i32): f64 {
  return reinterpret<f64>(<u64>(exponent + 1023) << 52);
}

/** The factor that brings `largest` near 1, for methods that square the elements. */
@inline
export function unitScale(largest: f64): f64 {
  return powerOfTwo(-exponentOf(largest));
}

/** The factor that leaves room for elements to grow or cancel. Nearly always 1, so that small elements are not lost. */
@inline
export function headroomScale(largest: f64): f64 {
  return largest > 1e288 ? powerOfTwo(-64) : largest < 1e-288 ? powerOfTwo(128) : 1;
}
