import { checkFinite, checkFlag, checkOptions } from "../../../base/checks.js";
import { ArgumentError } from "../../../base/errors.js";
import { permute, reshape, select, sizeOf } from "../../../base/layout.js";
import type { Expression } from "../../../ops/expression.js";
import type { View } from "../../../ops/view.js";
import type { Device } from "../../memory/device.js";
import { Call } from "../call.js";
import { checkAxes, checkRank } from "../checks.js";
import { sumDType } from "../promotion.js";
import { type Axes, REDUCE } from "../reduce.js";
import { emitSort } from "./sort.js";
import { reshaped } from "./staging.js";

/** Sorts, and interpolates between the two values nearest to each fraction. A list of fractions adds a first axis. */
export function quantile(device: Device, name: string, input: View, q: unknown, options?: Axes): View {
  const { axis, keepDims, out: target } = checkOptions(name, options, REDUCE);
  const fractions = Array.from(Array.isArray(q) ? q : [q], (fraction) => {
    if (checkFinite(`${name}: q`, fraction) >= 0 && fraction <= 1) return fraction as number;
    throw new ArgumentError(`${name}: q must be from 0 to 1, not ${fraction}`);
  });
  const all = [...input.shape.keys()];
  const reduced = axis === undefined ? all : checkAxes(name, [axis].flat(), input.shape);
  const kept = all.filter((at) => !reduced.includes(at));
  const [keptShape, reducedShape] = [kept, reduced].map((axes) => axes.map((at) => input.shape[at]));
  const each = checkFlag(`${name}: keepDims`, keepDims)
    ? input.shape.map((length, at) => (reduced.includes(at) ? 1 : length))
    : keptShape;
  const shape = Array.isArray(q) ? [q.length, ...each] : each;
  checkRank(name, shape.length);

  const call = new Call(device, name);
  const out = call.optionalTarget(target);
  const result = call.result(out, shape, sumDType(call, [input], out, true));
  const count = sizeOf(reducedShape);
  if (count === 0) return call.finish(call.map("copy", result, Number.NaN));
  const sorted = call.scratch([sizeOf(keptShape), count], input.dtype);
  emitSort(call, reshaped(call, permute(input, [...kept, ...reduced]), sorted.shape), sorted);
  const ranked = (rank: number) => call.input(reshape(select(sorted, 1, rank), each) as View, result.dtype);
  const greatest = ranked(count - 1);
  for (const [i, fraction] of fractions.entries()) {
    const place = fraction * (count - 1);
    const [low, weight] = [ranked(Math.floor(place)), place % 1];
    const value = weight === 0 ? low : between(call, low, ranked(Math.ceil(place)), weight);
    // NaN sorts last, and `min` passes it on.
    call.map("min", Array.isArray(q) ? select(result, 0, i) : result, value, greatest);
  }
  return call.finish(result);
}

/** A weighted mean cannot overflow, as a difference can. Its rounding could leave the interval, so it is clamped. */
function between(call: Call, low: View, high: View, weight: number): View {
  const mean: Expression = { fn: "mulAdd", inputs: [low, 1 - weight, { fn: "mul", inputs: [high, weight] }] };
  const out = call.scratch(low.shape, low.dtype);
  call.emit({ kind: "map", fn: "clamp", out, inputs: [mean, low, high] });
  return out;
}
