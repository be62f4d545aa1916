/**
 * The lattice, as links that point back in time, numbered in the order of their making. The first link into a token
 * stands for the token: it always holds the best way in, and heads a list of the other ways, its rivals.
 *
 * A link's excess is how much more the best path through it costs than the best path to the same end. It only grows as
 * the search goes on, so dropping the links whose excess is past the lattice beam loses nothing, whenever it is done.
 */

import { List, staticList } from "./memory";

/** src/speech/search/links.ts reads these too. */
@unmanaged
export class Link {
  transitionId: i32;
  word: i32;
  graphCost: f32;
  acousticCost: f32;
  /** The token that it leaves, or NONE at the start. */
  from: i32;
  /** Of the best path that ends with it. It can be compared only within a frame. */
  cost: f32;
  /** The next link into the same token, or NONE. It has a higher number than the token. */
  rival: i32;
}

export const LINK_BYTES: u32 = 28;
export const NONE: i32 = -1;

@inline
export function copyLink(to: Link, from: Link): void {
  v128.store(changetype<usize>(to), v128.load(changetype<usize>(from)));
  v128.store(changetype<usize>(to), v128.load(changetype<usize>(from), 12), 12);
}

/** For each link being pruned: its excess, and later its new number. */
const marks = staticList();
const revisits = staticList();
/** The links being pruned are numbered from `base` up to `end`, and `origin` is where link 0 would lie. */
let origin: usize = 0;
let base: i32 = 0;
let end: i32 = 0;

@inline
function linkAt(number: i32): Link {
  return changetype<Link>(origin + <u32>number * LINK_BYTES);
}

@inline
function markOf(number: i32): usize {
  return marks.data + (<u32>(number - base) << 2);
}

/** Pruning is this, `keep` for each end of a path, `markSurvivors` and `moveSurvivors`. Links before `first` stay. */
export function startPruning(links: List, first: i32): void {
  marks.reserve(links.length + 4, 4);
  origin = links.data - <u32>first * LINK_BYTES;
  base = first;
  end = first + links.length;
  for (let at = marks.data, last = markOf(end); at < last; at += 16) v128.store(at, f32x4.splat(Infinity));
}

@inline
export function keep(token: i32, excess: f32): void {
  store<f32>(markOf(token), excess);
}

/** Returns how many links stay. */
export function markSurvivors(beam: f32): u32 {
  revisits.length = 0;
  for (let number = end - 1; number >= base; number--) {
    if (load<f32>(markOf(number)) == Infinity) continue;
    // An epsilon link can leave a token that was made later, which the sweep has passed.
    for (let token = number; ; token = load<i32>(revisits.data + (--revisits.length << 2))) {
      const excess = load<f32>(markOf(token)), best = linkAt(token).cost;
      for (let way = token; way != NONE; way = linkAt(way).rival) {
        const through = excess + (linkAt(way).cost - best), from = linkAt(way).from;
        if (!(through <= beam)) continue;
        store<f32>(markOf(way), through);
        if (from < base || through >= load<f32>(markOf(from))) continue;
        store<f32>(markOf(from), through);
        if (from < number) continue;
        revisits.reserve(1, 4);
        store<i32>(revisits.data + (revisits.length++ << 2), from);
      }
      if (revisits.length == 0) break;
    }
  }
  let next = base;
  for (let at = marks.data, last = markOf(end); at < last; at += 4) {
    const stays = <i32>(load<f32>(at) < Infinity);
    store<i32>(at, next | (stays - 1));
    next += stays;
  }
  return next - base;
}

/** NONE if the link was dropped. */
@inline
export function renumbered(number: i32): i32 {
  return number < base ? number : load<i32>(markOf(number));
}

/** Appends them to a list that has the room, and that ends where they begin. */
export function moveSurvivors(to: List): void {
  let at = to.data + to.length * LINK_BYTES;
  for (let number = base; number < end; number++) {
    if (load<i32>(markOf(number)) == NONE) continue;
    const link = linkAt(number), moved = changetype<Link>(at);
    let rival = link.rival;
    while (rival != NONE && renumbered(rival) == NONE) rival = linkAt(rival).rival;
    copyLink(moved, link);
    moved.from = renumbered(link.from);
    moved.rival = renumbered(rival);
    at += LINK_BYTES;
  }
  to.length = (at - to.data) / LINK_BYTES;
}
