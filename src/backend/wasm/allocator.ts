/**
 * A coalescing allocator for a range of addresses. Its books are JavaScript objects, so no kernel can damage them.
 *
 * Segments, used or free, form a list in address order, in which no two free ones are neighbours. Free ones
 * are also kept in bins by the power of two of their size, and a bit mask finds the next bin that has any.
 */

/** A cache line: threads that write to different blocks never share one. */
export const ALIGNMENT = 64;

/** How many segments of a request's own bin are tried before a larger one is split. */
const QUICK_TRIES = 4;

export interface Allocation {
  readonly address: number;
  /** As asked for. */
  readonly bytes: number;
}

interface Handle extends Allocation {
  /** Null once freed, so that a stale handle never names a live block. */
  segment: Segment | null;
}

class Segment {
  // These are declared rather than defined, so that each field holds one type from the start.
  declare address: number;
  declare size: number;
  declare used: boolean;
  declare before: Segment | null;
  declare after: Segment | null;
  declare previousInBin: Segment | null;
  declare nextInBin: Segment | null;

  /** Links itself in ahead of `after`. */
  constructor(address: number, size: number, after: Segment | null) {
    this.address = address;
    this.size = size;
    this.used = true;
    this.before = after === null ? null : after.before;
    this.after = after;
    this.previousInBin = null;
    this.nextInBin = null;
    if (this.before !== null) this.before.after = this;
    if (after !== null) after.before = this;
  }

  unlink(): void {
    if (this.before !== null) this.before.after = this.after;
    if (this.after !== null) this.after.before = this.before;
  }
}

function handleOf(segment: Segment, bytes: number): Handle {
  return { address: segment.address, bytes, segment };
}

function binOf(size: number): number {
  return 31 - Math.clz32(size);
}

export class Allocator {
  readonly #bins: (Segment | null)[] = Array.from({ length: 32 }, () => null);
  #occupiedBins = 0;
  /** An empty segment after the last used one. All addresses from here on are free. */
  readonly #top: Segment;
  /** The last one freed. It is put back only when the next call has no use for it, which makes temporaries cheap. */
  #recent: Segment | null = null;
  readonly #reach: (end: number) => boolean;

  /** `reach` makes the addresses below `end` usable, or says that it cannot. `start` is aligned. */
  constructor(start: number, reach: (end: number) => boolean) {
    this.#top = new Segment(start, 0, null);
    this.#reach = reach;
  }

  /** Undefined if there is no room. */
  allocate(bytes: number): Allocation | undefined {
    const size = Math.ceil(bytes / ALIGNMENT) * ALIGNMENT || ALIGNMENT;
    const recent = this.#recent;
    this.#recent = null;
    if (recent !== null) {
      if (recent.size === size) return handleOf(recent, bytes);
      this.#release(recent);
    }
    const segment = this.#take(size);
    return segment === null ? undefined : handleOf(segment, bytes);
  }

  /** Returns false, and does nothing, if it was free already. */
  free(allocation: Allocation): boolean {
    const handle = allocation as Handle;
    if (handle.segment === null) return false;
    if (this.#recent !== null) this.#release(this.#recent);
    this.#recent = handle.segment;
    handle.segment = null;
    return true;
  }

  #take(size: number): Segment | null {
    const hole = this.#findHole(size, QUICK_TRIES);
    if (hole !== null) return this.#carve(hole, size);
    const top = this.#top;
    if (this.#reach(top.address + size)) {
      top.address += size;
      return new Segment(top.address - size, size, top);
    }
    const lastResort = this.#findHole(size, Infinity);
    return lastResort === null ? null : this.#carve(lastResort, size);
  }

  #release(segment: Segment): void {
    segment.used = false;
    const { before, after } = segment;
    if (before !== null && !before.used) {
      segment.address = before.address;
      this.#absorb(segment, before);
    }
    if (after === this.#top) {
      after.address = segment.address;
      segment.unlink();
      return;
    }
    if (after !== null && !after.used) this.#absorb(segment, after);
    this.#addToBin(segment);
  }

  #findHole(size: number, tries: number): Segment | null {
    if (size >= 2 ** 32) return null;
    const bin = binOf(size);
    for (let hole = this.#bins[bin]; hole !== null && tries-- > 0; hole = hole.nextInBin) {
      if (hole.size >= size) return hole;
    }
    const larger = this.#occupiedBins & (-2 << bin);
    return larger === 0 ? null : this.#bins[binOf(larger & -larger)];
  }

  #carve(hole: Segment, size: number): Segment {
    this.#removeFromBin(hole);
    if (hole.size === size) {
      hole.used = true;
      return hole;
    }
    hole.address += size;
    hole.size -= size;
    this.#addToBin(hole);
    return new Segment(hole.address - size, size, hole);
  }

  #absorb(segment: Segment, neighbour: Segment): void {
    this.#removeFromBin(neighbour);
    segment.size += neighbour.size;
    neighbour.unlink();
  }

  #addToBin(segment: Segment): void {
    const bin = binOf(segment.size);
    const first = this.#bins[bin];
    segment.nextInBin = first;
    if (first !== null) first.previousInBin = segment;
    this.#bins[bin] = segment;
    this.#occupiedBins |= 1 << bin;
  }

  #removeFromBin(segment: Segment): void {
    const bin = binOf(segment.size);
    const { previousInBin, nextInBin } = segment;
    if (nextInBin !== null) nextInBin.previousInBin = previousInBin;
    if (previousInBin !== null) previousInBin.nextInBin = nextInBin;
    else this.#bins[bin] = nextInBin;
    if (this.#bins[bin] === null) this.#occupiedBins &= ~(1 << bin);
    segment.previousInBin = segment.nextInBin = null;
  }
}
