/**
 * The inner loop of softmax: e^(x − peak) as 2ⁿ·2ᶠ, with n + f = (x − peak) / ln 2 and a polynomial for 2ᶠ. Rounding
 * that quotient errs no more than the subtraction already does. A result that would be subnormal may be 0.
 *
 * Its constants are read from memory, since V8 builds a vector constant anew at each use, in three instructions.
 */

import { madd } from "../simd";
import { fillPast, storeUpTo } from "../tails";
import { byWidth, highHalf, lowHalf, rounder, splat, toExponentField } from "./float";

export const EXP_TABLE_BYTES = 512;

@inline
function degree<T>(): i32 {
  return sizeof<T>() == 4 ? 5 : 13;
}

/** Followed by the polynomial's coefficients. */
@unmanaged
export class ExpTable {
  log2e: v128;
  rounder: v128;
  /** The n whose exponent field is all zeros. */
  least: v128;

  @inline coefficient(power: i32): v128 {
    return v128.load(changetype<usize>(this) + 16 * power, offsetof<ExpTable>());
  }

  @inline setCoefficient(power: i32, value: v128): void {
    v128.store(changetype<usize>(this) + 16 * power, value, offsetof<ExpTable>());
  }
}

export function writeExpTable<T>(address: usize): ExpTable {
  const table = changetype<ExpTable>(address);
  table.log2e = splat<T>(1.4426950408889634);
  table.rounder = rounder<T>();
  table.least = byWidth<T>(-127, -1023);
  table.setCoefficient(0, splat<T>(1));
  if (sizeof<T>() == 4) {
    // A minimax fit.
    table.setCoefficient(1, splat<T>(0.693147181));
    table.setCoefficient(2, splat<T>(0.240222811));
    table.setCoefficient(3, splat<T>(0.0555056021));
    table.setCoefficient(4, splat<T>(0.00966974527));
    table.setCoefficient(5, splat<T>(0.0013300237));
  } else {
    for (let power = 1; power <= degree<T>(); power++) {
      table.setCoefficient(power, v128.mul<T>(table.coefficient(power - 1), splat<T>(0.6931471805599453 / power)));
    }
  }
  return table;
}

/** n + f */
@inline
function exponentOf<T>(x: v128, peak: v128, table: ExpTable): v128 {
  return v128.pmax<T>(v128.mul<T>(v128.sub<T>(x, peak), table.log2e), table.least);
}

/** Stores each e^(x − greatest), and returns their sum. */
export function exponentiate<T>(to: usize, from: usize, bytes: isize, greatest: T, table: ExpTable): f64 {
  const peak = v128.splat<T>(greatest);
  let sums = splat<T>(0);
  // Four vectors go in step, since each is one long chain of dependent instructions.
  for (; bytes >= 64; bytes -= 64, from += 64, to += 64) {
    let f0 = exponentOf<T>(v128.load(from), peak, table), f1 = exponentOf<T>(v128.load(from, 16), peak, table);
    let f2 = exponentOf<T>(v128.load(from, 32), peak, table), f3 = exponentOf<T>(v128.load(from, 48), peak, table);
    let k = table.rounder;
    const n0 = v128.add<T>(f0, k), n1 = v128.add<T>(f1, k), n2 = v128.add<T>(f2, k), n3 = v128.add<T>(f3, k);
    f0 = v128.sub<T>(f0, v128.sub<T>(n0, k)); f1 = v128.sub<T>(f1, v128.sub<T>(n1, k));
    f2 = v128.sub<T>(f2, v128.sub<T>(n2, k)); f3 = v128.sub<T>(f3, v128.sub<T>(n3, k));
    let p0 = table.coefficient(degree<T>()), p1 = p0, p2 = p0, p3 = p0;
    if (sizeof<T>() == 8) {
      for (let power = degree<T>() - 1; power >= 5; power--) {
        k = table.coefficient(power);
        p0 = madd<T>(p0, f0, k); p1 = madd<T>(p1, f1, k); p2 = madd<T>(p2, f2, k); p3 = madd<T>(p3, f3, k);
      }
    }
    k = table.coefficient(4);
    p0 = madd<T>(p0, f0, k); p1 = madd<T>(p1, f1, k); p2 = madd<T>(p2, f2, k); p3 = madd<T>(p3, f3, k);
    k = table.coefficient(3);
    p0 = madd<T>(p0, f0, k); p1 = madd<T>(p1, f1, k); p2 = madd<T>(p2, f2, k); p3 = madd<T>(p3, f3, k);
    k = table.coefficient(2);
    p0 = madd<T>(p0, f0, k); p1 = madd<T>(p1, f1, k); p2 = madd<T>(p2, f2, k); p3 = madd<T>(p3, f3, k);
    k = table.coefficient(1);
    p0 = madd<T>(p0, f0, k); p1 = madd<T>(p1, f1, k); p2 = madd<T>(p2, f2, k); p3 = madd<T>(p3, f3, k);
    k = table.coefficient(0);
    p0 = madd<T>(p0, f0, k); p1 = madd<T>(p1, f1, k); p2 = madd<T>(p2, f2, k); p3 = madd<T>(p3, f3, k);
    p0 = v128.mul<T>(p0, toExponentField<T>(n0)); p1 = v128.mul<T>(p1, toExponentField<T>(n1));
    p2 = v128.mul<T>(p2, toExponentField<T>(n2)); p3 = v128.mul<T>(p3, toExponentField<T>(n3));
    v128.store(to, p0); v128.store(to, p1, 16); v128.store(to, p2, 32); v128.store(to, p3, 48);
    sums = v128.add<T>(sums, v128.add<T>(v128.add<T>(p0, p1), v128.add<T>(p2, p3)));
  }
  for (; bytes > 0; bytes -= 16, from += 16, to += 16) {
    const exponent = exponentOf<T>(fillPast(v128.load(from), bytes, splat<T>(-Infinity)), peak, table);
    const n = v128.add<T>(exponent, table.rounder), f = v128.sub<T>(exponent, v128.sub<T>(n, table.rounder));
    let p = table.coefficient(degree<T>());
    for (let power = degree<T>() - 1; power >= 0; power--) p = madd<T>(p, f, table.coefficient(power));
    p = v128.mul<T>(p, toExponentField<T>(n));
    storeUpTo(to, p, bytes);
    sums = v128.add<T>(sums, p);
  }
  if (sizeof<T>() == 4) sums = f64x2.add(lowHalf(sums), highHalf(sums));
  return f64x2.extract_lane(sums, 0) + f64x2.extract_lane(sums, 1);
}
