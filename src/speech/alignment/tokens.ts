/** Cuts a text into the words that get times, and notes where its sentences end. */

import { checkString } from "../../base/checks.js";
import { ArgumentError, LimitError } from "../../base/errors.js";
import type { Lexicon } from "../vocabulary/lexicon.js";

/** About 18 hours of speech. */
export const MAX_TEXT_CHARACTERS = 1_000_000;

/** A word of the text. */
export interface Token {
  /** As it was written, with the punctuation around it. */
  readonly typed: string;
  /** The model's words for it. There are none if the model does not know it. */
  readonly labels: readonly number[];
  /** Whether a sentence ends after it. A line may only be wrapped, and a full stop may be that of "Dr." */
  readonly ending: "yes" | "perhaps" | "no";
}

const OPENING = /^[\p{Ps}\p{Pi}¿¡]+$/u;
const SENTENCE_END = /[\p{Sentence_Terminal}…][\s\p{Pe}\p{Pi}\p{Pf}"'*_]*$/u;
const ABBREVIATION = /(?:^|\P{L})(?:\p{Lu}\p{Ll}{0,3}|\p{L}\.\p{L})\.$/u;
const LOWER_CASE_START = /^\p{P}*\p{Ll}/u;

export function readTokens(text: string, lexicon: Lexicon): Token[] {
  checkString("The text to align", text);
  if (text.length > MAX_TEXT_CHARACTERS) {
    throw new LimitError(`The text to align may have at most ${MAX_TEXT_CHARACTERS} characters, not ${text.length}`);
  }
  const words: { typed: string; labels: number[]; lineBreaks: number }[] = [];
  // Punctuation that stands alone joins the word that it belongs to.
  let opening = "";
  for (const [, typed, space] of text.matchAll(/(\S+)(\s*)/g)) {
    const labels = lexicon.find(typed);
    const lineBreaks = space.match(/\r\n?|[\n\u2028\u2029]/g)?.length ?? 0;
    const last = words.at(-1);
    if (labels?.length !== 0) {
      words.push({ typed: opening + typed, labels: labels ?? [], lineBreaks });
      opening = "";
    } else if (!last || last.lineBreaks > 0 || opening || OPENING.test(typed)) opening += `${typed} `;
    else Object.assign(last, { typed: `${last.typed} ${typed}`, lineBreaks });
  }
  if (words.length === 0) throw new ArgumentError("The text to align has no words");
  if (opening) words[words.length - 1].typed += ` ${opening.trimEnd()}`;
  return words.map(({ typed, labels, lineBreaks }, i) => {
    const next = words[i + 1]?.typed;
    return { typed, labels, ending: next === undefined || lineBreaks > 1 ? "yes" : endingOf(typed, next, lineBreaks) };
  });
}

function endingOf(typed: string, next: string, lineBreaks: number): Token["ending"] {
  const end = typed.slice(-12);
  if (!SENTENCE_END.test(end)) return lineBreaks > 0 ? "perhaps" : "no";
  return ABBREVIATION.test(end) || LOWER_CASE_START.test(next) ? "perhaps" : "yes";
}
