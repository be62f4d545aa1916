import { checkOptions } from "../../base/checks.js";
import type { View } from "../../ops/view.js";
import type { Device } from "../memory/device.js";
import { emitAlongAxis } from "./along-axis.js";
import { Call, type Out } from "./call.js";
import { checkAxis } from "./checks.js";
import type { AxisOptions } from "./options.js";
import { resultDType } from "./promotion.js";

export function softmax(device: Device, log: boolean, input: View, options?: AxisOptions & Out): View {
  const call = new Call(device, log ? "logSoftmax" : "softmax");
  const { axis = -1, out: target } = checkOptions(call.name, options, ["axis", "out"]);
  const at = checkAxis(call.name, axis, input.shape);
  const out = call.optionalTarget(target);
  const dtype = resultDType(call, [input], out, true);
  const result = call.result(out, input.shape, dtype);
  emitAlongAxis(call, result, call.input(input, dtype, result), at, { kind: "softmax", log });
  return call.finish(result);
}
