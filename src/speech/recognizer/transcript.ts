/** The results of recognition. All times are in seconds from the start of the audio. */

import type { Speaker } from "../speaker/stream.js";
import type { Word } from "../vocabulary/word.js";

export type { Word };

/** One of the sentences that an utterance may be. */
export interface Alternative {
  /** It may be empty. */
  readonly text: string;
  /** This sentence's share of the probability of all the likely ones, from 0 to 1. */
  readonly confidence: number;
  readonly words: readonly Omit<Word, "confidence">[];
}

/** Speech between two endpoints. It has at least one word. */
export interface Utterance {
  /** The words, with spaces between them. */
  readonly text: string;
  readonly start: number;
  readonly end: number;
  readonly words: readonly Word[];
  /** The likeliest sentences, the best first, if `alternatives` were asked for. */
  readonly alternatives?: readonly Alternative[];
  /** Present if there is a `speakerModel`, and enough speech. */
  readonly speaker?: Speaker;
}

/** All the speech of a recording. */
export interface Transcript {
  /** The texts of the utterances, with spaces between them. */
  readonly text: string;
  readonly utterances: readonly Utterance[];
}
