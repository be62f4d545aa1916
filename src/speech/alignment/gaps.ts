/** Times for the words of the text that were not found, from what was heard in their place. */

import type { Word } from "../vocabulary/word.js";
import type { Token } from "./tokens.js";

export type Span = Pick<Word, "start" | "end">;

/** What lies between two words that were found, or between one and an end of the recording. */
export interface Gap extends Span {
  readonly tokens: readonly Token[];
  readonly heard: readonly Span[];
  /** The found words on each side. */
  readonly before: Token | undefined;
  readonly after: Token | undefined;
}

/** The usual pace of speech. A digit or a sign takes as long as a short word. */
const LETTER_SECONDS = 0.07;
const SIGN_LETTERS = 4;

/** Speech may stand for text if neither is longer than so many times the other, and a little more. */
const MAX_STRETCH = 2;
const SLACK_SECONDS = 0.6;

/** So many words in a row that were not found may still belong to a sentence that was. More are a passage of their own. */
export const MAX_SLIP_WORDS = 4;

/** No word is laid across a pause this long. */
export const PAUSE_SECONDS = 0.25;
/** A sentence seldom runs on across one this long. */
export const LONG_PAUSE_SECONDS = 1;

/** A span for each token, in order. Those of a passage that was not read have no length. */
export function fillGap(gap: Gap): Span[] {
  const { tokens, heard, start, end } = gap;
  if (tokens.length === 0) return [];
  const [headLength, tailLength] = edgesOf(gap);
  const near = headLength + tailLength === tokens.length ? adjoining(gap, headLength > 0, tailLength > 0) : [];
  const speech = [near, heard].find((spans) => canStandFor(spans, tokens));
  if (speech) return spread(tokens, speech);

  const head = tokens.slice(0, headLength);
  const middle = tokens.slice(headLength, tokens.length - tailLength);
  const tail = tokens.slice(tokens.length - tailLength);
  const share = Math.min(1, (end - start) / (secondsToSay([...head, ...tail]) || 1));
  const [from, to] = [start + share * secondsToSay(head), end - share * secondsToSay(tail)];
  const rest = heard.filter((span) => span.start >= from && span.end <= to);
  return [
    ...spread(head, [{ start, end: from }]),
    ...(canStandFor(rest, middle) ? spread(middle, rest) : middle.map(() => ({ start: from, end: from }))),
    ...spread(tail, [{ start: to, end }]),
  ];
}

/** How many tokens finish the sentence before the gap, and how many start the one after it. */
function edgesOf({ tokens, heard, start, end, before, after }: Gap): [number, number] {
  const endsSentence = (token: Token | undefined) => token?.ending !== "no";
  const first = tokens.findIndex(endsSentence);
  if (first < 0 && tokens.length <= MAX_SLIP_WORDS && !endsSentence(before)) {
    // All is one sentence, so they go to the side where the speech runs on.
    const runsOnBefore = heard.length === 0 || heard[0].start - start <= end - heard[heard.length - 1].end;
    return runsOnBefore ? [tokens.length, 0] : [0, tokens.length];
  }
  const head = endsSentence(before) ? 0 : first + 1;
  const tail = after ? tokens.length - 1 - tokens.map(endsSentence).lastIndexOf(true) : 0;
  return [head <= MAX_SLIP_WORDS ? head : 0, tail <= MAX_SLIP_WORDS ? tail : 0];
}

/** The speech that runs on from the gap's start, and up to its end. A stray sound in a long pause is neither. */
function adjoining({ heard, start, end }: Gap, atStart: boolean, atEnd: boolean): Span[] {
  const runsOn = (i: number) => (heard[i]?.start ?? end) - (heard[i - 1]?.end ?? start) < LONG_PAUSE_SECONDS;
  let [from, to] = [0, heard.length];
  while (atStart && from < to && runsOn(from)) from++;
  while (atEnd && from < to && runsOn(to)) to--;
  return heard.filter((_, i) => i < from || i >= to);
}

function canStandFor(heard: readonly Span[], tokens: readonly Token[]): boolean {
  const lengths = [secondsOf(heard), secondsToSay(tokens)];
  return heard.length > 0 && Math.max(...lengths) <= MAX_STRETCH * Math.min(...lengths) + SLACK_SECONDS;
}

/** Shares the speech among the tokens by their lengths. */
function spread(tokens: readonly Token[], heard: readonly Span[]): Span[] {
  if (tokens.length === 0) return [];
  const pauses = heard.flatMap(({ start }, i) => (i > 0 && start - heard[i - 1].end >= PAUSE_SECONDS ? i : []));
  if (pauses.length > 0) {
    const pause = pauses[pauses.length >> 1];
    const cut = cutAt(tokens, secondsOf(heard.slice(0, pause)) / secondsOf(heard));
    return [...spread(tokens.slice(0, cut), heard.slice(0, pause)), ...spread(tokens.slice(cut), heard.slice(pause))];
  }
  if (tokens.length === heard.length) return [...heard];
  let time = heard[0].start;
  const pace = (heard[heard.length - 1].end - time) / secondsToSay(tokens);
  return tokens.map((token) => {
    const start = time;
    time += pace * secondsToSay([token]);
    return { start, end: time };
  });
}

/** How many tokens come before a pause at this share of the speech. Pauses are likelier after punctuation. */
function cutAt(tokens: readonly Token[], share: number): number {
  let left = share * secondsToSay(tokens);
  let best = { cut: 0, miss: left };
  tokens.forEach((token, i) => {
    left -= secondsToSay([token]);
    const miss = Math.abs(left) - (/\p{P}$/u.test(token.typed) ? PAUSE_SECONDS : 0);
    if (miss < best.miss) best = { cut: i + 1, miss };
  });
  return best.cut;
}

function secondsOf(spans: readonly Span[]): number {
  return spans.reduce((sum, { start, end }) => sum + end - start, 0);
}

function secondsToSay(tokens: readonly Token[]): number {
  const count = (pattern: RegExp) => tokens.reduce((sum, { typed }) => sum + (typed.match(pattern)?.length ?? 0), 0);
  return LETTER_SECONDS * (tokens.length + count(/\p{L}/gu) + SIGN_LETTERS * count(/[\p{N}\p{Sc}%]/gu));
}
