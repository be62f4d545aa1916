/**
 * Which ranges of which blocks a launch binds. Writable bindings may not overlap, so views that lie close together
 * share one; and a block may be larger than a binding, so views that lie far apart do not.
 */

import { bytesPerElement } from "../../base/dtype.js";
import { spanOf } from "../../base/layout.js";
import type { Block, View } from "../../ops/view.js";

/** A range of a block, in 32-bit words, and the views inside it. */
export interface Window {
  readonly block: Block;
  readonly start: number;
  end: number;
  readonly views: View[];
}

/** What a device allows of one binding, in words. */
export interface BindingLimits {
  readonly alignment: number;
  readonly length: number;
}

/** Covers the views with few windows. One passes the limit only if a view does, or a group of views that overlap. */
export function windowsOf(views: readonly View[], { alignment, length }: BindingLimits): Window[] {
  const byBlock = new Map<Block, Window[]>();
  for (const view of views) {
    const [span, words] = [spanOf(view), bytesPerElement(view.dtype) / 4];
    const [start, end] = [Math.floor(span.start * words), Math.ceil(span.end * words)];
    const windows = byBlock.get(view.block) ?? [];
    windows.push({ block: view.block, start: start - (start % alignment), end, views: [view] });
    byBlock.set(view.block, windows);
  }
  return [...byBlock.values()].flatMap((windows) => {
    windows.sort((a, b) => a.start - b.start);
    const disjoint = merge(windows, (last, next) => next.start < last.end);
    return merge(disjoint, (last, next) => next.end - last.start <= length);
  });
}

function merge(sorted: readonly Window[], belongTogether: (last: Window, next: Window) => boolean): Window[] {
  const merged: Window[] = [];
  for (const next of sorted) {
    const last = merged.at(-1);
    if (last && belongTogether(last, next)) {
      last.end = Math.max(last.end, next.end);
      for (const view of next.views) last.views.push(view);
    } else merged.push(next);
  }
  return merged;
}
