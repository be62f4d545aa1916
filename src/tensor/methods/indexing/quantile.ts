import { checkOptions, checkRange } from "../../../base/checks.js";
import { reshape, select, sizeOf } from "../../../base/layout.js";
import type { Expression } from "../../../ops/expression.js";
import type { View } from "../../../ops/view.js";
import type { Device } from "../../memory/device.js";
import type { Call } from "../call.js";
import { checkRank } from "../checks.js";
import { sumDType } from "../promotion.js";
import { type Axes, REDUCE, Reduction } from "../reduce.js";
import { emitSort } from "./sort.js";

/** Sorts, and interpolates between the two values nearest to each fraction. A list of fractions adds a first axis. */
export function quantile(device: Device, name: string, input: View, q: unknown, options?: Axes): View {
  const call = new Reduction(device, name, input.shape, checkOptions(name, options, REDUCE));
  const { count, out } = call;
  const fractions = Array.from(Array.isArray(q) ? q : [q], (fraction) => checkRange(`${name}: q`, fraction, 0, 1));
  const shape = Array.isArray(q) ? [q.length, ...call.shape] : call.shape;
  checkRank(name, shape.length);
  const result = call.result(out, shape, sumDType(call, [input], out, true));
  if (count === 0) return call.finish(call.map("copy", result, Number.NaN));
  const sorted = call.scratch([sizeOf(call.shape), count], input.dtype);
  emitSort(call, call.reshaped(call.withReducedLast(input), sorted.shape), sorted);
  const ranked = (rank: number) => call.input(reshape(select(sorted, 1, rank), call.shape) as View, result.dtype);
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
