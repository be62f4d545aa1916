/** Cuts utterances into cues: the captions of a subtitle file, each short enough to read while it is shown. */

import { checkInteger, checkOptions } from "../../base/checks.js";
import type { Utterance, Word } from "../recognizer/transcript.js";

/** How much one subtitle may hold. */
export interface SubtitleOptions {
  /** The most characters in a line, 42 by default. A Chinese, Japanese or Korean one counts as two. */
  readonly lineLength?: number;
}

/** One subtitle, with its times in seconds. */
export interface Cue {
  readonly start: number;
  readonly end: number;
  /** One or two lines of plain text. */
  readonly lines: readonly string[];
}

export const DEFAULT_LINE_LENGTH = 42;
const MAX_CUE_SECONDS = 7;
/** Even a cue that overlapping speech has pushed past its own words is shown this long. */
const MIN_CUE_SECONDS = 0.2;
/** A cue stays this long after its last word, unless another follows. Most endpoints wait as long. */
const LINGER_SECONDS = 0.5;
/** A cue never spans a pause this long: its later words would be read well before they are said. */
const LONG_PAUSE_SECONDS = 1;
/** Any pause of this length or more is an equally good place to break. */
const CLEAR_PAUSE_SECONDS = 0.3;
/** A full stop inside an utterance is that of an abbreviation. */
const CLAUSE_END = /(?!\.)[\p{Terminal_Punctuation}–—][\p{Pe}\p{Pf}"']?$/u;

/** Takes one utterance after another, and the one after it if that is known yet. */
export type InOrder<Result> = (utterance: Utterance, next?: Utterance) => Result;

/** No cue overlaps an earlier one. A passage that was not read has none. */
export function createCueMaker(call: string, options?: SubtitleOptions): InOrder<Cue[]> {
  const { lineLength = DEFAULT_LINE_LENGTH } = checkOptions(call, options, ["lineLength"]);
  checkInteger("lineLength", lineLength, 1);
  let previousEnd = 0;
  return ({ words }, next) =>
    groupWords(isUnread({ words }) ? [] : words, lineLength).map(({ from, to, lines }) => {
      const start = Math.max(words[from].start, previousEnd);
      const following = (words[to] ?? next)?.start ?? Infinity;
      const end = Math.min(words[to - 1].end + LINGER_SECONDS, following, start + MAX_CUE_SECONDS);
      previousEnd = toMilliseconds(Math.max(end, start + MIN_CUE_SECONDS));
      return { start: toMilliseconds(start), end: previousEnd, lines };
    });
}

/** Whether it is a passage of an aligned text that the recording does not have. */
export function isUnread({ words }: Pick<Utterance, "words">): boolean {
  return words.every(({ start, end, confidence }) => confidence === 0 && start === end);
}

/** A word may hold spaces, but a line break would end its cue or its line. */
export function asPlainText(word: string): string {
  return word.replace(/[\s\p{Cc}]+/gu, " ").trim() || "_";
}

interface Group {
  readonly from: number;
  readonly to: number;
  readonly lines: string[];
  /** Of this group and all before it. */
  readonly cost: number;
}

/**
 * Chooses the breaks by dynamic programming, as a typesetter breaks a paragraph. A break costs less the longer the pause
 * there, or after a comma. A cue costs more the emptier it is, so that no word is left alone when it could have company.
 */
function groupWords(words: readonly Word[], lineLength: number): Group[] {
  const texts = words.map(({ word }) => asPlainText(word));
  const widths = texts.map(widthOf);
  const pauseBefore = (index: number) => (words[index]?.start ?? Infinity) - words[index - 1].end;
  /** The last group of the cheapest way to group the words before each index. */
  const best: Group[] = [{ from: 0, to: 0, lines: [], cost: 0 }];
  for (let to = 1; to <= words.length; to++) {
    const weight = CLAUSE_END.test(texts[to - 1]) ? 0.5 : 2;
    const breakCost = weight * Math.max(0, 1 - pauseBefore(to) / CLEAR_PAUSE_SECONDS);
    for (let from = to - 1; from >= 0; from--) {
      const { split, widest, total } = balanceLines(widths.slice(from, to), lineLength);
      const isTooLong = widest > lineLength || words[to - 1].end - words[from].start > MAX_CUE_SECONDS;
      if (from < to - 1 && (isTooLong || pauseBefore(from + 1) >= LONG_PAUSE_SECONDS)) break;
      const cost = best[from].cost + breakCost + Math.max(0, 1 - total / (2 * lineLength)) ** 2;
      if (cost >= best[to]?.cost) continue;
      const lines = [texts.slice(from, from + split), texts.slice(from + split, to)];
      best[to] = { from, to, lines: lines.map((line) => line.join(" ")).filter(Boolean), cost };
    }
  }
  const groups: Group[] = [];
  for (let to = words.length; to > 0; to = best[to].from) groups.push(best[to]);
  return groups.reverse();
}

/** Words that do not fit one line are shared evenly between two. `split` is how many go in the first. */
function balanceLines(widths: readonly number[], lineLength: number): { split: number; widest: number; total: number } {
  const total = widths.reduce((sum, width) => sum + 1 + width);
  let best = { split: widths.length, widest: total, total };
  for (let split = 1, first = widths[0]; total > lineLength && split < widths.length; first += 1 + widths[split++]) {
    const widest = Math.max(first, total - first - 1);
    if (widest < best.widest) best = { split, widest, total };
  }
  return best;
}

function widthOf(text: string): number {
  const count = (pattern: RegExp) => text.match(pattern)?.length ?? 0;
  return count(/\P{M}/gu) + count(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}]/gu);
}

function toMilliseconds(seconds: number): number {
  return Math.round(seconds * 1000) / 1000;
}
