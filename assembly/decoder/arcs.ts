/** What a source of arcs and the search hand each other. */

import { staticList } from "./memory";

/** Names a state of the graph. Only its source knows what the three numbers mean. */
@unmanaged
export class Key {
  first: i32;
  second: i32;
  third: i32;

  @inline
  set(first: i32, second: i32, third: i32): void {
    this.first = first;
    this.second = second;
    this.third = third;
  }

  @inline
  copy(key: Key): void {
    this.set(key.first, key.second, key.third);
  }
}

/** The key is that of the state that it leads to. */
@unmanaged
export class Arc extends Key {
  /** That state in the cache, or 0. Most arcs are never within the beam, so it is looked up when first needed. */
  next: usize;
  transitionId: i32;
  word: i32;
}

/** The part of an arc that tells whether it is within the beam. Few arcs are, so a state's costs lie side by side, apart from its arcs. */
@unmanaged
export class ArcCost {
  weight: f32;
  pdf: u32;
}

export const ARC_BYTES: u32 = 24;
export const COST_BYTES: u32 = 8;

/** The arcs of the state being expanded, each followed by its cost. */
export const expanded = staticList();

@inline
export function addArc(transitionId: i32, word: i32, weight: f32, first: i32, second: i32, third: i32): void {
  expanded.reserve(1, ARC_BYTES + COST_BYTES);
  const arc = changetype<Arc>(expanded.data + (ARC_BYTES + COST_BYTES) * expanded.length++);
  arc.set(first, second, third);
  arc.transitionId = transitionId;
  arc.word = word;
  arc.next = 0;
  changetype<ArcCost>(changetype<usize>(arc) + ARC_BYTES).weight = weight;
}
