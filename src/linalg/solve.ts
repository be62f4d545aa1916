/** Square systems, inverses and determinants. */

import { checkFlag, checkOptions } from "../base/checks.js";
import { broadcastTo, permute, reshape, sizeOf, unsqueeze } from "../base/layout.js";
import { eliminationWork, type SolveTriangularOp } from "../ops/defs/linalg/elimination.js";
import type { View } from "../ops/view.js";
import { OUT } from "../tensor/methods/call.js";
import { broadcastShape } from "../tensor/methods/views.js";
import type { OutOptions, Tensor } from "../tensor/tensor.js";
import { checkRightSide } from "./checks.js";
import type { TriangleOptions } from "./decompose.js";
import { Factorization } from "./factorization.js";

/** The options of `solveTriangular`. */
export interface SolveTriangularOptions extends TriangleOptions {
  /** Whether to take the diagonal as ones, whatever it holds. */
  readonly unitDiagonal?: boolean;
}

type Method = { readonly kind: "solve" } | Pick<SolveTriangularOp, "kind" | "upper" | "unitDiagonal">;

/**
 * The x for which a·x = b. `b` is one vector, or matrices whose batch axes broadcast with those of `a`.
 *
 * @throws LinearAlgebraError if a matrix is singular.
 */
export function solve(a: Tensor, b: Tensor, options?: OutOptions): Tensor {
  const { out } = checkOptions("solve", options, OUT);
  return finishSolve(new Factorization("solve", [a, b], "square", out), { kind: "solve" });
}

/**
 * As `solve`, for the lower or upper triangle of `a`. To solve with its transpose, pass `matrixTranspose(a)` and name
 * the other triangle.
 *
 * @throws LinearAlgebraError if a diagonal holds 0.
 */
export function solveTriangular(a: Tensor, b: Tensor, options?: SolveTriangularOptions): Tensor {
  const { out, upper, unitDiagonal } = checkOptions("solveTriangular", options, ["upper", "unitDiagonal", "out"]);
  return finishSolve(new Factorization("solveTriangular", [a, b], "square", out), {
    kind: "solveTriangular",
    upper: checkFlag("solveTriangular: upper", upper),
    unitDiagonal: checkFlag("solveTriangular: unitDiagonal", unitDiagonal),
  });
}

function finishSolve(call: Factorization, method: Method): Tensor {
  const [left, given] = call.views;
  checkRightSide(call.name, left.shape, given.shape);
  const right = given.shape.length === 1 ? unsqueeze(given, 1) : given;
  const batch = broadcastShape(`${call.name}: the batch axes`, [call.batch, right.shape.slice(0, -2)]);
  const shape = [...batch, ...given.shape.slice(-2)];
  const emit = (a: View, b: View) => {
    const out = call.temporary(b.shape);
    call.emit({ ...method, out, a, b, count: a.shape[0], work: call.work(eliminationWork(a, out)) });
    return out;
  };
  if (sizeOf(call.batch) !== 1 || sizeOf(batch) <= 1) {
    return call.returnOne(reshape(emit(call.stack(left, batch), call.stack(right, batch)), shape) as View);
  }

  // One matrix is factored once, with all the right-hand sides side by side.
  const rowsFirst = (view: View) => permute(view, [batch.length, ...batch.keys(), batch.length + 1]);
  const result = call.temporary([...batch, ...right.shape.slice(-2)]);
  const sides = rowsFirst(broadcastTo(right, result.shape));
  const joined = call.evaluate(sides.shape, sides);
  const x = emit(call.stack(), reshape(joined, [1, call.rows, sizeOf(sides.shape.slice(1))]) as View);
  call.map("copy", rowsFirst(result), reshape(x, sides.shape) as View);
  return call.returnOne(reshape(result, shape) as View);
}

/**
 * The inverse. To multiply by it, `solve` is faster and more accurate.
 *
 * @throws LinearAlgebraError if a matrix is singular.
 */
export function inv(a: Tensor, options?: OutOptions): Tensor {
  const call = new Factorization("inv", [a], "square", checkOptions("inv", options, OUT).out);
  const [stack, out] = [call.stack(), call.output(call.rows, call.rows)];
  call.emit({ kind: "solve", out, a: stack, count: stack.shape[0], work: call.work(eliminationWork(stack, out)) });
  return call.tensor(out);
}

function emitDeterminant(call: Factorization, sign?: View): View {
  const [a, out] = [call.stack(), call.output()];
  call.emit({ kind: "determinant", out, sign, a, count: a.shape[0], work: call.work(eliminationWork(a)) });
  return out;
}

/** The determinant. That of a large matrix is often past the dtype's range, which `slogdet` avoids. */
export function det(a: Tensor, options?: OutOptions): Tensor {
  const call = new Factorization("det", [a], "square", checkOptions("det", options, OUT).out);
  return call.tensor(emitDeterminant(call));
}

/** The sign of the determinant, and the logarithm of its magnitude: 0 and −∞ where it is 0. */
export function slogdet(a: Tensor): { sign: Tensor; logAbsDet: Tensor } {
  const call = new Factorization("slogdet", [a], "square");
  const signs = call.output();
  const [sign, logAbsDet] = call.tensors(signs, emitDeterminant(call, signs));
  return { sign, logAbsDet };
}
