/** Running sums and products, and differences. */

import { checkFlag, checkInteger, checkOptions } from "../../base/checks.js";
import { narrow, reshape, select, sizeOf } from "../../base/layout.js";
import type { View } from "../../ops/view.js";
import type { Device } from "../memory/device.js";
import { emitAlongAxis } from "./along-axis.js";
import { Call, type Out } from "./call.js";
import { checkAxis, requireAxis } from "./checks.js";
import type { CumulativeOptions, DiffOptions } from "./options.js";
import { resultDType, sumDType } from "./promotion.js";
import { type Axes, REDUCE, Reduction } from "./reduce.js";

export function cumulative(
  device: Device,
  name: "cumsum" | "cumprod",
  input: View,
  options?: CumulativeOptions & Out,
): View {
  const call = new Call(device, name);
  const { axis, includeInitial, out: target } = checkOptions(name, options, ["axis", "includeInitial", "out"]);
  const at = requireAxis(name, axis, input.shape);
  const first = Number(checkFlag(`${name}: includeInitial`, includeInitial));
  const length = input.shape[at];
  const multiplies = name === "cumprod";
  const out = call.optionalTarget(target);
  const result = call.result(out, input.shape.with(at, first + length), sumDType(call, [input], out));
  const terms = call.input(input, result.dtype, result);
  emitAlongAxis(call, narrow(result, at, first, length), terms, at, { kind: "scan", multiplies });
  if (first) call.map("copy", select(result, at, 0), Number(multiplies));
  if (out?.dtype === "int32") call.requireInt32(result);
  return call.finish(result);
}

/** The last of the running products. */
export function prod(device: Device, input: View, options?: Axes): View {
  const call = new Reduction(device, "prod", input.shape, checkOptions("prod", options, REDUCE));
  const result = call.result(call.out, call.shape, sumDType(call, [input], call.out));
  if (call.count === 0) return call.finish(call.map("copy", result, 1));
  const shape = [sizeOf(call.shape), call.count];
  const factors = call.reshaped(call.input(call.withReducedLast(input), result.dtype), shape);
  const products = call.scratch(shape, result.dtype);
  call.emit({ kind: "scan", out: products, input: factors, multiplies: true });
  call.map("copy", result, reshape(select(products, 1, call.count - 1), call.shape) as View);
  if (call.out?.dtype === "int32") call.requireInt32(result);
  return call.finish(result);
}

export function diff(device: Device, input: View, options?: DiffOptions & Out): View {
  const call = new Call(device, "diff");
  const { axis = -1, n = 1, out: target } = checkOptions("diff", options, ["axis", "n", "out"]);
  const at = checkAxis("diff", axis, input.shape);
  const last = Math.max(0, input.shape[at] - checkInteger("diff: n", n, 0));
  const out = call.optionalTarget(target);
  const result = call.result(out, input.shape.with(at, last), resultDType(call, [input], out));
  if (result.shape.includes(0)) return call.finish(result);
  let values = call.input(input, result.dtype);
  for (let length = input.shape[at] - 1; length >= last; length--) {
    const next = length === last ? result : call.scratch(input.shape.with(at, length), result.dtype);
    values = call.map("sub", next, narrow(values, at, 1, length), narrow(values, at, 0, length));
  }
  return call.finish(call.map("copy", result, values));
}
