/**
 * Ops reach the kernels as commands in linear memory. A command is a header (kernel, size, items, grain)
 * and then its parameters, laid out as AssemblyScript lays out the fields of a class: each aligned to its size.
 * Commands refer to no address of their own, so they can be copied elsewhere and run there.
 */

import { bytesPerElement } from "../../base/dtype.js";
import type { View } from "../../ops/view.js";
import type { Allocation } from "./allocator.js";
import type { Heap } from "./heap.js";
import { HEADER_BYTES, type Kernel } from "./protocol.js";

/** The least work, in the units of `begin`, that is worth handing to another thread: a few microseconds. */
const GRAIN_COST = 1 << 14;

/** The byte address of a view's first element. */
export function addressOf(view: View): number {
  return (view.block as Allocation).address + view.offset * bytesPerElement(view.dtype);
}

export class CommandWriter {
  readonly #heap: Heap;
  #buffer: Allocation;
  #length = 0;
  /** Where the command being written starts, or −1. */
  #header = -1;

  constructor(heap: Heap) {
    this.#heap = heap;
    this.#buffer = heap.commandBuffer;
  }

  /** Where the commands lie, once they are all written. */
  get start(): number {
    return this.#buffer.address;
  }

  /**
   * Starts a command of `items` independent parts, fewer than 2³¹; with none, it is dropped. `itemCost` is the
   * rough time of one, in units of one float added to another in cache, and decides how threads share them.
   */
  begin(kernel: Kernel, items: number, itemCost: number): this {
    this.finish();
    const grain = items * itemCost < 2 * GRAIN_COST ? items : Math.ceil(GRAIN_COST / itemCost);
    this.#header = this.#length;
    const at = this.#append(HEADER_BYTES);
    const data = this.#heap.data;
    data.setInt32(at, kernel, true);
    data.setInt32(at + 8, items, true);
    data.setInt32(at + 12, grain, true);
    return this;
  }

  /** An i32, u32, isize or usize field. */
  int(value: number): this {
    const at = this.#append(4);
    this.#heap.data.setInt32(at, value, true);
    return this;
  }

  f32(value: number): this {
    const at = this.#append(4);
    this.#heap.data.setFloat32(at, value, true);
    return this;
  }

  f64(value: number): this {
    this.#length += this.#length & 4;
    const at = this.#append(8);
    this.#heap.data.setFloat64(at, value, true);
    return this;
  }

  /** One field: the address of the first element, or 0 for an absent view. */
  address(view: View | undefined): this {
    return this.int(view === undefined ? 0 : addressOf(view));
  }

  /** Three fields: the address, then the row and column strides in bytes. All are 0 for an absent view. */
  matrix(view: View | undefined): this {
    if (view === undefined) return this.int(0).int(0).int(0);
    const size = bytesPerElement(view.dtype);
    return this.address(view)
      .int(view.strides[0] * size)
      .int(view.strides[1] * size);
  }

  /** Ends the current command, and returns the bytes of all so far. */
  finish(): number {
    if (this.#header >= 0) {
      const data = this.#heap.data;
      const at = this.#buffer.address + this.#header;
      this.#length = data.getInt32(at + 8, true) === 0 ? this.#header : this.#length + (this.#length & 4);
      data.setInt32(at + 4, this.#length - this.#header, true);
      this.#header = -1;
    }
    return this.#length;
  }

  /** Forgets the commands, and gives back any memory taken for them. */
  clear(): void {
    this.#length = 0;
    this.#header = -1;
    if (this.#buffer !== this.#heap.commandBuffer) this.#moveTo(this.#heap.commandBuffer);
  }

  /** The address of `bytes` more bytes. Memory may grow, so `heap.data` has to be read afterwards. */
  #append(bytes: number): number {
    if (this.#length + bytes > this.#buffer.bytes) this.#moveTo(this.#heap.allocate(2 * this.#buffer.bytes));
    const at = this.#buffer.address + this.#length;
    this.#length += bytes;
    return at;
  }

  #moveTo(buffer: Allocation): void {
    this.#heap.copy(buffer.address, this.#buffer.address, this.#length);
    if (this.#buffer !== this.#heap.commandBuffer) this.#heap.free(this.#buffer);
    this.#buffer = buffer;
  }
}
