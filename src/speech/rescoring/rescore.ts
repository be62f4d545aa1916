/** Rescoring: each sentence of a lattice gives back the cost of the graph's small language model, and pays a large one's. */

import { type Budget, WORK_PER_ARC, type WordArc, type WordLattice } from "../lattice/word-lattice.js";
import type { ConstArpa } from "./const-arpa.js";
import type { Frontier, GraphLm } from "./graph-lm.js";

export interface LanguageModels {
  readonly small: GraphLm;
  readonly large: ConstArpa;
}

/** What the two models remember of the words so far. */
interface Context {
  readonly frontier: Frontier;
  readonly history: readonly number[];
}

/** A state of the result, whose number is known once it is expanded. */
interface Split extends Context {
  id: number;
}

/** Contexts whose costs are this close count as one. */
const DELTA = 2 ** -10;

/** Splits each state by its contexts. Undefined if the budget runs out. */
export function rescore(models: LanguageModels, lattice: WordLattice, budget: Budget): WordLattice | undefined {
  const last = lattice.length - 1;
  const waiting = lattice.map(() => new Map<string, Split>());
  const splitOf = (state: number, context: Context): Split => {
    const costs = Array.from(context.frontier, ([at, cost]) => `${at}:${Math.round(cost / DELTA)}`);
    const key = state === last ? "" : `${context.history} ${costs.sort()}`;
    const split = waiting[state].get(key) ?? { ...context, id: 0 };
    waiting[state].set(key, split);
    return split;
  };
  splitOf(0, { frontier: models.small.start, history: [models.large.sentenceStart] });
  const states: { arc: WordArc; change: number; target: Split }[][] = [];
  for (const [state, arcs] of lattice.entries()) {
    for (const split of waiting[state].values()) {
      budget.work -= WORK_PER_ARC * arcs.length;
      if (budget.work < 0) return undefined;
      const rescored = arcs.map((arc) => {
        const { change, context } = afterWord(models, split, arc.word);
        const ending = arc.next === last ? changeAtEnd(models, context) : 0;
        return { arc, change: change + ending, target: splitOf(arc.next, context) };
      });
      split.id = states.push(rescored) - 1;
    }
  }
  return states.map((arcs) =>
    arcs.map(({ arc, change, target }) => ({ ...arc, next: target.id, graphCost: arc.graphCost + change })),
  );
}

/** A word that either model lacks, such as a hinted one, keeps its cost. Vosk would drop the sentence. */
function afterWord({ small, large }: LanguageModels, context: Context, word: number) {
  const step = word === 0 ? undefined : small.step(context.frontier, word);
  if (!step) return { change: 0, context };
  const known = large.known(word);
  const change = known === undefined ? 0 : large.cost(context.history, known) - step.cost;
  const history = known === undefined ? [] : large.extend(context.history, known);
  return { change, context: { frontier: step.frontier, history } };
}

function changeAtEnd({ small, large }: LanguageModels, { frontier, history }: Context): number {
  const paid = small.finalCost(frontier);
  return paid < Infinity ? large.cost(history, large.sentenceEnd) - paid : 0;
}
