/** From a word acceptor to what assembly/decoder lays over the model's graph for one search. */

import { ArgumentError } from "../../base/errors.js";
import { epsilonCycleArcs } from "../fst/cycles.js";
import { ARC, type Fst, isNgram, type NgramFst } from "../fst/fst.js";
import { lastLabel, usedLabels } from "../fst/graph.js";
import { unigramsOf } from "../fst/ngram.js";
import { countStates, fstOf, MODEL_STATE, type WordAcceptor } from "../fst/word-acceptor.js";

export interface Overlay {
  readonly fst: Fst;
  /** The state of the model's grammar from which an epsilon arc leads to state 0 of `fst`, or -1. */
  readonly entry: number;
}

/** What depends on the kind of graph. */
export interface OverlayLayout {
  canSay(word: number): boolean;
  overlayOf(acceptor: WordAcceptor): Overlay;
}

/** Refuses what a search cannot be trusted with. Returns the number of states. */
export function checkAcceptor(acceptor: WordAcceptor, layout: OverlayLayout): number {
  const unknown = acceptor.arcs.find(({ word }) => word !== 0 && !layout.canSay(word));
  if (unknown) throw new ArgumentError(`The grammar has word number ${unknown.word}, which the graph lacks`);
  const states = countStates(acceptor);
  const epsilons = fstOf({ ...acceptor, arcs: acceptor.arcs.filter(({ word }) => word === 0) }, states);
  if (epsilonCycleArcs(epsilons).length > 0) throw new ArgumentError("The grammar has a cycle of epsilon arcs");
  return states;
}

/**
 * For HCLr and Gr. The overlay's states are numbered after Gr's, so its arcs can lead into Gr. Paths cross at Gr's
 * unigram state, to which every history backs off.
 */
export class ComposedLayout implements OverlayLayout {
  readonly #start: number;
  readonly #states: number;
  readonly #unigram: number;
  /** For each word: the label that HCLr outputs for it, or 0. */
  readonly #inputs: Int32Array;
  /** For each word: Gr's state after it, with no earlier history. */
  readonly #histories: Int32Array;

  constructor(hcl: Fst, grammar: Fst | NgramFst) {
    this.#start = grammar.start;
    this.#states = grammar.finals.length;
    const { firstArc, arcs } = isNgram(grammar) ? unigramsOf(grammar) : grammar;
    this.#unigram = stateWithMostArcs(firstArc);
    this.#inputs = inputsOfWords(arcs, usedLabels(hcl, ARC.output));
    this.#histories = new Int32Array(this.#inputs.length).fill(this.#unigram);
    for (let arc = firstArc[this.#unigram]; arc < firstArc[this.#unigram + 1]; arc++) {
      const word = arcs[arc * ARC.words + ARC.output];
      if (word !== 0) this.#histories[word] = arcs[arc * ARC.words + ARC.next];
    }
  }

  canSay(word: number): boolean {
    return this.#inputs[word] > 0;
  }

  overlayOf(acceptor: WordAcceptor): Overlay {
    const states = checkAcceptor(acceptor, this);
    const renumbered = (state: number, inModel: number) => (state === MODEL_STATE ? inModel : this.#states + state);
    const arcs = acceptor.arcs.map((arc) => ({ ...arc, to: renumbered(arc.to, this.#histories[arc.word]) }));
    const start = renumbered(acceptor.start, this.#start);
    return {
      fst: fstOf({ ...acceptor, start, arcs }, states, (word) => this.#inputs[word]),
      entry: arcs.some(({ from }) => from === MODEL_STATE) ? this.#unigram : -1,
    };
  }
}

function stateWithMostArcs(firstArc: Int32Array): number {
  const size = (state: number) => firstArc[state + 1] - firstArc[state];
  let most = 0;
  for (let state = 1; state + 1 < firstArc.length; state++) if (size(state) > size(most)) most = state;
  return most;
}

/** For each word on Gr's `arcs`: its input label if HCLr outputs that, which `isSpoken` tells, or else 0. */
function inputsOfWords(arcs: Int32Array, isSpoken: Uint8Array): Int32Array {
  const inputs = new Int32Array(Math.max(isSpoken.length, lastLabel(arcs, ARC.output) + 1));
  let isAcceptor = true;
  for (let at = 0; at < arcs.length; at += ARC.words) {
    const input = arcs[at + ARC.input];
    const word = arcs[at + ARC.output];
    if (word === 0) continue;
    inputs[word] = isSpoken[input] ? input : 0;
    isAcceptor &&= word === input;
  }
  // Where both number words alike, those that only HCLr has can be said too.
  return isAcceptor ? inputs.map((_, word) => (isSpoken[word] ? word : 0)) : inputs;
}
