/**
 * The logarithm. With x = 2ⁿ·(1 + f) and 1 + f between √½ and √2, and with s = f / (2 + f),
 *
 *     ln x = n·ln 2 + 2s + 2s³/3 + 2s⁵/5 + …
 */

import { madd } from "../common/simd";
import { byWidth, fromExponentField, horner, ln2High, ln2Low, rounder, signOf, splat } from "./float";

const SQRT_HALF: f64 = 0.7071067811865476;

@inline
function isSubnormal<T>(x: v128): v128 {
  return v128.lt<T>(x, byWidth<T>(1.1754943508222875e-38, 2.2250738585072014e-308));
}

/** The bits of x, times 2⁶⁴ if it is subnormal, and shifted so that the exponent changes at √½ rather than at 1. */
@inline
function shiftedBits<T>(x: v128): v128 {
  const normal = v128.mul<T>(x, v128.bitselect(splat<T>(18446744073709551616.0), splat<T>(1), isSubnormal<T>(x)));
  return addBits<T>(normal, i64x2.sub(splat<T>(1), splat<T>(SQRT_HALF)));
}

@inline
function addBits<T>(a: v128, b: v128): v128 {
  return sizeof<T>() == 4 ? i32x4.add(a, b) : i64x2.add(a, b);
}

/** n */
@inline
export function exponentOf<T>(x: v128): v128 {
  const rounded = v128.or(fromExponentField<T>(shiftedBits<T>(x)), byWidth<T>(12582912.0, 6755399441055744.0));
  return v128.sub<T>(v128.sub<T>(rounded, rounder<T>()), v128.and(splat<T>(64), isSubnormal<T>(x)));
}

/** f */
@inline
export function fractionOf<T>(x: v128): v128 {
  const mantissa = v128.andnot(shiftedBits<T>(x), splat<T>(-Infinity));
  return v128.sub<T>(addBits<T>(mantissa, splat<T>(SQRT_HALF)), splat<T>(1));
}

/** 2/5 + 2z/7 + 2z²/9 + …, for z = s². */
@inline
export function seriesTail<T>(z: v128): v128 {
  let p = splat<T>(2.0 / 9);
  if (sizeof<T>() == 8) {
    p = horner<T>(horner<T>(splat<T>(2.0 / 25), z, 2.0 / 23), z, 2.0 / 21);
    p = horner<T>(horner<T>(horner<T>(p, z, 2.0 / 19), z, 2.0 / 17), z, 2.0 / 15);
    p = horner<T>(horner<T>(horner<T>(p, z, 2.0 / 13), z, 2.0 / 11), z, 2.0 / 9);
  }
  return horner<T>(horner<T>(p, z, 2.0 / 7), z, 2.0 / 5);
}

/** `result` where x is positive and finite, and the logarithm's special values elsewhere. */
@inline
export function withLogLimits<T>(result: v128, x: v128): v128 {
  const zero = splat<T>(0);
  const ordinary = v128.and(v128.gt<T>(x, zero), v128.lt<T>(x, splat<T>(Infinity)));
  const infiniteOrNan = v128.or(x, v128.and(splat<T>(NaN), v128.lt<T>(x, zero)));
  return v128.bitselect(result, v128.bitselect(splat<T>(-Infinity), infiniteOrNan, v128.eq<T>(x, zero)), ordinary);
}

/** ln(1 + f) − f */
@inline
function curvature<T>(f: v128): v128 {
  const s = v128.div<T>(f, v128.add<T>(f, splat<T>(2)));
  const z = v128.mul<T>(s, s);
  // 2s is f − s·f, in which the larger term is exact.
  return v128.mul<T>(s, v128.sub<T>(v128.mul<T>(z, horner<T>(seriesTail<T>(z), z, 2.0 / 3)), f));
}

@inline
export function log<T>(x: v128): v128 {
  const n = exponentOf<T>(x);
  const f = fractionOf<T>(x);
  return withLogLimits<T>(madd<T>(n, ln2High<T>(), v128.add<T>(f, madd<T>(n, ln2Low<T>(), curvature<T>(f)))), x);
}

/** In a base where the logarithm of 2 is a short `high` plus `low`, and that of e is `scale`. Powers of the base come out whole. */
function logInBase<T>(x: v128, high: v128, low: v128, scale: v128): v128 {
  const n = exponentOf<T>(x);
  const f = fractionOf<T>(x);
  return withLogLimits<T>(madd<T>(n, high, madd<T>(f, scale, madd<T>(curvature<T>(f), scale, v128.mul<T>(n, low)))), x);
}

@inline
export function log2<T>(x: v128): v128 {
  return logInBase<T>(x, splat<T>(1), splat<T>(0), splat<T>(Math.LOG2E));
}

@inline
export function log10<T>(x: v128): v128 {
  return logInBase<T>(x, splat<T>(0.301025390625), splat<T>(4.605038981195214e-6), splat<T>(Math.LOG10E));
}

/** What the sum 1 + x rounds off is put back, times the logarithm's slope. */
export function log1p<T>(x: v128): v128 {
  const one = splat<T>(1), sum = v128.add<T>(one, x);
  const lost = v128.div<T>(v128.sub<T>(x, v128.sub<T>(sum, one)), sum);
  const rough = logInBase<T>(sum, ln2High<T>(), ln2Low<T>(), one);
  return v128.or(v128.add<T>(rough, v128.and(lost, v128.eq<T>(lost, lost))), signOf<T>(x));
}
