/** The exponential and its relatives. Each writes x as n·ln 2 + r, with |r| ≤ ln 2 / 2, so that eˣ = 2ⁿ·eʳ. */

import { madd } from "../common/simd";
import { byWidth, horner, ln2High, ln2Low, rounder, signOf, splat, toExponentField } from "./float";

/** n + `rounder`. */
@inline
export function roundedExponent<T>(x: v128): v128 {
  return madd<T>(x, splat<T>(1.4426950408889634), rounder<T>());
}

/** r, given n + `rounder`. */
@inline
function remainder<T>(x: v128, rounded: v128): v128 {
  const minusN = v128.sub<T>(rounder<T>(), rounded);
  return madd<T>(minusN, ln2Low<T>(), madd<T>(minusN, ln2High<T>(), x));
}

/** (eʳ − 1 − r) / r²: a minimax fit for f32, and Taylor's series for f64. */
@inline
export function expCurvature<T>(r: v128): v128 {
  if (sizeof<T>() == 4) {
    const p = horner<T>(horner<T>(splat<T>(0.00138145596), r, 0.00836873559), r, 0.0416683899);
    return horner<T>(horner<T>(p, r, 0.166665205), r, 0.499999934);
  }
  let p = horner<T>(splat<T>(1.0 / 6227020800), r, 1.0 / 479001600);
  p = horner<T>(horner<T>(p, r, 1.0 / 39916800), r, 1.0 / 3628800);
  p = horner<T>(horner<T>(p, r, 1.0 / 362880), r, 1.0 / 40320);
  p = horner<T>(horner<T>(p, r, 1.0 / 5040), r, 1.0 / 720);
  p = horner<T>(horner<T>(p, r, 1.0 / 120), r, 1.0 / 24);
  return horner<T>(horner<T>(p, r, 1.0 / 6), r, 0.5);
}

/** eʳ − 1 */
@inline
function growth<T>(r: v128): v128 {
  return madd<T>(v128.mul<T>(r, r), expCurvature<T>(r), r);
}

/** Brings x to where eˣ has just overflowed or underflowed. NaN stays. */
@inline
export function clampForExp<T>(x: v128): v128 {
  return v128.pmin<T>(v128.pmax<T>(x, byWidth<T>(-105, -746)), byWidth<T>(89, 710));
}

/** x·2ⁿ, given n + `rounder`. It takes two steps, since 2ⁿ itself may be out of range. */
@inline
export function scaleByExponent<T>(x: v128, rounded: v128): v128 {
  const n = v128.sub<T>(rounded, rounder<T>());
  const half = madd<T>(n, splat<T>(0.5), rounder<T>());
  const rest = v128.sub<T>(rounded, v128.sub<T>(half, rounder<T>()));
  return v128.mul<T>(v128.mul<T>(x, toExponentField<T>(half)), toExponentField<T>(rest));
}

@inline
export function exp<T>(x: v128): v128 {
  const clamped = clampForExp<T>(x);
  const rounded = roundedExponent<T>(clamped);
  return scaleByExponent<T>(v128.add<T>(growth<T>(remainder<T>(clamped, rounded)), splat<T>(1)), rounded);
}

/** eˣ − 1, as twice its half, since 2ⁿ itself may be out of range. Halving would round the least x. */
export function expm1<T>(x: v128): v128 {
  const clamped = v128.pmax<T>(clampForExp<T>(x), splat<T>(-40));
  const rounded = roundedExponent<T>(clamped);
  const grown = growth<T>(remainder<T>(clamped, rounded));
  const scale = toExponentField<T>(v128.sub<T>(rounded, splat<T>(1)));
  const half = madd<T>(scale, grown, v128.sub<T>(scale, splat<T>(0.5)));
  return v128.or(v128.bitselect(grown, v128.add<T>(half, half), v128.eq<T>(rounded, rounder<T>())), signOf<T>(x));
}

@inline
export function sigmoid<T>(x: v128): v128 {
  const one = splat<T>(1);
  const small = exp<T>(v128.or(x, splat<T>(-0.0)));
  return v128.div<T>(v128.bitselect(small, one, v128.lt<T>(x, splat<T>(0))), v128.add<T>(one, small));
}

/** 2⁻³⁰. Below it σ(x) and tanh(x) / x no longer change in f32, nor the second in f64, and r² could be subnormal. */
const NEGLIGIBLE: f64 = 9.313225746154785e-10;

/** The f32 sigmoid of a gate. It is 0 below 2⁻⁴⁰, so that no step meets a subnormal number, which is slow. */
@inline
export function gateSigmoid(x: v128): v128 {
  const one = splat<f32>(1), closed = splat<f32>(-27.725887);
  const exponent = f32x4.pmin(f32x4.pmax(v128.or(x, splat<f32>(-0.0)), closed), splat<f32>(-NEGLIGIBLE));
  const rounded = roundedExponent<f32>(exponent);
  const scale = toExponentField<f32>(rounded);
  const small = madd<f32>(scale, growth<f32>(remainder<f32>(exponent, rounded)), scale);
  const numerator = v128.bitselect(small, one, f32x4.lt(x, splat<f32>(0)));
  return f32x4.div(v128.andnot(numerator, f32x4.lt(x, closed)), f32x4.add(one, small));
}

/** t / (t + 2), where t = e²ˣ − 1 is formed without cancellation. From 20 on, the result rounds to 1. */
@inline
export function tanh<T>(x: v128): v128 {
  const size = v128.pmin<T>(v128.pmax<T>(v128.abs<T>(x), splat<T>(NEGLIGIBLE)), splat<T>(20));
  const twice = v128.add<T>(size, size);
  const rounded = roundedExponent<T>(twice);
  const scale = toExponentField<T>(rounded);
  const t = madd<T>(scale, growth<T>(remainder<T>(twice, rounded)), v128.sub<T>(scale, splat<T>(1)));
  // A negligible x is its own tanh, and any other is larger than its tanh.
  return v128.or(v128.pmin<T>(v128.div<T>(t, v128.add<T>(t, splat<T>(2))), v128.abs<T>(x)), signOf<T>(x));
}

/** Takes `deriv` back through a sigmoid whose output was y. */
@inline
export function sigmoidGradient<T>(y: v128, deriv: v128): v128 {
  return v128.mul<T>(deriv, v128.mul<T>(y, v128.sub<T>(splat<T>(1), y)));
}

@inline
export function tanhGradient<T>(y: v128, deriv: v128): v128 {
  return v128.mul<T>(deriv, v128.sub<T>(splat<T>(1), v128.mul<T>(y, y)));
}
