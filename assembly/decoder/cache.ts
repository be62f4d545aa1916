/**
 * The states that searches have visited, with their arcs. When it is full, all of it is dropped between two frames.
 * Nothing that a search computes depends on an address in here, so its results do not depend on what is cached.
 */

import { Arc, ARC_BYTES, ArcCost, COST_BYTES, expanded, Key } from "./arcs";
import { expand, mayHaveEpsilons } from "./graph";
import { allocate, free, staticList } from "./memory";
import { overlaySerial } from "./overlay";

@unmanaged
export class State extends Key {
  /** The serial number of the last token that was here. */
  token: u32;
  /** Each pair bounds some `ArcCost`s, after which their arcs lie. It is UNEXPANDED and 0 until they are needed. */
  emitting: usize;
  emittingEnd: usize;
  epsilons: usize;
  epsilonsEnd: usize;
}

const UNEXPANDED: usize = 1;
const STATE_BYTES: u32 = 32;
const BLOCK_BYTES: u32 = 1 << 18;
/** A slot of the hash table is a key's hash and its state's address. */
const SLOT_BYTES: u32 = 8;
const LEAST_SLOTS: u32 = 1 << 12;

let pdfs: usize = 0;
let limit: u32 = 0;
const blocks = staticList();
let bytes: u32 = 0;
let top: usize = 0;
let blockEnd: usize = 0;
let table: usize = 0;
let slots: u32 = 0;
let states: u32 = 0;

/** Changes when the addresses of states become void. */
export let generation: u64 = 0;

export function setCache(pdfOfTransition: usize, cacheBytes: u32): void {
  pdfs = pdfOfTransition;
  limit = cacheBytes;
}

@inline
export function isCacheFull(): bool {
  return bytes > limit;
}

export function clearCache(): void {
  while (blocks.length > 0) free(load<usize>(blocks.data + (--blocks.length << 2)));
  memory.fill(table, 0, slots * SLOT_BYTES);
  top = blockEnd = bytes = states = 0;
  generation++;
}

@inline
function take(size: u32): usize {
  if (size > blockEnd - top) addBlock(max(size, BLOCK_BYTES));
  top += size;
  return top - size;
}

function addBlock(size: u32): void {
  blocks.reserve(1, 4);
  top = allocate(size);
  blockEnd = top + size;
  bytes += size;
  store<usize>(blocks.data + (blocks.length++ << 2), top);
}

function growTable(): void {
  const count = max(2 * slots, LEAST_SLOTS), grown = allocate(<f64>count * SLOT_BYTES);
  memory.fill(grown, 0, count * SLOT_BYTES);
  for (let at = table, end = table + slots * SLOT_BYTES; at < end; at += SLOT_BYTES) {
    if (load<usize>(at, 4) == 0) continue;
    let slot = load<u32>(at) & (count - 1);
    while (load<usize>(grown + slot * SLOT_BYTES, 4) != 0) slot = (slot + 1) & (count - 1);
    store<u64>(grown + slot * SLOT_BYTES, load<u64>(at));
  }
  free(table);
  table = grown;
  slots = count;
}

export function stateOf(key: Key): State {
  if (states >= slots >> 1) growTable();
  const pair = load<u64>(changetype<usize>(key)), mixed = (pair ^ (pair >> 29)) * 0x9e3779b97f4a7c15 + <u32>key.third;
  // The factor is odd, so one key has another hash under each overlay, and comparing hashes keeps their states apart.
  const hash = <u32>(((mixed ^ (mixed >> 32)) * 0xd6e8feb86659fd93) >> 32) + overlaySerial * 0x9e3779b1, mask = slots - 1;
  let slot = hash & mask;
  for (; load<usize>(table + slot * SLOT_BYTES, 4) != 0; slot = (slot + 1) & mask) {
    if (load<u32>(table + slot * SLOT_BYTES) != hash) continue;
    const known = load<State>(table + slot * SLOT_BYTES, 4);
    if (load<u64>(changetype<usize>(known)) == pair && known.third == key.third) return known;
  }
  const state = changetype<State>(take(STATE_BYTES));
  state.copy(key);
  state.token = 0;
  state.emitting = UNEXPANDED;
  state.epsilons = mayHaveEpsilons(key) ? UNEXPANDED : 0;
  state.emittingEnd = state.epsilonsEnd = 0;
  store<u32>(table + slot * SLOT_BYTES, hash);
  store<usize>(table + slot * SLOT_BYTES, changetype<usize>(state), 4);
  states++;
  return state;
}

@inline
export function nextState(arc: Arc): State {
  if (arc.next == 0) arc.next = changetype<usize>(stateOf(arc));
  return changetype<State>(arc.next);
}

/** The arc whose cost lies at `cost`, among those from `first` up to `end`. */
@inline
export function arcOf(cost: usize, first: usize, end: usize): Arc {
  return changetype<Arc>(end + (cost - first) * (ARC_BYTES / COST_BYTES));
}

/** Returns the address of the first cost. */
function cacheArcs(state: State, emitting: bool): usize {
  expanded.length = 0;
  expand(state, emitting);
  const first = take(expanded.length * (ARC_BYTES + COST_BYTES)), end = first + expanded.length * COST_BYTES;
  for (let at = first, source = expanded.data; at < end; at += COST_BYTES, source += ARC_BYTES + COST_BYTES) {
    const arc = changetype<usize>(arcOf(at, first, end)), cost = changetype<ArcCost>(at);
    v128.store(arc, v128.load(source));
    store<u64>(arc, load<u64>(source, 16), 16);
    cost.weight = changetype<ArcCost>(source + ARC_BYTES).weight;
    cost.pdf = load<u32>(pdfs + (changetype<Arc>(source).transitionId << 2));
  }
  return first;
}

@inline
export function expandEmitting(state: State): void {
  if (state.emitting != UNEXPANDED) return;
  state.emitting = cacheArcs(state, true);
  state.emittingEnd = state.emitting + expanded.length * COST_BYTES;
}

@inline
export function expandEpsilons(state: State): void {
  if (state.epsilons != UNEXPANDED) return;
  state.epsilons = cacheArcs(state, false);
  state.epsilonsEnd = state.epsilons + expanded.length * COST_BYTES;
}
