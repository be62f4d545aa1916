/** Which arcs of a grammar state can match the next word of an HCL state, and how likely they are together. */

import { Fst } from "./fst";
import { allocate } from "./memory";

/** Below this share of a running sum, a difference of two sums has too few good digits. */
const LEAST_SHARE: f64 = 1e-9;

let firstIntervals: usize = 0;
let intervals: usize = 0;
let finalLabel: i32 = 0;
/** For each arc of the grammar, the probability of it and the arcs before it in its state. */
let runningSums: usize = 0;

/** What `lookAhead` found: how many arcs, and the last of them. */
export let matches: u32 = 0;
export let lastMatch: u32 = 0;

export function setLookahead(grammar: Fst, firstInterval: usize, bounds: usize, final: i32): void {
  firstIntervals = firstInterval;
  intervals = bounds;
  finalLabel = final;
  runningSums = allocate(8 * <f64>grammar.firstArc(grammar.states));
  for (let state = 0; state < grammar.states; state++) {
    let sum: f64 = 0;
    for (let i = grammar.firstArc(state), end = grammar.firstArc(state + 1); i < end; i++) {
      sum += Mathf.exp(-grammar.arc(i).weight);
      store<f64>(runningSums + (i << 3), sum);
    }
  }
}

@inline
function firstInterval(state: i32): usize {
  return intervals + (load<u32>(firstIntervals + (<usize>state << 2)) << 3);
}

/** Whether an HCL state can output this label next. */
export function reaches(state: i32, label: i32): bool {
  for (let at = firstInterval(state), end = firstInterval(state + 1); at < end; at += 8) {
    if (label < load<i32>(at, 4)) return label >= load<i32>(at);
  }
  return false;
}

@inline
export function reachesFinal(state: i32): bool {
  return reaches(state, finalLabel);
}

/** The first arc from `begin` up to `end` whose input is at least `label`, or else `end`. */
@inline
export function lowerBound(grammar: Fst, begin: u32, end: u32, label: i32): u32 {
  let count = end - begin;
  if (count == 0) return begin;
  while (count > 1) {
    const half = count >> 1;
    begin += half & -(<u32>(grammar.arc(begin + half - 1).input < label));
    count -= half;
  }
  return begin + <u32>(grammar.arc(begin).input < label);
}

/**
 * The cost of all the arcs of a grammar state whose labels the HCL state reaches: minus the log of their summed
 * probabilities, or Infinity. The grammar state's arcs are those from `first` up to `end`.
 */
export function lookAhead(state: i32, grammar: Fst, first: u32, end: u32): f32 {
  let sum: f64 = 0, count: u32 = 0, from = first;
  for (let at = firstInterval(state), last = firstInterval(state + 1); at < last && from < end; at += 8) {
    const low = lowerBound(grammar, from, end, load<i32>(at));
    from = lowerBound(grammar, low, end, load<i32>(at, 4));
    if (from == low) continue;
    count += from - low;
    lastMatch = from - 1;
    const upTo = load<f64>(runningSums + ((from - 1) << 3));
    const part = low == first ? upTo : upTo - load<f64>(runningSums + ((low - 1) << 3));
    sum += part > LEAST_SHARE * upTo && part > 1e-30 ? part : addedOneByOne(grammar, low, from);
  }
  matches = count;
  return count == 0 ? Infinity : count == 1 ? grammar.arc(lastMatch).weight : <f32>-Math.log(sum);
}

/** Weights are clamped to what a float64 can raise e to. A lookahead is taken off again later, so paths keep their costs. */
function addedOneByOne(grammar: Fst, begin: u32, end: u32): f64 {
  let sum: f64 = 0;
  for (let i = begin; i < end; i++) sum += Math.exp(-min<f64>(max<f64>(grammar.arc(i).weight, -600), 600));
  return sum;
}
