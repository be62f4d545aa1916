import { MatrixFault } from "../../../src/ops/defs/linalg/fault-codes";
import { Solve } from "../structs.generated";
import { factorLu } from "./common/lu";
import { headroomScale } from "./common/range";
import { at, convert, corner, matrixOf, reversed, rowStride, scale, setIdentity, Strided, upsideDown, working } from "./common/strided";
import { substitute } from "./common/triangle";
import { refuseMatrix, workOf } from "./common/workspace";

export function solve<T>(p: Solve, start: i32, end: i32, workspace: usize): void {
  const n = p.a.rows, columns = p.out.columns;
  const w = working(workOf(p.work, workspace), n + columns), x = corner(w, 0, n);
  for (let index = 0; index < p.count; index++) {
    const largest = convert<f64, T>(w, matrixOf(p.a, index), n, n);
    if (p.b.address) convert<f64, T>(x, matrixOf(p.b, index), n, columns);
    else setIdentity(w, n, n);
    if (!isFinite(largest)) scale(x, n, columns, NaN);
    else if (!solveBeside(w, n, columns, headroomScale(largest), workspace)) refuseMatrix(MatrixFault.Singular, index, p.count);
    convert<T, f64>(matrixOf(p.out, index), x, n, columns);
  }
}

/** Solves for the columns that lie beside the matrix, in place. False if it is singular. */
function solveBeside(w: Strided, n: i32, columns: i32, factor: f64, workspace: usize): bool {
  if (factor != 1) scale(w, n, n + columns, factor);
  factorLu(w, n, n + columns, 0, n, workspace);
  for (let k = 0; k < n; k++) if (isLost(w, k, n)) return false;
  const x = corner(w, 0, n);
  substitute(w, x, n, columns, true, workspace);
  substitute(reversed(w, n), upsideDown(x, n), n, columns, false, workspace);
  return true;
}

/** Whether pivot k is no larger than the rounding error of the sum that made it. */
@inline
function isLost(lu: Strided, k: i32, n: i32): bool {
  let terms: f64 = 0, l = at(lu, k, 0), u = at(lu, 0, k);
  for (const stride = rowStride(lu); l != u; l += 8, u += stride) terms += abs(load<f64>(l) * load<f64>(u));
  return abs(load<f64>(u)) <= n * f64.EPSILON * terms;
}
