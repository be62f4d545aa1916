/**
 * A product so small, or so thin, that setting up slabs would take longer than its arithmetic. It has one tap of at most
 * one chain, and no epilogue but alpha and beta. The rows of `out` are contiguous. The bits are those of any other gemm.
 */

import { lanes, madd } from "../common/simd";
import { storeUpTo } from "../common/tails";
import { Gemm } from "../structs.generated";

export function smallProduct<T>(p: Gemm, product: i32, top: i32, bottom: i32, left: i32, right: i32): void {
  const size = <isize>sizeof<T>(), tap = p.taps(0), depth = tap.a.columns;
  const aRow = tap.a.rowStride, aStep = tap.a.columnStride, bStep = tap.b.rowStride, bColumn = tap.b.columnStride;
  const alpha = v128.splat<T>(<T>p.alpha), beta = v128.splat<T>(<T>p.beta), accumulates = p.beta != 0;
  const firstB = tap.b.at(0, left) + product * tap.bBatchStride, outRow = p.out.rowStride;
  let a = tap.a.at(top, 0) + product * tap.aBatchStride, out = p.out.at(top, left) + product * p.outBatchStride;
  for (; top < bottom; top++, a += aRow, out += outRow) {
    for (let b = firstB, to = out, rest = right - left; rest > 0; rest -= lanes<T>(), to += 16, b += lanes<T>() * bColumn) {
      let sum = i32x4.splat(0), x = a, y = b, k = depth;
      if (bColumn == size) {
        do {
          sum = madd<T>(v128.load_splat<T>(x), v128.load(y), sum);
          x += aStep; y += bStep;
        } while (--k);
      } else {
        // Lanes past the last column repeat it.
        const second = rest > 1 ? bColumn : 0, third = rest > 2 ? 2 * bColumn : second, fourth = rest > 3 ? 3 * bColumn : third;
        do {
          let row = v128.load_lane<T>(y + second, v128.load_splat<T>(y), 1);
          if (size == 4) row = v128.load_lane<f32>(y + fourth, v128.load_lane<f32>(y + third, row, 2), 3);
          sum = madd<T>(v128.load_splat<T>(x), row, sum);
          x += aStep; y += bStep;
        } while (--k);
      }
      sum = v128.mul<T>(sum, alpha);
      if (accumulates) sum = v128.add<T>(sum, v128.mul<T>(v128.load(to), beta));
      storeUpTo(to, sum, min(rest, lanes<T>()) * size);
    }
  }
}
