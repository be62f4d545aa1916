import { MatrixFault } from "../../../src/ops/defs/linalg/fault-codes";
import { Cholesky } from "../structs.generated";
import { subtractProduct } from "./common/product";
import { at, convert, corner, matrixOf, rowStride, Strided, transposed, working } from "./common/strided";
import { halfOf, LEAF } from "./common/triangle";
import { refuseMatrix, workOf } from "./common/workspace";

export function cholesky<T>(p: Cholesky, start: i32, end: i32, workspace: usize): void {
  const n = p.a.rows, w = working(workOf(p.work, workspace), n);
  for (let index = 0; index < p.count; index++) {
    const a = matrixOf(p.a, index), out = matrixOf(p.out, index);
    if (!isFinite(convert<f64, T>(w, p.upper ? transposed(a) : a, n, n, true))) refuseMatrix(MatrixFault.NotFinite, index, p.count);
    if (!factorColumns(w, n, n, workspace)) refuseMatrix(MatrixFault.NotPositiveDefinite, index, p.count);
    convert<T, f64>(p.upper ? transposed(out) : out, w, n, n, true);
  }
}

/** Replaces the first `columns` of a lower triangle by those of its factor. False if a pivot is not positive. */
function factorColumns(w: Strided, rows: i32, columns: i32, workspace: usize): bool {
  if (columns <= LEAF) return factorLeaf(w, rows, columns);
  const half = halfOf(columns), below = corner(w, half, 0), rest = corner(w, half, half);
  if (!factorColumns(w, rows, half, workspace)) return false;
  subtractProduct(rest, below, transposed(below), rows - half, columns - half, half, workspace, true);
  return factorColumns(rest, rows - half, columns - half, workspace);
}

function factorLeaf(w: Strided, rows: i32, columns: i32): bool {
  const stride = rowStride(w), bottom = at(w, rows, 0);
  for (let k = 0; k < columns; k++) {
    const top = at(w, k, 0), bytes = 8 * k, square = remainder(top, top, bytes), root = sqrt(square);
    if (!(square > 0)) return false;
    store<f64>(top + bytes, root);
    for (let row = top + stride; row != bottom; row += stride) store<f64>(row + bytes, remainder(row, top, bytes) / root);
  }
  return true;
}

/** The element at `bytes` along `row`, less the product of what comes before it in the two rows. */
@inline
function remainder(row: usize, top: usize, bytes: i32): f64 {
  let sum = load<f64>(row + bytes);
  for (let j = 0; j < bytes; j += 8) sum -= load<f64>(row + j) * load<f64>(top + j);
  return sum;
}
