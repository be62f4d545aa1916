/**
 * Writes launches: the records in linear memory that each ask for one run of a kernel. A launch is a header (see
 * protocol.ts), one struct of interface.ts, and the contents of that struct's lists. It holds no pointer to itself, so it
 * can be copied and run from anywhere.
 */

import { bytesPerElement } from "../../base/dtype.js";
import type { OpKind } from "../../ops/op.js";
import { SlotBlock } from "../../ops/plan/slot.js";
import type { View } from "../../ops/view.js";
import type { Allocation } from "./allocator.js";
import { installKernel } from "./extension.js";
import type { Heap } from "./heap.js";
import type { Build } from "./module.js";
import { HEADER_BYTES } from "./protocol.js";

/** The least work, in the units of `begin`, that is worth handing to another thread: a few microseconds. */
const GRAIN_COST = 1 << 14;

/** The byte address of a view's first element. */
export function addressOf(view: View): number {
  return (view.block as Allocation).address + view.offset * bytesPerElement(view.dtype);
}

/** A word of the launches that points into a slot, `distance` bytes after the first element of the view bound to it. */
export interface Relocation {
  readonly word: number;
  readonly slot: number;
  readonly distance: number;
}

/** The size of what `matrix` writes. */
export const MATRIX_WORDS = 5;

// A float64's bits are read back through these.
const FLOAT64 = new Float64Array(1);
const FLOAT_WORDS = new Int32Array(FLOAT64.buffer);

export class LaunchWriter {
  /** Whether a row's bits must not depend on which other rows are computed with it. */
  readonly strict: boolean;
  /** For the launches that were written. */
  relocations: Relocation[] = [];
  readonly #heap: Heap;
  readonly #build: Build;
  /** A view of the heap's launch buffer, made again when memory grows. If the launches outgrow that, a JavaScript array. */
  #words: Int32Array = new Int32Array(0);
  #spilled = false;
  /** How many words have been written. */
  #length = 0;
  /** The word at which the launch being written starts, or −1. */
  #header = -1;

  constructor(heap: Heap, build: Build, strict: boolean) {
    this.strict = strict;
    this.#heap = heap;
    this.#build = build;
  }

  /** Sees to it that every thread can find the kernel of this routine. */
  install(kind: OpKind): void {
    installKernel(kind, this.#heap.buffer, this.#build);
  }

  /**
   * Starts a launch of `items` independent parts, fewer than 2³¹. A launch of none is dropped. `itemCost` is the rough
   * cost of one part, counted in additions of floats that are in the cache. It decides how threads share them.
   */
  begin(kernel: number, items: number, itemCost: number): this {
    if (this.#header >= 0) this.#finish();
    const at = this.reserve(HEADER_BYTES / 4);
    const words = this.#words;
    words[at] = kernel;
    words[at + 2] = items;
    words[at + 3] = items * itemCost < 2 * GRAIN_COST ? items : Math.ceil(GRAIN_COST / itemCost);
    this.#header = at;
    return this;
  }

  /** Makes room for `count` more words, and returns the index of the first. */
  reserve(count: number): number {
    const at = this.#length;
    if (at + count > this.#words.length) this.#makeRoom(at + count);
    this.#length = at + count;
    return at;
  }

  // These write one field of a struct, from word `at`.

  i32(at: number, value: number): void {
    this.#words[at] = value;
  }

  flag(at: number, value: boolean | undefined): void {
    this.#words[at] = value ? 1 : 0;
  }

  f64(at: number, value: number): void {
    FLOAT64[0] = value;
    this.#words[at] = FLOAT_WORDS[0];
    this.#words[at + 1] = FLOAT_WORDS[1];
  }

  /** The address of the first element, or 0 for an absent view. */
  address(at: number, view: View | undefined): void {
    if (view === undefined) this.#words[at] = 0;
    else if (view.block instanceof SlotBlock) {
      const { index, origin } = view.block;
      this.relocations.push({ word: at, slot: index, distance: view.offset * bytesPerElement(view.dtype) - origin });
    } else this.#words[at] = addressOf(view);
  }

  /** The last two axes, as the `View` of assembly/kernels/launch.ts. A vector is one row. An absent view has address 0. */
  matrix(at: number, view: View | undefined): void {
    this.address(at, view);
    if (view === undefined) return;
    const { shape, strides } = view;
    const [words, size, rank] = [this.#words, bytesPerElement(view.dtype), shape.length];
    const columns = rank > 0 ? shape[rank - 1] : 1;
    words[at + 1] = rank > 1 ? strides[rank - 2] * size : 0;
    // A single column counts as contiguous, whatever its stride says.
    words[at + 2] = columns === 1 ? size : strides[rank - 1] * size;
    // Gathers compare indexes with this as unsigned. Capped at 2³¹, even a huge broadcast view admits no negative one.
    words[at + 3] = rank > 1 ? Math.min(shape[rank - 2], 2 ** 31) : 1;
    words[at + 4] = columns;
  }

  /** As the `Leaf` of assembly/kernels/launch.ts. */
  leaf(at: number, leaf: View | number | undefined): void {
    this.address(at, typeof leaf === "number" ? undefined : leaf);
    if (typeof leaf === "number") this.f64(at + 1, leaf);
  }

  /** Fills in the field at `offset` of the struct at `at`, and returns the first word of the list's items. */
  list(at: number, offset: number, length: number, itemWords: number): number {
    const first = this.reserve(length * itemWords);
    this.#words[at + offset] = length;
    this.#words[at + offset + 1] = 4 * (first - at);
    return first;
  }

  /** Ends the current launch, and returns the bytes of all so far. */
  #finish(): number {
    const header = this.#header;
    if (header >= 0) {
      if (this.#words[header + 2] === 0) {
        this.#length = header;
        while ((this.relocations.at(-1)?.word ?? 0) > header) this.relocations.pop();
      }
      this.#words[header + 1] = 4 * (this.#length - header);
      this.#header = -1;
    }
    return 4 * this.#length;
  }

  /** Runs the launches that were written. */
  run(executor: { run(address: number, bytes: number): void }): void {
    if (!this.#spilled) {
      executor.run(this.#heap.launchBuffer.address, this.#finish());
      return;
    }
    const code = this.save();
    try {
      executor.run(code.address, code.bytes);
    } finally {
      this.#heap.free(code);
    }
  }

  /** Copies the launches that were written into memory of their own. */
  save(): Allocation {
    const code = this.#heap.allocate(this.#finish());
    if (this.#spilled) new Int32Array(this.#heap.buffer, code.address).set(this.#words.subarray(0, this.#length));
    else this.#heap.copy(code.address, this.#heap.launchBuffer.address, code.bytes);
    return code;
  }

  clear(): void {
    this.#length = 0;
    this.#header = -1;
    if (this.relocations.length > 0) this.relocations = [];
    if (this.#spilled) this.#words = new Int32Array(0);
    this.#spilled = false;
  }

  #makeRoom(words: number): void {
    const { address, bytes } = this.#heap.launchBuffer;
    const written = this.#words;
    this.#spilled = 4 * words > bytes;
    this.#words = this.#spilled ? new Int32Array(2 * words) : new Int32Array(this.#heap.buffer, address, bytes / 4);
    if (this.#spilled) this.#words.set(written);
  }
}
