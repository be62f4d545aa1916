/**
 * One frame of Viterbi beam search, pruned as Kaldi's lattice-faster decoder prunes. The lists here serve whichever
 * search is advancing.
 */

import { Arc, ARC_BYTES, ArcCost, COST_BYTES } from "./arcs";
import { arcOf, expandEmitting, expandEpsilons, nextState, State } from "./cache";
import { adaptedBeam, beam, findCutoff, latticeBeam, roomForCosts } from "./cutoff";
import { setToStart } from "./graph";
import { copyLink, Link, LINK_BYTES, NONE } from "./links";
import { staticList } from "./memory";

/** A state that the search has reached in this frame. */
@unmanaged
export class Token {
  state: State;
  cost: f32;
  link: i32;
  /** Its cost when it last left the queue for epsilon arcs, or Infinity. If it improves on that, it is queued again. */
  followedAt: f32;
}

const TOKEN_BYTES: u32 = 16;

export let tokens = staticList();
let previous = staticList();
/** The serial number of the first of `tokens`. A state with a lower number has no token, so states need no clearing. */
let firstSerial: u32 = 1;
/** The links made since the search was resumed, and the number of the first. */
export const newLinks = staticList();
let firstLink: i32 = 0;
/** Tokens whose epsilon arcs are yet to be followed. */
const queue = staticList();

@inline
export function tokenAt(index: u32): Token {
  return changetype<Token>(tokens.data + index * TOKEN_BYTES);
}

@inline
function newLinkAt(number: i32): Link {
  return changetype<Link>(newLinks.data + <u32>(number - firstLink) * LINK_BYTES);
}

/** Starts the serial numbers again if they are running out. The cache must then be cleared. */
export function restartedSerials(): bool {
  if (firstSerial < 1 << 30) return false;
  firstSerial = 1;
  return true;
}

function clearTokens(): void {
  const spare = previous;
  firstSerial += tokens.length;
  previous = tokens;
  tokens = spare;
  tokens.length = queue.length = 0;
}

/** Makes way for a search that has so many tokens and links. The caller fills in the tokens. */
export function resetFrame(tokenCount: u32, linkCount: u32): void {
  clearTokens();
  tokens.reserve(tokenCount, TOKEN_BYTES);
  tokens.length = tokenCount;
  newLinks.length = 0;
  firstLink = linkCount;
}

@inline
function reserveFor(arcs: u32): void {
  tokens.reserve(arcs, TOKEN_BYTES);
  newLinks.reserve(arcs, LINK_BYTES);
  queue.reserve(arcs, 4);
}

@inline
function setLink(link: Link, arc: Arc, graphCost: f32, acousticCost: f32, from: i32, cost: f32): void {
  store<u64>(changetype<usize>(link), load<u64>(changetype<usize>(arc), offsetof<Arc>("transitionId")));
  link.graphCost = graphCost;
  link.acousticCost = acousticCost;
  link.from = from;
  link.cost = cost;
}

/** Takes an arc out of the token `from`. `earlier` is the higher cost at which it was taken before, or Infinity. */
@inline
function follow(arc: Arc, graphCost: f32, acousticCost: f32, from: i32, cost: f32, earlier: f32): void {
  const state = nextState(arc), index = state.token - firstSerial;
  const number = firstLink + <i32>newLinks.length, link = newLinkAt(number);
  if (index >= tokens.length) {
    const count = tokens.length, token = tokenAt(count);
    state.token = firstSerial + count;
    token.state = state;
    token.cost = cost;
    token.link = number;
    token.followedAt = Infinity;
    setLink(link, arc, graphCost, acousticCost, from, cost);
    link.rival = NONE;
    newLinks.length++;
    tokens.length = count + 1;
    store<u32>(queue.data + (queue.length << 2), count);
    queue.length += <u32>(state.epsilons != state.epsilonsEnd);
    return;
  }
  const token = tokenAt(index), held = token.cost;
  if (cost - held > latticeBeam) return;
  const best = newLinkAt(token.link);
  if (earlier < Infinity) voidLink(best, arc, from, earlier);
  if (cost < held) {
    copyLink(link, best);
    setLink(best, arc, graphCost, acousticCost, from, cost);
    token.cost = cost;
    if (token.followedAt == held) store<u32>(queue.data + (queue.length++ << 2), index);
    if (link.cost - cost > latticeBeam) return;
  } else {
    setLink(link, arc, graphCost, acousticCost, from, cost);
    link.rival = best.rival;
  }
  best.rival = number;
  newLinks.length++;
}

/** Puts the link that an epsilon arc made earlier, if it is `link` or one of its rivals, past every beam. */
function voidLink(link: Link, arc: Arc, from: i32, cost: f32): void {
  while (link.from != from || link.word != arc.word || link.cost != cost) {
    if (link.rival == NONE) return;
    link = newLinkAt(link.rival);
  }
  link.cost = Infinity;
}

/** This ends because a graph with a cycle of epsilons is refused when it is loaded. */
function followEpsilons(cutoff: f32): void {
  for (let done: u32 = 0; done < queue.length; done++) {
    const token = tokenAt(load<u32>(queue.data + (done << 2)));
    const state = token.state, cost = token.cost, from = token.link;
    const before: f32 = token.followedAt < cutoff ? token.followedAt : Infinity;
    token.followedAt = cost;
    if (!(cost < cutoff)) continue;
    expandEpsilons(state);
    reserveFor((state.epsilonsEnd - state.epsilons) / COST_BYTES);
    for (let first = state.epsilons, end = state.epsilonsEnd, at = first; at < end; at += COST_BYTES) {
      const arc = changetype<ArcCost>(at), total = cost + arc.weight, earlier = before + arc.weight;
      if (total < cutoff && total < earlier) follow(arcOf(at, first, end), arc.weight, 0, from, total, earlier);
    }
  }
}

/** Makes the tokens that come before the first frame. */
export function enter(): void {
  const arc = changetype<Arc>(memory.data(ARC_BYTES, 8));
  setToStart(arc);
  arc.next = 0;
  reserveFor(1);
  follow(arc, 0, 0, NONE, 0, Infinity);
  followEpsilons(beam);
}

/** `scores` is a row of log-likelihoods. */
export function decodeFrame(scores: usize): void {
  clearTokens();
  const count = previous.length, first = previous.data;
  if (count == 0) return;
  let best = changetype<Token>(first), bestCost = best.cost;
  for (let i: u32 = 1; i < count; i++) {
    const token = changetype<Token>(first + i * TOKEN_BYTES);
    if (token.cost < bestCost) bestCost = (best = token).cost;
  }
  const relative = roomForCosts(count);
  for (let i: u32 = 0; i < count; i++) {
    store<f32>(relative + (i << 2), changetype<Token>(first + i * TOKEN_BYTES).cost - bestCost);
  }
  const cutoff = findCutoff(), adaptiveBeam = adaptedBeam(cutoff);

  // The best token's arcs give a first bound on the next frame's costs, which tightens as better ones are found.
  let nextCutoff: f32 = Infinity;
  expandEmitting(best.state);
  for (let at = best.state.emitting; at < best.state.emittingEnd; at += COST_BYTES) {
    const arc = changetype<ArcCost>(at);
    nextCutoff = min(nextCutoff, arc.weight - load<f32>(scores + (arc.pdf << 2)) + adaptiveBeam);
  }
  for (let i: u32 = 0; i < count; i++) {
    const cost = load<f32>(relative + (i << 2));
    if (!(cost <= cutoff)) continue;
    const token = changetype<Token>(first + i * TOKEN_BYTES), state = token.state, from = token.link;
    expandEmitting(state);
    reserveFor((state.emittingEnd - state.emitting) / COST_BYTES);
    for (let begin = state.emitting, end = state.emittingEnd, at = begin; at < end; at += COST_BYTES) {
      const arc = changetype<ArcCost>(at), score = load<f32>(scores + (arc.pdf << 2));
      const total = cost - score + arc.weight;
      if (!(total < nextCutoff)) continue;
      if (total + adaptiveBeam < nextCutoff) nextCutoff = total + adaptiveBeam;
      follow(arcOf(at, begin, end), arc.weight, -score, from, total, Infinity);
    }
  }
  followEpsilons(nextCutoff);
}
