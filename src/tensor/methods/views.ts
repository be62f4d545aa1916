/** The view operations: base/layout's arithmetic, behind the checks that a public call needs. */

import { checkArray, checkInteger } from "../../base/checks.js";
import { ArgumentError, LimitError, ShapeError } from "../../base/errors.js";
import * as layout from "../../base/layout.js";
import { formatShape, type Shape, sizeOf } from "../../base/layout.js";
import type { View } from "../../ops/view.js";
import { MAX_ELEMENTS } from "../memory/device.js";
import { checkAxes, checkAxis, checkMatrix, checkRank, checkShape } from "./checks.js";

/** For the views that can have more axes or elements than their source. */
function checkLimits(call: string, view: View): View {
  checkRank(call, view.shape.length);
  if (sizeOf(view.shape) <= MAX_ELEMENTS && view.shape.every((length) => length <= MAX_ELEMENTS)) return view;
  throw new LimitError(`${call}: shape ${formatShape(view.shape)} is past the limit of ${MAX_ELEMENTS} elements`);
}

/** Counts a negative index from the end. */
function checkIndex(what: string, index: number, length: number): number {
  return checkInteger(what, index, -length, length - 1) + (index < 0 ? length : 0);
}

/** The shape that all of `shapes` broadcast to, or undefined if there is none. */
export function commonShape(shapes: readonly Shape[]): Shape | undefined {
  const common: number[] = new Array(Math.max(0, ...shapes.map((shape) => shape.length))).fill(1);
  for (const shape of shapes) {
    for (let axis = 0, at = common.length - shape.length; axis < shape.length; axis++, at++) {
      if (common[at] === 1) common[at] = shape[axis];
      else if (shape[axis] !== 1 && shape[axis] !== common[at]) return undefined;
    }
  }
  return common;
}

export function broadcastShape(call: string, shapes: readonly Shape[]): Shape {
  const shape = commonShape(shapes);
  if (shape) return shape;
  throw new ShapeError(`${call}: shapes ${shapes.map(formatShape).join(" and ")} do not broadcast together`);
}

export function broadcastTo(call: string, view: View, shape: Shape): View {
  const common = commonShape([view.shape, shape]);
  if (common && layout.sameNumbers(common, shape)) return checkLimits(call, layout.broadcastTo(view, shape));
  throw new ShapeError(`${call}: shape ${formatShape(view.shape)} does not broadcast to ${formatShape(shape)}`);
}

export function narrow(view: View, axis: number, start: number, length: number): View {
  const at = checkAxis("narrow", axis, view.shape);
  checkInteger("narrow: start", start, 0, view.shape[at]);
  return layout.narrow(view, at, start, checkInteger("narrow: length", length, 0, view.shape[at] - start));
}

export function select(view: View, axis: number, index: number): View {
  const at = checkAxis("select", axis, view.shape);
  return layout.select(view, at, checkIndex("select: the index", index, view.shape[at]));
}

export function slice(view: View, axis: number, start?: number, end?: number, step = 1): View {
  const at = checkAxis("slice", axis, view.shape);
  if (checkInteger("slice: step", step) === 0) throw new ArgumentError("slice: step must not be 0");
  const length = view.shape[at];
  const [lowest, highest] = step > 0 ? [0, length] : [-1, length - 1];
  const clip = (bound: number) => Math.min(Math.max(bound < 0 ? bound + length : bound, lowest), highest);
  const first = start === undefined ? (step > 0 ? lowest : highest) : clip(checkInteger("slice: start", start));
  const stop = end === undefined ? (step > 0 ? highest : lowest) : clip(checkInteger("slice: end", end));
  const count = Math.max(0, Math.ceil((stop - first) / step));
  // A step that is never taken must not become a huge stride.
  return layout.narrow(view, at, count > 0 ? first : 0, count, count > 1 ? step : 1);
}

export function transposeMatrix(view: View): View {
  checkMatrix("t: the tensor", view.shape);
  return layout.transpose(view);
}

export function transpose(view: View, first: number, second: number): View {
  const a = checkAxis("transpose", first, view.shape);
  const b = checkAxis("transpose", second, view.shape);
  return layout.permute(view, [...view.shape.keys()].with(a, b).with(b, a));
}

export function permute(view: View, axes: readonly number[]): View {
  const order = checkAxes("permute", axes, view.shape);
  if (order.length === view.shape.length) return layout.permute(view, order);
  throw new ArgumentError(`permute: ${formatShape(axes)} must name every axis of shape ${formatShape(view.shape)}`);
}

export function moveAxis(view: View, from: number | readonly number[], to: number | readonly number[]): View {
  const [sources, targets] = [from, to].map((axes) => checkAxes("moveAxis", [axes].flat(), view.shape));
  if (sources.length !== targets.length) throw new ArgumentError("moveAxis needs one destination for each axis");
  const others = [...view.shape.keys()].filter((axis) => !sources.includes(axis));
  const order = view.shape.map((_, axis) => sources[targets.indexOf(axis)] ?? others.shift());
  return layout.permute(view, order);
}

export function flip(view: View, axis: number | readonly number[] = [...view.shape.keys()]): View {
  const axes = checkAxes("flip", [axis].flat(), view.shape);
  return axes.reduce((flipped, at) => slice(flipped, at, undefined, undefined, -1), view);
}

export function unstack(view: View, axis = 0): View[] {
  const at = checkAxis("unstack", axis, view.shape);
  return Array.from({ length: view.shape[at] }, (_, index) => layout.select(view, at, index));
}

export function reshape(view: View, wanted: Shape): View {
  const shape = checkShape("reshape", wanted, -1);
  const size = sizeOf(view.shape);
  const wildcard = shape.indexOf(-1);
  if (wildcard >= 0) shape[wildcard] = size / sizeOf(shape.with(wildcard, 1));
  const change = () => `${formatShape(view.shape)} to ${formatShape(wanted)}`;
  if (sizeOf(shape) !== size || !shape.every((length) => Number.isInteger(length) && length >= 0)) {
    throw new ShapeError(`reshape: cannot go from ${change()}: the sizes must agree, and one -1 at most is inferred`);
  }
  const reshaped = layout.reshape(view, shape);
  if (reshaped) return checkLimits("reshape", reshaped);
  throw new ShapeError(`reshape: this view cannot go from ${change()} without a copy. Call contiguous() first`);
}

export function squeeze(view: View, axis?: number): View {
  if (axis === undefined)
    return layout.permute(
      view,
      [...view.shape.keys()].filter((at) => view.shape[at] !== 1),
    );
  const at = checkAxis("squeeze", axis, view.shape);
  if (view.shape[at] === 1) return layout.select(view, at, 0);
  throw new ShapeError(`squeeze: axis ${axis} of shape ${formatShape(view.shape)} does not have length 1`);
}

export function unsqueeze(view: View, axis: number, call = "unsqueeze"): View {
  return checkLimits(call, layout.unsqueeze(view, checkAxis(call, axis, view.shape, view.shape.length + 1)));
}

export function expand(view: View, wanted: Shape): View {
  const lengths = checkShape("expand", wanted, -1);
  const added = lengths.length - view.shape.length;
  const shape = lengths.map((length, axis) =>
    length === -1 && axis >= added ? view.shape[axis - added] : checkInteger("expand: a new axis's length", length, 0),
  );
  return broadcastTo("expand", view, shape);
}

export function diagonal(view: View, offset = 0): View {
  checkInteger("diagonal: offset", offset);
  if (view.shape.length < 2) throw new ShapeError(`diagonal needs two axes, not shape ${formatShape(view.shape)}`);
  const [rows, cols] = view.shape.slice(-2);
  const [down, across] = view.strides.slice(-2);
  const [row, col] = [Math.max(0, -offset), Math.max(0, offset)];
  const length = Math.max(0, Math.min(rows - row, cols - col));
  return {
    ...view,
    offset: length > 0 ? view.offset + row * down + col * across : view.offset,
    shape: view.shape.toSpliced(-2, 2, length),
    strides: view.strides.toSpliced(-2, 2, down + across),
  };
}

export function unfold(view: View, axis: number, size: number, step = 1): View {
  const at = checkAxis("unfold", axis, view.shape);
  checkInteger("unfold: size", size, 0, view.shape[at]);
  const count = Math.floor((view.shape[at] - size) / checkInteger("unfold: step", step, 1)) + 1;
  const starts = layout.narrow(view, at, 0, count, count > 1 ? step : 1);
  return checkLimits("unfold", {
    ...starts,
    shape: [...starts.shape, size],
    strides: [...starts.strides, view.strides[at]],
  });
}

export function split(view: View, parts: number | readonly number[], axis = 0): View[] {
  const at = checkAxis("split", axis, view.shape);
  const total = view.shape[at];
  const lengths: number[] =
    typeof parts === "number"
      ? new Array(checkInteger("split: the number of parts", parts, 1, Math.max(total, 1))).fill(
          Math.floor(total / parts),
        )
      : Array.from(checkArray("split: the lengths", parts), (length) => checkInteger("split: each length", length, 0));
  if (lengths.reduce((sum, length) => sum + length, 0) !== total) {
    const wanted = typeof parts === "number" ? `${parts} equal parts` : `lengths ${formatShape(parts)}`;
    throw new ShapeError(`split: axis ${axis} of shape ${formatShape(view.shape)} does not divide into ${wanted}`);
  }
  let end = 0;
  return lengths.map((length) => {
    end += length;
    return layout.narrow(view, at, end - length, length);
  });
}

/** The one element at `index`, as a view with no axes. */
export function element(call: string, view: View, index: readonly number[]): View {
  if (index.length !== view.shape.length) {
    throw new ArgumentError(
      `${call}: shape ${formatShape(view.shape)} needs one index for each axis, not ${index.length}`,
    );
  }
  let { offset } = view;
  index.forEach((position, axis) => {
    offset += view.strides[axis] * checkIndex(`${call}: an index`, position, view.shape[axis]);
  });
  return { ...view, offset, shape: [], strides: [] };
}
