/**
 * Turns launches into dispatches. A launch names a kernel and its views; a dispatch is one whose views have been given
 * bindings that fit the device's limits.
 *
 * A kernel states its work as a box: so many rows by so many columns by so many taps, say. If the launch for the whole
 * box needs too many slots or too long a binding, the box is halved along the axis that helps most, and so on.
 */

import type { DType } from "../../base/dtype.js";
import { LimitError } from "../../base/errors.js";
import { narrow, type Shape, spanOf } from "../../base/layout.js";
import { type Block, bytesFor, denseView, type View } from "../../ops/view.js";
import { type Kernel, type Launch, MAX_SLOTS, viewsOf } from "./kernel.js";
import { type Binding, encodeParameters, type Parameters } from "./parameters.js";
import { type BindingLimits, type Window, windowsOf } from "./windows.js";

/** Bounds the size of the parameters of one dispatch. */
const MAX_ITEMS = 1024;

/** Enough for the partial sums of any product whose k is split: 512 tiles of 64×64. */
const MAX_WORKSPACE_LENGTH = 2 ** 21;

export interface Range {
  readonly start: number;
  readonly length: number;
}

export type Box = readonly Range[];

/** The part of a view that the ranges select along its first axes. */
export function within(view: View, ...box: Box): View {
  // Most boxes are never cut, and making a view is a noticeable part of a small op.
  return box.reduce(
    (part, { start, length }, axis) => (length === part.shape[axis] ? part : narrow(part, axis, start, length)),
    view,
  );
}

/** The part of `range` that lies below `end`. */
export function clip({ start, length }: Range, end: number): Range {
  return { start: Math.min(start, end), length: Math.max(0, Math.min(length, end - start)) };
}

/** Whether this is the first piece along all of these axes. */
export function isFirst(...box: Box): boolean {
  return box.every(({ start }) => start === 0);
}

/** How many elements a binding needs to hold the view. */
export function reachOf(view: View): number {
  const { start, end } = spanOf(view);
  return end - start;
}

export interface Dispatch {
  readonly kernel: Kernel;
  readonly groups: number;
  readonly parameters: Parameters;
  /** One for each slot. */
  readonly windows: readonly Window[];
}

/** What a dispatcher needs of the backend. */
export interface Target {
  readonly limits: BindingLimits;
  /** Whether a product must sum in the same order, whatever its number of rows. */
  readonly strict: boolean;
  allocate(bytes: number): Block;
  /** The same block at every call. */
  workspace(bytes: number): Block;
  /** Four int32 for the next read: whether an index was out of range, the index, the lowest allowed, and the limit. */
  badIndex(): View;
}

export class Dispatcher {
  readonly limits: BindingLimits;
  readonly strict: boolean;
  readonly dispatches: Dispatch[] = [];
  /** Working memory, to be freed when the dispatches are done with. */
  readonly scratchBlocks: Block[] = [];
  /** The elements in the workspace, which always fits a binding. */
  readonly workspaceLength: number;
  readonly #target: Target;

  constructor(target: Target) {
    this.limits = target.limits;
    this.strict = target.strict;
    this.workspaceLength = Math.min(MAX_WORKSPACE_LENGTH, target.limits.length);
    this.#target = target;
  }

  /** Memory for what one op passes between its own launches. Ops run in order, so all of them share it. */
  workspace(shape: Shape): View {
    return denseView(this.#target.workspace(bytesFor([this.workspaceLength], "float32")), shape);
  }

  badIndex(): View {
    return this.#target.badIndex();
  }

  scratch(shape: Shape, dtype: DType = "float32"): View {
    const block = this.#target.allocate(bytesFor(shape, dtype));
    this.scratchBlocks.push(block);
    return denseView(block, shape, dtype);
  }

  /** Covers a box of the given extents with launches. Along each axis, lower pieces run before higher ones. */
  cover(extents: Shape, launchFor: (box: Box) => Launch): void {
    const whole = extents.map((length) => ({ start: 0, length }));
    this.#cover(whole, launchFor);
  }

  #cover(box: Box, launchFor: (box: Box) => Launch): void {
    const launch = launchFor(box);
    const { groups, items } = launch;
    const views = viewsOf(launch);
    const kernel = views.some(({ dtype }) => dtype === "uint8")
      ? { ...launch.kernel, name: `${launch.kernel.name} with uint8`, takesBytes: true }
      : launch.kernel;
    const windows = windowsOf(views, this.limits);
    const isCrowded = windows.length > MAX_SLOTS || items.length > MAX_ITEMS;
    if (!isCrowded && this.#excess(windows) === 0) {
      const bindings = new Map<View, Binding>();
      for (const [slot, { start, views }] of windows.entries())
        for (const view of views) bindings.set(view, { slot, start });
      this.dispatches.push({ kernel, groups, parameters: encodeParameters(launch, bindings), windows });
      return;
    }

    const overflow = (piece: Launch) =>
      isCrowded ? piece.items.length : this.#excess(windowsOf(viewsOf(piece), this.limits));
    const [best] = box
      .flatMap(({ length }, axis) => (length > 1 ? [halve(box, axis)] : []))
      .map((halves) => ({ halves, overflow: overflow(launchFor(halves[0])) + overflow(launchFor(halves[1])) }))
      .sort((a, b) => a.overflow - b.overflow);
    if (!best) {
      throw new LimitError(
        `${kernel.name}: one row does not fit the device's limit of ${4 * this.limits.length} bytes for a binding`,
      );
    }
    for (const half of best.halves) this.#cover(half, launchFor);
  }

  /** How far windows pass the limit. Squared, so that the longest count most. */
  #excess(windows: readonly Window[]): number {
    return windows.reduce((total, { start, end }) => total + Math.max(0, end - start - this.limits.length) ** 2, 0);
  }
}

/** Cuts at a power of two, which keeps tiles and panels whole. */
function halve(box: Box, axis: number): Box[] {
  const { start, length } = box[axis];
  const half = 2 ** (31 - Math.clz32(length - 1));
  return [box.with(axis, { start, length: half }), box.with(axis, { start: start + half, length: length - half })];
}
