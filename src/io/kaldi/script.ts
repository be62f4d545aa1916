/** A script (scp) says where the value of each key is. Nothing here opens a file or runs a command. */

import { quote } from "../../base/describe.js";
import { FormatError, LimitError } from "../../base/errors.js";
import { locate, located } from "../../base/locate.js";
import { ByteQueue } from "../bytes/byte-queue.js";
import { explainFailure, rejectLfsPointer, rejectOtherKinds } from "../bytes/identify.js";
import { type Chunks, type FileContents, unwrap, unwrapChunks } from "../bytes/source.js";
import { CARRIAGE_RETURN, decodeText, encodeText, LINE_FEED } from "../bytes/text.js";
import { type MatrixRange, parseRange } from "./range.js";
import { isToken } from "./writer.js";

/** A script is parsed in blocks this small so that the garbage collector frees their lines cheaply. */
const BLOCK_BYTES = 2 ** 14;
export const MAX_SCRIPT_LINE_BYTES = 2 ** 20;

/** Where to read from, which Kaldi calls an rxfilename. `offset` is in bytes, and `command` is without its last `|`. */
export type InputSource =
  | { readonly kind: "file"; readonly path: string; readonly offset?: number }
  | { readonly kind: "command"; readonly command: string }
  | { readonly kind: "stdin" };

/** One line of a script. */
export interface ScriptEntry {
  /** The first word of the line. */
  readonly key: string;
  /** Where the value is. */
  readonly source: InputSource;
  /** The part of the value that is wanted, which `sliceMatrix` takes out. Absent if it is all of it. */
  readonly range?: MatrixRange;
  /** Counts from 1. */
  readonly line: number;
}

export type ValueLocation = Pick<ScriptEntry, "source" | "range">;

/** A line of a script. `target` is left as text, since it may name an input or an output. */
export interface ScriptLine {
  readonly key: string;
  readonly target: string;
  readonly line: number;
}

/** Reads a script (scp): lines such as `utt1 feats.ark:17[0:99]`, `utt2 my file.mat` or `utt3 gunzip -c a.gz |`. */
export function readScript(contents: FileContents): ScriptEntry[] {
  const bytes = unwrap(contents);
  return explainFailure(bytes, "a script", ["script"], () => parseBlock(bytes, 0).lines.map(parseScriptEntry));
}

export function readScriptLines(contents: FileContents): ScriptLine[] {
  return parseBlock(unwrap(contents), 0).lines;
}

/** The lines of a script of any length, gzipped or not, a block at a time. */
export async function* streamScript(chunks: Chunks): AsyncGenerator<ScriptLine[]> {
  const queue = new ByteQueue();
  let linesBefore = 0;
  for await (const chunk of unwrapChunks(chunks)) {
    for (let start = 0; start < chunk.length; start += BLOCK_BYTES) {
      queue.append(chunk.subarray(start, start + BLOCK_BYTES));
      if (queue.length < BLOCK_BYTES) continue;
      const { bytes } = queue;
      // A carriage return that comes last may be half of a line ending.
      const end =
        1 + (bytes.includes(LINE_FEED) ? bytes.lastIndexOf(LINE_FEED) : bytes.lastIndexOf(CARRIAGE_RETURN, -2));
      if (end === 0 && bytes.length > MAX_SCRIPT_LINE_BYTES) {
        if (linesBefore === 0) rejectOtherKinds(bytes, "a script", ["script"]);
        throw locate(new LimitError(`A line is longer than ${MAX_SCRIPT_LINE_BYTES} bytes`), { line: linesBefore + 1 });
      }
      const { lines, lineEnds } = parseBlock(bytes.subarray(0, end), linesBefore);
      queue.drop(end);
      linesBefore += lineEnds;
      yield lines;
    }
  }
  yield parseBlock(queue.bytes, linesBefore).lines;
}

/** Only the first block can show that the file is of another kind. */
function parseBlock(bytes: Uint8Array, linesBefore: number): { lines: ScriptLine[]; lineEnds: number } {
  const parse = () => parseLines(decodeText(bytes, linesBefore + 1), linesBefore);
  if (linesBefore > 0) return parse();
  rejectLfsPointer(bytes, "a script");
  return explainFailure(bytes, "a script", ["script"], parse);
}

function parseLines(all: string, linesBefore: number): { lines: ScriptLine[]; lineEnds: number } {
  const lines: ScriptLine[] = [];
  for (let start = 0, line = linesBefore + 1; ; line++) {
    const end = all.indexOf("\n", start);
    const text = all.slice(start, end < 0 ? all.length : end).trim();
    if (text !== "") {
      const gap = Math.max(text.search(/[ \t]/), 0);
      const [key, target] = [text.slice(0, gap), text.slice(gap).trim()];
      if (!isToken(key)) {
        throw new FormatError(`Expected a key and then a file, but found ${quote(text)}`, { line });
      }
      lines.push({ key, target, line });
    }
    if (end < 0) return { lines, lineEnds: line - linesBefore - 1 };
    start = end + 1;
  }
}

export function parseScriptEntry({ key, target, line }: ScriptLine): ScriptEntry {
  try {
    if (target.endsWith("]") && !target.includes("[")) throw new FormatError(`${quote(target)} ends in half a range`);
    const { source, range } = parseValueLocation(target);
    return range ? { key, line, source, range } : { key, line, source };
  } catch (error) {
    throw locate(error, { key, line });
  }
}

/**
 * Nearly any text parses as a script, so a file of another kind may fail only when its entries are used.
 * Call this after such a failure: it throws if the line is the first, and looks like the start of another kind of file.
 */
export function explainFirstLine({ key, target, line }: ScriptLine, file: string): void {
  if (line !== 1) return;
  const explain = () => rejectOtherKinds(encodeText(`${key} ${target}\n`), "a script", ["script"]);
  located(() => ({ file }), explain);
}

export function parseValueLocation(text: string): ValueLocation {
  const bracket = text.endsWith("]") ? text.lastIndexOf("[") : -1;
  if (bracket < 0) return { source: parseInputSource(text) };
  return { source: parseInputSource(text.slice(0, bracket)), range: parseRange(text.slice(bracket + 1, -1)) };
}

export function parseInputSource(text: string): InputSource {
  const name = text.trim();
  if (name === "" || name === "-") return { kind: "stdin" };
  if (name.endsWith("|")) return { kind: "command", command: name.slice(0, -1).trim() };
  const colon = name.lastIndexOf(":");
  const digits = name.slice(colon + 1);
  if (colon < 0 || !/^\d{1,15}$/.test(digits)) return { kind: "file", path: name };
  return { kind: "file", path: name.slice(0, colon), offset: Number(digits) };
}
