/** The functions of src/ops/elementwise.ts, by the same names, on vectors of `T`. */

import { madd } from "./common/simd";

export { erf } from "./math/erf";
export { exp, sigmoid, sigmoidGradient, tanh, tanhGradient } from "./math/exp";
export { log } from "./math/log";
export { pow } from "./math/pow";
export { cos, sin } from "./math/trig";

@inline function zero(): v128 { return i32x4.splat(0); }
@inline function truth<T>(mask: v128): v128 { return v128.and(mask, v128.splat<T>(<T>1)); }

@inline export function copy<T>(a: v128): v128 { return a; }
@inline export function neg<T>(a: v128): v128 { return v128.neg<T>(a); }
@inline export function abs<T>(a: v128): v128 { return v128.abs<T>(a); }
@inline export function relu<T>(a: v128): v128 { return v128.andnot(a, v128.le<T>(a, zero())); }
@inline export function floor<T>(a: v128): v128 { return isFloat<T>() ? v128.floor<T>(a) : a; }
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
