import { checkFlag, checkInteger, checkOptions } from "../../base/checks.js";
import { joinLeadingAxes, moveAxisLast } from "../../base/layout.js";
import type { View } from "../../ops/view.js";
import type { Device } from "../memory/device.js";
import { Call } from "./call.js";
import { checkAxis } from "./checks.js";
import type { TopkOptions } from "./options.js";

/** The values and their positions. The op works on the rows of matrices, so any other axis goes through copies. */
export function topk(device: Device, input: View, k: number, options?: TopkOptions): View[] {
  const { axis = -1, largest = true } = checkOptions("topk", options, ["axis", "largest"]);
  const at = checkAxis("topk", axis, input.shape);
  checkInteger("topk: k", k, 0, input.shape[at]);
  checkFlag("topk: largest", largest);
  const call = new Call(device, "topk");
  const viewableAsMatrix = (view: View) => (joinLeadingAxes(view) ? view : call.scratch(view.shape, view.dtype));

  const results = [input.dtype, "int32" as const].map((dtype) => call.scratch(input.shape.with(at, k), dtype));
  const [source, ...targets] = [input, ...results].map((view) => moveAxisLast(view, at));
  const staged = [call.map("copy", viewableAsMatrix(source), source), ...targets.map(viewableAsMatrix)];
  const [rows, out, indexes] = staged.map((view) => joinLeadingAxes(view)) as View[];
  call.emit({ kind: "topk", out, indexes, input: rows, largest });
  for (const [i, target] of targets.entries()) call.map("copy", target, staged[i + 1]);
  return call.finishAll(results);
}
