/**
 * Whether strided views meet. Two indexes name one element when Σ strideᵢ·xᵢ hits a target with each xᵢ
 * inside its axis, so both questions here are a bounded equation in integers. A search from the largest
 * stride down, pruned by reach and divisibility, settles everyday views in a few steps.
 */

import { gcd } from "../base/gcd.js";
import { isContiguous, type Layout, spanOf } from "../base/layout.js";
import type { View } from "../ops/view.js";

/** stride·x, for any x from 0 to `most`. */
interface Term {
  readonly stride: number;
  readonly most: number;
}

function termsOf({ shape, strides }: Layout): Term[] {
  return shape.map((length, axis) => ({ stride: Math.abs(strides[axis]), most: length - 1 }));
}

function reachOf(terms: readonly Term[]): number {
  return terms.reduce((reach, { stride, most }) => reach + stride * most, 0);
}

/** Whether the terms can add up to `target`. After `maxSteps` it gives up and says that they can. */
function canSumTo(terms: readonly Term[], target: number, maxSteps = Infinity): boolean {
  const mostOf = new Map<number, number>();
  for (const { stride, most } of terms) if (stride * most > 0) mostOf.set(stride, (mostOf.get(stride) ?? 0) + most);
  const merged = Array.from(mostOf, ([stride, most]) => ({ stride, most })).sort((a, b) => b.stride - a.stride);
  const reachAfter = merged.map((_, i) => reachOf(merged.slice(i + 1)));
  const divisorFrom = merged.map((_, i) => merged.slice(i).reduce((divisor, { stride }) => gcd(divisor, stride), 0));

  let steps = 0;
  const search = (i: number, rest: number): boolean => {
    if (i === merged.length) return rest === 0;
    if (++steps > maxSteps) return true;
    if (rest % divisorFrom[i] !== 0) return false;
    const { stride, most } = merged[i];
    const last = Math.min(most, Math.floor(rest / stride));
    for (let x = Math.max(0, Math.ceil((rest - reachAfter[i]) / stride)); x <= last; x++) {
      if (search(i + 1, rest - x * stride)) return true;
    }
    return false;
  };
  return search(0, target);
}

/** Whether some element belongs to both. With `maxSteps`, a hard case may get a cautious yes. */
export function overlaps(a: View, b: View, maxSteps?: number): boolean {
  if (a.block !== b.block || a.shape.includes(0) || b.shape.includes(0)) return false;
  // Walk up from the first element of one and down from the last of the other.
  const distance = spanOf(b).end - 1 - spanOf(a).start;
  return canSumTo([...termsOf(a), ...termsOf(b)], distance, maxSteps);
}

/** Whether two different indexes name the same element. */
export function repeatsElements(layout: Layout): boolean {
  if (isContiguous(layout)) return false;
  const terms = termsOf(layout).filter(({ most }) => most > 0);
  // The indexes first differ on some axis, by 1 or more; on each later one, by anything from −most to most.
  return terms.some(({ stride, most }, axis) => {
    const later = terms.slice(axis + 1);
    const target = reachOf(later) - stride;
    const differences = later.map((term) => ({ stride: term.stride, most: 2 * term.most }));
    return target >= 0 && canSumTo([{ stride, most: most - 1 }, ...differences], target);
  });
}
