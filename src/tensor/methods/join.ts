/** Several tensors into one. */

import { checkArray, checkOptions } from "../../base/checks.js";
import { ArgumentError, ShapeError } from "../../base/errors.js";
import { formatShape, narrow, sameNumbers } from "../../base/layout.js";
import type { View } from "../../ops/view.js";
import type { Device } from "../memory/device.js";
import { Call, type Out } from "./call.js";
import { checkAxis } from "./checks.js";
import type { AxisOptions } from "./options.js";
import { movedDType } from "./promotion.js";
import { unsqueeze } from "./views.js";

function atLeast(rank: number, view: View): View {
  return view.shape.length < rank ? atLeast(rank, unsqueeze(view, 0)) : view;
}

/** Each way of joining is a concatenation, of other views of the parts. */
const JOINS = {
  concat: { options: ["axis", "out"], arrange: (view: View, axis: number) => ({ view, axis }) },
  stack: {
    options: ["axis", "out"],
    arrange: (view: View, axis: number) => ({ view: unsqueeze(view, axis, "stack"), axis }),
  },
  vstack: { options: ["out"], arrange: (view: View) => ({ view: atLeast(2, view), axis: 0 }) },
  hstack: {
    options: ["out"],
    arrange: (view: View) => ({ view: atLeast(1, view), axis: view.shape.length > 1 ? 1 : 0 }),
  },
} as const;

export function join(
  device: Device,
  name: keyof typeof JOINS,
  tensors: readonly unknown[],
  options?: AxisOptions & Out,
): View {
  const { axis = 0, out: target } = checkOptions(name, options, JOINS[name].options);
  const call = new Call(device, name);
  const given = Array.from(checkArray(`${name}: the tensors`, tensors), (tensor) => call.viewOf(tensor));
  if (given.length === 0) throw new ArgumentError(`${name} needs at least one tensor`);
  const parts = given.map((view) => JOINS[name].arrange(view, axis));
  const first = parts[0].view.shape;
  const at = checkAxis(name, parts[0].axis, first);
  const misfit = parts.findIndex(
    ({ view: { shape } }) => shape.length !== first.length || !sameNumbers(shape.with(at, 0), first.with(at, 0)),
  );
  if (misfit >= 0) {
    const shapes = `${formatShape(given[0].shape)} and ${formatShape(given[misfit].shape)}`;
    throw new ShapeError(`${name}: shapes ${shapes} cannot be joined along axis ${at}`);
  }

  const out = call.optionalTarget(target);
  const total = parts.reduce((length, { view }) => length + view.shape[at], 0);
  const result = call.result(out, first.with(at, total), movedDType(call, given, out));
  let start = 0;
  for (const part of parts.map(({ view }) => call.input(view))) {
    call.map("copy", narrow(result, at, start, part.shape[at]), part);
    start += part.shape[at];
  }
  return call.finish(result);
}
