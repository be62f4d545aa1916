/** The files of `--phrases` and `--hints`. */

import { quote } from "../../base/describe.js";
import { ArgumentError, FormatError } from "../../base/errors.js";
import { unwrap } from "../../io/bytes/source.js";
import { textLines } from "../../io/bytes/text.js";
import { describeSource, parseInput } from "../../node/files/input.js";
import { parseInputName } from "../../node/files/specifier.js";
import type { Hint } from "../../speech/vocabulary/vocabulary.js";
import type { Session } from "../session.js";

/** A recogniser's options, and the file to blame if the model refuses them. */
export interface WordList {
  readonly file: string;
  readonly options: { readonly phrases: string[] } | { readonly hints: Hint[] };
}

export async function readWordList(phrases: string, hints: string, session: Session): Promise<WordList | undefined> {
  if (phrases && hints) throw new ArgumentError("Give --phrases or --hints: with phrases, nothing else is recognised");
  if (!phrases && !hints) return undefined;
  const source = parseInputName(phrases || hints);
  session.guard.reading(source);
  const options = await parseInput(source, session.access, (bytes) =>
    phrases ? { phrases: readPhrases(bytes) } : { hints: readHints(bytes) },
  );
  return { file: describeSource(source), options };
}

/** One on each line. */
export function readPhrases(bytes: Uint8Array): string[] {
  return textLines(unwrap(bytes)).map(({ text }) => text.replace(/\s+/g, " "));
}

/** A line is `new word = known words`, or else has hints, perhaps with commas, semicolons or tabs between them. */
export function readHints(bytes: Uint8Array): Hint[] {
  return textLines(unwrap(bytes)).flatMap(({ line, text }): Hint[] => {
    const sides = text.split("=").map((side) => side.trim());
    if (sides.length === 1) return text.split(/[,;\t]/).flatMap((hint) => hint.trim() || []);
    if (sides.length === 2 && !sides.includes("")) return [{ word: sides[0], soundsLike: sides[1] }];
    throw new FormatError(`Expected a new word, "=" and what it sounds like, but found ${quote(text)}`, { line });
  });
}
