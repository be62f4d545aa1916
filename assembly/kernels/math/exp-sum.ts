/**
 * The inner loop of softmax: e^(x − peak) as 2ⁿ·2ᶠ, with n + f = (x − peak) / ln 2 and a polynomial for 2ᶠ. Rounding
 * that quotient errs no more than the subtraction already does. A result that would be subnormal may be 0.
 */

import { madd } from "../common/simd";
import { fillPast, storeUpTo } from "../common/tails";
import { byWidth, highHalf, horner, lowHalf, rounder, splat, toExponentField } from "./float";

/** The polynomial's coefficient of a power up to 4: a minimax fit for f32, and Taylor's series for f64. */
@inline
function coefficient<T>(power: i32): v128 {
  if (power == 1) return byWidth<T>(0.693147181, 0.6931471805599453);
  if (power == 2) return byWidth<T>(0.240222811, 0.2402265069591007);
  if (power == 3) return byWidth<T>(0.0555056021, 0.05550410866482158);
  return power == 4 ? byWidth<T>(0.00966974527, 0.009618129107628477) : splat<T>(1);
}

/** The terms from f⁵ on, divided by f⁵. */
@inline
function highTerms<T>(f: v128): v128 {
  if (sizeof<T>() == 4) return splat<T>(0.0013300237);
  let p = horner<T>(horner<T>(splat<T>(1.3691488853904124e-12), f, 2.5678435993488196e-11), f, 4.44553827187081e-10);
  p = horner<T>(horner<T>(p, f, 7.054911620801121e-09), f, 1.0178086009239696e-07);
  p = horner<T>(horner<T>(p, f, 1.3215486790144305e-06), f, 1.5252733804059838e-05);
  return horner<T>(horner<T>(p, f, 0.00015403530393381606), f, 0.0013333558146428441);
}

/** n + f, no lower than the n whose exponent field is all zeros. */
@inline
function exponentOf<T>(x: v128, peak: v128): v128 {
  return v128.pmax<T>(v128.mul<T>(v128.sub<T>(x, peak), splat<T>(1.4426950408889634)), byWidth<T>(-127, -1023));
}

/** Stores each e^(x − greatest), and returns their sum. Meanwhile it brings as many bytes at `next` into the cache. */
export function exponentiate<T>(to: usize, from: usize, bytes: isize, greatest: T, next: usize): f64 {
  const peak = v128.splat<T>(greatest);
  let sums = splat<T>(0);
  // Four vectors go in step, since each is one long chain of dependent instructions.
  for (; bytes >= 64; bytes -= 64, from += 64, to += 64, next += 64) {
    load<u8>(next);
    let f0 = exponentOf<T>(v128.load(from), peak), f1 = exponentOf<T>(v128.load(from, 16), peak);
    let f2 = exponentOf<T>(v128.load(from, 32), peak), f3 = exponentOf<T>(v128.load(from, 48), peak);
    let k = rounder<T>();
    const n0 = v128.add<T>(f0, k), n1 = v128.add<T>(f1, k), n2 = v128.add<T>(f2, k), n3 = v128.add<T>(f3, k);
    f0 = v128.sub<T>(f0, v128.sub<T>(n0, k)); f1 = v128.sub<T>(f1, v128.sub<T>(n1, k));
    f2 = v128.sub<T>(f2, v128.sub<T>(n2, k)); f3 = v128.sub<T>(f3, v128.sub<T>(n3, k));
    let p0 = highTerms<T>(f0), p1 = highTerms<T>(f1), p2 = highTerms<T>(f2), p3 = highTerms<T>(f3);
    k = coefficient<T>(4);
    p0 = madd<T>(p0, f0, k); p1 = madd<T>(p1, f1, k); p2 = madd<T>(p2, f2, k); p3 = madd<T>(p3, f3, k);
    k = coefficient<T>(3);
    p0 = madd<T>(p0, f0, k); p1 = madd<T>(p1, f1, k); p2 = madd<T>(p2, f2, k); p3 = madd<T>(p3, f3, k);
    k = coefficient<T>(2);
    p0 = madd<T>(p0, f0, k); p1 = madd<T>(p1, f1, k); p2 = madd<T>(p2, f2, k); p3 = madd<T>(p3, f3, k);
    k = coefficient<T>(1);
    p0 = madd<T>(p0, f0, k); p1 = madd<T>(p1, f1, k); p2 = madd<T>(p2, f2, k); p3 = madd<T>(p3, f3, k);
    k = coefficient<T>(0);
    p0 = madd<T>(p0, f0, k); p1 = madd<T>(p1, f1, k); p2 = madd<T>(p2, f2, k); p3 = madd<T>(p3, f3, k);
    p0 = v128.mul<T>(p0, toExponentField<T>(n0)); p1 = v128.mul<T>(p1, toExponentField<T>(n1));
    p2 = v128.mul<T>(p2, toExponentField<T>(n2)); p3 = v128.mul<T>(p3, toExponentField<T>(n3));
    v128.store(to, p0); v128.store(to, p1, 16); v128.store(to, p2, 32); v128.store(to, p3, 48);
    sums = v128.add<T>(sums, v128.add<T>(v128.add<T>(p0, p1), v128.add<T>(p2, p3)));
  }
  for (; bytes > 0; bytes -= 16, from += 16, to += 16) {
    const exponent = exponentOf<T>(fillPast(v128.load(from), bytes, splat<T>(-Infinity)), peak);
    const n = v128.add<T>(exponent, rounder<T>()), f = v128.sub<T>(exponent, v128.sub<T>(n, rounder<T>()));
    // Written out, since a loop would choose each coefficient as it runs, and short rows are mostly this tail.
    let p = madd<T>(madd<T>(highTerms<T>(f), f, coefficient<T>(4)), f, coefficient<T>(3));
    p = madd<T>(madd<T>(madd<T>(p, f, coefficient<T>(2)), f, coefficient<T>(1)), f, coefficient<T>(0));
    p = v128.mul<T>(p, toExponentField<T>(n));
    storeUpTo(to, p, bytes);
    sums = v128.add<T>(sums, p);
  }
  if (sizeof<T>() == 4) sums = f64x2.add(lowHalf(sums), highHalf(sums));
  return f64x2.extract_lane(sums, 0) + f64x2.extract_lane(sums, 1);
}
