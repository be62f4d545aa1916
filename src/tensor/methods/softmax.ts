import { checkOptions } from "../../base/checks.js";
import { joinLeadingAxes, moveAxisLast } from "../../base/layout.js";
import type { View } from "../../ops/view.js";
import type { Device } from "../memory/device.js";
import { Call, type Out } from "./call.js";
import { checkAxis } from "./checks.js";
import type { AxisOptions } from "./options.js";
import { resultDType } from "./promotion.js";

/** The op works on the rows of a matrix, so a tensor that cannot be viewed as one goes through a copy. */
export function softmax(device: Device, log: boolean, input: View, options?: AxisOptions & Out): View {
  const call = new Call(device, log ? "logSoftmax" : "softmax");
  const { axis = -1, out: target } = checkOptions(call.name, options, ["axis", "out"]);
  const at = checkAxis(call.name, axis, input.shape);
  const out = call.optionalTarget(target);
  const dtype = resultDType(call, [input], out, true);
  const result = call.result(out, input.shape, dtype);
  const from = moveAxisLast(call.input(input, dtype, result), at);
  const to = moveAxisLast(result, at);
  const [fromRows, toRows] = [joinLeadingAxes(from), joinLeadingAxes(to)];
  if (fromRows && toRows) call.emit({ kind: "softmax", out: toRows, input: fromRows, log });
  else {
    const dense = call.map("copy", call.scratch(from.shape, dtype), from);
    const rows = joinLeadingAxes(dense) as View;
    call.emit({ kind: "softmax", out: rows, input: rows, log });
    call.map("copy", to, dense);
  }
  return call.finish(result);
}
