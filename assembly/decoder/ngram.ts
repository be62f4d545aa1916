/**
 * A grammar that is an n-gram tree. Speech visits few of its states, so each gets its arcs when it is first needed. They
 * are appended to the grammar's, and the row of a state is its place in that order. When there is no room, all rows
 * are dropped: nothing outside the expansion of one state refers to them.
 */

import { Grammar, grammarArc, indexRow, openGrammar, setLabels, Target } from "./grammar";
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
/** The words of a history, from the oldest on. */
const history = memory.data(4 * MAX_NGRAM_ORDER, 4);
const target = changetype<Target>(memory.data(offsetof<Target>(), 4));

let tree = changetype<NgramTree>(0);
/** For each state: its row, or -1. */
let rows: usize = 0;
let rowCount: i32 = 0;
let mostArcs: u32 = 0;

/** The grammar has no arcs yet, and `room` for at least those of any one state. */
export function setNgramTree(grammar: Grammar, ngrams: NgramTree, lastWord: i32, room: u32): void {
  rows = allocate(4.0 * grammar.states);
  tree = ngrams;
  mostArcs = room;
  setLabels(grammar, lastWord);
  dropRows(grammar);
}

function dropRows(grammar: Grammar): void {
  memory.fill(rows, 0xff, 4 * grammar.states);
  rowCount = 0;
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
  const first = tree.firstNgram.at(state), last = tree.firstNgram.at(state + 1);
  if (grammar.firstArc(rowCount) + 1 + (last - first) > mostArcs) dropRows(grammar);
  openGrammar(grammar);
  let end = grammar.firstArc(rowCount);
  if (state > 0) setArc(end++, 0, tree.backoffCosts.at(state));
  for (let i = first; i < last; i++) setArc(end++, tree.words.at(i), tree.costs.at(i));
  store<u32>(grammar.firstArcs + (<usize>rowCount << 2), end, 4);
  store<i32>(rows + (<usize>state << 2), rowCount);
  indexRow(grammar, rowCount);
  return rowCount++;
}

@inline
function setArc(index: u32, word: i32, costBits: i32): void {
  grammarArc(index).input = word;
  grammarArc(index).weight = reinterpret<f32>(costBits);
}

/** Where a state's arc for this word leads, until the next call. Few arcs are ever taken, so the rows do not hold this. */
export function ngramTarget(state: i32, word: i32): Target {
  target.output = word;
  target.next = word == 0 ? tree.parents.at(state) : stateAfter(state, word);
  return target;
}

/** The longest history in the tree that a state's words and one more make. */
@inline
function stateAfter(state: i32, word: i32): i32 {
  let length = 0, next = tree.wordStates.at(word);
  for (let node = state; node > 0; node = tree.parents.at(node)) store<i32>(history + (length++ << 2), tree.oldestWord.at(node));
  while (length > 0 && next > 0) {
    const child = childOf(next, load<i32>(history + (--length << 2)));
    if (child < 0) break;
    next = child;
  }
  return next;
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
