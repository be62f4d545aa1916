/** The results of recognition. All times are in seconds from the start of the audio. */

/** A recognised word. */
export interface Word {
  readonly word: string;
  readonly start: number;
  readonly end: number;
  /** The share of the likely sentences that have this word here, from 0 to 1. */
  readonly confidence: number;
}

/** Speech between two endpoints. It has at least one word. */
export interface Utterance {
  /** The words, with spaces between them. */
  readonly text: string;
  readonly start: number;
  readonly end: number;
  readonly words: readonly Word[];
}

/** All the speech of a recording. */
export interface Transcript {
  /** The texts of the utterances, with spaces between them. */
  readonly text: string;
  readonly utterances: readonly Utterance[];
}
