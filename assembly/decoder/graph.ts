/** The graph as the search sees it: a start, final costs, and a state's arcs. It is an HCLG or a composition, perhaps with an overlay. */

import { addArc, Key } from "./arcs";
import { composedFinal, expandComposed, hclStateOf, mayBackOff } from "./compose";
import { expandOverlaid, overlaidFinal } from "./compose-static";
import { Fst } from "./fst";
import { Grammar, indexGrammar } from "./grammar";
import { setLookahead } from "./lookahead";
import { allocate } from "./memory";
import { hasNgramTree } from "./ngram";
import { hasOverlay, overlay } from "./overlay";

/** HCLG, or HCL. */
let acoustic = changetype<Fst>(0);
let grammar = changetype<Grammar>(0);
/** A byte for each state of `acoustic`: whether it has an arc that takes no frame. */
let hasEpsilons: usize = 0;

export function setGraph(fst: Fst): void {
  acoustic = fst;
  hasEpsilons = allocate(fst.states);
  for (let state = 0; state < fst.states; state++) {
    let found = false;
    for (let i = fst.firstArc(state); i < fst.firstArc(state + 1) && !found; i++) found = fst.arc(i).input == 0;
    store<bool>(hasEpsilons + state, found);
  }
}

export function setGrammar(fst: Grammar, firstInterval: usize, intervals: usize, finalLabel: i32): void {
  grammar = fst;
  if (!hasNgramTree()) indexGrammar(fst);
  setLookahead(firstInterval, intervals, finalLabel);
}

@inline
function isComposed(): bool {
  return changetype<usize>(grammar) != 0;
}

export function setToStart(key: Key): void {
  key.set(acoustic.start, hasOverlay() ? overlay.start : isComposed() ? grammar.start : 0, 0);
}

export function finalCost(key: Key): f32 {
  if (isComposed()) return composedFinal(acoustic, grammar, key);
  return hasOverlay() ? overlaidFinal(acoustic, key) : acoustic.final(key.first);
}

/** False spares most states an expansion. */
@inline
export function mayHaveEpsilons(key: Key): bool {
  return load<bool>(hasEpsilons + hclStateOf(key)) || (isComposed() && mayBackOff(key));
}

/** Calls `addArc` for each of a state's arcs that take a frame, or for each that does not. */
export function expand(key: Key, emitting: bool): void {
  if (isComposed()) return expandComposed(acoustic, grammar, key, emitting);
  if (hasOverlay()) return expandOverlaid(acoustic, key, emitting);
  for (let i = acoustic.firstArc(key.first), end = acoustic.firstArc(key.first + 1); i < end; i++) {
    const arc = acoustic.arc(i);
    if ((arc.input != 0) == emitting) addArc(arc.input, arc.output, arc.weight, arc.next, 0, 0);
  }
}
