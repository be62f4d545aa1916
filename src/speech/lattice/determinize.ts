/**
 * Pruned determinisation: of all the alignments of a sequence of words, only the best is kept.
 *
 * This is the subset construction. A state of the result is a set of tokens: the places in the search's lattice that
 * one sequence of words can reach. What its tokens agree on, in cost and alignment, goes on the arc into it, and
 * two sequences meet in one state if what is left over is the same. See Povey et al., "Generating exact lattices in
 * the WFST framework", 2012.
 */

import { Alignment } from "./alignment.js";
import type { Lattice } from "./lattice.js";
import type { PathCosts } from "./path-costs.js";
import { type Budget, WORK_PER_ARC, type WordArc, type WordLattice } from "./word-lattice.js";

/** Costs this close count as equal, as in Kaldi. */
const DELTA = 2 ** -10;

/** The best way to a state of the search's lattice. Its costs count from the subset that it belongs to, or came from. */
interface Token {
  readonly state: number;
  graphCost: number;
  acousticCost: number;
  readonly alignment: Alignment;
}

interface Subset {
  /** In the order of their states. Emptied once the subset is expanded, to save memory. */
  tokens: readonly Token[];
  /** The frames that the arcs into it have covered. */
  readonly frames: number;
  /** The least cost of getting here. */
  spent: number;
  /** Its state in the result, known once it is expanded. */
  id: number;
}

/** The ways on from a subset that begin with one word, or that end the lattice for word 0. */
interface Branch {
  readonly word: number;
  readonly tokens: Token[];
  /** The least cost from the subset to the end, and the token that has it. */
  cost: number;
  best: Token;
}

type OpenArc = Omit<WordArc, "next"> & { readonly target: Subset };

/**
 * Keeps each arc whose best path is within `beam` of the best of all. The lattice must have a path.
 * Undefined if the budget runs out.
 */
export function determinize(lattice: Lattice, costs: PathCosts, beam: number, budget: Budget): WordLattice | undefined {
  return new Determinizer(lattice, costs, beam, budget).run();
}

class Determinizer {
  readonly #lattice: Lattice;
  readonly #costs: PathCosts;
  readonly #beam: number;
  readonly #budget: Budget;
  /**
   * The subsets yet to expand, by the state of their first token and then by a hash. Every arc leads to a later first
   * token, so in this order a subset's cost is settled before it is expanded.
   */
  readonly #waiting: (Map<number, Subset[]> | undefined)[];
  /** For `#followWordless`: the best token so far in each state. */
  readonly #reached: (Token | undefined)[];
  readonly #end: Subset = { tokens: [], frames: 0, spent: 0, id: 0 };

  constructor(lattice: Lattice, costs: PathCosts, beam: number, budget: Budget) {
    this.#lattice = lattice;
    this.#costs = costs;
    this.#beam = beam;
    this.#budget = budget;
    this.#waiting = new Array(lattice.finals.length).fill(undefined);
    this.#reached = new Array(lattice.finals.length).fill(undefined);
  }

  run(): WordLattice | undefined {
    const start = { state: 0, graphCost: 0, acousticCost: 0, alignment: new Alignment() };
    const origin = { tokens: [start], frames: 0, spent: 0, id: 0 };
    const states = [[this.#wordArc(origin, { word: 0, tokens: [start], cost: 0, best: start })]];
    for (let first = 0; first < this.#waiting.length; first++) {
      const subsets = this.#waiting[first];
      if (!subsets) continue;
      this.#waiting[first] = undefined;
      for (const subset of [...subsets.values()].flat()) {
        const arcs: OpenArc[] = [];
        for (const branch of this.#branches(subset)) {
          arcs.push(branch.word === 0 ? arcTo(this.#end, subset, branch, branch.best) : this.#wordArc(subset, branch));
          this.#budget.work -= WORK_PER_ARC;
          if (this.#budget.work < 0) return undefined;
        }
        subset.id = states.push(arcs) - 1;
        subset.tokens = [];
      }
    }
    this.#end.id = states.push([]) - 1;
    return states.map((arcs) =>
      arcs.map(({ word, target, graphCost, acousticCost, transitionIds, labelFrame }) => {
        return { word, next: target.id, graphCost, acousticCost, transitionIds, labelFrame };
      }),
    );
  }

  /** Those within the beam, and always the best. */
  #branches(subset: Subset): Branch[] {
    const { finals, firstArc, words } = this.#lattice;
    const { remaining, excess } = this.#costs;
    const branches = new Map<number, Branch>();
    const add = (word: number, token: Token, costLeft: number) => {
      const cost = costOf(token) + costLeft;
      const branch = branches.get(word) ?? { word, tokens: [], cost, best: token };
      if (branch.tokens.push(token) === 1) branches.set(word, branch);
      if (cost >= branch.cost) return;
      branch.cost = cost;
      branch.best = token;
    };
    for (const token of subset.tokens) {
      const { state } = token;
      if (finals[state] < Infinity) add(0, { ...token, graphCost: token.graphCost + finals[state] }, 0);
      for (let arc = firstArc[state]; arc < firstArc[state + 1]; arc++) {
        if (words[arc] === 0 || !(excess[arc] <= this.#beam)) continue;
        const moved = this.#moved(token, arc);
        add(words[arc], moved, remaining[moved.state]);
      }
    }
    const cutoff = remaining[0] + this.#beam - subset.spent;
    const sorted = [...branches.values()].sort((a, b) => a.cost - b.cost);
    return sorted.filter(({ cost }, rank) => rank === 0 || cost <= cutoff);
  }

  #moved({ graphCost, acousticCost, alignment }: Token, arc: number): Token {
    const { next, graphCosts, acousticCosts, transitionIds } = this.#lattice;
    this.#budget.work--;
    return {
      state: next[arc],
      graphCost: graphCost + graphCosts[arc],
      acousticCost: acousticCost + acousticCosts[arc],
      alignment: alignment.extended(transitionIds[arc]),
    };
  }

  #wordArc(source: Subset, branch: Branch): OpenArc {
    const tokens = this.#followWordless(branch.tokens);
    const { graphCost, acousticCost } = tokens.reduce((best, token) => (costOf(token) < costOf(best) ? token : best));
    let { alignment } = tokens[0];
    for (const token of tokens) {
      token.graphCost -= graphCost;
      token.acousticCost -= acousticCost;
      alignment = alignment.commonPrefix(token.alignment);
    }
    const target = this.#subsetOf(tokens, alignment.frames);
    target.spent = Math.min(target.spent, source.spent + graphCost + acousticCost);
    return arcTo(target, source, branch, { graphCost, acousticCost, alignment });
  }

  /** Moves tokens over arcs that have no word. Gives those that then stand before a word or at the end. */
  #followWordless(from: readonly Token[]): Token[] {
    const { finals, firstArc, words } = this.#lattice;
    const { excess } = this.#costs;
    const reached = this.#reached;
    let pending = 0;
    const offer = (token: Token) => {
      const rival = reached[token.state];
      if (!rival) pending++;
      if (!rival || costOf(token) < costOf(rival)) reached[token.state] = token;
    };
    for (const token of from) offer(token);
    const tokens: Token[] = [];
    const first = from.reduce((least, token) => Math.min(least, token.state), Infinity);
    for (let state = first; pending > 0 && state < reached.length; state++) {
      if (state % 32 === 0) this.#budget.work--;
      const token = reached[state];
      if (!token) continue;
      reached[state] = undefined;
      pending--;
      let stops = finals[state] < Infinity;
      for (let arc = firstArc[state]; arc < firstArc[state + 1]; arc++) {
        if (!(excess[arc] <= this.#beam)) continue;
        if (words[arc] === 0) offer(this.#moved(token, arc));
        else stops = true;
      }
      if (stops) tokens.push(token);
    }
    return tokens;
  }

  /** The waiting subset that equals this one, which is added if there is none. */
  #subsetOf(tokens: readonly Token[], frames: number): Subset {
    const subsets = this.#waiting[tokens[0].state] ?? new Map<number, Subset[]>();
    this.#waiting[tokens[0].state] = subsets;
    const hash = tokens.reduce((sum, { state }) => (Math.imul(sum, 31) + state) & 0x3fffffff, frames);
    const alike = subsets.get(hash) ?? [];
    subsets.set(hash, alike);
    this.#budget.work -= alike.length;
    const known = alike.find((subset) => subset.frames === frames && areEqual(subset.tokens, tokens, frames));
    if (known) return known;
    const subset = { tokens, frames, spent: Infinity, id: 0 };
    alike.push(subset);
    return subset;
  }
}

function costOf(token: Token): number {
  return token.graphCost + token.acousticCost;
}

function areEqual(some: readonly Token[], others: readonly Token[], fromFrame: number): boolean {
  return (
    some.length === others.length &&
    some.every((token, i) => token.state === others[i].state && Math.abs(costOf(token) - costOf(others[i])) <= DELTA) &&
    some.every((token, i) => token.alignment.agreesFrom(fromFrame, others[i].alignment))
  );
}

function arcTo(target: Subset, source: Subset, { word, best }: Branch, agreed: Omit<Token, "state">): OpenArc {
  const { graphCost, acousticCost, alignment } = agreed;
  const transitionIds = alignment.transitionIdsFrom(source.frames);
  return { word, target, graphCost, acousticCost, transitionIds, labelFrame: best.alignment.frames };
}
