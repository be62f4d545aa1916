/**
 * A grammar, laid out for lookahead, which asks for the summed probability of a range of a state's labels. A large
 * grammar does not fit the processor's caches, so it is laid out to touch few cache lines.
 */

import { Fst } from "./fst";

/** The host leaves room at `targets` for 8 bytes an arc, and at `buckets` for 1. `indexGrammar` fills in the rest. */
@unmanaged
export class Grammar extends Fst {
  targets: usize;
  buckets: usize;
  /** One more than the highest label, and 2^32 over that. */
  labels: i32;
  labelScale: u32;
}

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

/** The fields of the open grammar, which the functions below read. */
let arcs: usize = 0;
let targets: usize = 0;
let buckets: usize = 0;
let labels: i32 = 0;
let labelScale: u32 = 0;

@inline
export function openGrammar(grammar: Grammar): void {
  arcs = grammar.arcs;
  targets = grammar.targets;
  buckets = grammar.buckets;
  labels = grammar.labels;
  labelScale = grammar.labelScale;
}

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
export function indexGrammar(grammar: Grammar): void {
  const count = grammar.firstArc(grammar.states);
  let last = 0;
  for (let i: u32 = 0; i < count; i++) last = max(last, grammar.arc(i).input);
  setLabels(grammar, last);
  openGrammar(grammar);
  for (let i: u32 = 0; i < count; i++) {
    const arc = grammar.arc(i);
    targetOf(i).output = arc.output;
    targetOf(i).next = arc.next;
    grammarArc(i).weight = arc.weight;
  }
  for (let state = 0; state < grammar.states; state++) indexRow(grammar, state);
}

export function setLabels(grammar: Grammar, last: i32): void {
  grammar.labels = min(last, i32.MAX_VALUE - 1) + 1;
  grammar.labelScale = u32.MAX_VALUE / <u32>grammar.labels;
}

/** Fills in the running sums and the buckets of one state of the open grammar. */
export function indexRow(grammar: Grammar, row: i32): void {
  const first = grammar.firstArc(row), end = grammar.firstArc(row + 1);
  let sum: f64 = 0, bucket = first >> BUCKET_SHIFT;
  for (let i = first; i < end; i++) {
    const arc = grammarArc(i);
    if (arc.input != 0) sum += Mathf.exp(-arc.weight);
    arc.runningSum = sum;
    if (!hasBuckets(first, end)) continue;
    for (const own = bucketOf(first, end, arc.input); bucket <= own; bucket++) store<u32>(buckets + (bucket << 2), i);
  }
  for (; bucket < end >> BUCKET_SHIFT; bucket++) store<u32>(buckets + (bucket << 2), end);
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
