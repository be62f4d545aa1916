/**
 * A coalescing allocator for a range of addresses. Its records are JavaScript objects, so no kernel can overwrite them.
 *
 * Spans, used or free, form a list in address order, in which no two free ones are neighbours. Free ones
 * are also kept in bins by the power of two of their size, and a bit mask finds the next bin that has any.
 */

/** A cache line: threads that write to different blocks never share one. */
export const ALIGNMENT = 64;

/** How many spans of a request's own bin are tried before a larger one is split. */
const QUICK_TRIES = 4;

export interface Allocation {
  readonly address: number;
  /** As asked for. */
  readonly bytes: number;
}

interface TrackedAllocation extends Allocation {
  /** Null once freed, so that freeing it again cannot free another block. */
  span: Span | null;
}

class Span {
  // These are declared rather than defined, so that each field holds one type from the start.
  declare address: number;
  declare size: number;
  declare used: boolean;
  declare before: Span | null;
  declare after: Span | null;
  declare previousInBin: Span | null;
  declare nextInBin: Span | null;

  /** Links itself in ahead of `after`. */
  constructor(address: number, size: number, after: Span | null) {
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

function allocationOf(span: Span, bytes: number): TrackedAllocation {
  return { address: span.address, bytes, span };
}

function binOf(size: number): number {
  return 31 - Math.clz32(size);
}

export class Allocator {
  readonly #bins: (Span | null)[] = Array.from({ length: 32 }, () => null);
  #occupiedBins = 0;
  /** An empty span after the last used one. All addresses from here on are free. */
  readonly #top: Span;
  /** The last one freed. It is not merged until the next call, since the next allocation often has the same size. */
  #recent: Span | null = null;
  readonly #growTo: (end: number) => boolean;

  /** `growTo` makes the addresses below `end` usable, or says that it cannot. `start` is aligned. */
  constructor(start: number, growTo: (end: number) => boolean) {
    this.#top = new Span(start, 0, null);
    this.#growTo = growTo;
  }

  /** Undefined if there is no room. */
  allocate(bytes: number): Allocation | undefined {
    const size = Math.ceil(bytes / ALIGNMENT) * ALIGNMENT || ALIGNMENT;
    const recent = this.#recent;
    this.#recent = null;
    if (recent !== null) {
      if (recent.size === size) return allocationOf(recent, bytes);
      this.#release(recent);
    }
    const span = this.#take(size);
    return span === null ? undefined : allocationOf(span, bytes);
  }

  /** Returns false, and does nothing, if it was free already. */
  free(allocation: Allocation): boolean {
    const tracked = allocation as TrackedAllocation;
    if (tracked.span === null) return false;
    if (this.#recent !== null) this.#release(this.#recent);
    this.#recent = tracked.span;
    tracked.span = null;
    return true;
  }

  #take(size: number): Span | null {
    const hole = this.#findHole(size, QUICK_TRIES);
    if (hole !== null) return this.#carve(hole, size);
    const top = this.#top;
    if (this.#growTo(top.address + size)) {
      top.address += size;
      return new Span(top.address - size, size, top);
    }
    const lastResort = this.#findHole(size, Infinity);
    return lastResort === null ? null : this.#carve(lastResort, size);
  }

  #release(span: Span): void {
    span.used = false;
    const { before, after } = span;
    if (before !== null && !before.used) {
      span.address = before.address;
      this.#absorb(span, before);
    }
    if (after === this.#top) {
      after.address = span.address;
      span.unlink();
      return;
    }
    if (after !== null && !after.used) this.#absorb(span, after);
    this.#addToBin(span);
  }

  #findHole(size: number, tries: number): Span | null {
    if (size >= 2 ** 32) return null;
    const bin = binOf(size);
    for (let hole = this.#bins[bin]; hole !== null && tries-- > 0; hole = hole.nextInBin) {
      if (hole.size >= size) return hole;
    }
    const larger = this.#occupiedBins & (-2 << bin);
    return larger === 0 ? null : this.#bins[binOf(larger & -larger)];
  }

  #carve(hole: Span, size: number): Span {
    this.#removeFromBin(hole);
    if (hole.size === size) {
      hole.used = true;
      return hole;
    }
    hole.address += size;
    hole.size -= size;
    this.#addToBin(hole);
    return new Span(hole.address - size, size, hole);
  }

  #absorb(span: Span, neighbour: Span): void {
    this.#removeFromBin(neighbour);
    span.size += neighbour.size;
    neighbour.unlink();
  }

  #addToBin(span: Span): void {
    const bin = binOf(span.size);
    const first = this.#bins[bin];
    span.nextInBin = first;
    if (first !== null) first.previousInBin = span;
    this.#bins[bin] = span;
    this.#occupiedBins |= 1 << bin;
  }

  #removeFromBin(span: Span): void {
    const bin = binOf(span.size);
    const { previousInBin, nextInBin } = span;
    if (nextInBin !== null) nextInBin.previousInBin = previousInBin;
    if (previousInBin !== null) previousInBin.nextInBin = nextInBin;
    else this.#bins[bin] = nextInBin;
    if (this.#bins[bin] === null) this.#occupiedBins &= ~(1 << bin);
    span.previousInBin = span.nextInBin = null;
  }
}
