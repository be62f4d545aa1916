/** What the vector maths needs to know of `T`, which is f32 or f64, and of its bits. */

import { madd } from "../common/simd";

@inline
export function splat<T>(value: f64): v128 {
  return v128.splat<T>(<T>value);
}

/** One value for f32 and another for f64. */
@inline
export function byWidth<T>(single: f64, double: f64): v128 {
  return splat<T>(sizeof<T>() == 4 ? single : double);
}

/** One step of Horner's rule. */
@inline
export function horner<T>(higher: v128, x: v128, coefficient: f64): v128 {
  return madd<T>(higher, x, splat<T>(coefficient));
}

/** The bits of the sign, and no others. */
@inline
export function signOf<T>(x: v128): v128 {
  return v128.and(x, splat<T>(-0.0));
}

/** Moves an integer from the lowest bits to the exponent's. */
@inline
export function toExponentField<T>(bits: v128): v128 {
  return sizeof<T>() == 4 ? i32x4.shl(bits, 23) : i64x2.shl(bits, 52);
}

@inline
export function fromExponentField<T>(bits: v128): v128 {
  return sizeof<T>() == 4 ? i32x4.shr_u(bits, 23) : i64x2.shr_u(bits, 52);
}

/** Adding this rounds a small number to an integer n, and leaves n plus the exponent's bias in the lowest bits. */
@inline
export function rounder<T>(): v128 {
  return byWidth<T>(12582912.0 + 127, 6755399441055744.0 + 1023);
}

/** ln 2 in two parts. The first is so short that its product with any exponent is exact. */
@inline
export function ln2High<T>(): v128 {
  return byWidth<T>(0.693145751953125, 0.6931471803691238);
}

@inline
export function ln2Low<T>(): v128 {
  return byWidth<T>(1.4286068203094173e-6, 1.9082149292705877e-10);
}

/** The first two lanes of an f32x4 as an f64x2, and the last two. */
@inline
export function lowHalf(x: v128): v128 {
  return f64x2.promote_low_f32x4(x);
}

@inline
export function highHalf(x: v128): v128 {
  return f64x2.promote_low_f32x4(v128.shuffle<u64>(x, x, 1, 1));
}

@inline
export function joinHalves(low: v128, high: v128): v128 {
  return v128.shuffle<u64>(f32x4.demote_f64x2_zero(low), f32x4.demote_f64x2_zero(high), 0, 2);
}
