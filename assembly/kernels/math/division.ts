/** Division that rounds down, as Python's, so that a remainder has the sign of the divisor. */

import { highHalf, joinHalves, lowHalf, signOf, splat } from "./float";

/** Dividing by 0, or the least int32 by −1, would trap. */
function integerQuotient(a: i32, b: i32): i32 {
  if (b == 0 || b == -1) return a * b;
  const quotient = a / b;
  return quotient - <i32>((a ^ b) < 0 && quotient * b != a);
}

function integerQuotients(a: v128, b: v128): v128 {
  return i32x4(
    integerQuotient(i32x4.extract_lane(a, 0), i32x4.extract_lane(b, 0)),
    integerQuotient(i32x4.extract_lane(a, 1), i32x4.extract_lane(b, 1)),
    integerQuotient(i32x4.extract_lane(a, 2), i32x4.extract_lane(b, 2)),
    integerQuotient(i32x4.extract_lane(a, 3), i32x4.extract_lane(b, 3)),
  );
}

/** What is left of a ≥ 0 after long division by b ≥ 0. Every step is exact. */
function longDivision(a: f64, b: f64): f64 {
  if (!(a < Infinity && b > 0)) return NaN;
  // Most often the product of a short quotient and a short divisor is exact.
  const quotient = floor(a / b), rest = a - quotient * b;
  if (quotient < 268435456.0 && <f32>b == b && rest >= 0) return rest;
  let multiple = b;
  while (multiple + multiple <= a) multiple += multiple;
  for (; a >= b; multiple *= 0.5) a -= select<f64>(multiple, 0, a >= multiple);
  return a;
}

/** The quotient or the remainder of two f64x2. */
function divide(a: v128, b: v128, wantsQuotient: bool): v128 {
  const zero = splat<f64>(0), one = splat<f64>(1);
  const first = longDivision(abs(f64x2.extract_lane(a, 0)), abs(f64x2.extract_lane(b, 0)));
  const second = longDivision(abs(f64x2.extract_lane(a, 1)), abs(f64x2.extract_lane(b, 1)));
  const rest = v128.or(f64x2(first, second), signOf<f64>(a));
  const overshot = f64x2.lt(v128.xor(rest, signOf<f64>(b)), zero);
  if (!wantsQuotient) return v128.or(f64x2.abs(f64x2.add(rest, v128.and(b, overshot))), signOf<f64>(b));
  const whole = f64x2.nearest(f64x2.sub(f64x2.div(f64x2.sub(a, rest), b), v128.and(one, overshot)));
  const plain = f64x2.div(a, b);
  return v128.bitselect(plain, v128.or(f64x2.abs(whole), signOf<f64>(plain)), f64x2.eq(b, zero));
}

@inline
function divideFloats<T>(a: v128, b: v128, wantsQuotient: bool): v128 {
  if (sizeof<T>() == 8) return divide(a, b, wantsQuotient);
  return joinHalves(divide(lowHalf(a), lowHalf(b), wantsQuotient), divide(highHalf(a), highHalf(b), wantsQuotient));
}

@inline
export function floorDivide<T>(a: v128, b: v128): v128 {
  return isFloat<T>() ? divideFloats<T>(a, b, true) : integerQuotients(a, b);
}

@inline
export function remainder<T>(a: v128, b: v128): v128 {
  if (isFloat<T>()) return divideFloats<T>(a, b, false);
  return v128.and(i32x4.sub(a, i32x4.mul(integerQuotients(a, b), b)), i32x4.ne(b, i32x4.splat(0)));
}
