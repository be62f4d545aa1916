/**
 * Times for the words of a known text. The recording is recognised once, with a grammar that favours the text. What
 * was heard is then matched with the text, and the words that are left over are fitted in between.
 */

import { ArgumentError } from "../../base/errors.js";
import { fillGap, LONG_PAUSE_SECONDS, MAX_SLIP_WORDS, PAUSE_SECONDS } from "../alignment/gaps.js";
import { textGrammar, UNKNOWN } from "../alignment/grammar.js";
import { matchWords } from "../alignment/match.js";
import { readTokens, type Token } from "../alignment/tokens.js";
import { textOf, type Word } from "../vocabulary/word.js";
import type { DecodingModel } from "./decoding.js";
import { checkRecognitionOptions, type Settings } from "./options.js";
import type { Transcript, Utterance } from "./transcript.js";

/** An utterance that is cut for its length may lose a word, so that should be rare. */
const MAX_SEARCH_SECONDS = 60;

/**
 * The text belongs to the recording if this share of the longer of the two is found. Either may be just a part of the
 * other, so a share of the shorter will do too, if that is more words than match by chance.
 */
const ENOUGH_OF_LONGER = 1 / 3;
const ENOUGH_OF_SHORTER = [
  { share: 1 / 3, words: 6 },
  { share: 1 / 10, words: 30 },
];

/** A confidence of 0 is kept for the words that were not found, also when it is printed with two decimals. */
const LEAST_CONFIDENCE = 0.01;

/** From this length on, a short pause ends an utterance. */
const LONG_UTTERANCE_SECONDS = 10;

/** A token that was found, and the words that were heard for it. */
interface Found {
  readonly token: number;
  readonly from: number;
  readonly to: number;
}

export class Aligner {
  /** What the recording must be recognised with. */
  readonly settings: Settings;
  readonly #tokens: readonly Token[];
  /** The model's words for the whole text, with "" for one that it lacks. */
  readonly #written: readonly string[];

  constructor(model: DecodingModel, text: string) {
    const { decoder, vocabularies, words } = model;
    this.#tokens = readTokens(text, vocabularies.lexicon);
    const labels = this.#tokens.flatMap(({ labels }) => (labels.length > 0 ? labels : UNKNOWN));
    if (labels.every((label) => label === UNKNOWN)) {
      throw new ArgumentError(
        "The model knows none of the text's words: write words of its language, with spaces between them",
      );
    }
    this.#written = labels.map((label) => (label === UNKNOWN ? "" : (words.get(label) as string).toLowerCase()));
    this.settings = {
      ...checkRecognitionOptions({ endpointDelays: { maxUtterance: MAX_SEARCH_SECONDS } }, model),
      vocabulary: {
        grammar: decoder.grammar(textGrammar(labels)),
        rescores: false,
        rewrite: (heard) => ({ text: textOf(heard), words: [...heard] }),
      },
    };
  }

  /** Takes all that was recognised, and the length of the recording. */
  align(recognised: readonly Utterance[], seconds: number): Transcript {
    const tokens = this.#tokens;
    const heard = recognised.flatMap(({ words }) => words);
    const found = this.#find(heard);
    checkEnough(found.length, tokens.length, heard.length);

    const words: Word[] = [];
    const add = (start: number, end: number, confidence: number) => {
      const [from, to] = [start, end].map((time) => Math.max(Math.round(1000 * time) / 1000, words.at(-1)?.end ?? 0));
      words.push({ word: tokens[words.length].typed, start: from, end: to, confidence });
    };
    let next = 0;
    for (const { token, from, to } of [...found, { token: tokens.length, from: heard.length, to: heard.length }]) {
      const spans = fillGap({
        tokens: tokens.slice(words.length, token),
        heard: heard.slice(next, from),
        start: heard[next - 1]?.end ?? 0,
        end: heard[from]?.start ?? seconds,
        before: tokens[words.length - 1],
        after: tokens[token],
      });
      for (const { start, end } of spans) add(start, end, 0);
      if (token === tokens.length) break;
      const confidence = Math.min(...heard.slice(from, to).map((word) => word.confidence));
      add(heard[from].start, heard[to - 1].end, Math.max(confidence, LEAST_CONFIDENCE));
      next = to;
    }
    return { text: textOf(words), utterances: utterancesOf(words, tokens) };
  }

  /** A token of several words, such as "twenty-one", is found if all were heard in a row. */
  #find(heard: readonly Word[]): Found[] {
    const spelled = heard.map(({ word }) => word.toLowerCase());
    const matches = new Map(matchWords(this.#written, spelled));
    let next = 0;
    return this.#tokens.flatMap(({ labels }, token) => {
      const first = next;
      next += labels.length || 1;
      const from = matches.get(first);
      const isWhole = from !== undefined && labels.every((_, i) => matches.get(first + i) === from + i);
      return isWhole ? { token, from, to: from + labels.length } : [];
    });
  }
}

function checkEnough(found: number, written: number, heard: number): void {
  if (heard === 0) throw new ArgumentError("No speech was heard in the recording, so the text cannot be aligned");
  if (found === written || found >= ENOUGH_OF_LONGER * Math.max(written, heard)) return;
  if (ENOUGH_OF_SHORTER.some(({ share, words }) => found >= Math.max(words, share * Math.min(written, heard)))) return;
  throw new ArgumentError(
    `The text does not match the recording: ${found} of its ${written} words were found among the ${heard} that were heard`,
  );
}

/** Utterances end with sentences and at pauses. A passage that was not read is one of its own. */
function utterancesOf(words: readonly Word[], tokens: readonly Token[]): Utterance[] {
  /** Whether a run of words without length, too long to be a slip, starts at this index. */
  const isPassage = (index: number) =>
    index < words.length && words[index].start === words[index + MAX_SLIP_WORDS]?.end;
  const utterances: Utterance[] = [];
  let first = 0;
  words.forEach(({ end }, i) => {
    const { start } = words[first];
    const { ending } = tokens[i];
    const pause = (words[i + 1]?.start ?? Infinity) - end;
    const mayEnd = ending === "perhaps" || end - start >= LONG_UTTERANCE_SECONDS;
    const isEdge = isPassage(first) ? words[i + 1]?.end > end : isPassage(i + 1);
    if (ending !== "yes" && pause < (mayEnd ? PAUSE_SECONDS : LONG_PAUSE_SECONDS) && !isEdge) return;
    const own = words.slice(first, i + 1);
    utterances.push({ text: textOf(own), start, end, words: own });
    first = i + 1;
  });
  return utterances;
}
