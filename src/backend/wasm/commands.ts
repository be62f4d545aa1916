/**
 * Ops reach the kernels as commands in linear memory. A command is a header (kernel, size, items, grain)
 * and then its parameters, laid out as AssemblyScript lays out the fields of a class: each aligned to its size.
 * Commands refer to no address of their own, so they can be copied elsewhere and run there.
 */

import { bytesPerElement } from "../../base/dtype.js";
import type { View } from "../../ops/view.js";
import { float32Bits } from "../float-bits.js";
import type { Allocation } from "./allocator.js";
import type { Heap } from "./heap.js";
import { HEADER_BYTES, type Kernel } from "./protocol.js";

/** The least work, in the units of `begin`, that is worth handing to another thread: a few microseconds. */
const GRAIN_COST = 1 << 14;

/** The byte address of a view's first element. */
function addressOf(view: View): number {
  return (view.block as Allocation).address + view.offset * bytesPerElement(view.dtype);
}

// A float64's bits are read back through these.
const FLOAT64 = new Float64Array(1);
const FLOAT_WORDS = new Int32Array(FLOAT64.buffer);

export class CommandWriter {
  /** Whether a row's bits must not depend on which other rows are computed with it. */
  readonly strict: boolean;
  readonly #heap: Heap;
  #buffer: Allocation;
  /** The buffer's contents. When memory grows this may become empty, and is then made again. */
  #words: Int32Array = new Int32Array(0);
  /** In words, as is the next. */
  #length = 0;
  /** Where the command being written starts, or −1. */
  #header = -1;

  constructor(heap: Heap, strict: boolean) {
    this.strict = strict;
    this.#heap = heap;
    this.#buffer = heap.commandBuffer;
  }

  /** Where the commands lie, once they are finished. */
  get start(): number {
    return this.#buffer.address;
  }

  /**
   * Starts a command of `items` independent parts, fewer than 2³¹; with none, it is dropped. `itemCost` is the
   * rough time of one, in units of one float added to another in cache, and decides how threads share them.
   */
  begin(kernel: Kernel, items: number, itemCost: number): this {
    if (this.#header >= 0) this.finish();
    const at = this.#append(HEADER_BYTES / 4);
    const words = this.#words;
    words[at] = kernel;
    words[at + 2] = items;
    words[at + 3] = items * itemCost < 2 * GRAIN_COST ? items : Math.ceil(GRAIN_COST / itemCost);
    this.#header = at;
    return this;
  }

  /** An i32, u32, isize or usize field. */
  int(value: number): this {
    const at = this.#append(1);
    this.#words[at] = value;
    return this;
  }

  f32(value: number): this {
    return this.int(float32Bits(value));
  }

  f64(value: number): this {
    if (this.#length & 1) this.int(0);
    FLOAT64[0] = value;
    return this.int(FLOAT_WORDS[0]).int(FLOAT_WORDS[1]);
  }

  /** One field: the address of the first element, or 0 for an absent view. */
  address(view: View | undefined): this {
    return this.int(view === undefined ? 0 : addressOf(view));
  }

  /**
   * Three fields: the address, then the row and column strides in bytes. All are 0 for an absent view.
   * Other strides than the view's own may be given, in elements.
   */
  matrix(view: View | undefined, rowStride = view?.strides[0] ?? 0, columnStride = view?.strides[1] ?? 0): this {
    const at = this.#append(3);
    const words = this.#words;
    const size = view === undefined ? 0 : bytesPerElement(view.dtype);
    words[at] = view === undefined ? 0 : addressOf(view);
    words[at + 1] = rowStride * size;
    words[at + 2] = columnStride * size;
    return this;
  }

  /** Ends the current command, and returns the bytes of all so far. */
  finish(): number {
    const header = this.#header;
    if (header >= 0) {
      this.#length = this.#words[header + 2] === 0 ? header : this.#length + (this.#length & 1);
      this.#words[header + 1] = 4 * (this.#length - header);
      this.#header = -1;
    }
    return 4 * this.#length;
  }

  /** Forgets the commands, and gives back any memory taken for them. */
  clear(): void {
    this.#length = 0;
    this.#header = -1;
    if (this.#buffer !== this.#heap.commandBuffer) this.#moveTo(this.#heap.commandBuffer);
  }

  /** The index of `count` more words. It may replace `#words`. */
  #append(count: number): number {
    const at = this.#length;
    if (at + count > this.#words.length) this.#makeRoom(at + count);
    this.#length = at + count;
    return at;
  }

  #makeRoom(words: number): void {
    const buffer = this.#buffer;
    this.#moveTo(4 * words > buffer.bytes ? this.#heap.allocate(2 * buffer.bytes) : buffer);
  }

  #moveTo(buffer: Allocation): void {
    if (buffer !== this.#buffer) {
      this.#heap.copy(buffer.address, this.#buffer.address, 4 * this.#length);
      if (this.#buffer !== this.#heap.commandBuffer) this.#heap.free(this.#buffer);
      this.#buffer = buffer;
    }
    this.#words = new Int32Array(this.#heap.buffer, buffer.address, buffer.bytes / 4);
  }
}
