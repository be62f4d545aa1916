/**
 * A grammar, laid out for lookahead, which asks for the summed probability of a range of a state's labels. A large
 * grammar does not fit the processor's caches, so it is laid out to touch few cache lines.
 */

import { Fst } from "./fst";
import { allocate } from "./memory";

/** It takes the place of an `FstArc`, whose other fields move to a `Target`. */
@unmanaged
export class GrammarArc {
  input: i32;
  weight: f32;
  /** The probability of this arc's word and of those before it in its state. */
  runningSum: f64;
}

@unmanaged
export class Target {
  output: i32;
  next: i32;
}

/** For every 2^BUCKET_SHIFT arcs a state has a bucket: an even share of the labels, and the first arc in it. */
const BUCKET_SHIFT: u32 = 2;

let arcs: usize = 0;
let targets: usize = 0;
let buckets: usize = 0;
/** One more than the highest label, and 2^32 over that. */
let labels: i32 = 0;
let labelScale: u32 = 0;

@inline
export function grammarArc(index: u32): GrammarArc {
  return changetype<GrammarArc>(arcs + (index << 4));
}

@inline
export function targetOf(index: u32): Target {
  return changetype<Target>(targets + (index << 3));
}

/** A state has the buckets from its first arc's up to its end's. The last only bounds the one before it. */
@inline
function bucketOf(first: u32, end: u32, label: i32): u32 {
  const count = (end >> BUCKET_SHIFT) - (first >> BUCKET_SHIFT) - 1;
  return (first >> BUCKET_SHIFT) + <u32>((<u64>(<u32>label * labelScale) * count) >> 32);
}

@inline
function hasBuckets(first: u32, end: u32): bool {
  return end - first >= 4 << BUCKET_SHIFT;
}

/** Rearranges the grammar's arcs where they lie. */
export function indexGrammar(grammar: Fst): void {
  const count = grammar.firstArc(grammar.states);
  arcs = grammar.arcs;
  targets = allocate(8 * <f64>count);
  buckets = allocate(4 * <f64>(count >> BUCKET_SHIFT));
  for (let i: u32 = 0; i < count; i++) labels = max(labels, min(grammar.arc(i).input, i32.MAX_VALUE - 1) + 1);
  labelScale = u32.MAX_VALUE / <u32>max(labels, 1);
  for (let state = 0; state < grammar.states; state++) {
    const first = grammar.firstArc(state), end = grammar.firstArc(state + 1);
    let sum: f64 = 0, bucket = first >> BUCKET_SHIFT;
    for (let i = first; i < end; i++) {
      const arc = grammar.arc(i), weight = arc.weight;
      targetOf(i).output = arc.output;
      targetOf(i).next = arc.next;
      if (arc.input != 0) sum += Mathf.exp(-weight);
      grammarArc(i).weight = weight;
      grammarArc(i).runningSum = sum;
      if (!hasBuckets(first, end)) continue;
      for (const own = bucketOf(first, end, arc.input); bucket <= own; bucket++) store<u32>(buckets + (bucket << 2), i);
    }
    for (; bucket < end >> BUCKET_SHIFT; bucket++) store<u32>(buckets + (bucket << 2), end);
  }
}

/** The first of a state's arcs, those from `first` up to `end`, whose input is at least `label`; or else `end`. */
@inline
export function lowerBound(first: u32, end: u32, label: i32): u32 {
  let begin = first, count = end - first;
  if (label >= labels) return end;
  if (hasBuckets(first, end)) {
    const bucket = buckets + (bucketOf(first, end, label) << 2);
    begin = load<u32>(bucket);
    count = load<u32>(bucket, 4) - begin;
  }
  if (count == 0) return begin;
  while (count > 1) {
    const half = count >> 1;
    begin += half & -(<u32>(grammarArc(begin + half - 1).input < label));
    count -= half;
  }
  return begin + <u32>(grammarArc(begin).input < label);
}
