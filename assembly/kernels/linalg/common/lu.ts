import { madd } from "../../common/simd";
import { subtractProduct } from "./product";
import { at, corner, rowStride, Strided } from "./strided";
import { halfOf, LEAF, substitute } from "./triangle";
import { swap } from "./vectors";

/**
 * LU with partial pivoting, in place, of columns `first` to `end` of a working matrix of n rows. Rows are swapped over
 * all `width` columns, so right-hand sides that lie beside the matrix follow. Returns the number of swaps.
 */
export function factorLu(w: Strided, n: i32, width: i32, first: i32, end: i32, workspace: usize): i32 {
  if (end - first <= LEAF) return eliminate(w, n, width, first, end);
  const half = halfOf(end - first), middle = first + half, upper = corner(w, first, middle);
  const swaps = factorLu(w, n, width, first, middle, workspace);
  substitute(corner(w, first, first), upper, half, end - middle, true, workspace);
  subtractProduct(corner(w, middle, middle), corner(w, middle, first), upper, n - middle, end - middle, half, workspace);
  return swaps + factorLu(w, n, width, middle, end, workspace);
}

function eliminate(w: Strided, n: i32, width: i32, first: i32, end: i32): i32 {
  const stride = rowStride(w);
  let swaps = 0;
  for (let k = first; k < end; k++) {
    const top = at(w, k, k), bottom = top + (n - k) * stride, bytes = 8 * (end - k);
    // The bits are compared, so that the choice needs no branch: in small matrices it cannot be predicted.
    let best = top, largest = load<u64>(top) << 1;
    for (let row = top + stride; row != bottom; row += stride) {
      const size = load<u64>(row) << 1;
      best = select(row, best, size > largest);
      largest = max(size, largest);
    }
    if (largest == 0) continue;
    swaps += i32(best != top);
    if (k + 1 == n) break;
    swap(top - 8 * k, best - 8 * k, width);
    const pivot = load<f64>(top);
    if (n > LEAF && end - first == LEAF) {
      eliminateLine(at(w, k, first), 8 * (k - first), bottom - 8 * (k - first), stride);
      continue;
    }
    for (let row = top + stride; row != bottom; row += stride) {
      const factor = load<f64>(row) / pivot;
      store<f64>(row, factor);
      for (let j = 8; j < bytes; j += 8) store<f64>(row + j, load<f64>(row + j) - factor * load<f64>(top + j));
    }
  }
  return swaps;
}

/** One step for a whole leaf, which is four vectors of each row. The pivot is at `offset` in the `top` row. */
function eliminateLine(top: usize, offset: i32, bottom: usize, stride: isize): void {
  const pivot = load<f64>(top + offset);
  const a = pastPivot(top, 0, offset), b = pastPivot(top, 16, offset), c = pastPivot(top, 32, offset), d = pastPivot(top, 48, offset);
  for (let row = top + stride; row != bottom; row += stride) {
    const factor = load<f64>(row + offset) / pivot, minus = f64x2.splat(-factor);
    v128.store(row, madd<f64>(minus, a, v128.load(row)));
    v128.store(row, madd<f64>(minus, b, v128.load(row, 16)), 16);
    v128.store(row, madd<f64>(minus, c, v128.load(row, 32)), 32);
    v128.store(row, madd<f64>(minus, d, v128.load(row, 48)), 48);
    store<f64>(row + offset, factor);
  }
}

/** The vector at `place` in a row, with zeros up to the pivot. */
@inline
function pastPivot(row: usize, place: i32, offset: i32): v128 {
  return v128.and(v128.load(row + place), i32x4.gt_s(i32x4(0, 0, 8, 8), i32x4.splat(offset - place)));
}
