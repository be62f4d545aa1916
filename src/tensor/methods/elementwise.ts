/** Functions of one element from each operand, with NumPy's broadcasting. */

import { checkNumber, checkOptions, isInt32 } from "../../base/checks.js";
import { describe } from "../../base/describe.js";
import { type DType, isInteger } from "../../base/dtype.js";
import { ArgumentError } from "../../base/errors.js";
import { broadcastTo, type Shape, sameNumbers } from "../../base/layout.js";
import type { Scaling } from "../../ops/builder.js";
import { ELEMENTWISE, type Formula, type MapFunction } from "../../ops/elementwise.js";
import type { Application, Expression } from "../../ops/expression.js";
import type { View } from "../../ops/view.js";
import type { Device } from "../memory/device.js";
import { checkRef, checkTensor, refOf } from "../memory/storage-ref.js";
import { Call, OUT, type Out, SCALED } from "./call.js";
import { roundsIntegers } from "./host-data.js";
import { checkScaling, promote, resultDType, scales } from "./promotion.js";
import { broadcastShape } from "./views.js";

export type Input = View | number;

/** Their 1 or 0 is exact in every dtype, so any `out` can take it. */
const COMPARISONS: readonly MapFunction[] = ["equal", "notEqual", "less", "lessEqual"];

/** It names no infinity, so it holds for int32 too. */
export const IS_FINITE: Formula = ["equal", ["sub", "a", "a"], 0];

export function inputOf(device: Device, call: string, operand: unknown): Input {
  if (typeof operand === "number") return operand;
  if (refOf(operand)) return checkTensor(device, call, operand);
  throw new ArgumentError(`${call} needs a tensor or a number, not ${describe(operand)}`);
}

/** Whether every input has the shape and dtype of `like`, and none can partly overlap `out`. */
function fitAsTheyAre(inputs: readonly Input[], like: View, out: View | undefined): boolean {
  for (let i = 0; i < inputs.length; i++) {
    const input = inputs[i];
    if (typeof input === "number") {
      if (like.dtype === "int32" && !isInt32(input)) return false;
    } else if (input !== like) {
      if (input.dtype !== like.dtype || input.block === out?.block || !sameNumbers(input.shape, like.shape))
        return false;
    }
  }
  return true;
}

function shapeOf(call: Call, inputs: readonly Input[]): Shape {
  const shapes = inputs.filter((input) => typeof input !== "number").map(({ shape }) => shape);
  return broadcastShape(call.name, shapes);
}

/** The inputs, converted to the dtype of `result`, and copied if the call would overwrite them. */
function fitTo(result: View, call: Call, inputs: readonly Input[]): Input[] {
  return inputs.map((input) => (typeof input === "number" ? input : call.input(input, result.dtype, result)));
}

function prepare(call: Call, inputs: readonly Input[], out: View | undefined, dtype: DType, beta = 0) {
  const result = call.result(out, shapeOf(call, inputs), dtype, beta);
  return { result, operands: fitTo(result, call, inputs) };
}

/** fn(inputs), of which at least one is a view. */
export function map(device: Device, name: string, fn: MapFunction, inputs: readonly Input[], options?: Out): View {
  const target = checkOptions(name, options, OUT).out;
  const out = target === undefined ? undefined : checkRef(device, name, target).writableView(name);
  const like = out ?? ((typeof inputs[0] === "number" ? inputs[1] : inputs[0]) as View);
  // Most calls need no conversion, broadcast or copy, and on small tensors a program would cost more than the work.
  const computes = like.dtype === "int32" ? ELEMENTWISE[fn].integers : like.dtype !== "uint8";
  if (computes && fitAsTheyAre(inputs, like, out)) {
    if (!out) return mapIntoNew(device, fn, inputs, like);
    device.backend.run({ kind: "map", fn, out, inputs });
    return out;
  }
  const call = new Call(device, name);
  call.optionalTarget(target);
  if (COMPARISONS.includes(fn)) return compare(call, fn, inputs, out);
  const dtype = resultDType(call, inputs, out, !ELEMENTWISE[fn].integers);
  const { result, operands } = prepare(call, inputs, out, dtype);
  return call.finish(call.map(fn, result, ...operands));
}

/** Float32 would round large integers and so change the answer. Where it can, such a comparison is made in float64. */
function compare(call: Call, fn: MapFunction, inputs: readonly Input[], out: View | undefined): View {
  const dtype = promote(inputs);
  const rounds = dtype === "float32" && inputs.some((input) => typeof input !== "number" && input.dtype === "int32");
  const exact = rounds ? call.device.widestFloat : dtype;
  const result = call.result(out, shapeOf(call, inputs), dtype);
  const truth = exact === dtype ? result : call.scratch(result.shape, exact);
  return call.finish(call.map("copy", result, call.map(fn, truth, ...fitTo(truth, call, inputs))));
}

function mapIntoNew(device: Device, fn: MapFunction, inputs: readonly Input[], { shape, dtype }: View): View {
  return device.allocateWith(shape, dtype, (out) => device.backend.run({ kind: "map", fn, out, inputs }));
}

/** alpha·a·b + beta·out */
export function multiply(device: Device, a: View, b: Input, options?: Scaling & Out): View {
  const checked = checkOptions("mul", options, SCALED);
  if (!("alpha" in checked || "beta" in checked)) return map(device, "mul", "mul", [a, b], options);
  const scaling = checkScaling("mul", checked);
  const { alpha, beta } = scaling;
  const call = new Call(device, "mul");
  const out = call.optionalTarget(checked.out);
  const dtype = resultDType(call, [a, b], out, scales(scaling));
  const { result, operands } = prepare(call, [a, b], out, dtype, beta);
  const times = (input: Input, factor: number): Input => {
    if (typeof input === "number") return input * factor;
    return factor === 1 ? input : call.map("mul", call.scratch(input.shape, dtype), input, factor);
  };
  const factors = [operands[0], times(operands[1], alpha)];
  if (beta === 0) return call.finish(call.map("mul", result, ...factors));
  return call.finish(call.map("mulAdd", result, ...factors, times(result, beta)));
}

export function clamp(device: Device, input: View, min: Input, max: Input, options?: Out): View {
  if (typeof min === "number" && typeof max === "number" && !(min <= max)) {
    throw new ArgumentError(`clamp: ${min} to ${max} is not a range`);
  }
  // An open end is left out, so that it does not make an int32 tensor float.
  if (max === Infinity) return map(device, "clamp", "max", [input, min === -Infinity ? input : min], options);
  if (min === -Infinity) return map(device, "clamp", "min", [input, max], options);
  return map(device, "clamp", "clamp", [input, min, max], options);
}

/** 1 where `view` is not 0, in `dtype`. The test comes first, since converting could turn a small value into 0. */
export function nonzeroMask(call: Call, view: View, dtype: DType): View {
  return call.input(call.map("notEqual", call.scratch(view.shape, promote([view])), view, 0), dtype);
}

export function where(device: Device, condition: View, ifTrue: Input, ifFalse: Input, options?: Out): View {
  const call = new Call(device, "where");
  const out = call.optionalTarget(checkOptions("where", options, OUT).out);
  const bothNumbers = typeof ifTrue === "number" && typeof ifFalse === "number";
  // Two numbers take the condition's dtype, unless that is float32 and would change an integer.
  const like =
    bothNumbers && !(condition.dtype === "float32" && roundsIntegers([[ifTrue, ifFalse]])) ? [condition] : [];
  const dtype = resultDType(call, [...like, ifTrue, ifFalse], out);
  const mask = condition.dtype === dtype ? condition : nonzeroMask(call, condition, dtype);
  const { result, operands } = prepare(call, [mask, ifTrue, ifFalse], out, dtype);
  return call.finish(call.map("where", result, ...operands));
}

export function replace(device: Device, input: View, from: number, to: number, options?: Out): View {
  const call = new Call(device, "replace");
  const out = call.optionalTarget(checkOptions("replace", options, OUT).out);
  const dtype = resultDType(call, [input, checkNumber("replace: the new value", to)], out);
  // The match is made in the tensor's own dtype, where 0.1 means the value that 0.1 was stored as.
  const matches = call.scratch(input.shape, promote([input]));
  if (Number.isNaN(checkNumber("replace: the old value", from))) call.map("notEqual", matches, input, input);
  else if (isInteger(input.dtype) && !isInt32(from)) call.map("copy", matches, 0);
  else call.map("equal", matches, input, from);
  const { result, operands } = prepare(call, [matches, to, input], out, dtype);
  return call.finish(call.map("where", result, ...operands));
}

/** A function that is made of others, in one op. With `isTest` it gives 1 or 0, which any `out` can take. */
export function compose(
  device: Device,
  name: string,
  formula: Formula,
  inputs: readonly Input[],
  options?: Out,
  isTest = false,
): View {
  const call = new Call(device, name);
  const out = call.optionalTarget(checkOptions(name, options, OUT).out);
  const { result, operands } = prepare(call, inputs, out, isTest ? promote(inputs) : resultDType(call, inputs, out));
  return call.finish(emitFormula(call, result, formula, ...operands));
}

/** out = `formula` of the operands a, b and c, which are broadcast to its shape. */
export function emitFormula(call: Call, out: View, formula: Formula, ...operands: Input[]): View {
  const leaves = operands.map((input) => (typeof input === "number" ? input : broadcastTo(input, out.shape)));
  const expand = (part: Formula): Expression => {
    if (typeof part !== "object") return typeof part === "number" ? part : leaves["abc".indexOf(part)];
    return { fn: part[0] as MapFunction, inputs: (part.slice(1) as Formula[]).map(expand) };
  };
  call.emit({ kind: "map", out, ...(expand(formula) as Application) });
  return out;
}

/** Squares and cubes are products, which take a hundredth of the time. */
export function pow(device: Device, base: View, exponent: Input, options?: Out): View {
  if (!isInteger(base.dtype)) {
    if (exponent === 2) return map(device, "pow", "mul", [base, base], options);
    if (exponent === 3) return compose(device, "pow", ["mul", ["mul", "a", "a"], "a"], [base], options);
  }
  return map(device, "pow", "pow", [base, exponent], options);
}

/** A function of bits. It is computed in int32 whatever `out` is. */
export function bitwise(device: Device, name: string, fn: MapFunction, inputs: readonly Input[], options?: Out): View {
  if (promote(inputs) !== "int32") {
    throw new ArgumentError(
      `${name} needs int32 tensors and numbers. Use cast("int32") or \`| 0\`; for masks, logicalAnd and its like`,
    );
  }
  const call = new Call(device, name);
  const { result, operands } = prepare(
    call,
    inputs,
    call.optionalTarget(checkOptions(name, options, OUT).out),
    "int32",
  );
  return call.finish(call.map(fn, result, ...operands));
}
