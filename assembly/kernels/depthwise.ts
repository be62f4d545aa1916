/** Each lane is one column of the result, and adds up its window in the kernel's order. */

import { madd } from "./common/simd";
import { storeUpTo } from "./common/tails";
import { Depthwise } from "./structs.generated";

/** With a stride of 1: four vectors at a time, which share each weight. */
function denseRow<T>(p: Depthwise, to: usize, from: usize, kernel: usize, bias: v128): void {
  const kernelEnd = kernel + p.weights.columns * sizeof<T>(), kernelRow = p.kernelWidth * sizeof<T>();
  const across = p.dilationX * sizeof<T>(), down = p.dilationY * p.inputWidth * sizeof<T>();
  for (let left = p.outWidth * <isize>sizeof<T>(); left > 0; left -= 64, to += 64, from += 64) {
    let a = bias, b = bias, c = bias, d = bias;
    for (let tap = kernel, row = from; tap < kernelEnd; row += down) {
      for (let at = row, rowEnd = tap + kernelRow; tap < rowEnd; tap += sizeof<T>(), at += across) {
        const weight = v128.load_splat<T>(tap);
        a = madd<T>(v128.load(at), weight, a);
        b = madd<T>(v128.load(at, 16), weight, b);
        c = madd<T>(v128.load(at, 32), weight, c);
        d = madd<T>(v128.load(at, 48), weight, d);
      }
    }
    storeUpTo(to, a, left);
    if (left > 16) storeUpTo(to + 16, b, left - 16);
    if (left > 32) storeUpTo(to + 32, c, left - 32);
    if (left > 48) storeUpTo(to + 48, d, left - 48);
  }
}

/** With a stride of 2, a vector at a time. With a longer one only the first lane is right. */
function stridedRow<T>(p: Depthwise, to: usize, from: usize, kernel: usize, bias: v128): void {
  const kernelEnd = kernel + p.weights.columns * sizeof<T>(), kernelRow = p.kernelWidth * sizeof<T>();
  const across = p.dilationX * sizeof<T>(), down = p.dilationY * p.inputWidth * sizeof<T>();
  const bytes = p.strideX == 2 ? 16 : <isize>sizeof<T>();
  for (let left = p.outWidth * <isize>sizeof<T>(); left > 0; left -= bytes, to += bytes, from += p.strideX * bytes) {
    let sum = bias;
    for (let tap = kernel, row = from; tap < kernelEnd; row += down) {
      for (let at = row, rowEnd = tap + kernelRow; tap < rowEnd; tap += sizeof<T>(), at += across) {
        const low = v128.load(at), high = v128.load(at, 16);
        const even = sizeof<T>() == 4 ? i32x4.shuffle(low, high, 0, 2, 4, 6) : i64x2.shuffle(low, high, 0, 2);
        sum = madd<T>(even, v128.load_splat<T>(tap), sum);
      }
    }
    storeUpTo(to, sum, min(left, bytes));
  }
}

/** An item is one row of one plane of the result. */
export function depthwise<T>(p: Depthwise, start: i32, end: i32, workspace: usize): void {
  const height = p.out.columns / p.outWidth;
  for (let plane = start / height, row = start % height; start < end; plane++, row = 0) {
    const channel = plane % p.weights.rows, kernel = p.weights.at(channel, 0);
    const bias = p.bias.address ? v128.load_splat<T>(p.bias.at(channel, 0)) : i32x4.splat(0);
    for (; row < height && start < end; row++, start++) {
      const to = p.out.at(plane, row * p.outWidth), from = p.input.at(plane, row * p.strideY * p.inputWidth);
      if (p.strideX == 1) denseRow<T>(p, to, from, kernel, bias);
      else stridedRow<T>(p, to, from, kernel, bias);
    }
  }
}
