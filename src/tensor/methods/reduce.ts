/** Reductions over any axes. The ops work on trailing axes, so views move the chosen ones there. */

import { checkFinite, checkFlag, checkOptions } from "../../base/checks.js";
import type { DType } from "../../base/dtype.js";
import { LimitError, ShapeError } from "../../base/errors.js";
import { broadcastTo, formatShape, permute, reshape, type Shape, sameNumbers, sizeOf } from "../../base/layout.js";
import type { Scaling } from "../../ops/builder.js";
import type { ReduceFunction } from "../../ops/defs/reduce.js";
import type { Formula } from "../../ops/elementwise.js";
import type { View } from "../../ops/view.js";
import { type Device, MAX_ELEMENTS } from "../memory/device.js";
import { Call, type Out } from "./call.js";
import { checkAxes } from "./checks.js";
import { emitFormula, nonzeroMask } from "./elementwise.js";
import { checkScaling, resultDType, scales, sumDType } from "./promotion.js";
import { emitSum } from "./sums.js";
import { broadcastShape } from "./views.js";

/** The options of every reduction. */
export interface Axes extends Out {
  readonly axis?: number | readonly number[];
  readonly keepDims?: boolean;
}

export const REDUCE = ["axis", "keepDims", "out"] as const;
const SCALED_REDUCE = [...REDUCE, "alpha", "beta"] as const;

/** A call that reduces some axes of inputs of one shape. */
export class Reduction extends Call {
  readonly out: View | undefined;
  /** How many elements go into each result. */
  readonly count: number;
  /** The shape of the result, with or without the reduced axes as the caller asked. */
  readonly shape: Shape;
  readonly #inputShape: Shape;
  /** The shape of the result with the reduced axes as 1. */
  readonly #fullShape: Shape;
  readonly #kept: readonly number[];
  /** The axes that are kept, then those that are reduced. */
  readonly #order: readonly number[];

  constructor(device: Device, name: string, inputShape: Shape, { axis, keepDims, out }: Axes) {
    super(device, name);
    const all = inputShape.map((_, at) => at);
    const named = axis === undefined ? all : checkAxes(name, Array.isArray(axis) ? axis : [axis], inputShape);
    const reduced = all.filter((at) => named.includes(at));
    const kept = all.filter((at) => !named.includes(at));
    this.#inputShape = inputShape;
    this.#fullShape = inputShape.map((length, at) => (named.includes(at) ? 1 : length));
    this.#kept = kept;
    this.#order = kept.concat(reduced);
    this.out = this.optionalTarget(out);
    this.count = sizeOf(reduced.map((at) => inputShape[at]));
    // Inputs that broadcast against each other can make more terms than either has elements.
    if (this.count > MAX_ELEMENTS && !inputShape.includes(0)) {
      throw new LimitError(`${name}: ${this.count} terms for each result are past the limit of ${MAX_ELEMENTS}`);
    }
    this.shape = checkFlag(`${name}: keepDims`, keepDims) ? this.#fullShape : kept.map((at) => inputShape[at]);
  }

  /** Reduces the chosen axes of `inputs` into `out`, which has the result's shape. A sum takes inputs of any dtype. */
  over(fn: ReduceFunction, out: View, inputs: readonly View[], scaling?: Scaling): View {
    const moved = inputs.map((input) => this.withReducedLast(input));
    const kept = out.shape.length > this.#kept.length ? permute(out, this.#kept) : out;
    if (fn === "sum" || fn === "dot" || fn === "squaredDistance") emitSum(this, fn, kept, moved, scaling);
    else this.reduce(fn, kept, moved);
    return out;
  }

  withReducedLast(input: View): View {
    return permute(broadcastTo(input, this.#inputShape), this.#order);
  }

  /** Reshapes contiguous `values`, one for each result, to broadcast against the inputs. */
  alongside(values: View): View {
    return reshape(values, this.#fullShape) as View;
  }
}

function scaledSum(device: Device, fn: "sum" | "dot", inputs: readonly View[], options: Axes & Scaling): View {
  const shapes = inputs.map(({ shape }) => shape);
  const call = new Reduction(device, fn, broadcastShape(fn, shapes), options);
  const scaling = checkScaling(fn, options);
  const dtype = sumDType(call, inputs, call.out, scales(scaling));
  const result = call.result(call.out, call.shape, dtype, scaling.beta);
  const terms = inputs.map((input) => call.input(input));
  call.over(fn, result, terms, scaling);
  if (call.out?.dtype === "int32") call.requireInt32(result);
  return call.finish(result);
}

export function sum(device: Device, input: View, options?: Axes & Scaling): View {
  return scaledSum(device, "sum", [input], checkOptions("sum", options, SCALED_REDUCE));
}

export function dot(device: Device, a: View, b: View, options?: Axes & Scaling): View {
  const checked = checkOptions("dot", options, SCALED_REDUCE);
  if (checked.axis === undefined && !(a.shape.length === 1 && sameNumbers(a.shape, b.shape))) {
    throw new ShapeError(
      `dot: shapes ${formatShape(a.shape)} and ${formatShape(b.shape)} are not vectors of one length. ` +
        "Name the axis to sum over, or use matmul for a matrix product",
    );
  }
  return scaledSum(device, "dot", [a, b], checked);
}

export function extreme(device: Device, fn: "min" | "max", input: View, options?: Axes): View {
  const call = new Reduction(device, fn, input.shape, checkOptions(fn, options, REDUCE));
  const dtype = resultDType(call, [input], call.out);
  return call.finish(call.over(fn, call.result(call.out, call.shape, dtype), [call.input(input, dtype)]));
}

export function argExtreme(device: Device, fn: "argmin" | "argmax", input: View, options?: Axes): View {
  const call = new Reduction(device, fn, input.shape, checkOptions(fn, options, REDUCE));
  return call.finish(call.over(fn, call.result(call.out, call.shape, "int32"), [call.input(input)]));
}

export function countNonzero(device: Device, input: View, options?: Axes): View {
  const call = new Reduction(device, "countNonzero", input.shape, checkOptions("countNonzero", options, REDUCE));
  return call.finish(call.over("sum", call.result(call.out, call.shape, "int32"), [nonzeroMask(call, input, "int32")]));
}

/** Over no elements, the least and the greatest int32 give the right answers too. */
export function truth(device: Device, name: "all" | "any", input: View, options?: Axes): View {
  const call = new Reduction(device, name, input.shape, checkOptions(name, options, REDUCE));
  const mask = nonzeroMask(call, input, "int32");
  const found = call.over(name === "all" ? "min" : "max", call.scratch(call.shape, "int32"), [mask]);
  return call.finish(call.map("less", call.result(call.out, call.shape, "int32"), 0, found));
}

/** Sets up a reduction whose result is a float. `values` is the input, safe to read and still in its own dtype. */
export function floatReduction(device: Device, name: string, input: View, options: Axes) {
  const call = new Reduction(device, name, input.shape, options);
  const dtype = sumDType(call, [input], call.out, true);
  return { call, result: call.result(call.out, call.shape, dtype), values: call.input(input) };
}

/** Divides, since a sum times a rounded 1/count is often one unit off. */
function emitMean(call: Reduction, out: View, values: View): View {
  return call.map("div", out, call.over("sum", out, [values]), call.count);
}

export function mean(device: Device, input: View, options?: Axes): View {
  const { call, result, values } = floatReduction(device, "mean", input, checkOptions("mean", options, REDUCE));
  return call.finish(emitMean(call, result, values));
}

/** Two passes, since the one-pass formula cancels badly when the mean is large. */
export function spread(
  device: Device,
  name: "variance" | "std",
  input: View,
  options?: Axes & { correction?: number },
): View {
  const { correction = 0, ...rest } = checkOptions(name, options, [...REDUCE, "correction"]);
  const { call, result, values } = floatReduction(device, name, input, rest);
  const scratch = () => call.scratch(result.shape, result.dtype);
  const means = emitMean(call, scratch(), values);
  const squares = call.over("squaredDistance", scratch(), [values, call.alongside(means)]);
  const divisor = call.count - checkFinite(`${name}: correction`, correction);
  // With `where`, the gradient of a deviation of 0 is 0 and not NaN.
  const variance: Formula = ["div", "a", divisor > 0 ? divisor : Number.NaN];
  return call.finish(
    emitFormula(
      call,
      result,
      name === "std" ? ["sqrt", ["where", "a", variance, divisor > 0 ? 0 : Number.NaN]] : variance,
      squares,
    ),
  );
}

/** The terms are shifted by the greatest, which is kept finite so that infinities do not cancel. */
export function logSumExp(device: Device, input: View, options?: Axes): View {
  const call = new Reduction(device, "logSumExp", input.shape, checkOptions("logSumExp", options, REDUCE));
  const dtype = resultDType(call, [input], call.out, true);
  const values = call.input(input, dtype);
  const [greatest, shift, sums] = [0, 1, 2].map(() => call.scratch(call.shape, dtype));
  call.map("clamp", shift, call.over("max", greatest, [values]), -greatestFloat(dtype), greatestFloat(dtype));
  const terms = emitFormula(
    call,
    call.scratch(input.shape, dtype),
    ["exp", ["sub", "a", "b"]],
    values,
    call.alongside(shift),
  );
  const result = call.result(call.out, call.shape, dtype);
  return call.finish(emitFormula(call, result, ["add", ["log", "a"], "b"], call.over("sum", sums, [terms]), shift));
}

export function greatestFloat(dtype: DType): number {
  return dtype === "float64" ? Number.MAX_VALUE : 2 ** 128 - 2 ** 104;
}
