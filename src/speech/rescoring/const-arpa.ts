/**
 * Kaldi's `G.carpa`: an n-gram model as a trie in one array of 32-bit cells, which is used where it lies.
 *
 * A node is an n-gram: its log-probability, its backoff weight, a count, and that many pairs of a word and a link,
 * sorted by word. An even link is the log-probability of an n-gram that has no node. An odd one is twice the distance
 * to the node plus one. Kaldi has an overflow table for distances past 4 GiB, which no file within our limit needs.
 */

import { FormatError, UnsupportedError } from "../../base/errors.js";
import { explainFailure } from "../../io/bytes/identify.js";
import { unwrap } from "../../io/bytes/source.js";
import { KaldiReader } from "../../io/kaldi/reader.js";
import { MAX_NGRAM_ORDER } from "../fst/ngram.js";

const NODE = { logProb: 0, backoff: 1, count: 2, children: 3 } as const;
const NONE = -1;

/** Some tools write minus infinity for "never". Costs must stay finite, since differences are taken. */
const MAX_COST = 1e4;

/** An n-gram model with backoff. A history lists the words so far, the latest last. */
export class ConstArpa {
  readonly sentenceStart: number;
  readonly sentenceEnd: number;
  /** The word that stands for those that the model lacks, or -1. */
  readonly #unknown: number;
  readonly #order: number;
  readonly #cells: DataView;
  /** The node of each word, or `NONE`. */
  readonly #unigrams: Float64Array;

  /** Checks every node, so that no look-up can fail. It keeps a view of `contents`. */
  static read(contents: Uint8Array): ConstArpa {
    const bytes = unwrap(contents);
    return explainFailure(bytes, "a language model from arpa-to-const-arpa", [], () => {
      return new ConstArpa(KaldiReader.open(bytes));
    });
  }

  private constructor(reader: KaldiReader) {
    if (reader.binary && reader.peek() === 4) {
      throw new UnsupportedError("The language model is in Kaldi's old format: make it again with arpa-to-const-arpa");
    }
    const section = <T>(name: string, read: () => T): T => {
      reader.expectToken(`<${name}>`);
      const value = read();
      reader.expectToken(`</${name}>`);
      return value;
    };
    reader.expectToken("<ConstArpaLm>");
    if (!reader.binary) throw reader.error("The language model must be binary");
    const info = section("LmInfo", () => Array.from({ length: 4 }, () => reader.readInt()));
    [this.sentenceStart, this.sentenceEnd, this.#unknown, this.#order] = info;
    this.#cells = section("LmStates", () => nextCells(reader));
    this.#unigrams = section("LmUnigram", () => nextAddresses(reader));
    section("LmOverflow", () => nextAddresses(reader));
    reader.expectToken("</ConstArpaLm>");
    this.#check();
  }

  /** The word itself, or the one for unknown words. Undefined if the model has neither. */
  known(word: number): number | undefined {
    return [word, this.#unknown].find((it) => this.#has(it));
  }

  /** Minus the natural logarithm of the probability of a known word. */
  cost(history: readonly number[], word: number): number {
    let logProb = 0;
    for (let from = 0; from < history.length; from++) {
      const node = this.#nodeOf(history, from);
      if (node === NONE) continue;
      const link = this.#linkOf(node, word);
      if (link !== NONE) {
        const child = this.#follow(node, link);
        return Math.min(MAX_COST, -logProb - this.#float(child === NONE ? link : child + NODE.logProb));
      }
      logProb += this.#float(node + NODE.backoff);
    }
    return Math.min(MAX_COST, -logProb - this.#float(this.#unigrams[word] + NODE.logProb));
  }

  /** The history after a word, cut to the longest end that some n-gram continues. */
  extend(history: readonly number[], word: number): number[] {
    const words = [...history, word];
    let from = Math.max(0, words.length + 1 - this.#order);
    for (; from < words.length; from++) {
      const node = this.#nodeOf(words, from);
      if (node !== NONE && this.#int(node + NODE.count) > 0) break;
    }
    return words.slice(from);
  }

  #has(word: number): boolean {
    return (this.#unigrams[word] ?? NONE) !== NONE;
  }

  #int(cell: number): number {
    return this.#cells.getInt32(4 * cell, true);
  }

  #float(cell: number): number {
    return this.#cells.getFloat32(4 * cell, true);
  }

  #nodeOf(words: readonly number[], from: number): number {
    let node = this.#unigrams[words[from]];
    for (let i = from + 1; i < words.length && node !== NONE; i++) {
      const link = this.#linkOf(node, words[i]);
      node = link === NONE ? NONE : this.#follow(node, link);
    }
    return node;
  }

  /** The cell of a node's link for a word. */
  #linkOf(node: number, word: number): number {
    for (let low = 0, high = this.#int(node + NODE.count); low < high; ) {
      const middle = (low + high) >>> 1;
      const cell = node + NODE.children + 2 * middle;
      if (this.#int(cell) === word) return cell + 1;
      if (this.#int(cell) < word) low = middle + 1;
      else high = middle;
    }
    return NONE;
  }

  #follow(node: number, link: number): number {
    const value = this.#int(link);
    return value % 2 === 0 ? NONE : node + (value >> 1);
  }

  #check(): void {
    const size = this.#cells.byteLength / 4;
    const damaged = (reason: string) => new FormatError(`The language model is damaged: ${reason}`);
    const checkWeight = (cell: number) => {
      if (!(this.#float(cell) < MAX_COST)) throw damaged(`it has a weight of ${this.#float(cell)}`);
    };
    const endOf = (node: number) => node + NODE.children + 2 * this.#int(node + NODE.count);
    const starts = new Uint8Array(Math.ceil(size / 8));
    for (let node = 0; node < size; node = endOf(node)) {
      const fits = node + NODE.children <= size && this.#int(node + NODE.count) >= 0 && endOf(node) <= size;
      if (!fits) throw damaged("a list of n-grams runs past the end");
      starts[node >> 3] |= 1 << (node & 7);
    }
    const checkNode = (node: number) => {
      if (!(node >= 0 && node < size && starts[node >> 3] & (1 << (node & 7)))) throw damaged("a link leads nowhere");
    };
    for (let node = 0; node < size; node = endOf(node)) {
      checkWeight(node + NODE.logProb);
      checkWeight(node + NODE.backoff);
      for (let cell = node + NODE.children, end = endOf(node), last = -1; cell < end; cell += 2) {
        if (this.#int(cell) <= last) throw damaged("its n-grams are out of order");
        last = this.#int(cell);
        if (this.#int(cell + 1) % 2 === 0) checkWeight(cell + 1);
        else checkNode(this.#int(cell + 1) > 1 ? this.#follow(node, cell + 1) : NONE);
      }
    }
    for (const node of this.#unigrams) if (node !== NONE) checkNode(node);
    if (this.#order < 1 || this.#order > MAX_NGRAM_ORDER) throw damaged(`its order is ${this.#order}`);
    if (!this.#has(this.sentenceStart) || !this.#has(this.sentenceEnd)) throw damaged("it lacks <s> or </s>");
  }
}

/** Their count is the one integer of 64 bits. */
function nextCells(reader: KaldiReader): DataView {
  const count = reader.readView(9, "the size of the n-grams");
  if (count.getUint8(0) !== 8) throw reader.error("Expected the size of the n-grams");
  return reader.readView(4 * Number(count.getBigUint64(1, true)), "the n-grams");
}

/** The file counts cells from 1, and has 0 for none. */
function nextAddresses(reader: KaldiReader): Float64Array {
  const length = reader.readSize();
  const view = reader.readView(8 * length, "a table of n-grams");
  return Float64Array.from({ length }, (_, i) => Number(view.getBigInt64(8 * i, true)) - 1);
}
