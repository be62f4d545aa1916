/** From FST files to a graph that a search can trust: labels in range, arcs sorted, and no cycle that takes no time. */

import { FormatError, ShapeError, UnsupportedError } from "../../base/errors.js";
import { epsilonCycleArcs } from "./cycles.js";
import { ARC, type Fst, isNgram, type Lookahead, type NgramFst } from "./fst.js";
import type { FstFile } from "./read.js";
import type { Symbols } from "./symbols.js";
import type { Transitions } from "./transitions.js";

type Side = typeof ARC.input | typeof ARC.output;

/** HCLr, ready to be composed. */
export interface Hcl {
  readonly hcl: Fst;
  readonly lookahead: Lookahead;
  /** The labels that it can output any number of times in one frame: in practice only #0, on which a grammar backs off. */
  readonly backoffLabels: ReadonlySet<number>;
}

/** Some of a grammar's words may lack a pronunciation. More than this share means another vocabulary. */
const MOST_UNPRONOUNCEABLE = 0.1;

const EPSILON_CYCLE = "The graph has a cycle of arcs that take no input, from which a search would never get out";

/** Checks a whole graph, from transition ids to words. */
export function prepareHclg({ fst }: FstFile, transitions: Transitions): Fst {
  checkTransitionIds(fst, transitions);
  if (epsilonCycleArcs(fst).length > 0) throw new FormatError(EPSILON_CYCLE);
  return fst;
}

/** Checks HCLr, turns its disambiguation symbols into epsilons where they lie, and sorts its arcs by output label. */
export function prepareHcl(
  { fst, lookahead }: FstFile,
  disambiguation: ReadonlySet<number>,
  transitions: Transitions,
): Hcl {
  if (!lookahead) throw new UnsupportedError('The FST must be of type "olabel_lookahead", to be composed with Gr.fst');
  const { arcs } = fst;
  for (let at = ARC.input; at < arcs.length; at += ARC.words) {
    if (arcs[at] >= transitions.pdf.length && disambiguation.has(arcs[at])) arcs[at] = 0;
  }
  const hcl = sortArcs(fst, ARC.output);
  checkTransitionIds(hcl, transitions);
  checkLookahead(hcl, lookahead);
  // A cycle may take no input only if it outputs a label, so that the grammar can end it.
  const cycleArcs = epsilonCycleArcs(hcl);
  const backoffLabels = new Set(cycleArcs.map((at) => hcl.arcs[at + ARC.output]));
  if (backoffLabels.delete(0)) {
    const silent = { ...hcl, arcs: hcl.arcs.slice() };
    for (const at of cycleArcs) silent.arcs[at + ARC.input] = hcl.arcs[at + ARC.output];
    if (epsilonCycleArcs(silent).length > 0) throw new FormatError(EPSILON_CYCLE);
  }
  return { hcl, lookahead, backoffLabels };
}

/** Checks that Gr was numbered for this HCLr, and sorts its arcs by input label. */
export function prepareGrammar(
  { fst, outputSymbols }: FstFile<Fst | NgramFst>,
  { hcl, backoffLabels }: Hcl,
): Fst | NgramFst {
  const misfit = (reason: string) => new ShapeError(`The grammar was not made for this HCLr.fst: ${reason}`);
  const words = labelsOf(fst, ARC.input);
  const isPronounceable = usedLabels(hcl, ARC.output);
  const unknown = words.filter((label) => !isPronounceable[label]).length;
  if (unknown > MOST_UNPRONOUNCEABLE * words.length) {
    throw misfit(`${unknown} of its ${words.length} words have no pronunciation there`);
  }
  // Converting HCL to the lookahead type renumbers its outputs, and the number that #0 gets tells vocabularies apart.
  const stray = backoffLabels.size > 0 ? strayBackoff(fst, outputSymbols, backoffLabels) : undefined;
  if (stray !== undefined) throw misfit(`its symbol #0 is ${stray}, and there it is ${[...backoffLabels][0]}`);
  // In an n-gram model, backing off leads from where a word ends to where it can be said again.
  const hasCycle = isNgram(fst)
    ? [...backoffLabels].some((label) => words.includes(label))
    : epsilonCycleArcs(fst, backoffLabels).length > 0;
  if (hasCycle) throw new FormatError(EPSILON_CYCLE);
  return isNgram(fst) ? fst : sortArcs(fst, ARC.input);
}

/** The labels on one side of the arcs, in ascending order and without epsilon. */
export function labelsOf(fst: Fst | NgramFst, side: Side): number[] {
  const used = usedLabels(fst, side);
  const labels: number[] = [];
  for (let label = 1; label < used.length; label++) if (used[label]) labels.push(label);
  return labels;
}

/** 1 for each label on one side of the arcs. */
export function usedLabels(fst: Fst | NgramFst, side: Side): Uint8Array {
  const used = new Uint8Array(isNgram(fst) ? fst.wordStates.length : lastLabel(fst.arcs, side) + 1);
  return isNgram(fst) ? mark(used, fst.words, 1) : mark(used, fst.arcs.subarray(side), ARC.words);
}

function mark(used: Uint8Array, labels: Int32Array, stride: number): Uint8Array {
  for (let at = 0; at < labels.length; at += stride) used[labels[at]] = 1;
  return used;
}

export function lastLabel(arcs: Int32Array, side: Side): number {
  let last = 0;
  for (let at = side; at < arcs.length; at += ARC.words) if (arcs[at] > last) last = arcs[at];
  return last;
}

/**
 * A label on which the grammar backs off, if it has such labels and none is `expected`. They are the inputs that output
 * nothing. An acceptor has none, but its symbols are those of its inputs too.
 */
function strayBackoff(fst: Fst | NgramFst, symbols: Symbols | undefined, expected: ReadonlySet<number>) {
  const arcs = isNgram(fst) ? new Int32Array(0) : fst.arcs;
  const labels = new Set<number>();
  let isAcceptor = true;
  for (let at = 0; at < arcs.length; at += ARC.words) {
    if (arcs[at + ARC.input] === arcs[at + ARC.output]) continue;
    isAcceptor = false;
    if (arcs[at + ARC.output] === 0) labels.add(arcs[at + ARC.input]);
  }
  const named = isAcceptor ? symbols : undefined;
  const isBackoff = (label: number) => (named ? named.get(label) === "#0" : labels.has(label));
  return [...expected].some(isBackoff) ? undefined : [...(named ?? labels).keys()].find(isBackoff);
}

function checkTransitionIds(fst: Fst, { pdf }: Transitions): void {
  const last = lastLabel(fst.arcs, ARC.input);
  if (last < pdf.length) return;
  throw new ShapeError(
    `The graph was made for another network: it has transition id ${last}, and final.mdl has only ${pdf.length - 1}`,
  );
}

/** A search drops what the intervals leave out, so damage to them would lose words in silence. */
function checkLookahead({ firstArc, arcs }: Fst, { firstInterval, intervals }: Lookahead): void {
  for (let state = 0; state + 1 < firstArc.length; state++) {
    const end = 2 * firstInterval[state + 1];
    for (let arc = firstArc[state], at = 2 * firstInterval[state]; arc < firstArc[state + 1]; arc++) {
      const label = arcs[arc * ARC.words + ARC.output];
      while (at < end && intervals[at + 1] <= label) at += 2;
      if (label !== 0 && (at === end || label < intervals[at])) {
        throw new FormatError(`The lookahead data is damaged: state ${state} outputs ${label}, which it does not list`);
      }
    }
  }
}

/** The same FST if it is sorted already, as it nearly always is. */
export function sortArcs(fst: Fst, side: Side): Fst {
  const { firstArc, arcs } = fst;
  const labelOf = (arc: number) => arcs[arc * ARC.words + side];
  let sorted: Int32Array | undefined;
  for (let state = 0; state + 1 < firstArc.length; state++) {
    const first = firstArc[state];
    const end = firstArc[state + 1];
    let arc = first + 1;
    while (arc < end && labelOf(arc - 1) <= labelOf(arc)) arc++;
    if (arc >= end) continue;
    sorted ??= arcs.slice();
    const order = Array.from({ length: end - first }, (_, i) => first + i).sort((a, b) => labelOf(a) - labelOf(b));
    for (const [i, from] of order.entries()) {
      sorted.set(arcs.subarray(from * ARC.words, (from + 1) * ARC.words), (first + i) * ARC.words);
    }
  }
  return sorted ? { ...fst, arcs: sorted } : fst;
}
