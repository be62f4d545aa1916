/** A script (scp) says where the value of each key is. Nothing here opens a file or runs a command. */

import { quote } from "../base/describe.js";
import { FormatError } from "../base/errors.js";
import { located } from "../base/locate.js";
import { rejectOtherKinds } from "./identify.js";
import { type MatrixRange, parseRange } from "./range.js";
import { type FileContents, unwrap } from "./source.js";
import { textLines } from "./text.js";
import { isToken } from "./writer.js";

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

/** A line of a script whose target is not yet interpreted, since scripts also say where to write. */
export interface ScriptLine {
  readonly key: string;
  readonly target: string;
  readonly line: number;
}

/** Reads a script (scp): lines such as `utt1 feats.ark:17[0:99]`, `utt2 my file.mat` or `utt3 gunzip -c a.gz |`. */
export function readScript(contents: FileContents): ScriptEntry[] {
  return readScriptLines(contents).map(({ key, target, line }) =>
    located(
      () => ({ key, line }),
      () => ({ key, line, ...parseValueLocation(target) }),
    ),
  );
}

export function readScriptLines(contents: FileContents): ScriptLine[] {
  const bytes = unwrap(contents);
  rejectOtherKinds(bytes, "a script", ["script", "empty"]);
  return textLines(bytes).map(({ line, text }) => {
    const gap = text.search(/[ \t]/);
    const key = text.slice(0, Math.max(gap, 0));
    if (!isToken(key)) throw new FormatError(`Expected a key and then a file, but found ${quote(text)}`, { line });
    return { key, target: text.slice(gap).trim(), line };
  });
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
  const offset = /:(\d{1,15})$/.exec(name);
  if (!offset) return { kind: "file", path: name };
  return { kind: "file", path: name.slice(0, offset.index), offset: Number(offset[1]) };
}
