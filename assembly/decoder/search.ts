/**
 * One utterance's search. Between calls it holds only its tokens and its pruned lattice. It advances in the lists
 * of frame.ts, and copies the outcome only at the end, so that running out of memory leaves it as it was.
 */

import { Key } from "./arcs";
import { clearCache, generation, isCacheFull, State, stateOf } from "./cache";
import { latticeBeam } from "./cutoff";
import { decodeFrame, enter, newLinks, resetFrame, restartedSerials, tokenAt, tokens } from "./frame";
import { finalCost } from "./graph";
import { indexGrammar } from "./grammar";
import { keep, Link, LINK_BYTES, markSurvivors, moveSurvivors, NONE, renumbered, startPruning } from "./links";
import { allocate, free, List, staticList } from "./memory";
import { Overlay, selectOverlay } from "./overlay";

/** A token that outlives the cache. */
@unmanaged
class SavedToken extends Key {
  state: State;
  cost: f32;
  link: i32;
}

const SAVED_TOKEN_BYTES: u32 = 24;
/** New links are pruned once there are this many, to bound the shared lists. */
const MOST_NEW_LINKS: u32 = 1 << 16;

@unmanaged
class Search {
  /** The cache's generation when the tokens were saved. */
  generation: u64;
  /** How many links were left when all were last pruned. */
  prunedLength: u32;
  /** Its own copy, or 0. */
  overlay: Overlay;

  @inline
  get tokens(): List {
    return changetype<List>(changetype<usize>(this) + offsetof<Search>());
  }

  @inline
  get links(): List {
    return changetype<List>(changetype<usize>(this.tokens) + offsetof<List>());
  }

  @inline
  token(index: u32): SavedToken {
    return changetype<SavedToken>(this.tokens.data + index * SAVED_TOKEN_BYTES);
  }
}

const SEARCH_BYTES = offsetof<Search>() + 2 * offsetof<List>();

/** What the host reads after a call. */
const path = staticList();
const ends = staticList();
const lattice = staticList();

export function createSearch(): Search {
  const search = allocate(SEARCH_BYTES);
  memory.fill(search, 0, SEARCH_BYTES);
  return changetype<Search>(search);
}

export function resetSearch(search: Search): void {
  search.tokens.release();
  search.links.release();
  search.prunedLength = 0;
}

/** The search, which must have no tokens, takes over the block of memory that holds the overlay. */
export function setOverlay(search: Search, overlay: Overlay): void {
  free(changetype<usize>(search.overlay));
  search.overlay = overlay;
  if (changetype<usize>(overlay) != 0) indexGrammar(overlay);
}

export function freeSearch(search: Search): void {
  resetSearch(search);
  free(changetype<usize>(search.overlay));
  free(changetype<usize>(search));
}

function resume(search: Search): void {
  selectOverlay(search.overlay);
  if (restartedSerials() || isCacheFull()) clearCache();
  resetFrame(search.tokens.length, search.links.length);
  for (let i: u32 = 0; i < tokens.length; i++) {
    const token = tokenAt(i), saved = search.token(i);
    token.state = search.generation == generation ? saved.state : stateOf(saved);
    token.cost = saved.cost;
    token.link = saved.link;
  }
}

function save(search: Search): void {
  startPruning(newLinks, search.links.length);
  for (let i: u32 = 0; i < tokens.length; i++) keep(tokenAt(i).link, 0);
  search.links.reserve(markSurvivors(latticeBeam), LINK_BYTES);
  search.tokens.reserve(tokens.length - min(tokens.length, search.tokens.length), SAVED_TOKEN_BYTES);
  moveSurvivors(search.links);
  search.tokens.length = tokens.length;
  search.generation = generation;
  for (let i: u32 = 0; i < tokens.length; i++) {
    const token = tokenAt(i), saved = search.token(i);
    saved.copy(token.state);
    saved.state = token.state;
    saved.cost = token.cost;
    saved.link = renumbered(token.link);
  }
}

function pruneAll(search: Search): void {
  startPruning(search.links, 0);
  for (let i: u32 = 0; i < search.tokens.length; i++) keep(search.token(i).link, 0);
  const pruned = staticList();
  pruned.reserve(markSurvivors(latticeBeam) << 1, LINK_BYTES);
  moveSurvivors(pruned);
  search.links.takeOver(pruned);
  search.prunedLength = search.links.length;
  for (let i: u32 = 0; i < search.tokens.length; i++) search.token(i).link = renumbered(search.token(i).link);
}

/** Takes at least one of the rows of scores, and returns how many. */
export function advance(search: Search, scores: usize, rows: u32, columns: u32, isFirst: bool): u32 {
  // Waiting until the lattice has doubled keeps the work for each link constant, however long the utterance.
  if (search.links.length > search.prunedLength << 1) pruneAll(search);
  resume(search);
  if (isFirst) enter();
  let row: u32 = 0;
  do decodeFrame(scores + ((row++ * columns) << 2));
  while (row < rows && newLinks.length < MOST_NEW_LINKS && !isCacheFull());
  save(search);
  return row;
}

function leastCost(search: Search, withFinal: bool): f32 {
  selectOverlay(search.overlay);
  let least: f32 = Infinity;
  for (let i: u32 = 0; i < search.tokens.length; i++) {
    const token = search.token(i);
    const cost = token.cost + (withFinal ? finalCost(token) : 0);
    if (cost < least) least = cost;
  }
  return least;
}

export function finalRelativeCost(search: Search): f32 {
  const least = leastCost(search, true);
  return least < Infinity ? least - leastCost(search, false) : Infinity;
}

/** A transition id and a word for each link of the best path, from its end back. */
export function bestPath(search: Search): List {
  let number = NONE, least: f32 = Infinity;
  for (let i: u32 = 0; i < search.tokens.length; i++) {
    const token = search.token(i);
    if (!(token.cost < least)) continue;
    least = token.cost;
    number = token.link;
  }
  path.length = 0;
  while (number != NONE) {
    const link = changetype<Link>(search.links.data + <u32>number * LINK_BYTES);
    path.reserve(2, 4);
    store<i32>(path.data + (path.length++ << 2), link.transitionId);
    store<i32>(path.data + (path.length++ << 2), link.word);
    number = link.from;
  }
  return path;
}

/** The links of the paths that end within the lattice beam. If no token is in a final state, all count as final. */
export function finalLinks(search: Search): List {
  const isFinal = leastCost(search, true) < Infinity, least = leastCost(search, isFinal);
  ends.length = lattice.length = 0;
  ends.reserve(search.tokens.length, 8);
  startPruning(search.links, 0);
  for (let i: u32 = 0; i < search.tokens.length; i++) {
    const token = search.token(i), final: f32 = isFinal ? finalCost(token) : 0, excess = token.cost + final - least;
    if (!(excess <= latticeBeam)) continue;
    keep(token.link, excess);
    store<i32>(ends.data + (ends.length << 3), token.link);
    store<f32>(ends.data + (ends.length++ << 3), final, 4);
  }
  lattice.reserve(markSurvivors(latticeBeam), LINK_BYTES);
  moveSurvivors(lattice);
  for (let at = ends.data, end = at + (ends.length << 3); at < end; at += 8) store<i32>(at, renumbered(load<i32>(at)));
  return lattice;
}

/** A token and its final cost for each end of the last `finalLinks`. */
export function finalTokens(): List {
  return ends;
}
