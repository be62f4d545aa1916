import { MatrixFault } from "../../../src/ops/defs/linalg/fault-codes";
import { madd } from "../common/simd";
import { Eigh } from "../structs.generated";
import { diagonalize, sortValues } from "./common/diagonalize";
import { applyReflectors, makeReflector } from "./common/householder";
import { unitScale } from "./common/range";
import { Rotations } from "./common/rotations";
import { at, convert, corner, matrixOf, scale, setIdentity, Strided, transposed, working } from "./common/strided";
import { addScaled, clear, divide, dot, get, leadingSign, set, sumOfLanes } from "./common/vectors";
import { refuseMatrix, workOf } from "./common/workspace";

export function eigh<T>(p: Eigh, start: i32, end: i32, workspace: usize): void {
  const n = p.a.rows, wanted = p.vectors.address ? n : 0;
  const w = working(workOf(p.work, workspace), n), vectors = corner(w, n, 0), values = at(vectors, wanted, 0);
  for (let index = 0; index < p.count; index++) {
    const a = matrixOf(p.a, index), largest = convert<f64, T>(transposed(w), p.upper ? transposed(a) : a, n, n, true);
    if (!isFinite(largest)) refuseMatrix(MatrixFault.NotFinite, index, p.count);
    const factor = unitScale(largest);
    scale(w, n, n, factor);
    if (!decompose(w, n, vectors, wanted, values, workspace)) refuseMatrix(MatrixFault.NotConverged, index, p.count);
    for (let i = 0; i < n; i++) store<T>(p.out.at(index, i), <T>(get(values, i) / factor));
    convert<T, f64>(matrixOf(p.vectors, index), transposed(vectors), wanted, wanted);
  }
}

/** From the upper triangle of w, finds the values d and, as rows, `wanted` vectors: all or none. Three more vectors follow d. */
function decompose(w: Strided, n: i32, vectors: Strided, wanted: i32, d: usize, workspace: usize): bool {
  const e = d + 8 * n, taus = e + 8 * n;
  tridiagonalize(w, n, d, e, taus, taus + 8 * n);
  setIdentity(vectors, wanted);
  applyReflectors(corner(vectors, 1, 1), n - 1, n - 1, corner(w, 0, 1), taus, wanted - 1, true, workspace);
  const rotations = Rotations.at(workspace, vectors, wanted);
  if (!diagonalize(d, e, n, rotations, rotations)) return false;
  sortValues(d, n, 1, rotations, rotations);
  for (let i = 0; i < wanted; i++) divide(at(vectors, i, 0), leadingSign(at(vectors, i, 0), n), n);
  return true;
}

/** Leaves the reflectors in w, from its second column on. Each changes what remains of w by vᵀy + yᵀv. */
function tridiagonalize(w: Strided, n: i32, d: usize, e: usize, taus: usize, y: usize): void {
  for (let k = 0; k < n; k++) {
    const v = at(w, k, k + 1), rest = corner(w, k + 1, k + 1), size = n - k - 1;
    set(d, k, load<f64>(at(w, k, k)));
    if (size == 0) break;
    clear(at(w, k, 0), k + 1);
    set(e, k, makeReflector(v, size, taus + 8 * k));
    const tau = get(taus, k);
    if (tau == 0) continue;
    clear(y, size);
    for (let i = 0; i < size; i++) multiplyRow(y + 8 * i, at(rest, i, i), v + 8 * i, size - i);
    divide(y, -1 / tau, size);
    addScaled(y, (-tau / 2) * dot(y, v, size), v, size);
    for (let i = 0; i < size; i++) updateRow(at(rest, i, i), v + 8 * i, y + 8 * i, size - i);
  }
}

/** What one row of an upper triangle, from the diagonal on, adds to y = (the symmetric matrix)·v. */
function multiplyRow(y: usize, row: usize, v: usize, n: i32): void {
  const head = get(v, 0), heads = f64x2.splat(head);
  let even = f64x2.splat(0), odd = even, j = 8;
  for (; j + 32 <= 8 * n; j += 32) {
    const a = v128.load(row + j), b = v128.load(row + j, 16);
    even = madd<f64>(a, v128.load(v + j), even);
    odd = madd<f64>(b, v128.load(v + j, 16), odd);
    v128.store(y + j, madd<f64>(a, heads, v128.load(y + j)));
    v128.store(y + j, madd<f64>(b, heads, v128.load(y + j, 16)), 16);
  }
  let sum = get(row, 0) * head + sumOfLanes(f64x2.add(even, odd));
  for (j >>= 3; j < n; j++) {
    sum += get(row, j) * get(v, j);
    set(y, j, get(y, j) + get(row, j) * head);
  }
  set(y, 0, get(y, 0) + sum);
}

/** row += v[0]·y + y[0]·v */
function updateRow(row: usize, v: usize, y: usize, n: i32): void {
  const vHead = v128.load64_splat(v), yHead = v128.load64_splat(y);
  for (let j = 0; j + 16 <= 8 * n; j += 16) {
    v128.store(row + j, madd<f64>(vHead, v128.load(y + j), madd<f64>(yHead, v128.load(v + j), v128.load(row + j))));
  }
  if (n & 1) set(row, n - 1, get(row, n - 1) + get(y, 0) * get(v, n - 1) + get(v, 0) * get(y, n - 1));
}
