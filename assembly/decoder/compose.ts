/**
 * HCL composed with a grammar, a state at a time. The arcs and costs are those of OpenFst's lookahead composition.
 *
 * HCL outputs a word only once its phones tell it apart, which is too late for pruning. So each arc before that looks
 * ahead to the words that can still follow. With none in the grammar it is dropped. With several, their summed cost is
 * paid in advance, and what was paid before is given back. With one, the grammar's arc is taken at once, and its label
 * is owed until HCL outputs it.
 *
 * A key is the HCL state, the grammar state, and the cost paid in advance or the label owed. The sign bits of the two
 * states are flags. The states of an overlay are numbered after those of the model's grammar.
 */

import { addArc, Key } from "./arcs";
import { Fst } from "./fst";
import { Grammar, grammarArc, lowerBound, openGrammar, Target, targetOf } from "./grammar";
import { lookAhead, onlyMatch, reaches, reachesFinal } from "./lookahead";
import { hasNgramTree, ngramTarget, rowOf } from "./ngram";
import { overlay, overlayEntry } from "./overlay";

const STATE: i32 = i32.MAX_VALUE;
/** On the HCL state: the grammar may back off only between words, or one path would be found many times. */
const NO_BACKOFF: i32 = i32.MIN_VALUE;
/** On the grammar state: the key's third number is a label. */
const OWES_LABEL: i32 = i32.MIN_VALUE;

@inline
export function hclStateOf(key: Key): i32 {
  return key.first & STATE;
}

@inline
export function mayBackOff(key: Key): bool {
  return (key.first | key.second) >= 0;
}

/** OpenFst gives back the advance rounded to 1/1024. */
@inline
function rounded(cost: f32): f32 {
  return floor<f32>(cost * 1024 + 0.5) / 1024;
}

export function composedFinal(hcl: Fst, model: Grammar, key: Key): f32 {
  if (key.second & OWES_LABEL) return Infinity;
  const final = key.second < model.states ? model.final(key.second) : overlay.final(key.second - model.states);
  return hcl.final(hclStateOf(key)) - rounded(reinterpret<f32>(key.third)) + final;
}

export function expandComposed(hcl: Fst, model: Grammar, key: Key, emitting: bool): void {
  if (key.second & OWES_LABEL) expandOwing(hcl, key, emitting);
  else expandOpen(hcl, model, key, emitting);
}

/** The word is known, and only the arcs that lead to its label remain. */
function expandOwing(hcl: Fst, key: Key, emitting: bool): void {
  const state = hclStateOf(key), label = key.third;
  for (let i = hcl.firstArc(state), end = hcl.firstArc(state + 1); i < end; i++) {
    const arc = hcl.arc(i);
    if ((arc.input != 0) != emitting) continue;
    if (arc.output == label) addArc(arc.input, 0, arc.weight, arc.next, key.second & STATE, 0);
    else if (arc.output == 0 && (arc.next == state || reaches(arc.next, label))) {
      addArc(arc.input, 0, arc.weight, arc.next | (key.first & NO_BACKOFF), key.second, label);
    }
  }
}

/** The target of an arc of the open grammar, which leaves the state `history`. */
@inline
function targetFrom(model: Grammar, history: i32, arc: u32): Target {
  return hasNgramTree() && history < model.states ? ngramTarget(history, grammarArc(arc).input) : targetOf(arc);
}

function expandOpen(hcl: Fst, model: Grammar, key: Key, emitting: bool): void {
  const state = hclStateOf(key), history = key.second, advance = reinterpret<f32>(key.third), paid = rounded(advance);
  const grammar: Grammar = history < model.states ? model : overlay, own = history < model.states ? history : history - model.states;
  const row = history < model.states ? rowOf(model, own) : own;
  const first = grammar.firstArc(row), last = grammar.firstArc(row + 1), final = grammar.final(own);
  openGrammar(grammar);
  let flag = 0;
  if (history == overlayEntry) {
    flag = NO_BACKOFF;
    if (!emitting && mayBackOff(key)) addArc(0, 0, -paid, state, model.states, 0);
  }
  for (let j = first; j < last && grammarArc(j).input == 0; j++) {
    flag = NO_BACKOFF;
    if (emitting || !mayBackOff(key)) break;
    const backoff = targetFrom(model, history, j);
    addArc(0, backoff.output, grammarArc(j).weight - paid, state, backoff.next, 0);
  }
  for (let i = hcl.firstArc(state), end = hcl.firstArc(state + 1); i < end; i++) {
    const arc = hcl.arc(i);
    if ((arc.input != 0) != emitting) continue;
    if (arc.output != 0) {
      for (let j = lowerBound(first, last, arc.output); j < last && grammarArc(j).input == arc.output; j++) {
        const match = targetFrom(model, history, j);
        addArc(arc.input, match.output, arc.weight + (grammarArc(j).weight - paid), arc.next, match.next, 0);
      }
      continue;
    }
    // A self-loop looks ahead to the same words as the arc into its state did.
    let cost = advance;
    if (key.third == 0 || arc.next != state) {
      cost = lookAhead(arc.next, first, last);
      if (final < Infinity && reachesFinal(arc.next)) cost = min(cost, final);
      else if (onlyMatch >= 0) {
        const match = targetFrom(model, history, onlyMatch), label = grammarArc(onlyMatch).input;
        addArc(arc.input, match.output, arc.weight + (cost - paid), arc.next | flag, match.next | OWES_LABEL, label);
        continue;
      }
      if (cost == Infinity) continue;
    }
    // An advance that rounds to nothing must name the same state as none.
    const bits = rounded(cost) == 0 ? 0 : reinterpret<i32>(cost);
    addArc(arc.input, 0, arc.weight + (cost - paid), arc.next | flag, history, bits);
  }
}
