/** An instance of assembly/decoder, with a memory of its own. */

import type { Allocation } from "../../backend/wasm/allocator.js";
import { Heap } from "../../backend/wasm/heap.js";
import { OutOfMemoryError, UnsupportedError } from "../../base/errors.js";
import { fromHex } from "../../base/hex.js";
import { ARC, type Fst } from "../fst/fst.js";
import { hex } from "./decoder.generated.js";

/** Addresses come back as signed numbers. A list is the address of its first record, and then their count. */
interface Exports {
  setGraph(fst: number): void;
  setGrammar(fst: number, firstInterval: number, intervals: number, finalLabel: number): void;
  setCache(pdfs: number, bytes: number): void;
  setPruning(beam: number, maxActive: number, minActive: number, latticeBeam: number): void;
  clearCache(): void;
  createSearch(): number;
  resetSearch(search: number): void;
  setOverlay(search: number, overlay: number): void;
  freeSearch(search: number): void;
  advance(search: number, scores: number, rows: number, columns: number, isFirst: boolean): number;
  finalRelativeCost(search: number): number;
  bestPath(search: number): number;
  finalLinks(search: number): number;
  finalTokens(): number;
}

/** The 32-bit fields of assembly/decoder's `Overlay`, which begin with those of `Grammar`, and those with `Fst`'s. */
const HEADER = { start: 0, states: 1, finals: 2, firstArc: 3, arcs: 4, serial: 9, fields: 12 } as const;

let compiled: WebAssembly.Module | undefined;

function compile(): WebAssembly.Module {
  try {
    return new WebAssembly.Module(fromHex(hex));
  } catch (cause) {
    throw new UnsupportedError(`Speech recognition needs WebAssembly with SIMD, which did not load: ${cause}`, {
      cause,
    });
  }
}

export class DecoderModule {
  readonly exports: Exports;
  readonly #heap: Heap;
  readonly #allocations = new Map<number, Allocation>();

  constructor(maxBytes?: number) {
    compiled ??= compile();
    // The module's few kilobytes of static data lie in the scratch memory with which every heap begins.
    this.#heap = new Heap(1, false, maxBytes);
    const host = {
      allocate: (bytes: number) => this.allocate(bytes),
      free: (address: number) => this.#free(address >>> 0),
    };
    const instance = new WebAssembly.Instance(compiled, { env: { memory: this.#heap.memory }, host });
    this.exports = instance.exports as unknown as Exports;
  }

  /** It is replaced when the memory grows. */
  get buffer(): ArrayBuffer {
    return this.#heap.buffer;
  }

  allocate(bytes: number): number {
    try {
      const allocation = this.#heap.allocate(bytes);
      this.#allocations.set(allocation.address, allocation);
      return allocation.address;
    } catch (cause) {
      throw new OutOfMemoryError(
        "There is not enough memory for the speech model's graph and its searches, " +
          `which hold ${this.buffer.byteLength} bytes and need ${bytes} more`,
        { cause },
      );
    }
  }

  /** Returns the address of the copy. */
  copyIn(array: ArrayBufferView): number {
    const address = this.allocate(array.byteLength);
    new Uint8Array(this.buffer, address).set(new Uint8Array(array.buffer, array.byteOffset, array.byteLength));
    return address;
  }

  /** Copies an FST into one block, with room for `indexGrammar` if it is a grammar. Returns the block's address. */
  copyFst({ start, finals, firstArc, arcs }: Fst, isGrammar: boolean, serial = 0, entry = -1): number {
    const count = isGrammar ? arcs.length / ARC.words : 0;
    // Arcs and their targets come first, so that they are aligned.
    const sizes = [4 * HEADER.fields, arcs.byteLength, 8 * count, finals.byteLength, firstArc.byteLength, count];
    const address = this.allocate(sizes.reduce((a, b) => a + b));
    const [arcsAt, targetsAt, finalsAt, firstArcAt, bucketsAt] = sizes.map((_, i) =>
      sizes.slice(0, i + 1).reduce((a, b) => a + b, address),
    );
    const header = new Uint32Array(this.buffer, address, HEADER.fields);
    header.set([start, finals.length, finalsAt, firstArcAt, arcsAt, targetsAt, bucketsAt]);
    header.set([serial, entry], HEADER.serial);
    new Int32Array(this.buffer, arcsAt).set(arcs);
    new Float32Array(this.buffer, finalsAt).set(finals);
    new Int32Array(this.buffer, firstArcAt).set(firstArc);
    return address;
  }

  /** A copy that is not a grammar, where it lies. It is valid until the next call into the module. */
  viewFst(address: number): Fst {
    const header = new Uint32Array(this.buffer, address, HEADER.fields);
    const states = header[HEADER.states];
    const firstArc = new Int32Array(this.buffer, header[HEADER.firstArc], states + 1);
    const arcs = new Int32Array(this.buffer, header[HEADER.arcs], ARC.words * firstArc[states]);
    const finals = new Float32Array(this.buffer, header[HEADER.finals], states);
    return { start: header[HEADER.start], finals, firstArc, arcs };
  }

  /** The 32-bit fields of a list that the module returned, valid until the next call into it. */
  read(list: number, fieldsPerRecord: number): Int32Array {
    const [address, length] = new Uint32Array(this.buffer, list >>> 0, 2);
    return new Int32Array(this.buffer, address, length * fieldsPerRecord);
  }

  #free(address: number): void {
    const allocation = this.#allocations.get(address);
    if (allocation) this.#heap.free(allocation);
    this.#allocations.delete(address);
  }
}
