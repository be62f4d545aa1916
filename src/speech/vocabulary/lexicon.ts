/** From text as people type it to the words of a model. */

import { quote } from "../../base/describe.js";
import { ArgumentError } from "../../base/errors.js";
import type { Symbols } from "../fst/symbols.js";

/** A word as it was typed, and the model's words for it: "Twenty-one," has two. */
export interface TypedWord {
  readonly typed: string;
  readonly words: readonly number[];
}

/** Punctuation that nobody says aloud, unlike & or %. */
const SILENT = String.raw`[\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Terminal_Punctuation}"'…¿¡]`;
const SILENT_RUNS = new RegExp(`(${SILENT}+)`, "u");
/** Marks of emphasis in plain text, as in _never_ and *never*. */
const EMPHASIS = /(?<!\p{L})[*_]+(?=\p{L})|(?<=[\p{L}\p{P}])(?<![*_])[*_]+(?!\p{L})/gu;
const JOINTS = /[\p{Pd},;…]+/u;

/** An error names up to so many more unknown words than the first. */
const MAX_NAMED = 20;

/** Past this length, a word is looked up only as it is. */
const MAX_WORD_LENGTH = 200;

function folded(word: string): string {
  return word
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[‘’ʼ]/g, "'")
    .replace(/\p{Cf}/gu, "");
}

export class Lexicon {
  readonly #exact = new Map<string, number>();
  /** Only for words that folding changes. */
  readonly #folded = new Map<string, number>();

  constructor(symbols: Symbols, canSay: (word: number) => boolean) {
    for (const [label, word] of symbols) {
      // Disambiguation symbols take no time to say.
      if (!canSay(label) || /^#\d+$/.test(word) || this.#exact.has(word)) continue;
      this.#exact.set(word, label);
      if (/[^a-z']/.test(word) && !this.#folded.has(folded(word))) this.#folded.set(folded(word), label);
    }
  }

  /** The word that the model spells just so. */
  exactly(word: string): number | undefined {
    return this.#exact.get(word);
  }

  /** The words for text without spaces, whatever its case and punctuation. There are none for punctuation alone. */
  find(typed: string): number[] | undefined {
    const exact = this.#exact.get(typed);
    if (exact !== undefined) return [exact];
    if (typed.length > MAX_WORD_LENGTH) return undefined;
    const whole = this.#findOne(folded(typed));
    if (whole) return whole;
    const parts = folded(typed)
      .replace(EMPHASIS, "")
      .split(JOINTS)
      .map((part) => this.#findOne(part));
    return parts.every((part) => part !== undefined) ? parts.flat() : undefined;
  }

  /** The words of each text of a list. `adviceFor` says what to do about a word of that text that the model lacks. */
  read(texts: readonly string[], adviceFor: (index: number) => string): TypedWord[][] {
    return texts.map((text, index) => {
      const words = text.split(/\s+/).flatMap((typed) => {
        const words = this.find(typed);
        if (words) return words.length > 0 ? { typed, words } : [];
        const place = typed === text.trim() ? "" : ` in ${quote(text)}`;
        const remedy = /^\P{L}*\d/u.test(typed) ? "write numbers as words" : adviceFor(index);
        const others = this.#otherUnknown(texts, typed);
        throw new ArgumentError(`The model does not know the word ${quote(typed)}${place}: ${remedy}${others}`);
      });
      if (words.length === 0) throw new ArgumentError(`There are no words in ${quote(text)}`);
      return words;
    });
  }

  /** So that a list can be mended in one go. */
  #otherUnknown(texts: readonly string[], first: string): string {
    const words = new Set(texts.flatMap((text) => text.split(/\s+/)));
    const others = [...words].filter((typed) => typed !== first && !this.find(typed));
    if (others.length === 0) return "";
    const named = others.slice(0, MAX_NAMED).map((typed) => quote(typed));
    const rest = others.length > MAX_NAMED ? ` and ${others.length - MAX_NAMED} more` : "";
    return `. It also lacks ${named.join(", ")}${rest}`;
  }

  /** Punctuation at either end is kept only where the model has it, as in "a.m." or "'em". */
  #findOne(word: string): number[] | undefined {
    const runs = word.split(SILENT_RUNS);
    if (runs.every((run, i) => i % 2 === 1 || run === "")) return [];
    const start = runs[0] === "" ? runs[1].length : 0;
    const end = word.length - (runs.at(-1) === "" ? runs[runs.length - 2].length : 0);
    const bare = word.slice(start, end);
    for (const form of [word, bare, word.slice(start, end + 1), word.slice(Math.max(start - 1, 0), end)]) {
      const label = this.#exact.get(form) ?? this.#folded.get(form);
      if (label !== undefined) return [label];
    }
    return undefined;
  }
}
