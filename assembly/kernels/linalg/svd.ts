import { MatrixFault } from "../../../src/ops/defs/linalg/fault-codes";
import { Svd } from "../structs.generated";
import { diagonalize, sortValues } from "./common/diagonalize";
import { applyReflectors, factorLq, makeReflector, reflect } from "./common/householder";
import { unitScale } from "./common/range";
import { Rotations } from "./common/rotations";
import { at, convert, corner, matrixOf, scale, setIdentity, Strided, transposed, working } from "./common/strided";
import { addScaled, clear, divide, get, leadingSign, set } from "./common/vectors";
import { QUEUE_BYTES, refuseMatrix, workOf } from "./common/workspace";

/**
 * It works on w, which is the matrix or its transpose, whichever is n × m with n ≤ m. An LQ factorisation makes that
 * square. The singular vectors are the rows of `left` and `right`.
 */
export function svd<T>(p: Svd, start: i32, end: i32, workspace: usize): void {
  const isWide = p.a.rows <= p.a.columns, n = min(p.a.rows, p.a.columns), m = max(p.a.rows, p.a.columns);
  const leftRows = p.u.address ? n : 0, rightRows = p.u.address ? max(p.u.columns, p.vt.rows) : 0;
  const w = working(workOf(p.work, workspace), m), right = corner(w, n, 0), left = working(at(right, rightRows, 0), n);
  const reflectors = corner(left, leftRows, 0), square = m > n ? corner(reflectors, n, 0) : w;
  const taus = at(reflectors, m > n ? 2 * n : n, 0), values = taus + 8 * n;
  const u = isWide ? left : right, vt = isWide ? right : left;
  for (let index = 0; index < p.count; index++) {
    const largest = convert<f64, T>(isWide ? w : transposed(w), matrixOf(p.a, index), p.a.rows, p.a.columns);
    if (!isFinite(largest)) refuseMatrix(MatrixFault.NotFinite, index, p.count);
    const factor = unitScale(largest);
    scale(w, n, m, factor);
    if (m > n) factorLq(w, n, m, square, taus, workspace);
    setIdentity(left, leftRows);
    setIdentity(right, rightRows);
    if (!decompose(square, n, reflectors, left, right, leftRows, values, workspace)) refuseMatrix(MatrixFault.NotConverged, index, p.count);
    for (let i = 0; i < n; i++) store<T>(p.out.at(index, i), <T>(get(values, i) / factor));
    if (!p.u.address) continue;

    if (m > n) applyReflectors(right, rightRows, m, w, taus, n, false, workspace);
    for (let i = 0; i < n; i++) {
      const sign = leadingSign(at(vt, i, 0), p.a.columns);
      divide(at(left, i, 0), sign, n);
      divide(at(right, i, 0), sign, m);
    }
    convert<T, f64>(matrixOf(p.u, index), transposed(u), p.u.rows, p.u.columns);
    convert<T, f64>(matrixOf(p.vt, index), vt, p.vt.rows, p.vt.columns);
  }
}

/** Finds the values d of the square w, and turns `wanted` rows of two identities into its vectors. Four more vectors follow d. */
function decompose(w: Strided, n: i32, reflectors: Strided, left: Strided, right: Strided, wanted: i32, d: usize, workspace: usize): bool {
  const e = d + 8 * n, leftTaus = e + 8 * n, rightTaus = leftTaus + 8 * n;
  bidiagonalize(w, n, reflectors, d, e, leftTaus, rightTaus, rightTaus + 8 * n);
  applyReflectors(left, n, n, reflectors, leftTaus, wanted, true, workspace);
  applyReflectors(corner(right, 1, 1), n - 1, n - 1, corner(w, 0, 1), rightTaus, wanted - 1, true, workspace);
  const leftQueue = Rotations.at(workspace, left, wanted), rightQueue = Rotations.at(workspace + QUEUE_BYTES, right, wanted);
  if (!diagonalize(d, e, n, leftQueue, rightQueue)) return false;
  for (let i = 0; i < n; i++) {
    if (get(d, i) < 0) divide(at(left, i, 0), -1, wanted);
    set(d, i, abs(get(d, i)));
  }
  sortValues(d, n, -1, leftQueue, rightQueue);
  return true;
}

/** Reflects a column, then a row, in turn. The columns' reflectors go to `reflectors`, and the rows' stay in w. */
function bidiagonalize(w: Strided, n: i32, reflectors: Strided, d: usize, e: usize, leftTaus: usize, rightTaus: usize, y: usize): void {
  for (let k = 0; k < n; k++) {
    const column = at(reflectors, k, 0), row = at(w, k, k + 1), size = n - k - 1;
    for (let i = 0; i < n; i++) set(column, i, i < k ? 0 : load<f64>(at(w, i, k)));
    set(d, k, makeReflector(column + 8 * k, n - k, leftTaus + 8 * k));
    if (size == 0) break;
    const tau = get(leftTaus, k);
    clear(y, size);
    for (let i = k; i < n; i++) addScaled(y, -tau * get(column, i), at(w, i, k + 1), size);
    addScaled(row, 1, y, size);
    clear(at(w, k, 0), k + 1);
    set(e, k, makeReflector(row, size, rightTaus + 8 * k));
    // Each row gets both reflections while it is in the cache.
    for (let i = k + 1; i < n; i++) {
      addScaled(at(w, i, k + 1), get(column, i), y, size);
      reflect(at(w, i, k + 1), row, get(rightTaus, k), size);
    }
  }
}
