import { checkOptions } from "../../base/checks.js";
import { spanOf, transpose, unsqueeze } from "../../base/layout.js";
import type { Expression } from "../../ops/expression.js";
import type { View } from "../../ops/view.js";
import type { Device } from "../memory/device.js";
import { Call, type Out } from "./call.js";
import { checkAxis, checkMatrix } from "./checks.js";
import { checkIndexes } from "./indexes.js";
import type { AxisOptions } from "./options.js";
import { movedDType } from "./promotion.js";

/** One element of each row or column. The matrix's storage is viewed as one long column, and `copyRows` gathers from that. */
export function pick(device: Device, matrix: View, indexes: unknown, options?: AxisOptions & Out): View {
  const { axis = 1, out: target } = checkOptions("pick", options, ["axis", "out"]);
  checkMatrix("pick: the tensor", matrix.shape);
  const call = new Call(device, "pick");
  const out = call.optionalTarget(target);
  const lines = checkAxis("pick", axis, matrix.shape) === 1 ? matrix : transpose(matrix);
  const positions = checkIndexes(call, indexes, lines.shape[0], lines.shape[1]);
  const result = call.result(out, [lines.shape[0]], movedDType(call, [matrix], out));

  // The span holds more than the matrix, so an `out` between its elements must not be written directly.
  const { start, end } = spanOf(lines);
  const span = { ...lines, offset: start, shape: [end - start, 1], strides: [1, 1] };
  const [down, across] = lines.strides;
  const lineStart = (line: number) => lines.offset - start + line * down;
  const offsets =
    positions instanceof Int32Array
      ? positions.map((position, i) => (position < 0 ? -1 : lineStart(i) + position * across))
      : offsetsOf(
          call,
          positions,
          new Int32Array(lines.shape[0]).map((_, i) => lineStart(i)),
          across,
        );
  const picked = call.copyRows(call.scratch([lines.shape[0], 1], matrix.dtype), span, offsets);
  call.map("copy", unsqueeze(result, 1), picked);
  return call.finish(result);
}

/** Turns `positions` into starts + positions·step, where they are not −1. */
function offsetsOf(call: Call, positions: View, starts: Int32Array, step: number): View {
  const offsets: Expression = { fn: "mulAdd", inputs: [positions, step, call.constant(starts)] };
  call.emit({
    kind: "map",
    fn: "where",
    out: positions,
    inputs: [{ fn: "less", inputs: [positions, 0] }, -1, offsets],
  });
  return positions;
}
