/** The error function, from two polynomials that interpolate at Chebyshev's nodes. */

import { madd } from "../common/simd";
import { exp } from "./exp";
import { byWidth, horner, signOf, splat } from "./float";

/** erf(x) / x − 1, of z = x² up to 1. */
@inline
function near<T>(z: v128): v128 {
  if (sizeof<T>() == 4) {
    let p = horner<T>(splat<T>(7.87587506e-05), z, -0.000801686429);
    p = horner<T>(horner<T>(p, z, 0.00518908742), z, -0.026854212);
    p = horner<T>(horner<T>(p, z, 0.112835947), z, -0.376126267);
    return horner<T>(p, z, 0.128379166);
  }
  let p = horner<T>(splat<T>(-7.795898827002142e-10), z, 1.3720064546777686e-08);
  p = horner<T>(horner<T>(p, z, -1.6208483801871705e-07), z, 1.6447424703317362e-06);
  p = horner<T>(horner<T>(p, z, -1.492473690741966e-05), z, 0.00012055294904839707);
  p = horner<T>(horner<T>(p, z, -0.0008548325975389692), z, 0.0052239776071164225);
  p = horner<T>(horner<T>(p, z, -0.02686617064323777), z, 0.11283791670945006);
  return horner<T>(horner<T>(p, z, -0.37612638903183543), z, 0.12837916709551256);
}

/** exp(x²)·(1 − erf(x)), of t = (x − 2) / (x + 2), for x from 1 to where erf rounds to 1. */
@inline
function far<T>(t: v128): v128 {
  if (sizeof<T>() == 4) {
    let p = horner<T>(splat<T>(-0.000837975439), t, 0.00681114013);
    p = horner<T>(horner<T>(p, t, 0.00373237176), t, -0.0789683061);
    p = horner<T>(horner<T>(p, t, 0.241658202), t, -0.42718599);
    return horner<T>(p, t, 0.255395676);
  }
  let p = horner<T>(splat<T>(-2.2281295763723535e-07), t, 4.146302183268488e-06);
  p = horner<T>(horner<T>(p, t, 1.859427387429402e-06), t, -1.4166339069117108e-05);
  p = horner<T>(horner<T>(p, t, -2.7640727821912852e-05), t, 2.7560352756678313e-05);
  p = horner<T>(horner<T>(p, t, 0.00017436477257256738), t, 4.355265359817883e-05);
  p = horner<T>(horner<T>(p, t, -0.0009819771114740715), t, -0.0008471431229415333);
  p = horner<T>(horner<T>(p, t, 0.006997461739200575), t, 0.0037328924016564484);
  p = horner<T>(horner<T>(p, t, -0.07897858101571269), t, 0.24165819424248763);
  return horner<T>(horner<T>(p, t, -0.4271858474139585), t, 0.2553956763105057);
}

@inline
export function erf<T>(x: v128): v128 {
  const size = v128.pmin<T>(v128.abs<T>(x), byWidth<T>(4, 6)), square = v128.mul<T>(size, size);
  const t = v128.div<T>(v128.sub<T>(size, splat<T>(2)), v128.add<T>(size, splat<T>(2)));
  const small = madd<T>(size, near<T>(square), size);
  const large = v128.sub<T>(splat<T>(1), v128.mul<T>(exp<T>(v128.neg<T>(square)), far<T>(t)));
  return v128.or(v128.bitselect(small, large, v128.lt<T>(size, splat<T>(1))), signOf<T>(x));
}
