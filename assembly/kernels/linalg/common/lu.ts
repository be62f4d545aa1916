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
    let best = top, pivot = load<f64>(top);
    for (let row = top + stride; row != bottom; row += stride) {
      if (abs(load<f64>(row)) > abs(pivot)) pivot = load<f64>((best = row));
    }
    if (pivot == 0) continue;
    if (best != top) {
      swap(top - 8 * k, best - 8 * k, width);
      swaps++;
    }
    for (let row = top + stride; row != bottom; row += stride) {
      const factor = load<f64>(row) / pivot;
      store<f64>(row, factor);
      for (let j = 8; j < bytes; j += 8) store<f64>(row + j, load<f64>(row + j) - factor * load<f64>(top + j));
    }
  }
  return swaps;
}
