/**
 * xʸ as the exponential of y·ln|x|. That exponent needs ten more bits than the result, so f32 works
 * in f64, and f64 in pairs of f64: a rounded value, and the error of its rounding.
 */

import { madd } from "../common/simd";
import { clampForExp, exp, expCurvature, roundedExponent, scaleByExponent } from "./exp";
import { highHalf, joinHalves, ln2High, ln2Low, lowHalf, rounder, signOf, splat } from "./float";
import { exponentOf, fractionOf, log, seriesTail, withLogLimits } from "./log";

/** a + b − sum, exactly, where sum is the rounded a + b and either |a| ≥ |b| or a is 0. */
@inline
function sumError(a: v128, b: v128, sum: v128): v128 {
  return f64x2.add(f64x2.sub(a, sum), b);
}

/** a·b − product, where product is the rounded a·b. Halves of 26 bits multiply exactly. */
@inline
function productError(a: v128, b: v128, product: v128): v128 {
  const leading = i64x2.splat(<i64>-1 << 27);
  const aHigh = v128.and(a, leading), aLow = f64x2.sub(a, aHigh);
  const bHigh = v128.and(b, leading), bLow = f64x2.sub(b, bHigh);
  return madd<f64>(aLow, b, madd<f64>(aHigh, bLow, f64x2.sub(f64x2.mul(aHigh, bHigh), product)));
}

/** e^(x + error) */
@inline
function expOfPair(x: v128, error: v128): v128 {
  const one = splat<f64>(1);
  const rounded = roundedExponent<f64>(x);
  const minusN = f64x2.sub(rounder<f64>(), rounded);
  const high = madd<f64>(minusN, ln2High<f64>(), x);
  const low = madd<f64>(minusN, ln2Low<f64>(), error);
  const r = f64x2.add(high, low);
  const head = f64x2.add(one, r);
  const headError = madd<f64>(sumError(high, low, r), head, sumError(one, r, head));
  return scaleByExponent<f64>(f64x2.add(head, madd<f64>(f64x2.mul(r, r), expCurvature<f64>(r), headError)), rounded);
}

/** For x ≥ 0. The names are those of log.ts. */
function powInPairs(x: v128, y: v128): v128 {
  const two = splat<f64>(2);
  const n = exponentOf<f64>(x);
  const f = fractionOf<f64>(x);
  const divisor = f64x2.add(two, f);
  const s = f64x2.div(f, divisor);
  const back = f64x2.mul(s, divisor);
  const backError = madd<f64>(s, sumError(two, f, divisor), productError(s, divisor, back));
  const sError = f64x2.div(f64x2.sub(f64x2.sub(f, back), backError), divisor);

  const z = f64x2.mul(s, s);
  const cube = f64x2.mul(z, s);
  const cubeError = madd<f64>(productError(s, s, z), s, productError(z, s, cube));
  const twoThirds = splat<f64>(2.0 / 3);
  const second = f64x2.mul(cube, twoThirds);
  const secondError = madd<f64>(cubeError, twoThirds, productError(cube, twoThirds, second));
  // The rest of the series, with the part of 2/3 that an f64 cannot hold.
  const rest = madd<f64>(cube, madd<f64>(z, seriesTail<f64>(z), splat<f64>(3.700743415417188e-17)), secondError);

  const whole = f64x2.mul(n, ln2High<f64>());
  const first = f64x2.add(s, s);
  const partial = f64x2.add(whole, first);
  const head = f64x2.add(partial, second);
  let tail = f64x2.add(sumError(whole, first, partial), sumError(partial, second, head));
  // The series' slope in s is 2 / (1 − z).
  tail = madd<f64>(sError, madd<f64>(madd<f64>(z, z, z), two, two), tail);
  tail = f64x2.add(madd<f64>(n, ln2Low<f64>(), tail), rest);
  const ln = withLogLimits<f64>(f64x2.add(head, tail), x);

  const exponent = f64x2.mul(y, ln);
  const error = madd<f64>(y, sumError(head, tail, ln), productError(y, ln, exponent));
  const clamped = clampForExp<f64>(exponent);
  return expOfPair(clamped, v128.and(error, f64x2.eq(clamped, exponent)));
}

function powInDoubles(x: v128, y: v128): v128 {
  return exp<f64>(f64x2.mul(y, log<f64>(x)));
}

/** The special values are those of IEEE 754. */
@inline
export function pow<T>(x: v128, y: v128): v128 {
  const one = splat<T>(1), zero = splat<T>(0);
  const size = v128.abs<T>(x);
  const general = sizeof<T>() == 8
    ? powInPairs(size, y)
    : joinHalves(powInDoubles(lowHalf(size), lowHalf(y)), powInDoubles(highHalf(size), highHalf(y)));
  const magnitude = v128.bitselect(one, general, v128.or(v128.eq<T>(size, one), v128.eq<T>(y, zero)));

  const half = v128.mul<T>(y, splat<T>(0.5));
  const fractional = v128.ne<T>(v128.floor<T>(y), y);
  const odd = v128.andnot(v128.ne<T>(v128.floor<T>(half), half), fractional);
  const complex = v128.and(fractional, v128.and(v128.lt<T>(x, zero), v128.lt<T>(size, splat<T>(Infinity))));
  return v128.or(v128.or(magnitude, v128.and(signOf<T>(x), odd)), v128.and(splat<T>(NaN), complex));
}
