/** An instance of assembly/decoder, with a memory of its own. */

import { instantiateSync } from "@assemblyscript/loader";
import type { Allocation } from "../../backend/wasm/allocator.js";
import { Heap } from "../../backend/wasm/heap.js";
import { extract } from "../../base/embedded.js";
import { OutOfMemoryError, UnsupportedError } from "../../base/errors.js";
import { ARC, type Fst, isNgram, type Lookahead, type NgramFst } from "../fst/fst.js";
import { embedded } from "./decoder.generated.js";

/** Addresses come back as signed numbers. A list is the address of its first record, and then their count. */
interface Exports {
  setGraph(fst: number): void;
  setGrammar(fst: number, firstInterval: number, intervals: number, finalLabel: number): void;
  setNgramTree(grammar: number, tree: number, lastWord: number, room: number): void;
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
    return new WebAssembly.Module(extract(embedded));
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
    const { instance } = instantiateSync(compiled, { env: { memory: this.#heap.memory }, host });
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

  /**
   * Copies an FST into one block, with room to index `indexed` arcs if it is a grammar. That may be more than it has.
   * Returns the block's address.
   */
  copyFst({ start, finals, firstArc, arcs }: Fst, indexed = 0, serial = 0, entry = -1): number {
    const arcBytes = Math.max(arcs.byteLength, 4 * ARC.words * indexed);
    // Arcs and their targets come first, so that they are aligned.
    const sizes = [4 * HEADER.fields, arcBytes, 8 * indexed, finals.byteLength, 4 * (finals.length + 1), indexed];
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

  /** Returns the address of the copy, whose arcs the module indexes. */
  copyGrammar(fst: Fst, serial?: number, entry?: number): number {
    return this.copyFst(fst, fst.arcs.length / ARC.words, serial, entry);
  }

  /** Copies in the model's grammar and HCL's lookahead, for the module to compose with its graph. */
  setGrammar(fst: Fst | NgramFst, { firstInterval, intervals, finalLabel }: Lookahead, ngramShare: number): void {
    const address = isNgram(fst) ? this.#copyNgram(fst, ngramShare) : this.copyGrammar(fst);
    this.exports.setGrammar(address, this.copyIn(firstInterval), this.copyIn(intervals), finalLabel);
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

  /** Returns the address of a grammar with no arcs, which the module fills from the tree. */
  #copyNgram(fst: NgramFst, share: number): number {
    const { start, finals, parents, backoffCosts, firstChild, oldestWord, wordStates, firstNgram, words, costs } = fst;
    const empty = { start, finals, firstArc: Int32Array.of(0), arcs: new Int32Array(0) };
    // A state has at most an arc for each word, and one to back off.
    const room = wordStates.length + Math.ceil(share * (words.length + finals.length));
    const address = this.copyFst(empty, room);
    // In the order of assembly/decoder's `NgramTree`.
    const arrays = [parents, backoffCosts, firstChild, oldestWord, wordStates, firstNgram, words, costs];
    const tree = this.copyIn(Uint32Array.from(arrays, (array) => this.copyIn(array)));
    this.exports.setNgramTree(address, tree, wordStates.length - 1, room);
    return address;
  }

  #free(address: number): void {
    const allocation = this.#allocations.get(address);
    if (allocation) this.#heap.free(allocation);
    this.#allocations.delete(address);
  }
}
