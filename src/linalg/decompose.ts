/** The factorisations whose factors are the result. */

import { checkChoice, checkFlag, checkOptions } from "../base/checks.js";
import { eliminationWork } from "../ops/defs/linalg/elimination.js";
import { qrWork } from "../ops/defs/linalg/qr.js";
import { eighWork, svdWork } from "../ops/defs/linalg/spectral.js";
import type { View } from "../ops/view.js";
import { OUT } from "../tensor/methods/call.js";
import type { OutOptions, Tensor } from "../tensor/tensor.js";
import { Factorization } from "./factorization.js";

/** The options of `eigh`. */
export interface EighOptions {
  /** Whether to read the upper triangle. By default the lower is read. The other may hold anything. */
  readonly upper?: boolean;
}

/** The options of the calls that read one triangle of a matrix, and have one result. */
export interface TriangleOptions extends EighOptions, OutOptions {}

/** The options of `qr`. */
export interface QrOptions {
  /** For an m × n matrix, `q` has min(m, n) columns if "reduced", as by default, and m if "complete". */
  readonly mode?: "reduced" | "complete";
}

/** The options of `svd`. */
export interface SvdOptions {
  /** Whether `u` and `vt` are square. By default they have only a column, and a row, for each singular value. */
  readonly fullMatrices?: boolean;
}

/**
 * The lower triangular l for which l·lᵀ = a, where `a` is symmetric. With `upper`, its transpose.
 *
 * @throws LinearAlgebraError if a matrix is not positive definite, or not finite.
 */
export function cholesky(a: Tensor, options?: TriangleOptions): Tensor {
  const checked = checkOptions("cholesky", options, ["upper", "out"]);
  const call = new Factorization("cholesky", [a], "square", checked.out);
  const upper = checkFlag("cholesky: upper", checked.upper);
  const [stack, out] = [call.stack(), call.output(call.rows, call.rows)];
  call.emit({ kind: "cholesky", out, a: stack, upper, count: stack.shape[0], work: call.work(eliminationWork(stack)) });
  return call.tensor(out);
}

/** q·r = a, where `q` has orthonormal columns and `r` is upper triangular. The signs are NumPy's. */
export function qr(a: Tensor, options?: QrOptions): { q: Tensor; r: Tensor } {
  const { mode = "reduced" } = checkOptions("qr", options, ["mode"]);
  checkChoice("qr: mode", mode, ["reduced", "complete"]);
  const call = new Factorization("qr", [a], "any");
  const k = mode === "complete" ? call.rows : Math.min(call.rows, call.columns);
  const [stack, out, triangle] = [call.stack(), call.output(call.rows, k), call.output(k, call.columns)];
  call.emit({ kind: "qr", out, r: triangle, a: stack, count: stack.shape[0], work: call.work(qrWork(stack, k)) });
  const [q, r] = call.tensors(out, triangle);
  return { q, r };
}

function emitEigh(call: Factorization, triangle: boolean | undefined, vectors?: View): View {
  const [a, out, upper] = [call.stack(), call.output(call.rows), checkFlag(`${call.name}: upper`, triangle)];
  call.emit({ kind: "eigh", out, vectors, a, upper, count: a.shape[0], work: call.work(eighWork(a, vectors)) });
  return out;
}

/**
 * The eigenvalues of a symmetric matrix, ascending, and its orthonormal eigenvectors as columns. The largest element
 * of each is positive.
 *
 * @throws LinearAlgebraError if a matrix is not finite.
 */
export function eigh(a: Tensor, options?: EighOptions): { values: Tensor; vectors: Tensor } {
  const { upper } = checkOptions("eigh", options, ["upper"]);
  const call = new Factorization("eigh", [a], "square");
  const columns = call.output(call.rows, call.rows);
  const [values, vectors] = call.tensors(emitEigh(call, upper, columns), columns);
  return { values, vectors };
}

/** The `values` of `eigh`, in less time. */
export function eigvalsh(a: Tensor, options?: TriangleOptions): Tensor {
  const { upper, out } = checkOptions("eigvalsh", options, ["upper", "out"]);
  const call = new Factorization("eigvalsh", [a], "square", out);
  return call.tensor(emitEigh(call, upper));
}

function emitSvd(call: Factorization, u?: View, vt?: View): View {
  const [a, out] = [call.stack(), call.output(Math.min(call.rows, call.columns))];
  call.emit({ kind: "svd", out, u, vt, a, count: a.shape[0], work: call.work(svdWork(a, u, vt)) });
  return out;
}

/**
 * u·diag(s)·vt = a, with the singular values `s` descending. The columns of `u` and the rows of `vt` are orthonormal, and
 * the largest element of each such row is positive.
 *
 * @throws LinearAlgebraError if a matrix is not finite.
 */
export function svd(a: Tensor, options?: SvdOptions): { u: Tensor; s: Tensor; vt: Tensor } {
  const isFull = checkFlag("svd: fullMatrices", checkOptions("svd", options, ["fullMatrices"]).fullMatrices);
  const call = new Factorization("svd", [a], "any");
  const { rows, columns } = call;
  const k = Math.min(rows, columns);
  const [left, right] = [call.output(rows, isFull ? rows : k), call.output(isFull ? columns : k, columns)];
  const [u, s, vt] = call.tensors(left, emitSvd(call, left, right), right);
  return { u, s, vt };
}

/** The `s` of `svd`, in less time. */
export function svdvals(a: Tensor, options?: OutOptions): Tensor {
  const call = new Factorization("svdvals", [a], "any", checkOptions("svdvals", options, OUT).out);
  return call.tensor(emitSvd(call));
}
