/** Gives each block an offset in one arena, so that blocks in use at the same time never overlap. */

import type { Op } from "../op.js";
import { forEachView } from "../operands.js";
import type { Block } from "../view.js";

/** The first and the last moment at which a block is used. */
export interface Lifetime {
  readonly block: Block;
  readonly first: number;
  last: number;
}

export interface ArenaPlan {
  readonly offsets: ReadonlyMap<Block, number>;
  readonly bytes: number;
}

/** Records uses of blocks, moment by moment. */
export class Timeline {
  readonly #lifetimes = new Map<Block, Lifetime>();
  #now = 0;

  get lifetimes(): Lifetime[] {
    return [...this.#lifetimes.values()];
  }

  /** One moment, at which all of `blocks` are in use. */
  use(blocks: Iterable<Block>): void {
    for (const block of blocks) this.#touch(block);
    this.#now++;
  }

  run(op: Op): void {
    forEachView(op, (view) => this.#touch(view.block));
    this.#now++;
  }

  #touch(block: Block): void {
    const lifetime = this.#lifetimes.get(block);
    if (lifetime) lifetime.last = this.#now;
    else this.#lifetimes.set(block, { block, first: this.#now, last: this.#now });
  }
}

const CACHE_LINE = 64;

/** Placing by size takes quadratic time, so it is tried only up to this many blocks. */
const MOST_PLACED_BY_SIZE = 2048;

export function alignedBytes(block: Block): number {
  return Math.ceil(block.bytes / CACHE_LINE) * CACHE_LINE;
}

/** The best packing is NP-hard to find. Each of two greedy orders wins on some networks, so both are tried. */
export function planArena(lifetimes: readonly Lifetime[]): ArenaPlan {
  const byTime = placeByTime(lifetimes);
  if (lifetimes.length > MOST_PLACED_BY_SIZE) return byTime;
  const bySize = placeBySize(lifetimes);
  return bySize.bytes < byTime.bytes ? bySize : byTime;
}

/** The largest block first, each at the lowest offset that is free for all of its life. */
function placeBySize(lifetimes: readonly Lifetime[]): ArenaPlan {
  const offsets = new Map<Block, number>();
  const placed: { start: number; end: number; first: number; last: number }[] = [];
  let bytes = 0;
  for (const { block, first, last } of lifetimes.toSorted((a, b) => b.block.bytes - a.block.bytes)) {
    const size = alignedBytes(block);
    let start = 0;
    for (const other of placed) {
      if (other.start >= start + size) break;
      if (other.first <= last && first <= other.last && other.end > start) start = other.end;
    }
    const position = placed.findLastIndex((other) => other.start <= start) + 1;
    placed.splice(position, 0, { start, end: start + size, first, last });
    offsets.set(block, start);
    bytes = Math.max(bytes, start + size);
  }
  return { offsets, bytes };
}

/** In order of first use, each block in the lowest gap that is free by then, as an allocator would. */
function placeByTime(lifetimes: readonly Lifetime[]): ArenaPlan {
  const offsets = new Map<Block, number>();
  const gaps = [{ start: 0, end: Number.POSITIVE_INFINITY }];
  const release = (block: Block) => {
    const start = offsets.get(block) ?? 0;
    const end = start + alignedBytes(block);
    const next = gaps.findIndex((gap) => gap.start >= end);
    if (gaps[next].start === end) gaps[next].start = start;
    else gaps.splice(next, 0, { start, end });
    if (next > 0 && gaps[next - 1].end === start) gaps[next - 1].end = gaps.splice(next, 1)[0].end;
  };

  const occupying = lifetimes.filter(({ block }) => block.bytes > 0);
  const byEnd = occupying.toSorted((a, b) => a.last - b.last);
  let ended = 0;
  let bytes = 0;
  for (const { block } of lifetimes) offsets.set(block, 0);
  for (const { block, first } of occupying.sort((a, b) => a.first - b.first)) {
    while (byEnd[ended].last < first) release(byEnd[ended++].block);
    const size = alignedBytes(block);
    const index = gaps.findIndex((gap) => gap.end - gap.start >= size);
    offsets.set(block, gaps[index].start);
    gaps[index].start += size;
    bytes = Math.max(bytes, gaps[index].start);
    if (gaps[index].start === gaps[index].end) gaps.splice(index, 1);
  }
  return { offsets, bytes };
}
