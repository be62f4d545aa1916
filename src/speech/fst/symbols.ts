/** Symbol tables, which give the word for each label. */

import { quote } from "../../base/describe.js";
import { FormatError } from "../../base/errors.js";
import { explainFailure } from "../../io/bytes/identify.js";
import { unwrap } from "../../io/bytes/source.js";
import { decodeText } from "../../io/bytes/text.js";
import { Cursor } from "./cursor.js";
import { MAX_LABEL } from "./limits.js";

/** The word of each label. Several labels may have the same word. */
export interface Symbols extends Iterable<readonly [label: number, word: string]> {
  get(label: number): string | undefined;
  has(label: number): boolean;
  keys(): Iterable<number>;
}

const MAGIC = 2125658996;

/** Reads a table in text, such as `words.txt`: on each line a word, then its label. */
export function readSymbols(contents: Uint8Array): Symbols {
  const bytes = unwrap(contents);
  const words: string[] = [];
  const labels: number[] = [];
  explainFailure(bytes, "a table of words", [], () => {
    // Only spaces and tabs part the fields: other white space may be a word, or part of one.
    for (const [index, text] of decodeText(bytes).split("\n", MAX_LABEL).entries()) {
      const fields = text.match(/[^ \t]+/g);
      if (!fields) continue;
      if (fields.length !== 2 || !/^\d+$/.test(fields[1])) {
        throw new FormatError(`Expected a word and its number, but found ${quote(text)}`, { line: index + 1 });
      }
      words.push(fields[0]);
      labels.push(Number(fields[1]));
    }
  });
  return new Table(labels, (entry) => words[entry]);
}

/** Reads the table that is stored in an FST. Few of its words are ever heard, so each is decoded when it is asked for. */
export function nextSymbols(cursor: Cursor): Symbols {
  const labels = new Array<number>(nextSize(cursor));
  const starts = new Int32Array(labels.length);
  const first = cursor.at;
  for (let entry = 0; entry < labels.length; entry++) {
    starts[entry] = cursor.at - first;
    cursor.skipString();
    labels[entry] = cursor.int64();
  }
  const copy = new Cursor(cursor.copySince(first));
  return new Table(labels, (entry) => {
    copy.at = starts[entry];
    return copy.string();
  });
}

export function skipSymbols(cursor: Cursor): void {
  for (let left = nextSize(cursor); left > 0; left--) cursor.skip(cursor.int32() + 8);
}

function nextSize(cursor: Cursor): number {
  if (cursor.int32() !== MAGIC) throw cursor.error("Expected a symbol table");
  // The table's name, and its first unused label.
  cursor.skip(cursor.int32() + 8);
  return cursor.count(12);
}

class Table implements Symbols {
  readonly #wordOf: (entry: number) => string;
  /** In the order of the file, and each once. */
  readonly #labels: number[] = [];
  /** For each label: its entry in the file, or -1. */
  readonly #entries: Int32Array;

  /** Of two words with one label, OpenFst keeps the later, unless the earlier is in an opening run of labels 0, 1, 2… */
  constructor(labels: readonly number[], wordOf: (entry: number) => string) {
    let last = 0;
    for (let entry = 0; entry < labels.length; entry++)
      if (labels[entry] <= MAX_LABEL) last = Math.max(last, labels[entry]);
    this.#wordOf = wordOf;
    this.#entries = new Int32Array(last + 1).fill(-1);
    for (let entry = 0, run = 0; entry < labels.length; entry++) {
      const label = labels[entry];
      if (label < run || label > last) continue;
      if (!this.has(label)) this.#labels.push(label);
      this.#entries[label] = entry;
      if (label === run && entry === run) run++;
    }
  }

  get(label: number): string | undefined {
    return this.has(label) ? this.#wordOf(this.#entries[label]) : undefined;
  }

  has(label: number): boolean {
    return this.#entries[label] >= 0;
  }

  keys(): Iterable<number> {
    return this.#labels;
  }

  *[Symbol.iterator](): Iterator<readonly [number, string]> {
    for (const label of this.#labels) yield [label, this.#wordOf(this.#entries[label])];
  }
}
