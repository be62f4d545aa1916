import { joinLeadingAxes, moveAxisLast } from "../../base/layout.js";
import type { ScanOp } from "../../ops/defs/scan.js";
import type { SoftmaxOp } from "../../ops/defs/softmax.js";
import type { View } from "../../ops/view.js";
import type { Call } from "./call.js";

type Settings = Omit<SoftmaxOp, "out" | "input"> | Omit<ScanOp, "out" | "input">;

/** Emits an op that works on the rows of a matrix. A tensor that cannot be viewed as one goes through a copy. */
export function emitAlongAxis(call: Call, out: View, input: View, axis: number, settings: Settings): void {
  const [to, from] = [out, input].map((view) => moveAxisLast(view, axis));
  const [toRows, fromRows] = [joinLeadingAxes(to), joinLeadingAxes(from)];
  if (fromRows && toRows) call.emit({ ...settings, out: toRows, input: fromRows });
  else {
    const dense = call.map("copy", call.scratch(from.shape, out.dtype), from);
    const rows = joinLeadingAxes(dense) as View;
    call.emit({ ...settings, out: rows, input: rows });
    call.map("copy", to, dense);
  }
}
