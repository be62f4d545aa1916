/**
 * A grammar that is an n-gram tree. Speech visits few of its states, so each gets its arcs when it is first needed. They
 * are appended to the grammar's, and the row of a state is its place in that order.
 */

import { Grammar, indexRow, openGrammar, setLabels } from "./grammar";
import { allocate } from "./memory";

@unmanaged
class Numbers {
  @inline
  at(index: i32): i32 {
    return load<i32>(changetype<usize>(this) + (<usize>index << 2));
  }
}

/** The arrays of `NgramFst` in src/speech/fst/fst.ts, which the host has checked and copied in. */
@unmanaged
export class NgramTree {
  parents: Numbers;
  backoffCosts: Numbers;
  firstChild: Numbers;
  oldestWord: Numbers;
  wordStates: Numbers;
  firstNgram: Numbers;
  words: Numbers;
  costs: Numbers;
}

const MAX_NGRAM_ORDER = 32;
/** The words of the history being expanded, from the oldest on. */
const history = memory.data(4 * MAX_NGRAM_ORDER, 4);

let tree = changetype<NgramTree>(0);
/** For each state: its row, or -1. */
let rows: usize = 0;
let rowCount: i32 = 0;

/** The grammar has no arcs yet, and room for all. Memory that is never touched costs nothing. */
export function setNgramTree(grammar: Grammar, ngrams: NgramTree, lastWord: i32): void {
  rows = allocate(4.0 * grammar.states);
  memory.fill(rows, 0xff, 4 * grammar.states);
  tree = ngrams;
  setLabels(grammar, lastWord);
}

@inline
export function hasNgramTree(): bool {
  return rows != 0;
}

/** Where `firstArc` has the arcs of a state of the model's grammar. */
@inline
export function rowOf(grammar: Grammar, state: i32): i32 {
  if (!hasNgramTree()) return state;
  const row = load<i32>(rows + (<usize>state << 2));
  return row >= 0 ? row : addRow(grammar, state);
}

function addRow(grammar: Grammar, state: i32): i32 {
  let length = 0, end = grammar.firstArc(rowCount);
  for (let node = state; node > 0; node = tree.parents.at(node)) store<i32>(history + (length++ << 2), tree.oldestWord.at(node));
  if (state > 0) setArc(grammar, end++, 0, tree.backoffCosts.at(state), tree.parents.at(state));
  for (let i = tree.firstNgram.at(state), last = tree.firstNgram.at(state + 1); i < last; i++) {
    const word = tree.words.at(i);
    setArc(grammar, end++, word, tree.costs.at(i), stateAfter(word, length));
  }
  store<u32>(grammar.firstArcs + (<usize>rowCount << 2), end, 4);
  store<i32>(rows + (<usize>state << 2), rowCount);
  openGrammar(grammar);
  indexRow(grammar, rowCount);
  return rowCount++;
}

@inline
function setArc(grammar: Grammar, index: u32, word: i32, costBits: i32, next: i32): void {
  const arc = grammar.arc(index);
  arc.input = arc.output = word;
  arc.weight = reinterpret<f32>(costBits);
  arc.next = next;
}

/** The longest history in the tree that a word and the `length` words of `history` make. */
@inline
function stateAfter(word: i32, length: i32): i32 {
  let state = tree.wordStates.at(word);
  for (let i = length - 1; i >= 0 && state > 0; i--) {
    const child = childOf(state, load<i32>(history + (i << 2)));
    if (child < 0) break;
    state = child;
  }
  return state;
}

/** The history that has this word before those of `state`, or -1. */
@inline
function childOf(state: i32, word: i32): i32 {
  let child = tree.firstChild.at(state), count = tree.firstChild.at(state + 1) - child;
  if (count == 0) return -1;
  while (count > 1) {
    const half = count >> 1;
    child += half & -(<i32>(tree.oldestWord.at(child + half) <= word));
    count -= half;
  }
  return tree.oldestWord.at(child) == word ? child : -1;
}
