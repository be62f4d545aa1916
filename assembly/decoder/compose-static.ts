/**
 * A static HCLG composed with an overlay, a state at a time. A key is a state of each. The overlay's state 0 stands for
 * the language model in HCLG, and so lets any word pass.
 *
 * HCLG charges for a rare word before it outputs it, so a rebate on the word's label would come after it was pruned.
 * The second half of the overlay's states therefore holds advances: for each state of the first half, an arc for each
 * HCLG state on the way to one of its words, whose input is that state plus 1, and whose weight is paid by then.
 */

import { addArc, Key } from "./arcs";
import { Fst, FstArc } from "./fst";
import { grammarArc, lowerBound, openGrammar, targetOf } from "./grammar";
import { overlay } from "./overlay";

function advanceAt(hclgState: i32, state: i32): f32 {
  const row = state + (overlay.states >> 1), end = overlay.firstArc(row + 1);
  const found = lowerBound(overlay.firstArc(row), end, hclgState + 1);
  return found < end && grammarArc(found).input == hclgState + 1 ? grammarArc(found).weight : 0;
}

/** The host has replaced each chain of epsilon arcs by one arc, so one step reaches all that they reach. */
export function overlaidFinal(hclg: Fst, key: Key): f32 {
  openGrammar(overlay);
  let final = overlay.final(key.second);
  for (let j = overlay.firstArc(key.second); j < overlay.firstArc(key.second + 1) && grammarArc(j).input == 0; j++) {
    final = min(final, grammarArc(j).weight + overlay.final(targetOf(j).next));
  }
  return hclg.final(key.first) + final - advanceAt(key.first, key.second);
}

export function expandOverlaid(hclg: Fst, key: Key, emitting: bool): void {
  openGrammar(overlay);
  const state = key.second, paid = advanceAt(key.first, state);
  for (let i = hclg.firstArc(key.first), end = hclg.firstArc(key.first + 1); i < end; i++) {
    const arc = hclg.arc(i), cost = arc.weight - paid;
    if ((arc.input != 0) != emitting) continue;
    if (arc.output == 0) {
      addArc(arc.input, 0, cost + advanceAt(arc.next, state), arc.next, state, 0);
      continue;
    }
    addMatches(arc, state, cost);
    for (let j = overlay.firstArc(state); j < overlay.firstArc(state + 1) && grammarArc(j).input == 0; j++) {
      addMatches(arc, targetOf(j).next, cost + grammarArc(j).weight);
    }
  }
}

function addMatches(arc: FstArc, state: i32, cost: f32): void {
  if (state == 0) addArc(arc.input, arc.output, cost + advanceAt(arc.next, 0), arc.next, 0, 0);
  const end = overlay.firstArc(state + 1);
  for (let j = lowerBound(overlay.firstArc(state), end, arc.output); j < end && grammarArc(j).input == arc.output; j++) {
    const next = targetOf(j).next;
    addArc(arc.input, arc.output, cost + grammarArc(j).weight + advanceAt(arc.next, next), arc.next, next, 0);
  }
}
