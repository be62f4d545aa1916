/**
 * The element-wise functions of src/ops/op.ts, on vectors of `T`. Each is a type without fields,
 * so that a generic loop is compiled once for each, with the function inlined.
 */

import { exp, sigmoid, sigmoidGradient, tanh, tanhGradient } from "./math/exp";
import { log } from "./math/log";
import { pow } from "./math/pow";
import { cos, sin } from "./math/trig";
import { madd } from "./simd";

@inline function zero(): v128 { return i32x4.splat(0); }
@inline function one<T>(): v128 { return v128.splat<T>(<T>1); }
@inline function truth<T>(mask: v128): v128 { return v128.and(mask, one<T>()); }

@unmanaged export class Copy { @inline unary<T>(a: v128): v128 { return a; } }
@unmanaged export class Neg { @inline unary<T>(a: v128): v128 { return v128.neg<T>(a); } }
@unmanaged export class Abs { @inline unary<T>(a: v128): v128 { return v128.abs<T>(a); } }
@unmanaged export class Relu { @inline unary<T>(a: v128): v128 { return v128.andnot(a, v128.le<T>(a, zero())); } }
@unmanaged export class Floor { @inline unary<T>(a: v128): v128 { return isFloat<T>() ? v128.floor<T>(a) : a; } }
@unmanaged export class Sqrt { @inline unary<T>(a: v128): v128 { return v128.sqrt<T>(a); } }
@unmanaged export class Exp { @inline unary<T>(a: v128): v128 { return exp<T>(a); } }
@unmanaged export class Log { @inline unary<T>(a: v128): v128 { return log<T>(a); } }
@unmanaged export class Sin { @inline unary<T>(a: v128): v128 { return sin<T>(a); } }
@unmanaged export class Cos { @inline unary<T>(a: v128): v128 { return cos<T>(a); } }
@unmanaged export class Tanh { @inline unary<T>(a: v128): v128 { return tanh<T>(a); } }
@unmanaged export class Sigmoid { @inline unary<T>(a: v128): v128 { return sigmoid<T>(a); } }

@unmanaged export class Add { @inline binary<T>(a: v128, b: v128): v128 { return v128.add<T>(a, b); } }
@unmanaged export class Sub { @inline binary<T>(a: v128, b: v128): v128 { return v128.sub<T>(a, b); } }
@unmanaged export class Mul { @inline binary<T>(a: v128, b: v128): v128 { return v128.mul<T>(a, b); } }
@unmanaged export class Div { @inline binary<T>(a: v128, b: v128): v128 { return v128.div<T>(a, b); } }
@unmanaged export class Pow { @inline binary<T>(a: v128, b: v128): v128 { return pow<T>(a, b); } }
@unmanaged export class Min { @inline binary<T>(a: v128, b: v128): v128 { return v128.min<T>(a, b); } }
@unmanaged export class Max { @inline binary<T>(a: v128, b: v128): v128 { return v128.max<T>(a, b); } }

@unmanaged export class Equal { @inline binary<T>(a: v128, b: v128): v128 { return truth<T>(v128.eq<T>(a, b)); } }
@unmanaged export class NotEqual { @inline binary<T>(a: v128, b: v128): v128 { return truth<T>(v128.ne<T>(a, b)); } }
@unmanaged export class Less { @inline binary<T>(a: v128, b: v128): v128 { return truth<T>(v128.lt<T>(a, b)); } }
@unmanaged export class LessEqual { @inline binary<T>(a: v128, b: v128): v128 { return truth<T>(v128.le<T>(a, b)); } }

@unmanaged
export class SigmoidGradient {
  @inline binary<T>(a: v128, b: v128): v128 { return sigmoidGradient<T>(a, b); }
}

@unmanaged
export class TanhGradient {
  @inline binary<T>(a: v128, b: v128): v128 { return tanhGradient<T>(a, b); }
}

@unmanaged
export class MulAdd {
  @inline ternary<T>(a: v128, b: v128, c: v128): v128 {
    return isFloat<T>() ? madd<T>(a, b, c) : v128.add<T>(v128.mul<T>(a, b), c);
  }
}

@unmanaged
export class Where {
  @inline ternary<T>(a: v128, b: v128, c: v128): v128 { return v128.bitselect(c, b, v128.eq<T>(a, zero())); }
}

@unmanaged
export class Clamp {
  @inline ternary<T>(a: v128, b: v128, c: v128): v128 { return v128.min<T>(v128.max<T>(a, b), c); }
}
