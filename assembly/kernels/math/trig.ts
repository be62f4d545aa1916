/** Sine and cosine. Each writes |x| as n·π/2 + r, with |r| ≤ π/4. */

import { madd } from "../common/simd";
import { highHalf, horner, joinHalves, lowHalf, signOf, splat } from "./float";

/** Below this, n times a 33-bit part of π/2 is exact. */
const LARGE: f64 = 1048576;

/** Word `index` of the binary fraction of 2/π. It is code, since kernels may have no data. */
function wordOfTwoOverPi(index: i32): u64 {
  switch (index) {
    case 0: return 0xa2f9836e4e441529;
    case 1: return 0xfc2757d1f534ddc0;
    case 2: return 0xdb6295993c439041;
    case 3: return 0xfe5163abdebbc561;
    case 4: return 0xb7246e3a424dd2e0;
    case 5: return 0x06492eea09d1921c;
    case 6: return 0xfe1deb1cb129a73e;
    case 7: return 0xe88235f52ebb4484;
    case 8: return 0xe99c7026b45f7e41;
    case 9: return 0x3991d639835339f4;
    case 10: return 0x9c845f8bbdf9283b;
    case 11: return 0x1ff897ffde05980f;
    case 12: return 0xef2f118b5a0a6d1f;
    case 13: return 0x6d367ecf27cb09b7;
    case 14: return 0x4f463f669e5fea2d;
    case 15: return 0x7527bac7ebe5f17b;
    case 16: return 0x3d0739f78a5292ea;
    case 17: return 0x6bfb5fb11f8d5d08;
    case 18: return 0x56033046fc7b6bab;
    default: return 0;
  }
}

/** The 64 bits of 2/π that follow the first `skipped` of its fraction. */
function bitsOfTwoOverPi(skipped: i32): u64 {
  const shift = <u64>(skipped & 63);
  return (wordOfTwoOverPi(skipped >> 6) << shift) | ((wordOfTwoOverPi((skipped >> 6) + 1) >> 1) >> (63 - shift));
}

/** The upper 64 bits of a·b. */
function highProduct(a: u64, b: u64): u64 {
  const aLow = <u64><u32>a, bLow = <u64><u32>b;
  const middle = (a >> 32) * bLow + ((aLow * bLow) >> 32);
  return (a >> 32) * (b >> 32) + (middle >> 32) + ((aLow * (b >> 32) + <u64><u32>middle) >> 32);
}

/**
 * Payne and Hanek's reduction of a large x: only those bits of 2/π are multiplied that decide n mod 4 and r.
 * Returns r in the first lane and the integer n in the second.
 */
function reduceLarge(x: f64): v128 {
  const bits = reinterpret<u64>(x);
  const mantissa = (bits & 0xfffffffffffff) | 0x10000000000000;
  const skipped = <i32>(bits >> 52) - 1075 - 2;
  const middle = bitsOfTwoOverPi(skipped + 64);
  // x·2/π mod 4, with 2 bits before the point and 126 after it.
  const carried = highProduct(mantissa, bitsOfTwoOverPi(skipped + 128));
  const low = mantissa * middle + carried;
  const high = mantissa * bitsOfTwoOverPi(skipped) + highProduct(mantissa, middle) + <u64>(low < carried);
  // Read as signed numbers, the parts are distances to the nearest integer.
  const fine = <i64>(low << 2);
  const coarse = <i64>((high << 2) | (low >> 62)) + <i64>(fine < 0);
  const unit: f64 = 1 / 18446744073709551616.0;
  const r = (<f64>coarse + <f64>fine * unit) * (1.5707963267948966 * unit) + (x - x);
  return i64x2.replace_lane(f64x2.splat(r), 1, (high + (<u64>1 << 61)) >> 62);
}

/** sin(x + quarterTurns·π/2), for x ≥ 0. */
function sineWave(x: v128, quarterTurns: i64): v128 {
  const rounder = splat<f64>(6755399441055744.0);
  // Its lowest bits are those of n.
  let quadrant = madd<f64>(x, splat<f64>(0.6366197723675814), rounder);
  const minusN = f64x2.sub(rounder, quadrant);
  let r = madd<f64>(minusN, splat<f64>(6.077100506303966e-11), madd<f64>(minusN, splat<f64>(1.5707963267341256), x));
  r = madd<f64>(minusN, splat<f64>(8.4784276603689e-32), madd<f64>(minusN, splat<f64>(2.0222662487111665e-21), r));
  const large = f64x2.ge(x, splat<f64>(LARGE));
  if (v128.any_true(large)) {
    const first = reduceLarge(f64x2.extract_lane(x, 0)), second = reduceLarge(f64x2.extract_lane(x, 1));
    r = v128.bitselect(v128.shuffle<u64>(first, second, 0, 2), r, large);
    quadrant = v128.bitselect(v128.shuffle<u64>(first, second, 1, 3), quadrant, large);
  }
  quadrant = i64x2.add(quadrant, i64x2.splat(quarterTurns));

  const z = f64x2.mul(r, r);
  let s = horner<f64>(splat<f64>(1.0 / 355687428096000), z, -1.0 / 1307674368000);
  s = horner<f64>(horner<f64>(horner<f64>(s, z, 1.0 / 6227020800), z, -1.0 / 39916800), z, 1.0 / 362880);
  s = horner<f64>(horner<f64>(horner<f64>(s, z, -1.0 / 5040), z, 1.0 / 120), z, -1.0 / 6);
  let c = horner<f64>(splat<f64>(1.0 / 20922789888000), z, -1.0 / 87178291200);
  c = horner<f64>(horner<f64>(horner<f64>(c, z, 1.0 / 479001600), z, -1.0 / 3628800), z, 1.0 / 40320);
  c = horner<f64>(horner<f64>(horner<f64>(c, z, -1.0 / 720), z, 1.0 / 24), z, -0.5);

  const odd = i64x2.neg(v128.and(quadrant, i64x2.splat(1)));
  const size = v128.bitselect(horner<f64>(c, z, 1), madd<f64>(f64x2.mul(r, z), s, r), odd);
  return v128.xor(size, signOf<f64>(i64x2.shl(quadrant, 62)));
}

/** Below this, n is found well enough in f32. */
const MODEST: f64 = 65536;

/** x − n·π/2, in f64, where the cancellation does no harm. */
@inline
function reduceModest(x: v128, minusN: v128): v128 {
  return madd<f64>(minusN, splat<f64>(6.077100506506192e-11), madd<f64>(minusN, splat<f64>(1.5707963267341256), x));
}

/** `sineWave` on four lanes of f32, for a modest x. */
@inline
function modestWave(x: v128, quarterTurns: i32): v128 {
  const rounder = splat<f32>(12582912);
  const rounded = madd<f32>(x, splat<f32>(0.6366197723675814), rounder);
  const minusN = f32x4.sub(rounder, rounded), quadrant = i32x4.add(rounded, i32x4.splat(quarterTurns));
  const r = joinHalves(reduceModest(lowHalf(x), lowHalf(minusN)), reduceModest(highHalf(x), highHalf(minusN)));

  const z = f32x4.mul(r, r);
  const s = horner<f32>(horner<f32>(horner<f32>(splat<f32>(1.0 / 362880), z, -1.0 / 5040), z, 1.0 / 120), z, -1.0 / 6);
  let c = horner<f32>(horner<f32>(splat<f32>(-1.0 / 3628800), z, 1.0 / 40320), z, -1.0 / 720);
  c = horner<f32>(horner<f32>(horner<f32>(c, z, 1.0 / 24), z, -0.5), z, 1);

  const odd = i32x4.shr_s(i32x4.shl(quadrant, 31), 31);
  return v128.xor(v128.bitselect(c, madd<f32>(f32x4.mul(r, z), s, r), odd), signOf<f32>(i32x4.shl(quadrant, 30)));
}

function waveOf<T>(x: v128, quarterTurns: i32): v128 {
  const size = v128.abs<T>(x);
  if (sizeof<T>() == 8) return sineWave(size, quarterTurns);
  const wave = modestWave(size, quarterTurns), large = f32x4.ge(size, splat<f32>(MODEST));
  if (!v128.any_true(large)) return wave;
  const widened = joinHalves(sineWave(lowHalf(size), quarterTurns), sineWave(highHalf(size), quarterTurns));
  return v128.bitselect(widened, wave, large);
}

@inline
export function sin<T>(x: v128): v128 {
  return v128.xor(waveOf<T>(x, 0), signOf<T>(x));
}

@inline
export function cos<T>(x: v128): v128 {
  return waveOf<T>(x, 1);
}

@inline
export function tan<T>(x: v128): v128 {
  return v128.div<T>(sin<T>(x), cos<T>(x));
}
