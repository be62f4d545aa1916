/** The same elements in another arrangement, by strided copies. */

import { checkArray, checkChoice, checkInteger, checkOptions } from "../../../base/checks.js";
import { ARRAY_TYPES } from "../../../base/dtype.js";
import { ArgumentError, ShapeError } from "../../../base/errors.js";
import { formatShape, narrow, reshape, type Shape, sizeOf, splitAxis, unsqueeze } from "../../../base/layout.js";
import type { View } from "../../../ops/view.js";
import type { Device } from "../../memory/device.js";
import { refOf } from "../../memory/storage-ref.js";
import { Call, OUT, type Out } from "../call.js";
import { checkAxes, checkAxis, checkRank, checkShape } from "../checks.js";
import { isList } from "../host-data.js";
import { Selection } from "../indexing/selection.js";
import { valuesForShape, writeReshaped } from "../indexing/staging.js";
import type { AxesOptions, AxisOptions, MeshgridOptions, OffsetOptions } from "../options.js";
import { movedDType } from "../promotion.js";

/** The memory for a result of `shape`, and the input in its dtype, safe to read. */
export function prepare(call: Call, input: View, shape: Shape, target: unknown): [result: View, source: View] {
  const out = call.optionalTarget(target);
  const result = call.result(out, shape, movedDType(call, [input], out));
  return [result, call.input(input, result.dtype)];
}

export function flatten(device: Device, input: View, options?: Out): View {
  const call = new Call(device, "flatten");
  const [result, source] = prepare(call, input, [sizeOf(input.shape)], checkOptions(call.name, options, OUT).out);
  call.map("copy", splitAxis(result, 0, input.shape), source);
  return call.finish(result);
}

/** Whether to keep an element depends only on its diagonal, so the mask is a view of one flag for each. */
export function triangle(device: Device, name: "tril" | "triu", input: View, options?: OffsetOptions & Out): View {
  const { offset = 0, out } = checkOptions(name, options, ["offset", "out"]);
  checkInteger(`${name}: offset`, offset);
  if (input.shape.length < 2) throw new ShapeError(`${name} needs two axes, not shape ${formatShape(input.shape)}`);
  const call = new Call(device, name);
  const [result, source] = prepare(call, input, input.shape, out);
  if (input.shape.includes(0)) return call.finish(result);
  const [rows, cols] = input.shape.slice(-2);
  const flags = new ARRAY_TYPES[result.dtype](rows + cols);
  if (name === "tril") flags.fill(1, 0, Math.max(0, rows + offset + 1));
  else flags.fill(1, Math.max(0, rows + offset));
  const mask = { ...call.constant(flags), offset: rows, shape: [rows, cols], strides: [-1, 1] };
  return call.finish(call.map("where", result, mask, source, 0));
}

export function roll(device: Device, input: View, shift: unknown, options?: AxesOptions & Out): View {
  const { axis, out } = checkOptions("roll", options, ["axis", "out"]);
  const axes = axis === undefined ? [0] : checkAxes("roll", [axis].flat(), input.shape);
  const shifts = Array.from(Array.isArray(shift) ? shift : axes.map(() => shift), (by) =>
    checkInteger("roll: a shift", by),
  );
  if (shifts.length !== axes.length)
    throw new ArgumentError(`roll needs one shift, or one for each axis that it is given`);
  const call = new Call(device, "roll");
  const [result, source] = prepare(call, input, input.shape, out);
  const copy = (to: View, from: View, i = 0): void => {
    if (to.shape.includes(0)) return;
    if (i === axes.length) {
      call.map("copy", to, from);
      return;
    }
    const [at, length] = [axes[i], to.shape[axes[i]]];
    const wrapped = ((shifts[i] % length) + length) % length;
    copy(narrow(to, at, 0, wrapped), narrow(from, at, length - wrapped, wrapped), i + 1);
    copy(narrow(to, at, wrapped, length - wrapped), narrow(from, at, 0, length - wrapped), i + 1);
  };
  if (axis !== undefined) copy(result, source);
  else writeReshaped(call, result, [sizeOf(input.shape)], (flat) => copy(flat, call.reshaped(source)));
  return call.finish(result);
}

export function tile(device: Device, input: View, repetitions: Shape, options?: Out): View {
  const given = checkShape("tile", repetitions);
  const rank = Math.max(given.length, input.shape.length);
  const [counts, lengths] = [given, input.shape].map(
    (list): Shape => [...new Array(rank - list.length).fill(1), ...list],
  );
  const call = new Call(device, "tile");
  const shape = lengths.map((length, axis) => length * counts[axis]);
  const [result, source] = prepare(call, input, shape, checkOptions("tile", options, OUT).out);
  let [to, from] = [result, reshape(source, lengths) as View];
  for (let axis = rank - 1; axis >= 0; axis--) {
    [to, from] = [splitAxis(to, axis, [counts[axis], lengths[axis]]), unsqueeze(from, axis)];
  }
  call.map("copy", to, from);
  return call.finish(result);
}

export function repeat(device: Device, input: View, repeats: unknown, options?: AxisOptions & Out): View {
  const { axis, out } = checkOptions("repeat", options, ["axis", "out"]);
  const call = new Selection(device, "repeat");
  const whole = axis === undefined ? call.reshaped(input) : input;
  const at = checkAxis("repeat", axis === undefined ? 0 : axis, whole.shape);
  const length = whole.shape[at];
  const list = refOf(repeats) ? valuesForShape(call, call.viewOf(repeats)) : isList(repeats) ? repeats : [repeats];
  const counts = Array.from(list, (count) => checkInteger("repeat: each count", count, 0));
  if (counts.length === 1) {
    const [result, source] = prepare(call, whole, whole.shape.with(at, length * counts[0]), out);
    call.map("copy", splitAxis(result, at, [length, counts[0]]), unsqueeze(source, at + 1));
    return call.finish(result);
  }
  if (counts.length !== length) throw new ShapeError(`repeat needs one count or ${length}, not ${counts.length}`);
  const total = counts.reduce((sum, count) => sum + count, 0);
  device.checkRoom([total], "int32");
  const origins = new Int32Array(total);
  for (let i = 0, start = 0; i < length; start += counts[i++]) origins.fill(i, start, start + counts[i]);
  return call.read(whole, at, [call.constant(origins)], out);
}

export function meshgrid(device: Device, tensors: readonly unknown[], options?: MeshgridOptions): View[] {
  const call = new Call(device, "meshgrid");
  const { indexing = "xy" } = checkOptions(call.name, options, ["indexing"]);
  checkChoice("meshgrid: indexing", indexing, ["xy", "ij"]);
  checkRank(call.name, checkArray("meshgrid: the vectors", tensors).length);
  const vectors = Array.from(tensors, (tensor) => call.reshaped(call.viewOf(tensor)));
  const axisOf = (i: number) => (indexing === "xy" && vectors.length > 1 && i < 2 ? 1 - i : i);
  const shape = vectors.map((_, axis) => vectors[axisOf(axis)].shape[0]);
  const grids = vectors.map((vector, i) => {
    const strides = shape.map((_, axis) => (axis === axisOf(i) ? vector.strides[0] : 0));
    return call.map("copy", call.scratch(shape, vector.dtype), { ...vector, shape, strides });
  });
  return call.finishAll(grids);
}
