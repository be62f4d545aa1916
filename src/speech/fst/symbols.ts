/** Symbol tables, which give the word for each label. */

import { quote } from "../../base/describe.js";
import { FormatError } from "../../base/errors.js";
import { explainFailure } from "../../io/bytes/identify.js";
import { unwrap } from "../../io/bytes/source.js";
import { decodeText } from "../../io/bytes/text.js";
import type { Cursor } from "./cursor.js";
import { MAX_LABEL } from "./limits.js";

/** The word of each label. Several labels may have the same word. */
export type Symbols = ReadonlyMap<number, string>;

const MAGIC = 2125658996;

/** Reads a table in text, such as `words.txt`: on each line a word, then its label. */
export function readSymbols(contents: Uint8Array): Symbols {
  const bytes = unwrap(contents);
  const { symbols, add } = createTable();
  explainFailure(bytes, "a table of words", [], () => {
    // Only spaces and tabs part the fields: other white space may be a word, or part of one.
    for (const [index, text] of decodeText(bytes).split("\n", MAX_LABEL).entries()) {
      const fields = text.match(/[^ \t]+/g);
      if (!fields) continue;
      if (fields.length !== 2 || !/^\d+$/.test(fields[1])) {
        throw new FormatError(`Expected a word and its number, but found ${quote(text)}`, { line: index + 1 });
      }
      add(fields[0], Number(fields[1]));
    }
  });
  return symbols;
}

/** Reads the table that is stored in an FST. */
export function nextSymbols(cursor: Cursor): Symbols {
  const { symbols, add } = createTable();
  for (let left = nextSize(cursor); left > 0; left--) add(cursor.string(), cursor.int64());
  return symbols;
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

/** Of two words with one label, OpenFst keeps the later, unless the earlier is in an opening run of labels 0, 1, 2… */
function createTable(): { symbols: Symbols; add(word: string, label: number): void } {
  const symbols = new Map<number, string>();
  let [count, run] = [0, 0];
  const add = (word: string, label: number) => {
    if (label >= run && label <= MAX_LABEL) symbols.set(label, word);
    if (label === run && count === run) run++;
    count++;
  };
  return { symbols, add };
}
