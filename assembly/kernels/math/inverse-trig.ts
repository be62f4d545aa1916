/** The inverse trigonometric functions, all as the angle of a point. */

import { madd } from "../common/simd";
import { horner, signOf, splat } from "./float";

/** (atan t − t) / t³ for z = t², interpolated at Chebyshev's nodes for |t| up to tan(π/8). */
@inline
function atanTail<T>(z: v128): v128 {
  if (sizeof<T>() == 4) {
    let p = splat<T>(-0.0645159726);
    p = horner<T>(horner<T>(p, z, 0.107436316), z, -0.142639464);
    return horner<T>(horner<T>(p, z, 0.199995402), z, -0.333333318);
  }
  let p = splat<T>(-0.019174543572021332);
  p = horner<T>(horner<T>(p, z, 0.03922974453661223), z, -0.05085383488842831);
  p = horner<T>(horner<T>(p, z, 0.058581362519061465), z, -0.06664509989818045);
  p = horner<T>(horner<T>(p, z, 0.07692183087342026), z, -0.0909090457366906);
  p = horner<T>(horner<T>(p, z, 0.11111111015146714), z, -0.1428571428466518);
  return horner<T>(horner<T>(p, z, 0.19999999999995513), z, -0.3333333333333333);
}

/** Reflections bring the point to the first eighth of the circle, and a turn by π/4 to within π/8 of the axis. */
export function atan2<T>(y: v128, x: v128): v128 {
  const one = splat<T>(1), height = v128.abs<T>(y), width = v128.abs<T>(x);
  const steep = v128.gt<T>(height, width);
  const ratio = v128.div<T>(v128.bitselect(width, height, steep), v128.bitselect(height, width, steep));
  // Two zeros count as a slope of 0, and two infinities as 1.
  const slope = v128.bitselect(v128.and(one, v128.gt<T>(height, splat<T>(0))), ratio, v128.eq<T>(height, width));
  const turned = v128.gt<T>(slope, splat<T>(0.41421356237309503));
  const t = v128.bitselect(v128.div<T>(v128.sub<T>(slope, one), v128.add<T>(slope, one)), slope, turned);
  const z = v128.mul<T>(t, t);
  let angle = v128.add<T>(madd<T>(v128.mul<T>(t, z), atanTail<T>(z), t), v128.and(splat<T>(Math.PI / 4), turned));
  angle = v128.bitselect(v128.sub<T>(splat<T>(Math.PI / 2), angle), angle, steep);
  angle = v128.bitselect(v128.sub<T>(splat<T>(Math.PI), angle), angle, v128.lt<T>(v128.or(one, signOf<T>(x)), one));
  return v128.or(angle, signOf<T>(y));
}

/** √(1 − x²), without cancellation. */
@inline
function otherLeg<T>(x: v128): v128 {
  return v128.sqrt<T>(v128.mul<T>(v128.sub<T>(splat<T>(1), x), v128.add<T>(splat<T>(1), x)));
}

@inline
export function asin<T>(x: v128): v128 {
  return atan2<T>(x, otherLeg<T>(x));
}

@inline
export function acos<T>(x: v128): v128 {
  return atan2<T>(otherLeg<T>(x), x);
}
