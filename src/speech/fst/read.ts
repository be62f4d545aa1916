/** Reads OpenFst's binary files of the types that Kaldi and Vosk use: `vector`, `const`, `olabel_lookahead` and `ngram`. */

import { quote } from "../../base/describe.js";
import { FormatError, UnsupportedError, WrongFormatError } from "../../base/errors.js";
import { inflateIfGzip } from "../../io/bytes/gzip.js";
import { explainFailure } from "../../io/bytes/identify.js";
import { Cursor } from "./cursor.js";
import { ARC, checkCosts, checkLabel, type Fst, floatsOf, isNgram, type Lookahead, type NgramFst } from "./fst.js";
import { nextNgramFst } from "./ngram.js";
import { nextSymbols, type Symbols, skipSymbols } from "./symbols.js";

export interface FstFile<Body = Fst> {
  readonly fst: Body;
  /** The words of its output labels, if the file has them. */
  readonly outputSymbols?: Symbols;
  /** Only in an `olabel_lookahead` file. Its output labels were renumbered to make the intervals few. */
  readonly lookahead?: Lookahead;
}

interface Header {
  readonly type: string;
  readonly aligned: boolean;
  readonly start: number;
  readonly states: number;
  readonly arcs: number;
  readonly outputSymbols?: Symbols;
}

const MAGIC = 2125659606;
const ADD_ON_MAGIC = 446681434;
const FLAGS = { inputSymbols: 1, outputSymbols: 2, aligned: 4 } as const;
const ALIGNMENT = 16;
/** A state of a `const` file: its final cost, its first arc, its number of arcs, and two counts of epsilons. */
const CONST_STATE = { final: 0, firstArc: 1, arcs: 2, words: 5 } as const;

/** Reads an FST, and checks its states, labels and weights. Its arcs may be a view of `contents`, which is never changed. */
export function readFst(contents: Uint8Array): FstFile {
  const { fst, ...rest } = readGrammar(contents);
  if (isNgram(fst)) throw new UnsupportedError('Only Gr.fst can be of type "ngram": use fstconvert --fst_type=const');
  return { fst, ...rest };
}

/** As `readFst`, but the file may be of type `ngram`. */
export function readGrammar(contents: Uint8Array): FstFile<Fst | NgramFst> {
  const bytes = inflateIfGzip(contents);
  return explainFailure(bytes, "an FST", ["fst"], () => nextFstFile(new Cursor(bytes)));
}

function nextFstFile(cursor: Cursor): FstFile<Fst | NgramFst> {
  const outer = nextHeader(cursor);
  const hasLookahead = outer.type === "olabel_lookahead";
  if (hasLookahead && cursor.int32() !== ADD_ON_MAGIC) throw cursor.error("The lookahead FST is damaged");
  const header = hasLookahead ? nextHeader(cursor) : outer;
  const fst = nextBody(cursor, header);
  const lookahead = hasLookahead ? nextLookahead(cursor, fst.finals.length) : undefined;
  return { fst, outputSymbols: header.outputSymbols, lookahead };
}

function nextHeader(cursor: Cursor): Header {
  if (cursor.int32() !== MAGIC) throw new WrongFormatError("Expected an FST in OpenFst's binary format");
  const [type, arcType] = [cursor.string(), cursor.string()];
  if (arcType !== "standard") throw new UnsupportedError(`The FST's arcs must be "standard", not ${quote(arcType)}`);
  const [version, flags] = [cursor.int32(), cursor.int32()];
  // Properties, such as being sorted, are checked where they matter and not trusted.
  cursor.skip(8);
  const [start, states, arcs] = [cursor.int64(), cursor.int64(), cursor.int64()];
  if (flags & FLAGS.inputSymbols) skipSymbols(cursor);
  const outputSymbols = flags & FLAGS.outputSymbols ? nextSymbols(cursor) : undefined;
  return { type, aligned: version === 1 || (flags & FLAGS.aligned) !== 0, start, states, arcs, outputSymbols };
}

function nextBody(cursor: Cursor, header: Header): Fst | NgramFst {
  if (header.type === "const") return checkFst(nextConstFst(cursor, header));
  if (header.type === "vector") return checkFst(nextVectorFst(cursor, header));
  if (header.type === "ngram") return nextNgramFst(cursor);
  throw new UnsupportedError(`An FST of type ${quote(header.type)} cannot be read: use fstconvert --fst_type=const`);
}

function nextConstFst(cursor: Cursor, header: Header): Fst {
  const section = (words: number) => {
    if (header.aligned) cursor.skip(-cursor.at & (ALIGNMENT - 1));
    return cursor.int32s(words);
  };
  const table = section(header.states * CONST_STATE.words);
  const arcs = section(header.arcs * ARC.words);
  const costs = floatsOf(table);
  const finals = new Float32Array(header.states);
  const firstArc = new Int32Array(header.states + 1);
  for (let state = 0, at = 0; state < finals.length; state++, at += CONST_STATE.words) {
    const end = firstArc[state] + (table[at + CONST_STATE.arcs] >>> 0);
    if (table[at + CONST_STATE.firstArc] !== firstArc[state] || end > header.arcs) {
      throw new FormatError(`The FST is damaged: the arcs of state ${state} are out of place`);
    }
    finals[state] = costs[at + CONST_STATE.final];
    firstArc[state + 1] = end;
  }
  if (firstArc[header.states] !== header.arcs) throw new FormatError("The FST is damaged: some arcs have no state");
  return { start: header.start, finals, firstArc, arcs };
}

/** Each state is its final cost, a count and its arcs. A file written to a pipe may not say how many states it has. */
function nextVectorFst(cursor: Cursor, header: Header): Fst {
  const begin = cursor.at;
  let [states, arcCount] = [0, 0];
  for (; header.states < 0 ? cursor.remaining > 0 : states < header.states; states++) {
    cursor.skip(4);
    const count = cursor.int64();
    cursor.skip(count * ARC.words * 4);
    arcCount += count;
  }
  cursor.at = begin;
  const finals = new Int32Array(states);
  const firstArc = new Int32Array(states + 1);
  const arcs = new Int32Array(arcCount * ARC.words);
  for (let state = 0, at = 0; state < states; state++) {
    finals[state] = cursor.int32();
    firstArc[state + 1] = firstArc[state] + cursor.int64();
    for (const end = firstArc[state + 1] * ARC.words; at < end; at++) arcs[at] = cursor.int32();
  }
  return { start: header.start, finals: floatsOf(finals), firstArc, arcs };
}

function nextLookahead(cursor: Cursor, states: number): Lookahead {
  // Whether there is an add-on, whether it has data for the input side, for the output side, and which side that is for.
  if (!cursor.flag() || cursor.flag() || !cursor.flag() || cursor.flag()) {
    throw cursor.error("The FST has no lookahead data for its output labels");
  }
  // The old number of each label is of no use: the arcs have the new ones, and so has the grammar's input side.
  if (cursor.flag()) cursor.skip(cursor.count(8) * 8);
  const finalLabel = cursor.int32();
  if (cursor.count(12) !== states) throw cursor.error("The lookahead data is for another number of states");
  const firstInterval = new Int32Array(states + 1);
  const intervals = new Int32Array(Math.floor((cursor.remaining - states * 12) / 4));
  let at = 0;
  for (let state = 0; state < states; state++) {
    for (let left = cursor.count(8), last = 0; left > 0; left--) {
      const begin = cursor.int32();
      const end = cursor.int32();
      if (begin < last || end <= begin)
        throw cursor.error(`The lookahead intervals of state ${state} are out of order`);
      intervals[at++] = begin;
      intervals[at++] = last = end;
    }
    // The number of labels in the intervals.
    cursor.skip(4);
    firstInterval[state + 1] = at / 2;
  }
  return { firstInterval, intervals: intervals.subarray(0, at), finalLabel };
}

function checkFst(fst: Fst): Fst {
  const { start, finals, arcs } = fst;
  const states = finals.length;
  if (states === 0) throw new FormatError("The FST is empty");
  if (start < 0 || start >= states) throw new FormatError(`The FST starts in state ${start}, but has ${states} states`);
  checkCosts(finals);
  checkCosts(floatsOf(arcs).subarray(ARC.weight), ARC.words);
  for (let at = 0; at < arcs.length; at += ARC.words) {
    const next = arcs[at + ARC.next];
    if (next < 0 || next >= states)
      throw new FormatError(`An arc leads to state ${next}, but the FST has ${states} states`);
    checkLabel(arcs[at + ARC.input]);
    checkLabel(arcs[at + ARC.output]);
  }
  return fst;
}
