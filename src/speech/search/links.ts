/** From the search's links, which point back in time, to a lattice. */

import { floatsOf } from "../fst/fst.js";
import type { Lattice } from "../lattice/lattice.js";

/** Where the 32-bit fields of assembly/decoder's `Link` lie. Link 0 enters the start, and comes from no token. */
export const LINK = { transitionId: 0, word: 1, graphCost: 2, acousticCost: 3, from: 4, rival: 6, fields: 7 } as const;

/** `ends` holds a token and the bits of its final cost for each end of a path. */
export function latticeOf(links: Int32Array, ends: Int32Array): Lattice {
  const count = links.length / LINK.fields;
  const field = (link: number, offset: number) => links[link * LINK.fields + offset];
  const tokenOf = new Int32Array(count).fill(-1);
  const arcsOut = new Int32Array(count);
  const tokens: number[] = [];
  for (let token = 0; token < count; token++) {
    if (tokenOf[token] >= 0) continue;
    tokens.push(token);
    for (let link = token; link >= 0; link = field(link, LINK.rival)) {
      tokenOf[link] = token;
      if (field(link, LINK.from) >= 0) arcsOut[field(link, LINK.from)]++;
    }
  }

  // From the ends back: a token gets its state once all that it leads to have theirs.
  const stateOf = new Int32Array(count);
  const unplaced = arcsOut.slice();
  const ready = tokens.filter((token) => arcsOut[token] === 0);
  const firstArc = new Int32Array(tokens.length + 1);
  const arcs = Math.max(count - 1, 0);
  firstArc[tokens.length] = arcs;
  for (const [placed, token] of ready.entries()) {
    const state = tokens.length - 1 - placed;
    stateOf[token] = state;
    firstArc[state] = firstArc[state + 1] - arcsOut[token];
    for (let link = token; link >= 0; link = field(link, LINK.rival)) {
      const from = field(link, LINK.from);
      if (from >= 0 && --unplaced[from] === 0) ready.push(from);
    }
  }

  const lattice = {
    finals: new Float32Array(tokens.length).fill(Infinity),
    firstArc,
    next: new Int32Array(arcs),
    transitionIds: new Int32Array(arcs),
    words: new Int32Array(arcs),
    graphCosts: new Float32Array(arcs),
    acousticCosts: new Float32Array(arcs),
  };
  const costs = floatsOf(links);
  for (let link = 1; link < count; link++) {
    const from = field(link, LINK.from);
    const arc = firstArc[stateOf[from] + 1] - arcsOut[from]--;
    lattice.next[arc] = stateOf[tokenOf[link]];
    lattice.transitionIds[arc] = field(link, LINK.transitionId);
    lattice.words[arc] = field(link, LINK.word);
    lattice.graphCosts[arc] = costs[link * LINK.fields + LINK.graphCost];
    lattice.acousticCosts[arc] = costs[link * LINK.fields + LINK.acousticCost];
  }
  const finals = floatsOf(ends);
  for (let i = 0; i < ends.length; i += 2) lattice.finals[stateOf[ends[i]]] = finals[i + 1];
  return lattice;
}
