/** Vosk's results, with their keys in its order. A list that would be empty is left out, as there. */

import type { Heard } from "../../speech/recognizer/decoding.js";
import { textOf, type Word } from "../../speech/vocabulary/word.js";

/** A word, with its times in seconds from the recogniser's first audio. */
export interface WordResult {
  /** From 0 to 1. */
  conf: number;
  end: number;
  start: number;
  word: string;
}

/** One of an utterance's likeliest sentences. */
export interface AlternativeResult {
  /** A log-likelihood and no probability: only its difference from another's means anything. */
  confidence: number;
  result?: Omit<WordResult, "conf">[];
  text: string;
}

/** An utterance. After `setMaxAlternatives`, it has `alternatives` in place of `text` and `result`. */
export interface RecognitionResults {
  alternatives?: AlternativeResult[];
  /** After `setWords(true)`, if there are any. */
  result?: WordResult[];
  /** The speaker vector, and the frames of speech that it was made from. */
  spk?: number[];
  spk_frames?: number;
  text: string;
}

/** The utterance under way. */
export interface PartialResults {
  partial: string;
  /** After `setPartialWords(true)`, if there are any. */
  partial_result?: WordResult[];
}

/** @internal */
export interface ResultFormat {
  alternatives: number;
  words: boolean;
}

/** Vosk prints six decimals. */
const rounded = (value: number) => Math.round(value * 1e6) / 1e6;

function wordResults(words: readonly Word[]): WordResult[] {
  return words.map(({ word, start, end, confidence }) => {
    return { conf: rounded(confidence), end: rounded(end), start: rounded(start), word };
  });
}

/** @internal */
export function resultOf({ words, sentences, speaker }: Omit<Heard, "text">, format: ResultFormat): RecognitionResults {
  const voice = speaker && { spk: speaker.vector.map(rounded), spk_frames: speaker.frames };
  const listed = <Item>(result: Item[]) => format.words && result.length > 0 && { result };
  if (format.alternatives === 0) return { ...listed(wordResults(words)), ...voice, text: textOf(words) };
  const alternatives = sentences.map(({ words, cost }) => ({
    confidence: rounded(-cost),
    ...listed(wordResults(words).map(({ conf: _, ...word }) => word)),
    text: textOf(words),
  }));
  if (alternatives.length === 0) alternatives.push({ confidence: 1, text: textOf(words) });
  return { alternatives, ...voice } as RecognitionResults;
}

/** @internal */
export function partialWithWords(words: readonly Word[]): PartialResults {
  return { partial: textOf(words), ...(words.length > 0 && { partial_result: wordResults(words) }) };
}

/** @internal With Vosk's space before each colon, which programs that search the text rely on. */
export function resultText(result: RecognitionResults): string {
  return JSON.stringify(result, undefined, 2).replace(/^( *"\w+"):/gm, "$1 :");
}
