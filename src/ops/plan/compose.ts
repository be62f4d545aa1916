/** Views of views: where the elements of one operand of an elementwise op lie, when another is seen in a new layout. */

import { axesOf, coalesce, inMemoryOrder } from "../axes.js";
import { bytesFor, type View } from "../view.js";

/** Whether it names each element of its block once, with its axes in any order. */
export function fillsBlock({ block, dtype, offset, shape, strides }: View): boolean {
  if (offset !== 0 || bytesFor(shape, dtype) !== block.bytes) return false;
  const axes = coalesce(inMemoryOrder(axesOf(shape, [strides]), 0));
  return axes.length === 0 || (axes.length === 1 && axes[0].strides[0] === 1);
}

/**
 * `frame` fills a block, and each of its elements is paired with the one of `partner` at the same index. This gives the
 * partners of the elements of `seen`, any view of that block, or undefined if no strides can express them.
 */
export function compose(frame: View, partner: View, seen: View): View | undefined {
  if (seen.dtype !== frame.dtype || seen.shape.includes(0)) return undefined;
  const axes = coalesce(inMemoryOrder(axesOf(frame.shape, [frame.strides, partner.strides]), 0));
  const first = axes.map(({ length, strides }) => Math.floor(seen.offset / strides[0]) % length);
  const [least, greatest] = [first.slice(), first.slice()];
  const strides: number[] = [];
  for (const [i, stride] of seen.strides.entries()) {
    const steps = seen.shape[i] - 1;
    if (stride === 0 || steps === 0) {
      strides.push(0);
      continue;
    }
    // Each axis of `seen` has to run along one axis of the frame, and stay inside it.
    const axis = axes.findIndex(({ strides }) => stride % strides[0] === 0);
    if (axis < 0) return undefined;
    const step = stride / axes[axis].strides[0];
    (step < 0 ? least : greatest)[axis] += step * steps;
    if (least[axis] < 0 || greatest[axis] >= axes[axis].length) return undefined;
    strides.push(step * axes[axis].strides[1]);
  }
  const offset = axes.reduce((sum, axis, i) => sum + first[i] * axis.strides[1], partner.offset);
  return { block: partner.block, dtype: partner.dtype, offset, shape: seen.shape, strides };
}
