/** Products and views. They are written with the other ops, so WebGPU has them too. */

import { checkInteger, checkOptions } from "../base/checks.js";
import { isInteger } from "../base/dtype.js";
import { ShapeError } from "../base/errors.js";
import { broadcastTo, formatShape, type Shape, select } from "../base/layout.js";
import { checkTensor } from "../tensor/memory/storage-ref.js";
import { Call, OUT } from "../tensor/methods/call.js";
import { checkAxis } from "../tensor/methods/checks.js";
import { tensordot as contract } from "../tensor/methods/einsum.js";
import type { AxisOptions, TensordotOptions } from "../tensor/methods/options.js";
import { resultDType } from "../tensor/methods/promotion.js";
import { broadcastShape } from "../tensor/methods/views.js";
import { checkOperands, inDType, scoped } from "../tensor/operands.js";
import type { PackedWeights } from "../tensor/packed-weights.js";
import { type OutOptions, resultOf, type ScaledOptions, type Tensor } from "../tensor/tensor.js";
import { checkMatrices } from "./checks.js";
import { inv } from "./solve.js";

/** The options of `diagonal` and `trace`. */
export interface DiagonalOptions {
  /** How many places above the main diagonal; 0 by default. */
  readonly offset?: number;
}

/** The same as `a.matmul(b)`. */
export function matmul(a: Tensor, b: Tensor | PackedWeights, options?: ScaledOptions): Tensor {
  checkOperands("matmul", a);
  return a.matmul(b, options);
}

/** The same as `engine.tensordot(a, b)`. */
export function tensordot(a: Tensor, b: Tensor, options?: TensordotOptions & OutOptions): Tensor {
  const device = checkOperands("tensordot", a);
  return resultOf(device, contract(device, checkTensor(device, "tensordot", a), b, options), options);
}

/** A view with the last two axes exchanged. */
export function matrixTranspose(a: Tensor): Tensor {
  checkOperands("matrixTranspose", a);
  checkMatrices("matrixTranspose", a.shape);
  return a.transpose(-2, -1);
}

/** A view of the diagonal of each matrix. */
export function diagonal(a: Tensor, options?: DiagonalOptions): Tensor {
  checkOperands("diagonal", a);
  return a.diagonal(checkOptions("diagonal", options, ["offset"]).offset);
}

/** The sum of the diagonal of each matrix. */
export function trace(a: Tensor, options?: DiagonalOptions & OutOptions): Tensor {
  const { offset = 0, out } = checkOptions("trace", options, ["offset", "out"]);
  return scoped("trace", [a], () => {
    checkMatrices("trace", a.shape);
    return a.diagonal(checkInteger("trace: offset", offset)).sum({ axis: -1, out });
  });
}

/** The matrix of a[i]·b[j], for two vectors. */
export function outer(a: Tensor, b: Tensor, options?: OutOptions): Tensor {
  const { out } = checkOptions("outer", options, OUT);
  return scoped("outer", [a, b], () => {
    if (a.rank === 1 && b.rank === 1) return a.unsqueeze(1).mul(b, { out });
    throw new ShapeError(`outer needs two vectors, not shapes ${formatShape(a.shape)} and ${formatShape(b.shape)}`);
  });
}

/** The shape that two batches of vectors broadcast to, and the vectors' axis in it. That axis itself must not broadcast. */
function alignVectors(call: string, a: Shape, b: Shape, axis = -1): { shape: Shape; at: number } {
  const shape = broadcastShape(call, [a, b]);
  const at = checkAxis(call, axis, shape);
  if (a.at(at - shape.length) === b.at(at - shape.length)) return { shape, at };
  throw new ShapeError(`${call}: shapes ${formatShape(a)} and ${formatShape(b)} differ along axis ${axis}`);
}

/** The dot products of the vectors along `axis`, by default the last. The other axes broadcast. */
export function vecdot(a: Tensor, b: Tensor, options?: AxisOptions & OutOptions): Tensor {
  const { axis, out } = checkOptions("vecdot", options, ["axis", "out"]);
  checkOperands("vecdot", a, b);
  return a.dot(b, { axis: alignVectors("vecdot", a.shape, b.shape, axis).at, out });
}

/** The cross products of the vectors of length 3 along `axis`, by default the last. The other axes broadcast. */
export function cross(a: Tensor, b: Tensor, options?: AxisOptions & OutOptions): Tensor {
  const { axis, out } = checkOptions("cross", options, ["axis", "out"]);
  const call = new Call(checkOperands("cross", a, b), "cross");
  const { shape, at } = alignVectors("cross", a.shape, b.shape, axis);
  if (shape[at] !== 3) throw new ShapeError(`cross needs vectors of length 3, not ${shape[at]}`);
  const [target, views] = [call.optionalTarget(out), [call.viewOf(a), call.viewOf(b)]];
  const dtype = resultDType(call, views, target);
  const result = call.result(target, shape, dtype);
  const [x, y] = views.map((view) => broadcastTo(call.input(view, dtype), shape));
  const product = (i: number, j: number) =>
    call.map("mul", call.scratch(shape.toSpliced(at, 1), dtype), select(x, at, i % 3), select(y, at, j % 3));
  for (let i = 0; i < 3; i++) call.map("sub", select(result, at, i), product(i + 1, i + 2), product(i + 2, i + 1));
  return resultOf(call.device, call.finish(result), { out });
}

/**
 * A square matrix to an integer power, by repeated squaring, in floating point.
 *
 * @throws LinearAlgebraError if the power is negative and a matrix is singular.
 */
export function matrixPower(a: Tensor, power: number): Tensor {
  return scoped("matrixPower", [a], (device) => {
    checkMatrices("matrixPower", a.shape, true);
    const dtype = isInteger(a.dtype) ? device.widestFloat : a.dtype;
    if (checkInteger("matrixPower: the power", power) === 0 || power === 1) {
      const result = a.cast(dtype);
      if (power === 0) result.fill(0).diagonal().fill(1);
      return result;
    }
    const base = power < 0 ? inv(a) : inDType(a, dtype);
    let result = base;
    for (const bit of Math.abs(power).toString(2).slice(1)) {
      result = result.matmul(result);
      if (bit === "1") result = result.matmul(base);
    }
    return result;
  });
}
