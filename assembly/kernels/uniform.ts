/** `uniformAt` of src/base/random.ts, four numbers at a time. */

import { storeUpTo } from "./common/tails";
import { Uniform } from "./structs.generated";

const PIECE_LENGTH = 4096;

@inline
function mix(value: v128): v128 {
  let bits = i32x4.mul(v128.xor(value, i32x4.shr_u(value, 16)), i32x4.splat(0x7feb352d));
  bits = i32x4.mul(v128.xor(bits, i32x4.shr_u(bits, 15)), i32x4.splat(0x846ca68b));
  return v128.xor(bits, i32x4.shr_u(bits, 16));
}

@inline
export function keyOf(seed: i32): v128 {
  return mix(i32x4.splat(seed + 0x9e3779b9));
}

/** Four draws, as integers below 2²⁴. */
@inline
export function drawBits(key: v128, counters: v128): v128 {
  return i32x4.shr_u(mix(i32x4.add(mix(v128.xor(counters, key)), key)), 8);
}

function draw(p: Uniform, first: i32, count: i32): void {
  const key = keyOf(load<i32>(p.state.address));
  let counters = i32x4.add(i32x4.splat(load<i32>(p.state.address, 4) + first), i32x4(0, 1, 2, 3));
  for (let to = p.out.address + 4 * first, left = 4 * count; left > 0; left -= 16, to += 16) {
    const bits = drawBits(key, counters);
    storeUpTo(to, f32x4.mul(f32x4.convert_i32x4_s(bits), f32x4.splat(1.0 / 16777216)), left);
    counters = i32x4.add(counters, i32x4.splat(4));
  }
}

/** An item is one element. */
export function uniform(p: Uniform, start: i32, end: i32, workspace: usize): void {
  for (; start < end; start += PIECE_LENGTH) {
    draw(p, start, min(end - start, PIECE_LENGTH));
  }
}
