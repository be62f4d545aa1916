/** Norms. Values are scaled before they are raised to a power, which could otherwise overflow or underflow. */

import { checkFinite, checkNumber, checkOptions } from "../../base/checks.js";
import type { DType } from "../../base/dtype.js";
import { ArgumentError, ShapeError } from "../../base/errors.js";
import { formatShape, sameNumbers, select } from "../../base/layout.js";
import type { View } from "../../ops/view.js";
import type { Device } from "../memory/device.js";
import { nonzeroMask } from "./elementwise.js";
import { type Axes, floatReduction, greatestFloat, REDUCE, Reduction } from "./reduce.js";
import { read, readNow } from "./transfer.js";

/** A sum of squares between 1/factor and factor is accurate. For any other, scaling the values by one of those brings it in range. */
function safeFactor(dtype: DType): number {
  return dtype === "float64" ? 2 ** 600 : 2 ** 90;
}

/** Before each root, `where` changes no value, but makes the gradient at 0 be 0 and not NaN. */
export function norm(device: Device, input: View, options?: Axes & { p?: number }): View {
  const { p = 2, ...rest } = checkOptions("norm", options, [...REDUCE, "p"]);
  if (!(checkNumber("norm: p", p) >= 0)) throw new ArgumentError(`norm: p must be from 0 to Infinity, not ${p}`);
  const { call, result, values } = floatReduction(device, "norm", input, rest);
  const { dtype } = result;
  if (call.count === 0) return call.finish(call.map("copy", result, 0));
  if (p === 0) return call.finish(call.over("sum", result, [nonzeroMask(call, values, dtype)]));
  if (p === 2 && values.dtype === dtype) return euclideanNorm(call, result, values, input, rest);
  // The squares of a narrower dtype cannot overflow.
  if (p === 2) return call.finish(call.map("sqrt", result, call.over("dot", result, [values, values])));
  const sizes = call.scratch(values.shape, dtype);
  call.map("abs", sizes, values.dtype === dtype ? values : call.map("copy", sizes, values));
  if (p === 1 || p === Infinity) return call.finish(call.over(p === 1 ? "sum" : "max", result, [sizes]));

  // The scale is the largest size, unless that is 0 or infinite.
  const scale = call.over("max", call.scratch(result.shape, dtype), [sizes]);
  call.map("min", scale, scale, greatestFloat(dtype));
  call.map("where", scale, scale, scale, 1);
  call.map("pow", sizes, call.map("div", sizes, sizes, call.alongside(scale)), p);
  call.over("sum", result, [sizes]);
  call.map("pow", result, call.map("where", result, result, result, 0), 1 / p);
  return call.finish(call.map("mul", result, result, scale));
}

/** Tries the plain sum of squares, and scales only if that is out of range. WebGPU cannot read it in time, so it always scales. */
function euclideanNorm(call: Reduction, result: View, values: View, input: View, options: Axes): View {
  const { device } = call;
  if (!device.backend.borrow) return call.finish(emitEuclidean(call, result, values));
  const { dtype } = result;
  const trial = new Reduction(device, call.name, input.shape, { ...options, out: undefined });
  const terms = trial.input(input, dtype);
  const squares = trial.finish(trial.over("dot", trial.result(undefined, trial.shape, dtype), [terms, terms]));
  try {
    const factor = safeFactor(dtype);
    const safe = readNow(device, call.name, squares).every((sum) => sum < factor && sum > 1 / factor);
    return call.finish(safe ? call.map("sqrt", result, squares) : emitEuclidean(call, result, values));
  } finally {
    device.backend.free(squares.block);
  }
}

/** The scales are powers of two, so they round nothing. */
function emitEuclidean(call: Reduction, out: View, values: View): View {
  const factor = safeFactor(out.dtype);
  const [squares, test, scale] = [0, 1, 2].map(() => call.scratch(out.shape, out.dtype));
  call.over("dot", squares, [values, values]);
  call.map("where", scale, call.map("less", test, squares, factor), 1, 1 / factor);
  call.map("where", scale, call.map("less", test, squares, 1 / factor), factor, scale);
  const scaled = call.map("mul", call.scratch(values.shape, out.dtype), values, call.alongside(scale));
  call.over("dot", out, [scaled, scaled]);
  return call.map("div", out, call.map("sqrt", out, call.map("where", out, out, out, 0)), scale);
}

/** Whether ‖a − b‖ ≤ tolerance·‖a‖ */
export async function approxEqual(device: Device, a: View, b: View, tolerance: number): Promise<boolean> {
  if (checkFinite("approxEqual: the tolerance", tolerance) < 0) {
    throw new ArgumentError(`approxEqual: the tolerance must not be negative, but is ${tolerance}`);
  }
  if (!sameNumbers(a.shape, b.shape)) {
    throw new ShapeError(`approxEqual: shapes ${formatShape(a.shape)} and ${formatShape(b.shape)} differ`);
  }
  const call = new Reduction(device, "approxEqual", a.shape, {});
  // Float64 holds every int32, and the norm of any float32 values.
  const dtype = device.widestFloat;
  const [x, y] = [call.input(a, dtype), call.input(b, dtype)];
  const norms = call.result(undefined, [2], dtype);
  emitEuclidean(call, select(norms, 0, 0), call.map("sub", call.scratch(a.shape, dtype), x, y));
  emitEuclidean(call, select(norms, 0, 1), x);
  const computed = call.finish(norms);
  const reading = read(device, computed);
  device.backend.free(computed.block);
  const [distance, size] = await reading;
  return distance < Infinity && distance <= tolerance * size;
}
