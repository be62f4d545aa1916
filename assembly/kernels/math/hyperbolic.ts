/** The hyperbolic functions and their inverses. They are written with `expm1` and `log1p`, so nothing cancels near 0. */

import { expm1 } from "./exp";
import { signOf, splat } from "./float";
import { log1p } from "./log";

/** sinh |x|, or cosh x. Where e⁻ˣ no longer counts, eˣ is formed from its root, since it overflows before they do. */
function halfSum<T>(x: v128, isOdd: bool): v128 {
  const one = splat<T>(1), half = splat<T>(0.5), size = v128.abs<T>(x);
  const large = v128.gt<T>(size, splat<T>(80));
  const t = expm1<T>(v128.mul<T>(size, v128.bitselect(half, one, large))), e = v128.add<T>(t, one);
  const twice = v128.add<T>(isOdd ? t : e, v128.div<T>(isOdd ? t : one, e));
  return v128.bitselect(v128.mul<T>(v128.mul<T>(e, half), e), v128.mul<T>(twice, half), large);
}

@inline
export function sinh<T>(x: v128): v128 {
  return v128.or(halfSum<T>(x, true), signOf<T>(x));
}

@inline
export function cosh<T>(x: v128): v128 {
  return halfSum<T>(x, false);
}

/** ln(1 + x + rest). For a huge x, `rest` is as good as x but may have overflowed. */
function logOfSum<T>(x: v128, rest: v128): v128 {
  const huge = v128.gt<T>(x, splat<T>(1e18));
  return v128.add<T>(log1p<T>(v128.add<T>(x, v128.andnot(rest, huge))), v128.and(splat<T>(Math.LN2), huge));
}

@inline
export function asinh<T>(x: v128): v128 {
  const one = splat<T>(1), square = v128.mul<T>(x, x);
  const rest = v128.div<T>(square, v128.add<T>(one, v128.sqrt<T>(v128.add<T>(one, square))));
  return v128.or(logOfSum<T>(v128.abs<T>(x), rest), signOf<T>(x));
}

@inline
export function acosh<T>(x: v128): v128 {
  const excess = v128.sub<T>(x, splat<T>(1));
  return logOfSum<T>(excess, v128.mul<T>(v128.sqrt<T>(excess), v128.sqrt<T>(v128.add<T>(x, splat<T>(1)))));
}

@inline
export function atanh<T>(x: v128): v128 {
  const size = v128.abs<T>(x);
  const twice = log1p<T>(v128.div<T>(v128.add<T>(size, size), v128.sub<T>(splat<T>(1), size)));
  return v128.or(v128.mul<T>(twice, splat<T>(0.5)), signOf<T>(x));
}
