/** What one recogniser listens for: a grammar for its search, and how the words that it finds become the result. */

import { describe, quote } from "../../base/describe.js";
import { ArgumentError, LimitError, UnsupportedError } from "../../base/errors.js";
import type { Symbols } from "../fst/symbols.js";
import type { Decoder, Grammar } from "../search/decoder.js";
import { bigramGrammar, hintGrammar, phraseGrammar } from "./grammars.js";
import { Lexicon } from "./lexicon.js";
import { textOf, type Word } from "./word.js";

/** A name or term of one or more words that the model knows, or a new word and the known ones that it sounds like. */
export type Hint = string | { readonly word: string; readonly soundsLike: string };

/** It holds none of the decoder's memory, and any number of its searches may share it. */
export interface Vocabulary {
  readonly grammar: Grammar;
  /** Whether a larger language model should still rescore the lattice. */
  readonly rescores: boolean;
  /** The result for the words of an utterance. It has no words if they are rejected. */
  rewrite(words: readonly Word[]): { text: string; words: Word[] };
}

/** The most text in one list of phrases or hints. */
export const MAX_LIST_CHARACTERS = 1_000_000;

/** A click or a knock can pass for a short word, but nobody says one by itself this fast. */
const MIN_PHRASE_SECONDS = 0.14;

/** Makes the vocabularies of one model. */
export class Vocabularies {
  readonly #decoder: Decoder;
  readonly #symbols: Symbols;
  #index: Lexicon | undefined;

  constructor(decoder: Decoder, symbols: Symbols) {
    this.#decoder = decoder;
    this.#symbols = symbols;
  }

  /** Vosk's grammars need HCLr. */
  get hasBigrams(): boolean {
    return !this.#decoder.isStatic;
  }

  get lexicon(): Lexicon {
    this.#index ??= new Lexicon(this.#symbols, (word) => this.#decoder.canSay(word));
    return this.#index;
  }

  /** The result is one of the phrases, spelled as it is listed, or nothing. */
  phrases(phrases: readonly string[]): Vocabulary {
    checkList("phrases", phrases, "strings", (phrase) => [phrase]);
    if (phrases.length === 0) throw new ArgumentError("The list of phrases is empty, so nothing could be recognised");
    const listed = this.lexicon
      .read(phrases, () => "use other words, or ones that sound like it")
      .map((typed, i) => ({ text: phrases[i], typed, labels: typed.flatMap(({ words }) => words) }));
    // Of phrases with the same words, the first wins.
    const bySpelling = new Map(listed.map((phrase) => [this.#spell(phrase.labels), phrase] as const).reverse());
    const sentences = listed.map(({ labels }) => labels);
    return {
      grammar: this.#decoder.grammar(phraseGrammar(sentences, this.#decoder.isStatic)),
      rescores: false,
      rewrite(heard) {
        const phrase = bySpelling.get(textOf(heard));
        if (!phrase || heard[heard.length - 1].end - heard[0].start < MIN_PHRASE_SECONDS)
          return { text: "", words: [] };
        const rest = [...heard];
        return {
          text: phrase.text,
          words: phrase.typed.map(({ typed, words }) => merged(typed, rest.splice(0, words.length))),
        };
      },
    };
  }

  /** Favours the hints, on top of the whole language model. Undefined if there are none. */
  hints(hints: readonly Hint[]): Vocabulary | undefined {
    checkList("hints", hints, "strings or { word, soundsLike }", (hint) =>
      typeof hint === "string" ? [hint] : [Object(hint).word, Object(hint).soundsLike],
    );
    if (hints.length === 0) return undefined;
    const sentences = new Map<string, number[]>();
    const newWords = new Map<string, string>();
    /** The lengths of what each new word sounds like. */
    const lengths = new Set<number>();
    const read = this.lexicon.read(
      hints.map((hint) => (typeof hint === "string" ? hint : hint.soundsLike)),
      (i) =>
        typeof hints[i] === "string"
          ? "give it with known words that it sounds like"
          : "what a new word sounds like must be known words",
    );
    for (const [i, hint] of hints.entries()) {
      const labels = read[i].flatMap(({ words }) => words);
      const spelling = this.#spell(labels);
      sentences.set(spelling, labels);
      if (typeof hint === "string") continue;
      const word = hint.word.trim();
      const rival = newWords.get(spelling) ?? word;
      if (word === "") throw new ArgumentError(`The word that sounds like ${quote(hint.soundsLike)} is empty`);
      if (rival !== word) {
        throw new ArgumentError(`${quote(rival)} and ${quote(word)} both sound like ${quote(spelling)}: keep one`);
      }
      newWords.set(spelling, word);
      lengths.add(labels.length);
    }
    const longestFirst = [...lengths].sort((a, b) => b - a);
    return {
      grammar: this.#decoder.grammar(hintGrammar([...sentences.values()], this.#decoder.isStatic)),
      rescores: true,
      rewrite(heard) {
        const words: Word[] = [];
        for (let at = 0; at < heard.length; ) {
          const parts = longestFirst
            .map((length) => heard.slice(at, at + length))
            .find((it) => newWords.has(textOf(it)));
          words.push(parts ? merged(newWords.get(textOf(parts)) as string, parts) : heard[at]);
          at += parts?.length ?? 1;
        }
        return { text: textOf(words), words };
      },
    };
  }

  /** Vosk's grammar. As there, words are parted by spaces and spelled as in the model, and unknown ones are left out. */
  bigram(phrases: readonly string[], onUnknown: (word: string) => void): Vocabulary {
    checkList("The grammar", phrases, "strings", (phrase) => [phrase]);
    if (!this.hasBigrams) throw new UnsupportedError("A grammar needs a model with HCLr.fst: use phrases or hints");
    const sentences = phrases.map((phrase) =>
      (phrase.match(/[^ ]+/g) ?? []).flatMap((word) => {
        const label = this.lexicon.exactly(word);
        if (label === undefined) onUnknown(word);
        return label ?? [];
      }),
    );
    return {
      grammar: this.#decoder.grammar(bigramGrammar(sentences)),
      rescores: false,
      rewrite: (words) => ({ text: textOf(words), words: [...words] }),
    };
  }

  #spell(labels: readonly number[]): string {
    return labels.map((label) => this.#symbols.get(label)).join(" ");
  }
}

function checkList<Item>(name: string, list: readonly Item[], kind: string, textsOf: (item: Item) => unknown[]): void {
  if (!Array.isArray(list)) throw new ArgumentError(`${name} must be an array of ${kind}, not ${describe(list)}`);
  let characters = 0;
  for (const [index, item] of list.entries()) {
    for (const text of textsOf(item)) {
      if (typeof text !== "string") {
        throw new ArgumentError(`${name} must be an array of ${kind}, but item ${index} is ${describe(item)}`);
      }
      characters += text.length + 1;
    }
    if (characters > MAX_LIST_CHARACTERS) {
      throw new LimitError(`${name} may have at most ${MAX_LIST_CHARACTERS} characters in all`);
    }
  }
}

/** One word over the time of its parts, as sure as the least sure of them. */
function merged(word: string, parts: readonly Word[]): Word {
  const confidence = parts.reduce((least, part) => Math.min(least, part.confidence), 1);
  return { word, start: parts[0].start, end: parts[parts.length - 1].end, confidence };
}
