/**
 * From ops to dispatches that the device can bind.
 *
 * A kernel states its work as a box: so many rows by so many columns by so many taps, say. If the launch for the whole
 * box needs too many slots or too long a binding, the box is halved along the axis that helps most, and so on.
 */

import type { DType } from "../../base/dtype.js";
import { LimitError } from "../../base/errors.js";
import { narrow, type Shape, spanOf } from "../../base/layout.js";
import { type Block, bytesFor, denseView, type View } from "../../ops/view.js";
import { encodeParameters, type Kernel, type Launch, MAX_SLOTS, type Seat, viewsOf } from "./kernel.js";
import { type BindingLimits, type Window, windowsOf } from "./windows.js";

/** Bounds the size of the parameters of one dispatch. */
const MAX_ITEMS = 1024;

export interface Range {
  readonly start: number;
  readonly length: number;
}

export type Box = readonly Range[];

/** The part of a view that the ranges select along its first axes. */
export function within(view: View, ...box: Box): View {
  return box.reduce((part, { start, length }, axis) => narrow(part, axis, start, length), view);
}

/** The part of `range` that lies below `end`. */
export function clip({ start, length }: Range, end: number): Range {
  return { start: Math.min(start, end), length: Math.max(0, Math.min(length, end - start)) };
}

/** Whether no piece comes before this one along these axes. */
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
  readonly parameters: Int32Array;
  /** One for each slot. */
  readonly windows: readonly Window[];
}

export class Lowering {
  readonly limits: BindingLimits;
  readonly dispatches: Dispatch[] = [];
  /** Working memory, to be freed when the dispatches are done with. */
  readonly scratchBlocks: Block[] = [];
  readonly #allocate: (bytes: number) => Block;

  constructor(limits: BindingLimits, allocate: (bytes: number) => Block) {
    this.limits = limits;
    this.#allocate = allocate;
  }

  scratch(shape: Shape, dtype: DType = "float32"): View {
    const block = this.#allocate(bytesFor(shape, dtype));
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
    const { kernel, groups, items } = launch;
    const windows = windowsOf(viewsOf(launch), this.limits);
    const isCrowded = windows.length > MAX_SLOTS || items.length > MAX_ITEMS;
    if (!isCrowded && windows.every(({ start, end }) => end - start <= this.limits.length)) {
      const seats = new Map<View, Seat>();
      for (const [slot, { start, views }] of windows.entries())
        for (const view of views) seats.set(view, { slot, start });
      this.dispatches.push({ kernel, groups, parameters: encodeParameters(launch, seats), windows });
      return;
    }

    const burden = isCrowded ? (piece: Launch) => piece.items.length : squaredReach;
    const [best] = box
      .flatMap(({ length }, axis) => (length > 1 ? [halve(box, axis)] : []))
      .map((halves) => ({ halves, burden: Math.max(...halves.map((half) => burden(launchFor(half)))) }))
      .sort((a, b) => a.burden - b.burden);
    if (!best) {
      throw new LimitError(
        `${kernel.name}: one row does not fit the device's limit of ${4 * this.limits.length} bytes for a binding`,
      );
    }
    for (const half of best.halves) this.#cover(half, launchFor);
  }
}

function halve(box: Box, axis: number): Box[] {
  const { start, length } = box[axis];
  const half = Math.ceil(length / 2);
  return [box.with(axis, { start, length: half }), box.with(axis, { start: start + half, length: length - half })];
}

/** Squared, so that the longest views count most. */
function squaredReach(launch: Launch): number {
  return viewsOf(launch).reduce((total, view) => total + reachOf(view) ** 2, 0);
}
