/** `boxMuller` of src/base/random.ts, good to 1e-12. A piece takes several short loops, whose turns a processor overlaps. */

import { madd } from "./common/simd";
import { storeUpTo } from "./common/tails";
import { splat } from "./math/float";
import { Normal } from "./structs.generated";
import { drawBits, keyOf } from "./uniform";

const PIECE_LENGTH = 512;

/** The workspace holds three arrays of a piece's length. */
const SECOND = 8 * PIECE_LENGTH;
const THIRD = 2 * SECOND;

/** c0 + c1·z + c2·z² + c3·z³, in Estrin's order, whose steps wait less for each other than Horner's. */
@inline
function cubic(z: v128, square: v128, c0: f64, c1: f64, c2: f64, c3: f64): v128 {
  return madd<f64>(madd<f64>(z, splat<f64>(c3), splat<f64>(c2)), square, madd<f64>(z, splat<f64>(c1), splat<f64>(c0)));
}

/** Leaves s and n of 1 − u, as math/log.ts names them, and then the angle within ±π/2 whose sine is cos 2πv. */
function drawAndReduce(key: v128, first: i32, start: usize, end: usize): void {
  let counters = i32x4.add(i32x4.splat(2 * first), i32x4(0, 2, 1, 3));
  for (let at = start; at < end; at += 16, counters = i32x4.add(counters, i32x4.splat(4))) v128.store(at, drawBits(key, counters));
  for (let at = start; at < end; at += 16) {
    const rest = f32x4.convert_i32x4_s(i32x4.sub(i32x4.splat(1 << 24), v128.load(at)));
    const exponent = i32x4.shr_s(i32x4.sub(rest, f32x4.splat(0.70710678)), 23);
    const m = f64x2.promote_low_f32x4(i32x4.sub(rest, i32x4.shl(exponent, 23)));
    const quarters = i32x4.sub(i32x4.abs(i32x4.sub(v128.load64_zero(at, 8), i32x4.splat(1 << 23))), i32x4.splat(1 << 22));
    v128.store(at, f64x2.div(f64x2.sub(m, splat<f64>(1)), f64x2.add(m, splat<f64>(1))));
    v128.store(at, f64x2.convert_low_i32x4_s(i32x4.sub(exponent, i32x4.splat(24))), SECOND);
    v128.store(at, f64x2.mul(f64x2.convert_low_i32x4_s(quarters), splat<f64>(Math.PI / 8388608)), THIRD);
  }
}

function drawPiece(p: Normal, first: i32, count: i32, start: usize): void {
  const end = start + 8 * count, moments = p.moments.address;
  drawAndReduce(keyOf(p.seed), first, start, end);
  for (let at = start; at < end; at += 16) {
    const s = v128.load(at), z = f64x2.mul(s, s), square = f64x2.mul(z, z);
    const high = cubic(z, square, -4.0 / 9, -4.0 / 11, -4.0 / 13, -4.0 / 15);
    const series = madd<f64>(high, f64x2.mul(square, square), cubic(z, square, -4, -4.0 / 3, -4.0 / 5, -4.0 / 7));
    v128.store(at, madd<f64>(s, series, f64x2.mul(v128.load(at, SECOND), splat<f64>(-2 * Math.LN2))));
  }
  for (let at = start; at < end; at += 16) {
    const x = v128.load(at, THIRD), z = f64x2.mul(x, x), square = f64x2.mul(z, z);
    const high = cubic(z, square, -1.0 / 39916800, 1.0 / 6227020800, -1.0 / 1307674368000, 1.0 / 355687428096000);
    const series = madd<f64>(high, f64x2.mul(square, square), cubic(z, square, -1.0 / 6, 1.0 / 120, -1.0 / 5040, 1.0 / 362880));
    v128.store(at, f64x2.mul(f64x2.sqrt(v128.load(at)), madd<f64>(series, f64x2.mul(x, z), x)));
  }
  const mean = v128.load64_splat(moments), std = v128.load64_splat(moments, 8), margin = v128.load64_splat(moments, 16);
  for (let at = start, to = p.out.address + 4 * first; at < end; at += 16, to += 8) {
    const value = madd<f64>(std, v128.load(at), mean);
    const low = f32x4.demote_f64x2_zero(f64x2.sub(value, margin)), high = f32x4.demote_f64x2_zero(f64x2.add(value, margin));
    storeUpTo(to, v128.or(low, i32x4.ne(low, high)), end - at == 8 ? 4 : 8);
  }
}

/** An item is one element. */
export function normal(p: Normal, start: i32, end: i32, workspace: usize): void {
  for (; start < end; start += min(end - start, PIECE_LENGTH)) drawPiece(p, start, min(end - start, PIECE_LENGTH), workspace);
}
