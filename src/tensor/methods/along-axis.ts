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
  // Adding properties after a spread would take V8 longer than all the rest of a small call.
  if (fromRows && toRows) call.emit({ out: toRows, input: fromRows, ...settings });
  else {
    const dense = call.map("copy", call.scratch(from.shape, out.dtype), from);
    const rows = joinLeadingAxes(dense) as View;
    call.emit({ out: rows, input: rows, ...settings });
    call.map("copy", to, dense);
  }
}
