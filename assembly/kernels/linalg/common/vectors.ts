/** Contiguous float64 vectors. */

import { madd } from "../../common/simd";

@inline
export function get(x: usize, i: i32): f64 {
  return load<f64>(x + 8 * i);
}

@inline
export function set(x: usize, i: i32, value: f64): void {
  store<f64>(x + 8 * i, value);
}

@inline
export function sumOfLanes(x: v128): f64 {
  return f64x2.extract_lane(x, 0) + f64x2.extract_lane(x, 1);
}

export function dot(x: usize, y: usize, n: i32): f64 {
  let a = f64x2.splat(0), b = a, c = a, d = a;
  for (; n >= 8; n -= 8, x += 64, y += 64) {
    a = madd<f64>(v128.load(x), v128.load(y), a);
    b = madd<f64>(v128.load(x, 16), v128.load(y, 16), b);
    c = madd<f64>(v128.load(x, 32), v128.load(y, 32), c);
    d = madd<f64>(v128.load(x, 48), v128.load(y, 48), d);
  }
  let sum = sumOfLanes(f64x2.add(f64x2.add(a, b), f64x2.add(c, d)));
  for (; n > 0; n--, x += 8, y += 8) sum += load<f64>(x) * load<f64>(y);
  return sum;
}

/** y += alpha·x */
export function addScaled(y: usize, alpha: f64, x: usize, n: i32): void {
  const factor = f64x2.splat(alpha);
  for (; n >= 8; n -= 8, x += 64, y += 64) {
    v128.store(y, madd<f64>(factor, v128.load(x), v128.load(y)));
    v128.store(y, madd<f64>(factor, v128.load(x, 16), v128.load(y, 16)), 16);
    v128.store(y, madd<f64>(factor, v128.load(x, 32), v128.load(y, 32)), 32);
    v128.store(y, madd<f64>(factor, v128.load(x, 48), v128.load(y, 48)), 48);
  }
  for (; n > 0; n--, x += 8, y += 8) store<f64>(y, load<f64>(y) + alpha * load<f64>(x));
}

export function divide(x: usize, divisor: f64, n: i32): void {
  for (; n >= 2; n -= 2, x += 16) v128.store(x, f64x2.div(v128.load(x), f64x2.splat(divisor)));
  if (n) store<f64>(x, load<f64>(x) / divisor);
}

export function swap(x: usize, y: usize, n: i32): void {
  for (; n >= 8; n -= 2, x += 16, y += 16) {
    const kept = v128.load(x);
    v128.store(x, v128.load(y));
    v128.store(y, kept);
  }
  for (; n > 0; n--, x += 8, y += 8) {
    const kept = load<f64>(x);
    store<f64>(x, load<f64>(y));
    store<f64>(y, kept);
  }
}

export function clear(x: usize, n: i32): void {
  for (let i = 0; i < n; i++) set(x, i, 0);
}

export function largestMagnitude(x: usize, n: i32): f64 {
  let largest: f64 = 0;
  for (let i = 0; i < n; i++) if (abs(get(x, i)) > largest) largest = abs(get(x, i));
  return largest;
}

/** The sign that makes a vector's leading element positive, as `leadingSign` in src/ops/defs/linalg/jacobi.ts defines it. */
export function leadingSign(x: usize, n: i32): f64 {
  const least = 0.99 * largestMagnitude(x, n);
  while (abs(load<f64>(x)) < least) x += 8;
  return copysign<f64>(1, load<f64>(x));
}
