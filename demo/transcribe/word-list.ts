/** The form of hints and phrases. */

import type { Hint } from "stridewise/speech";
import { find } from "../shell/dom.js";

export interface WordList {
  readonly hints?: readonly Hint[];
  readonly phrases?: readonly string[];
}

/** An empty list of either kind means any words. */
export function readWordList(): WordList {
  const lines = find("list", HTMLTextAreaElement)
    .value.split("\n")
    .flatMap((line) => line.trim() || []);
  if (lines.length === 0) return {};
  const kind = new FormData(find("vocabulary", HTMLFormElement)).get("kind");
  return kind === "phrases" ? { phrases: lines } : { hints: lines.flatMap(hintsOf) };
}

function hintsOf(line: string): Hint[] {
  const [, word, soundsLike] = /^(.*?)=(.*)$/.exec(line) ?? [];
  return word === undefined ? line.split(/[,;\t]/).flatMap((hint) => hint.trim() || []) : [{ word, soundsLike }];
}
