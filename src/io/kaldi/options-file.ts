/** Kaldi's option files, such as mfcc.conf: one "--name=value" a line, with comments after "#". */

import { quote } from "../../base/describe.js";
import { FormatError } from "../../base/errors.js";
import { explainFailure } from "../bytes/identify.js";
import { type FileContents, unwrap } from "../bytes/source.js";
import { textLines } from "../bytes/text.js";

/** One setting in a file of options. */
export interface OptionLine {
  /** In lower case, with dashes for underscores, and without the leading `--`. */
  readonly name: string;
  /** Undefined for a bare `--name`, which sets a boolean. */
  readonly value?: string;
  /** Counts from 1. */
  readonly line: number;
}

/** Reads the `--name=value` lines of a file such as mfcc.conf, in order. Of two with one name, the later should win. */
export function readOptionsFile(contents: FileContents): OptionLine[] {
  const bytes = unwrap(contents);
  return explainFailure(bytes, "a file of options", [], () =>
    textLines(bytes, { comments: true }).map(({ line, text }) => {
      const setting = parseOption(text);
      if (!setting) throw new FormatError(`Expected --name=value, but found ${quote(text)}`, { line });
      // Quotes are a habit from the shell, and no value of Kaldi's has them.
      return { name: setting.name, value: setting.value?.replace(/^(["'])(.*)\1$/, "$2"), line };
    }),
  );
}

/** Undefined if the text is neither "--name" nor "--name=value". */
export function parseOption(text: string): Omit<OptionLine, "line"> | undefined {
  const parts = /^--([^\s=]+)\s*(?:=(.*))?$/s.exec(text);
  if (!parts) return undefined;
  const name = parts[1].toLowerCase().replaceAll("_", "-");
  return parts[2] === undefined ? { name } : { name, value: parts[2].trim() };
}

/** Kaldi's spellings, in any case: true, t, 1 or no value at all; false, f or 0. Undefined for any other. */
export function parseBoolean(value: string | undefined): boolean | undefined {
  if (value === undefined || /^(?:true|t|1)$/i.test(value)) return true;
  return /^(?:false|f|0)$/i.test(value) ? false : undefined;
}

/** Kaldi's spelling of the name of a flag or a setting: from "framesPerChunk" to "frames-per-chunk". */
export function dashedName(name: string): string {
  return name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`);
}
