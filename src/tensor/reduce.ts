/** Reductions over any axes, and softmax along one. The ops work on trailing axes, so views move the chosen ones there. */

import { checkFinite, checkFlag, checkNumber, checkOptions } from "../base/checks.js";
import { ArgumentError, ShapeError } from "../base/errors.js";
import { broadcastTo, formatShape, permute, reshape, type Shape, sameNumbers, sizeOf } from "../base/layout.js";
import type { View } from "../ops/view.js";
import { Call } from "./call.js";
import { checkAxes, checkAxis } from "./checks.js";
import type { Device } from "./device.js";
import { nonzeroMask } from "./elementwise.js";
import type { AxisOptions, NormOptions, OutOptions, ReduceOptions, ScaledOptions, VarianceOptions } from "./options.js";
import { checkScaling, promote, resultDType, scales } from "./promotion.js";
import { readNow } from "./transfer.js";
import { broadcastShape, moveToEnd } from "./views.js";

const REDUCE = ["axis", "keepDims", "out"] as const;
const SCALED_REDUCE = [...REDUCE, "alpha", "beta"] as const;

/** A call that reduces some axes of inputs of one shape. */
class Reduction extends Call {
  readonly out: View | undefined;
  /** How many elements go into each result. */
  readonly count: number;
  /** The shape of the result, with or without the reduced axes as the caller asked. */
  readonly shape: Shape;
  readonly #axes: readonly number[];
  readonly #keepDims: boolean;
  readonly #inputShape: Shape;

  constructor(device: Device, name: string, inputShape: Shape, { axis, keepDims, out }: ReduceOptions) {
    super(device, name);
    const listed = axis === undefined ? [...inputShape.keys()] : Array.isArray(axis) ? axis : [axis];
    const axes = checkAxes(name, listed, inputShape).sort((a, b) => a - b);
    this.#axes = axes;
    this.#inputShape = inputShape;
    this.#keepDims = checkFlag(`${name}: keepDims`, keepDims);
    this.out = this.optionalTarget(out);
    this.count = sizeOf(axes.map((at) => inputShape[at]));
    this.shape = inputShape.flatMap((length, at) => (!axes.includes(at) ? length : this.#keepDims ? 1 : []));
  }

  /** `reduce`, for an `out` of the result's shape and inputs with their axes where the caller has them. */
  over(...[fn, out, inputs, scaling]: Parameters<Call["reduce"]>): View {
    const keptAxes = [...out.shape.keys()].filter((at) => !(this.#keepDims && this.#axes.includes(at)));
    const moved = inputs.map((input) => moveToEnd(broadcastTo(input, this.#inputShape), this.#axes));
    this.reduce(fn, permute(out, keptAxes), moved, scaling);
    return out;
  }

  /** Contiguous values, one for each result, in a shape that broadcasts against the inputs. */
  alongside(values: View): View {
    return reshape(
      values,
      this.#inputShape.map((length, at) => (this.#axes.includes(at) ? 1 : length)),
    ) as View;
  }
}

function scaledSum(
  device: Device,
  fn: "sum" | "dot",
  inputs: readonly View[],
  options: ReduceOptions & ScaledOptions,
): View {
  const call = new Reduction(
    device,
    fn,
    broadcastShape(
      fn,
      inputs.map(({ shape }) => shape),
    ),
    options,
  );
  const scaling = checkScaling(fn, options);
  const dtype = resultDType(fn, inputs, call.out, scales(scaling));
  const result = call.result(call.out, call.shape, dtype, scaling.beta);
  return call.finish(
    call.over(
      fn,
      result,
      inputs.map((input) => call.input(input, dtype)),
      scaling,
    ),
  );
}

export function sum(device: Device, input: View, options?: ReduceOptions & ScaledOptions): View {
  return scaledSum(device, "sum", [input], checkOptions("sum", options, SCALED_REDUCE));
}

export function dot(device: Device, a: View, b: View, options?: ReduceOptions & ScaledOptions): View {
  const checked = checkOptions("dot", options, SCALED_REDUCE);
  if (checked.axis === undefined && !(a.shape.length === 1 && sameNumbers(a.shape, b.shape))) {
    throw new ShapeError(
      `dot: shapes ${formatShape(a.shape)} and ${formatShape(b.shape)} are not vectors of one length. ` +
        "Name the axis to sum over, or use matmul for a matrix product",
    );
  }
  return scaledSum(device, "dot", [a, b], checked);
}

export function extreme(device: Device, fn: "min" | "max", input: View, options?: ReduceOptions): View {
  const call = new Reduction(device, fn, input.shape, checkOptions(fn, options, REDUCE));
  const dtype = resultDType(fn, [input], call.out);
  return call.finish(call.over(fn, call.result(call.out, call.shape, dtype), [call.input(input, dtype)]));
}

export function argExtreme(device: Device, fn: "argmin" | "argmax", input: View, options?: ReduceOptions): View {
  const call = new Reduction(device, fn, input.shape, checkOptions(fn, options, REDUCE));
  return call.finish(call.over(fn, call.result(call.out, call.shape, "int32"), [call.input(input)]));
}

export function countNonzero(device: Device, input: View, options?: ReduceOptions): View {
  const call = new Reduction(device, "countNonzero", input.shape, checkOptions("countNonzero", options, REDUCE));
  return call.finish(call.over("sum", call.result(call.out, call.shape, "int32"), [nonzeroMask(call, input, "int32")]));
}

/** The start of a reduction whose result is float whatever its input. */
function floatReduction(device: Device, name: string, input: View, options: ReduceOptions) {
  const call = new Reduction(device, name, input.shape, options);
  const dtype = resultDType(name, [input], call.out, true);
  return { call, result: call.result(call.out, call.shape, dtype), values: call.input(input, dtype) };
}

/** Divides, since a sum times a rounded 1/count is often one unit off. */
function emitMean(call: Reduction, out: View, values: View): View {
  return call.map("div", out, call.over("sum", out, [values]), call.count);
}

export function mean(device: Device, input: View, options?: ReduceOptions): View {
  const { call, result, values } = floatReduction(device, "mean", input, checkOptions("mean", options, REDUCE));
  return call.finish(emitMean(call, result, values));
}

/** Two passes, since the one-pass formula cancels badly when the mean is large. */
export function variance(device: Device, input: View, options?: VarianceOptions): View {
  const { correction = 0, ...rest } = checkOptions("variance", options, [...REDUCE, "correction"]);
  const { call, result, values } = floatReduction(device, "variance", input, rest);
  const means = emitMean(call, call.scratch(result.shape, result.dtype), values);
  call.over("squaredDistance", result, [values, call.alongside(means)]);
  const divisor = call.count - checkFinite("variance: correction", correction);
  return call.finish(call.map("div", result, result, divisor > 0 ? divisor : Number.NaN));
}

export function norm(device: Device, input: View, options?: NormOptions): View {
  const { p = 2, ...rest } = checkOptions("norm", options, [...REDUCE, "p"]);
  if (!(checkNumber("norm: p", p) >= 0)) throw new ArgumentError(`norm: p must be from 0 to Infinity, not ${p}`);
  const { call, result, values } = floatReduction(device, "norm", input, rest);
  const { dtype } = result;
  if (call.count === 0) return call.finish(call.map("copy", result, 0));
  if (p === 0) return call.finish(call.over("sum", result, [nonzeroMask(call, values, dtype)]));
  if (p === 2) return call.finish(call.map("sqrt", result, call.over("dot", result, [values, values])));
  const sizes = call.map("abs", call.scratch(values.shape, dtype), values);
  if (p === 1 || p === Infinity) return call.finish(call.over(p === 1 ? "sum" : "max", result, [sizes]));
  // High powers of ordinary values overflow, so they are taken of fractions of the largest.
  const largest = call.over("max", call.scratch(result.shape, dtype), [sizes]);
  call.map("clamp", largest, largest, ...NORMAL_RANGE[dtype === "float64" ? dtype : "float32"]);
  call.map("pow", sizes, call.map("div", sizes, sizes, call.alongside(largest)), p);
  call.map("pow", result, call.over("sum", result, [sizes]), 1 / p);
  return call.finish(call.map("mul", result, result, largest));
}

/** Powers of two near the ends of each type, which keep a scale away from 0 and infinity. */
const NORMAL_RANGE = { float32: [2 ** -126, 2 ** 126], float64: [2 ** -1022, 2 ** 1022] } as const;

/** Whether ‖a − b‖ ≤ tolerance·‖a‖ */
export function approxEqual(device: Device, a: View, b: View, tolerance: number): boolean {
  if (checkFinite("approxEqual: the tolerance", tolerance) < 0) {
    throw new ArgumentError(`approxEqual: the tolerance must not be negative, but is ${tolerance}`);
  }
  if (!sameNumbers(a.shape, b.shape)) {
    throw new ShapeError(`approxEqual: shapes ${formatShape(a.shape)} and ${formatShape(b.shape)} differ`);
  }
  const call = new Call(device, "approxEqual");
  // Float64 holds every int32, and the square of every float32.
  const dtype = device.backend.dtypes.includes("float64") ? "float64" : promote([a, b], true);
  const [x, y] = [call.input(a, dtype), call.input(b, dtype)];
  const squares = call.result(undefined, [2], dtype);
  call.reduce("squaredDistance", { ...squares, shape: [], strides: [] }, [x, y]);
  call.reduce("dot", { ...squares, offset: 1, shape: [], strides: [] }, [x, x]);
  const computed = call.finish(squares);
  try {
    const [distance, size] = readNow(device, "approxEqual", computed);
    return distance < Infinity && Math.sqrt(distance) <= tolerance * Math.sqrt(size);
  } finally {
    device.backend.free(computed.block);
  }
}

export function softmax(device: Device, log: boolean, input: View, options?: AxisOptions & OutOptions): View {
  const call = new Call(device, log ? "logSoftmax" : "softmax");
  const { axis = -1, out: target } = checkOptions(call.name, options, ["axis", "out"]);
  const at = checkAxis(call.name, axis, input.shape);
  const out = call.optionalTarget(target);
  const dtype = resultDType(call.name, [input], out, true);
  const result = call.result(out, input.shape, dtype);
  const from = moveToEnd(call.input(input, dtype, result), [at]);
  const to = moveToEnd(result, [at]);
  const matrix = [sizeOf(to.shape.slice(0, -1)), input.shape[at]];
  const [fromRows, toRows] = [reshape(from, matrix), reshape(to, matrix)];
  if (fromRows && toRows) call.emit({ kind: "softmax", out: toRows, input: fromRows, log });
  else {
    const dense = call.map("copy", call.scratch(from.shape, dtype), from);
    const rows = reshape(dense, matrix) as View;
    call.emit({ kind: "softmax", out: rows, input: rows, log });
    call.map("copy", to, dense);
  }
  return call.finish(result);
}
