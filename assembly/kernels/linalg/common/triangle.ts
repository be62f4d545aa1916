/** LU, Cholesky and substitution all halve their matrix down to a few columns, so that most of their work is products. */

import { subtractProduct } from "./product";
import { at, columnStride, corner, rowStride, Strided } from "./strided";
import { addScaled, divide } from "./vectors";

/** The most columns that are not halved. */
export const LEAF = 8;

/** About half of n, in whole leaves. */
@inline
export function halfOf(n: i32): i32 {
  return ((n >> 1) + LEAF - 1) & -LEAF;
}

/** b = l⁻¹·b, for the lower triangle of l. b is n × `columns`, with contiguous rows. With `unit`, the diagonal counts as 1. */
export function substitute(l: Strided, b: Strided, n: i32, columns: i32, unit: bool, workspace: usize): void {
  if (columns < 4) {
    for (let j = 0; j < columns; j++) substituteColumn(l, at(b, 0, j), rowStride(b), n, unit);
  } else if (n <= LEAF) {
    for (let i = 0; i < n; i++) {
      for (let k = 0; k < i; k++) addScaled(at(b, i, 0), -load<f64>(at(l, i, k)), at(b, k, 0), columns);
      if (!unit) divide(at(b, i, 0), load<f64>(at(l, i, i)), columns);
    }
  } else {
    const half = halfOf(n), rest = corner(b, half, 0);
    substitute(l, b, half, columns, unit, workspace);
    subtractProduct(rest, corner(l, half, 0), b, n - half, columns, half, workspace);
    substitute(corner(l, half, half), rest, n - half, columns, unit, workspace);
  }
}

@inline
function substituteColumn(l: Strided, x: usize, stride: isize, n: i32, unit: bool): void {
  const down = rowStride(l), across = columnStride(l);
  for (let row = at(l, 0, 0), to = x; n > 0; n--, row += down, to += stride) {
    let sum = load<f64>(to), element = row;
    for (let known = x; known != to; known += stride, element += across) sum -= load<f64>(element) * load<f64>(known);
    store<f64>(to, unit ? sum : sum / load<f64>(element));
  }
}
