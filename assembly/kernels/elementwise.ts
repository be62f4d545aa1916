/** The functions of src/ops/elementwise.ts, by the same names, on vectors of `T`. */

import { madd } from "./common/simd";
import { exp } from "./math/exp";
import { byWidth, signOf, splat } from "./math/float";
import { log1p } from "./math/log";

export { floorDivide, remainder } from "./math/division";
export { erf } from "./math/erf";
export { exp, expm1, sigmoid, sigmoidGradient, tanh, tanhGradient } from "./math/exp";
export { acosh, asinh, atanh, cosh, sinh } from "./math/hyperbolic";
export { acos, asin, atan2 } from "./math/inverse-trig";
export { log, log10, log1p, log2 } from "./math/log";
export { pow } from "./math/pow";
export { cos, sin, tan } from "./math/trig";

@inline function zero(): v128 { return i32x4.splat(0); }
@inline function truth<T>(mask: v128): v128 { return v128.and(mask, v128.splat<T>(<T>1)); }

@inline export function copy<T>(a: v128): v128 { return a; }
@inline export function neg<T>(a: v128): v128 { return v128.neg<T>(a); }
@inline export function abs<T>(a: v128): v128 { return v128.abs<T>(a); }
@inline export function relu<T>(a: v128): v128 { return v128.andnot(a, v128.le<T>(a, zero())); }
@inline export function floor<T>(a: v128): v128 { return isFloat<T>() ? v128.floor<T>(a) : a; }
@inline export function round<T>(a: v128): v128 { return v128.nearest<T>(a); }
@inline export function sqrt<T>(a: v128): v128 { return v128.sqrt<T>(a); }

@inline export function add<T>(a: v128, b: v128): v128 { return v128.add<T>(a, b); }
@inline export function sub<T>(a: v128, b: v128): v128 { return v128.sub<T>(a, b); }
@inline export function mul<T>(a: v128, b: v128): v128 { return v128.mul<T>(a, b); }
@inline export function div<T>(a: v128, b: v128): v128 { return v128.div<T>(a, b); }
@inline export function min<T>(a: v128, b: v128): v128 { return v128.min<T>(a, b); }
@inline export function max<T>(a: v128, b: v128): v128 { return v128.max<T>(a, b); }
@inline export function equal<T>(a: v128, b: v128): v128 { return truth<T>(v128.eq<T>(a, b)); }
@inline export function notEqual<T>(a: v128, b: v128): v128 { return truth<T>(v128.ne<T>(a, b)); }
@inline export function less<T>(a: v128, b: v128): v128 { return truth<T>(v128.lt<T>(a, b)); }
@inline export function lessEqual<T>(a: v128, b: v128): v128 { return truth<T>(v128.le<T>(a, b)); }

@inline export function mulAdd<T>(a: v128, b: v128, c: v128): v128 { return isFloat<T>() ? madd<T>(a, b, c) : add<T>(mul<T>(a, b), c); }
@inline export function where<T>(a: v128, b: v128, c: v128): v128 { return v128.bitselect(c, b, v128.eq<T>(a, zero())); }
@inline export function clamp<T>(a: v128, b: v128, c: v128): v128 { return min<T>(max<T>(a, b), c); }

@inline export function bitwiseAnd<T>(a: v128, b: v128): v128 { return v128.and(a, b); }
@inline export function bitwiseOr<T>(a: v128, b: v128): v128 { return v128.or(a, b); }
@inline export function bitwiseXor<T>(a: v128, b: v128): v128 { return v128.xor(a, b); }
@inline export function leftShift<T>(a: v128, b: v128): v128 { return shift(a, b, true); }
@inline export function rightShift<T>(a: v128, b: v128): v128 { return shift(a, b, false); }

/** WebAssembly shifts all lanes alike, so this shifts by each bit of the counts in turn. */
function shift(a: v128, counts: v128, isLeft: bool): v128 {
  const bounded = i32x4.min_u(counts, i32x4.splat(31));
  for (let step = 16; step > 0; step >>= 1) {
    a = where<i32>(v128.and(bounded, i32x4.splat(step)), isLeft ? i32x4.shl(a, step) : i32x4.shr_s(a, step), a);
  }
  return isLeft ? v128.and(a, i32x4.eq(bounded, counts)) : a;
}

@inline
export function sign<T>(a: v128): v128 {
  return v128.or(sub<T>(less<T>(zero(), a), less<T>(a, zero())), v128.ne<T>(a, a));
}

@inline export function copysign<T>(a: v128, b: v128): v128 { return v128.or(abs<T>(a), v128.and(signOf<T>(b), v128.eq<T>(b, b))); }

/** Read as an integer, a float grows by 1 with each step away from 0. */
@inline
export function nextafter<T>(a: v128, b: v128): v128 {
  const from = where<T>(a, a, signOf<T>(b)), unit = byWidth<T>(1e-45, 5e-324);
  const step = v128.or(unit, v128.lt<T>(v128.xor(b, signOf<T>(from)), abs<T>(a)));
  const next = v128.bitselect(b, sizeof<T>() == 4 ? i32x4.add(from, step) : i64x2.add(from, step), v128.eq<T>(a, b));
  return v128.or(next, v128.or(v128.ne<T>(a, a), v128.ne<T>(b, b)));
}

/** A power of two keeps the squares in range. An infinity wins even over NaN. */
@inline
export function hypot<T>(a: v128, b: v128): v128 {
  const size = add<T>(abs<T>(a), abs<T>(b)), infinity = splat<T>(Infinity);
  const up = byWidth<T>(1.2379400392853803e27, 4.149515568880993e180); // 2⁹⁰ or 2⁶⁰⁰
  const down = byWidth<T>(8.470329472543003e-22, 2.409919865102884e-181); // 2⁻⁷⁰ or 2⁻⁶⁰⁰
  let scale = v128.bitselect(up, splat<T>(1), v128.lt<T>(size, byWidth<T>(1e-15, 1e-150)));
  scale = v128.bitselect(down, scale, v128.gt<T>(size, byWidth<T>(1e15, 1e150)));
  const x = mul<T>(a, scale), y = mul<T>(b, scale);
  const length = div<T>(sqrt<T>(madd<T>(x, x, mul<T>(y, y))), scale);
  return v128.bitselect(infinity, length, v128.or(v128.eq<T>(abs<T>(a), infinity), v128.eq<T>(abs<T>(b), infinity)));
}

@inline
export function logAddExp<T>(a: v128, b: v128): v128 {
  // Two equal infinities are no distance apart.
  const distance = v128.and(abs<T>(sub<T>(a, b)), v128.ne<T>(a, b));
  return add<T>(max<T>(a, b), log1p<T>(exp<T>(neg<T>(distance))));
}
