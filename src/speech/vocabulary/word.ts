/** A recognised word. Its times are in seconds from the start of the audio. */
export interface Word {
  readonly word: string;
  readonly start: number;
  readonly end: number;
  /** The share of the likely sentences that have this word here, from 0 to 1. */
  readonly confidence: number;
}

export function textOf(words: readonly Pick<Word, "word">[]): string {
  return words.map(({ word }) => word).join(" ");
}
