/**
 * An overlay for a static HCLG, as assembly/decoder/compose-static.ts reads it. The language model cannot be taken out
 * of such a graph. So a word of the grammar gets a rebate: what it costs there as a first word, less what it should cost.
 */

import { ARC, type Fst, floatsOf } from "../fst/fst.js";
import { type AcceptorArc, fstOf, MODEL_STATE, type WordAcceptor } from "../fst/word-acceptor.js";
import { checkAcceptor, type Overlay, type OverlayLayout } from "./overlay.js";

/** After some words, a word costs far less than as a first word. A larger rebate would then prune all other paths. */
const MAX_REBATE = 10;

/** The end of a cheapest path from the start of HCLG that has at most one word, on its last arc. */
interface Step {
  readonly state: number;
  readonly cost: number;
  readonly previous?: Step;
}

export class StaticLayout implements OverlayLayout {
  readonly #hclg: () => Fst;
  #firstWords: Map<number, Step[]> | undefined;

  constructor(hclg: () => Fst) {
    this.#hclg = hclg;
  }

  canSay(word: number): boolean {
    return this.#pathsTo(word).length > 0;
  }

  overlayOf(acceptor: WordAcceptor): Overlay {
    const states = checkAcceptor(acceptor, this);
    const arcs = epsilonClosure(acceptor.arcs);
    const advances = new Map<number, Map<number, number>>();
    for (const arc of acceptor.arcs) {
      if (arc.word === 0) continue;
      const paths = this.#pathsTo(arc.word);
      const usual = paths.reduce((least, { cost }) => Math.min(least, cost), Infinity);
      const cost = Math.max(arc.cost - usual, -MAX_REBATE);
      arcs.push({ ...arc, cost });
      // The rebate is paid as HCLG charges, so that the word never seems to cost more than it should.
      const paid = advances.get(arc.from) ?? new Map<number, number>();
      advances.set(arc.from, paid);
      for (const { previous } of paths) {
        for (let step = previous; step?.previous && step.cost > arc.cost; step = step.previous) {
          paid.set(step.state, Math.min(paid.get(step.state) ?? 0, Math.max(arc.cost - step.cost, cost)));
        }
      }
    }
    for (const [from, paid] of advances) {
      for (const [state, cost] of paid) arcs.push({ from: states + from, to: 0, word: state + 1, cost });
    }
    const finals = new Map(acceptor.finals).set(MODEL_STATE, 0);
    return { fst: fstOf({ start: acceptor.start, arcs, finals }, 2 * states), entry: -1 };
  }

  #pathsTo(word: number): readonly Step[] {
    this.#firstWords ??= firstWords(this.#hclg());
    return this.#firstWords.get(word) ?? [];
  }
}

/** For each word, the cheapest path to each arc that outputs it first. By backoff, a sentence can start with any word. */
function firstWords({ start, firstArc, arcs }: Fst): Map<number, Step[]> {
  const weights = floatsOf(arcs);
  const queue: Step[] = [{ state: start, cost: 0 }];
  const best = new Map([[start, queue[0]]]);
  const follow = (step: Step, visit: (word: number, next: Step) => void) => {
    for (let at = ARC.words * firstArc[step.state]; at < ARC.words * firstArc[step.state + 1]; at += ARC.words) {
      const cost = step.cost + weights[at + ARC.weight];
      visit(arcs[at + ARC.output], { state: arcs[at + ARC.next], cost, previous: step });
    }
  };
  // A cycle, such as a self-loop, may have a negative cost.
  const isCycle = ({ state, previous }: Step) => {
    while (previous && previous.state !== state) previous = previous.previous;
    return previous !== undefined;
  };
  for (const step of queue) {
    if (best.get(step.state) !== step) continue;
    follow(step, (word, next) => {
      const known = best.get(next.state);
      if (word !== 0 || (known && (!(next.cost < known.cost) || isCycle(next)))) return;
      best.set(next.state, next);
      queue.push(next);
    });
  }
  const paths = new Map<number, Step[]>();
  for (const step of best.values()) {
    follow(step, (word, next) => {
      if (word !== 0 && next.cost < Infinity) paths.get(word)?.push(next) ?? paths.set(word, [next]);
    });
  }
  return paths;
}

/** An epsilon arc from each state to each that a chain of them reaches, at the cost of the cheapest chain. */
function epsilonClosure(arcs: readonly AcceptorArc[]): AcceptorArc[] {
  const epsilons = new Map<number, AcceptorArc[]>();
  for (const arc of arcs) if (arc.word === 0) epsilons.get(arc.from)?.push(arc) ?? epsilons.set(arc.from, [arc]);
  return [...epsilons].flatMap(([from, first]) => {
    const least = new Map<number, AcceptorArc>();
    const chains = [...first];
    for (const chain of chains) {
      if (chain.cost >= (least.get(chain.to)?.cost ?? Infinity)) continue;
      least.set(chain.to, chain);
      for (const arc of epsilons.get(chain.to) ?? []) chains.push({ ...arc, from, cost: chain.cost + arc.cost });
    }
    return [...least.values()];
  });
}
