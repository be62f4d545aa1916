/** Which arcs of a grammar state can match the next word of an HCL state, and how likely they are together. */

import { grammarArc, lowerBound } from "./grammar";

/** Below this share of a running sum, a difference of two sums has too few good digits. */
const LEAST_SHARE: f64 = 1e-9;
/** Below this, its float32 terms may have underflowed. */
const LEAST_SUM: f64 = 1e-30;

let firstIntervals: usize = 0;
let intervals: usize = 0;
let finalLabel: i32 = 0;

/** The arc that `lookAhead` found, if it found just one, or else -1. */
export let onlyMatch: i32 = -1;

export function setLookahead(firstInterval: usize, bounds: usize, final: i32): void {
  firstIntervals = firstInterval;
  intervals = bounds;
  finalLabel = final;
}

@inline
function firstInterval(state: i32): usize {
  return intervals + (load<u32>(firstIntervals + (<usize>state << 2)) << 3);
}

/** Whether an HCL state can output this label next. */
export function reaches(state: i32, label: i32): bool {
  // From the last interval, where the final label is.
  for (let at = firstInterval(state + 1), first = firstInterval(state); at > first; at -= 8) {
    if (label >= load<i32>(at - 8)) return label < load<i32>(at - 4);
  }
  return false;
}

@inline
export function reachesFinal(state: i32): bool {
  return reaches(state, finalLabel);
}

/**
 * The cost of all the arcs of a grammar state whose labels the HCL state reaches: minus the log of their summed
 * probabilities, or Infinity. The grammar state's arcs are those from `first` up to `end`.
 */
export function lookAhead(state: i32, first: u32, end: u32): f32 {
  let sum: f64 = 0, count: u32 = 0, lastMatch: u32 = 0, from = first;
  for (let at = firstInterval(state), last = firstInterval(state + 1); at < last && from < end; at += 8) {
    const label = grammarArc(from).input, above = load<i32>(at, 4);
    if (label >= above) continue;
    const low = label >= load<i32>(at) ? from : lowerBound(first, end, load<i32>(at));
    from = low == end || grammarArc(low).input >= above ? low : lowerBound(first, end, above);
    if (from == low) continue;
    count += from - low;
    lastMatch = from - 1;
    const upTo = grammarArc(from - 1).runningSum;
    const part = low == first ? upTo : upTo - grammarArc(low - 1).runningSum;
    sum += part > LEAST_SHARE * upTo && part > LEAST_SUM ? part : addedOneByOne(low, from);
  }
  onlyMatch = count == 1 ? lastMatch : -1;
  return count == 0 ? Infinity : count == 1 ? grammarArc(lastMatch).weight : <f32>-Math.log(sum);
}

/** Clamping keeps the sum in range. It changes no path's cost, since a lookahead is given back later. */
function addedOneByOne(begin: u32, end: u32): f64 {
  let sum: f64 = 0;
  for (let i = begin; i < end; i++) sum += Math.exp(-min<f64>(max<f64>(grammarArc(i).weight, -600), 600));
  return sum;
}
