/** The input goes into the middle of the result, which then grows outwards an axis at a time. */

import { checkArray, checkChoice, checkInteger, checkOptions } from "../../../base/checks.js";
import { ArgumentError, ShapeError } from "../../../base/errors.js";
import { formatShape, narrow, type Shape } from "../../../base/layout.js";
import type { View } from "../../../ops/view.js";
import type { Device } from "../../memory/device.js";
import { Call, type Out } from "../call.js";
import { checkElement } from "../checks.js";
import type { PadOptions, PadWidths } from "../options.js";
import { flip } from "../views.js";
import { prepare } from "./copies.js";

const MODES = ["constant", "edge", "reflect", "symmetric", "wrap"];

/** [before, after] for each axis. */
function checkWidths(widths: PadWidths, shape: Shape): number[][] {
  const given = typeof widths === "number" ? [widths, widths] : checkArray<unknown>("pad: the widths", widths);
  const pairs = Array.from(given.every(Array.isArray) ? given : shape.map(() => given));
  if (pairs.length !== shape.length || pairs.some((pair) => pair?.length !== 2)) {
    throw new ShapeError(`pad needs a number, [before, after], or such a pair for each axis of ${formatShape(shape)}`);
  }
  return pairs.map((pair) => Array.from(pair, (width) => checkInteger("pad: each width", width, 0)));
}

/** Fills `view` along `axis` beyond its first `length` positions. */
function extend(call: Call, view: View, axis: number, length: number, mode: string, value: number): void {
  const total = view.shape[axis];
  if (total === length) return;
  const rest = narrow(view, axis, length, total - length);
  if (mode === "constant") call.map("copy", rest, value);
  else if (length === 0) throw new ShapeError(`pad: axis ${axis} is empty, so only a constant can extend it`);
  else if (mode === "edge" || length === 1) call.map("copy", rest, narrow(view, axis, length - 1, 1));
  else {
    const skipped = mode === "reflect" ? 1 : 0;
    let filled = length;
    if (mode !== "wrap") {
      const count = Math.min(length - 2 * skipped, total - length);
      call.map("copy", narrow(view, axis, length, count), narrow(view, axis, length - 1 - skipped, count, -1));
      filled += count;
    }
    // One whole period is there now, and each copy doubles it.
    for (; filled < total; filled *= 2) {
      const count = Math.min(filled, total - filled);
      call.map("copy", narrow(view, axis, filled, count), narrow(view, axis, 0, count));
    }
  }
}

export function pad(device: Device, input: View, widths: PadWidths, options?: PadOptions & Out): View {
  const { mode = "constant", value, out } = checkOptions("pad", options, ["mode", "value", "out"]);
  checkChoice("pad: mode", mode, MODES);
  if (value !== undefined && mode !== "constant") throw new ArgumentError(`pad: mode "${mode}" takes no value`);
  const pairs = checkWidths(widths, input.shape);
  const call = new Call(device, "pad");
  const shape = pairs.map(([before, after], axis) => before + input.shape[axis] + after);
  const [result, source] = prepare(call, input, shape, out);
  const filler = checkElement("pad: the value", value ?? 0, result.dtype);
  const innerFrom = (first: number) =>
    pairs.reduce(
      (view, [before], axis) => (axis < first ? view : narrow(view, axis, before, input.shape[axis])),
      result,
    );
  call.map("copy", innerFrom(0), source);
  for (const [axis, [before, after]] of pairs.entries()) {
    const [band, length] = [innerFrom(axis + 1), input.shape[axis]];
    extend(call, narrow(band, axis, before, length + after), axis, length, mode, filler);
    extend(call, flip(narrow(band, axis, 0, before + length), axis), axis, length, mode, filler);
  }
  return call.finish(result);
}
