/**
 * Whether two strided views share an element, and whether one repeats an element. Both ask whether Σ strideᵢ·xᵢ can hit
 * a target with each xᵢ inside its axis: a bounded linear equation in integers, as in NumPy's `shares_memory`. A search
 * from the largest stride down, pruned by range and divisibility, settles everyday views in a few steps.
 */

import { gcd } from "../base/gcd.js";
import { type Layout, spanOf } from "../base/layout.js";
import type { View } from "./view.js";

/** After this many steps the search gives up, if the caller has supplied a guess. */
const MAX_STEPS = 200;

/** The answer to give when the search takes too long. Without one, it goes on to the end. */
type Guess = "yes" | "no";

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

/** Whether the terms can add up to `target`. */
function canSumTo(terms: readonly Term[], target: number, ifHard?: Guess): boolean {
  const mostOf = new Map<number, number>();
  for (const { stride, most } of terms) if (stride * most > 0) mostOf.set(stride, (mostOf.get(stride) ?? 0) + most);
  const merged = Array.from(mostOf, ([stride, most]) => ({ stride, most })).sort((a, b) => b.stride - a.stride);
  const reachAfter = merged.map((_, i) => reachOf(merged.slice(i + 1)));
  const divisorFrom = merged.map((_, i) => merged.slice(i).reduce((divisor, { stride }) => gcd(divisor, stride), 0));

  let steps = 0;
  const search = (i: number, rest: number): boolean => {
    if (i === merged.length) return rest === 0;
    if (rest % divisorFrom[i] !== 0) return false;
    const { stride, most } = merged[i];
    const last = Math.min(most, Math.floor(rest / stride));
    for (let x = Math.max(0, Math.ceil((rest - reachAfter[i]) / stride)); x <= last; x++) {
      if (ifHard && ++steps > MAX_STEPS) return ifHard === "yes";
      if (search(i + 1, rest - x * stride)) return true;
    }
    return false;
  };
  return search(0, target);
}

/** Whether some element belongs to both. Their elements must be of one size. */
export function overlaps(a: View, b: View, ifHard?: Guess): boolean {
  if (a.block !== b.block || a.shape.includes(0) || b.shape.includes(0)) return false;
  const first = spanOf(a);
  const second = spanOf(b);
  if (first.end <= second.start || second.end <= first.start) return false;
  // Walk up from the first element of one and down from the last of the other.
  return canSumTo([...termsOf(a), ...termsOf(b)], second.end - 1 - first.start, ifHard);
}

/** Whether two different indexes name the same element. */
export function repeatsElements(layout: Layout): boolean {
  if (axesNest(layout) || layout.shape.includes(0)) return false;
  const terms = termsOf(layout).filter(({ most }) => most > 0);
  // The indexes first differ on some axis, by 1 or more; on each later one, by anything from −most to most.
  return terms.some(({ stride, most }, axis) => {
    const later = terms.slice(axis + 1);
    const target = reachOf(later) - stride;
    const differences = later.map((term) => ({ stride: term.stride, most: 2 * term.most }));
    return target >= 0 && canSumTo([{ stride, most: most - 1 }, ...differences], target);
  });
}

/** The quick case: each axis's stride is longer than the span of all the axes with shorter strides. */
function axesNest({ shape, strides }: Layout): boolean {
  for (let axis = 0; axis < shape.length; axis++) {
    let reach = 0;
    for (let other = 0; other < shape.length; other++) {
      const stride = Math.abs(strides[other]);
      if (other !== axis && stride <= Math.abs(strides[axis])) reach += (shape[other] - 1) * stride;
    }
    if (shape[axis] > 1 && Math.abs(strides[axis]) <= reach) return false;
  }
  return true;
}
