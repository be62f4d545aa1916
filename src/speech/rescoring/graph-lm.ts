/** `rescore/G.fst`: the language model whose costs the decoding graph already holds. */

import { FormatError } from "../../base/errors.js";
import { epsilonCycleArcs } from "../fst/cycles.js";
import { ARC, type Fst, floatsOf } from "../fst/fst.js";
import { sortArcs } from "../fst/graph.js";

/**
 * The states that some words lead to, each with its cost above the best. There are several, since a search may take a
 * backoff arc even where the longer n-gram exists, and takes the cheaper way.
 */
export type Frontier = ReadonlyMap<number, number>;

/** Gives what the cheapest path for a sentence costs, a word at a time. */
export class GraphLm {
  readonly start: Frontier;
  readonly #fst: Fst;
  readonly #costs: Float32Array;

  constructor(fst: Fst) {
    // A backoff arc has #0 for its input, and no output.
    const arcs = fst.arcs.slice();
    for (let at = 0; at < arcs.length; at += ARC.words) arcs[at + ARC.input] = arcs[at + ARC.output];
    this.#fst = sortArcs({ ...fst, arcs }, ARC.input);
    this.#costs = floatsOf(this.#fst.arcs);
    if (epsilonCycleArcs(this.#fst).length > 0) throw new FormatError("The language model backs off in a circle");
    this.start = this.#backOff(new Map([[fst.start, 0]]));
  }

  /** Undefined if no path has the word. */
  step(from: Frontier, word: number): { cost: number; frontier: Frontier } | undefined {
    const reached = new Map<number, number>();
    for (const [state, cost] of from) this.#follow(state, cost, word, reached);
    if (reached.size === 0) return undefined;
    let least = Infinity;
    for (const cost of this.#backOff(reached).values()) least = Math.min(least, cost);
    return { cost: least, frontier: new Map(Array.from(reached, ([state, cost]) => [state, cost - least])) };
  }

  /** Infinity if no sentence ends here. */
  finalCost(from: Frontier): number {
    return [...from].reduce((least, [state, cost]) => Math.min(least, cost + this.#fst.finals[state]), Infinity);
  }

  #backOff(reached: Map<number, number>): Frontier {
    for (const [state, cost] of reached) this.#follow(state, cost, 0, reached);
    return reached;
  }

  /** A state that gets cheaper moves to the end of `reached`, so that a loop over that meets it again. */
  #follow(state: number, spent: number, word: number, reached: Map<number, number>): void {
    const { firstArc, arcs } = this.#fst;
    const end = firstArc[state + 1];
    let arc = firstArc[state];
    for (let high = end; arc < high; ) {
      const middle = (arc + high) >>> 1;
      if (arcs[middle * ARC.words + ARC.input] < word) arc = middle + 1;
      else high = middle;
    }
    for (let at = arc * ARC.words; at < end * ARC.words && arcs[at + ARC.input] === word; at += ARC.words) {
      const [next, cost] = [arcs[at + ARC.next], spent + this.#costs[at + ARC.weight]];
      if (cost >= (reached.get(next) ?? Infinity)) continue;
      reached.delete(next);
      reached.set(next, cost);
    }
  }
}
