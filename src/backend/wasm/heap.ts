import { OutOfMemoryError, UnsupportedError } from "../../base/errors.js";
import { type Allocation, Allocator } from "./allocator.js";
import { Control, FIRST_WORKSPACE, WORKSPACE_BYTES } from "./protocol.js";

const PAGE_BYTES = 1 << 16;
export const MAX_PAGES = 1 << 16;

/** 16 MiB. If the platform gives less, the engine is better off on the js backend. */
const LEAST_HEAP_PAGES = 1 << 8;

/** Kernels may read this far past the last element. */
const OVERREAD_BYTES = 64;

/** Where a single op's launches are written. It is outside the heap, so ops run even when that is full. */
const LAUNCH_BUFFER_BYTES = 1 << 14;

export function workspaceOf(thread: number): number {
  return FIRST_WORKSPACE + thread * WORKSPACE_BYTES;
}

function pagesFor(end: number): number {
  return Math.ceil((end + OVERREAD_BYTES) / PAGE_BYTES);
}

/** Reserves up to `maximum` pages, or as many as the platform gives: iOS refuses a large memory. */
function reserve(initial: number, maximum: number, shared: boolean, advice?: string) {
  for (let pages = maximum; ; pages = Math.ceil(pages / 2)) {
    try {
      return { memory: new WebAssembly.Memory({ initial, maximum: pages, shared }), pages };
    } catch (cause) {
      if (pages / 2 >= initial + LEAST_HEAP_PAGES) continue;
      const message = "This platform refuses to reserve a WebAssembly memory";
      throw new UnsupportedError(advice ? `${message}. ${advice}` : message, { cause });
    }
  }
}

/** Linear memory, which grows as it is allocated. Its fixed parts, laid out in protocol.ts, come first. */
export class Heap {
  readonly memory: WebAssembly.Memory;
  readonly launchBuffer: Allocation;
  readonly #allocator: Allocator;
  readonly #start: number;
  readonly #limit: number;
  #buffer: ArrayBuffer;
  #usableEnd: number;

  /** `maxBytes` limits what can be allocated; the fixed parts come on top. `advice` ends the message of a refusal. */
  constructor(threads: number, shared: boolean, maxBytes = Infinity, advice?: string) {
    this.launchBuffer = { address: workspaceOf(threads), bytes: LAUNCH_BUFFER_BYTES };
    this.#start = workspaceOf(threads) + LAUNCH_BUFFER_BYTES;
    const wanted = Math.min(pagesFor(this.#start + maxBytes), MAX_PAGES);
    const { memory, pages } = reserve(pagesFor(this.#start), wanted, shared, advice);
    this.memory = memory;
    this.#limit = Math.min(this.#start + Math.floor(maxBytes), pages * PAGE_BYTES - OVERREAD_BYTES);
    this.#buffer = this.memory.buffer;
    // The kernels for shared memory divide their work by this count, even when it is 1.
    new Int32Array(this.#buffer)[Control.Threads / 4] = threads;
    this.#usableEnd = this.#start;
    this.#allocator = new Allocator(this.#start, (end) => end <= this.#usableEnd || this.#grow(end));
  }

  /** The most bytes that can be allocated. */
  get capacity(): number {
    return this.#limit - this.#start;
  }

  /** It is replaced when the memory grows. */
  get buffer(): ArrayBuffer {
    return this.#buffer;
  }

  allocate(bytes: number): Allocation {
    return this.#allocator.allocate(bytes) ?? this.#refuse(bytes);
  }

  /** Returns false, and does nothing, if it was free already. */
  free(allocation: Allocation): boolean {
    return this.#allocator.free(allocation);
  }

  copy(to: number, from: number, bytes: number): void {
    new Uint8Array(this.#buffer).copyWithin(to, from, from + bytes);
  }

  #refuse(bytes: number): never {
    const size = this.#usableEnd - this.#start;
    throw new OutOfMemoryError(
      `Cannot allocate ${bytes} bytes: the engine's memory has grown to ${size} bytes, and its limit is ${this.capacity}`,
    );
  }

  #grow(end: number): boolean {
    if (end > this.#limit) return false;
    // Growing is slow and untouched pages are free, so ask for half as much again; failing that, for just enough.
    const generous = Math.min(Math.max(end, 1.5 * this.#usableEnd), this.#limit);
    return this.#growTo(generous) || this.#growTo(end);
  }

  #growTo(end: number): boolean {
    try {
      this.memory.grow(pagesFor(end) - this.#buffer.byteLength / PAGE_BYTES);
    } catch (error) {
      if (error instanceof RangeError) return false;
      throw error;
    }
    this.#buffer = this.memory.buffer;
    this.#usableEnd = Math.min(this.#buffer.byteLength - OVERREAD_BYTES, this.#limit);
    return true;
  }
}
