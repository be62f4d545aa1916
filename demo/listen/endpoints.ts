/** Finds the word in a recording, from the level of each 10 ms. The model knows only words with no silence round them. */

export const FRAMES_PER_SECOND = 100;

/** A longer pause ends the word. The stop in "six" is shorter. */
const PAUSE_FRAMES = 20;
const MARGIN_FRAMES = 3;
const MAX_WORD_FRAMES = 150;
/** A shorter sound is a click. */
const MIN_WORD_FRAMES = 12;
/** As a fraction of full volume. */
const FAINTEST_WORD = 0.002;

export interface Word {
  readonly start: number;
  readonly end: number;
  /** Whether it stands well above the background, and a pause has followed it. */
  readonly finished: boolean;
}

/** The sound round the loudest frame, or nothing in silence. */
export function findWord(levels: Float32Array): Word | undefined {
  const sorted = levels.toSorted();
  const [background, peak] = [sorted[Math.floor(0.1 * sorted.length)], sorted[sorted.length - 1]];
  if (!(peak >= FAINTEST_WORD)) return undefined;
  // In a recording that is already trimmed the "background" is speech, and hence the upper bound.
  const threshold = Math.max(peak / 100, Math.min(2 * background, peak / 8));
  const loudest = levels.indexOf(peak);
  const edge = (direction: number) => {
    let last = loudest;
    for (let at = loudest; Math.abs(at - last) <= PAUSE_FRAMES; at += direction) {
      if (levels[at] >= threshold && Math.abs(at - loudest) < MAX_WORD_FRAMES) last = at;
    }
    return last;
  };
  const [first, last] = [edge(-1), edge(1)];
  return {
    start: Math.max(0, first - MARGIN_FRAMES),
    end: Math.min(levels.length, last + 1 + MARGIN_FRAMES),
    finished: peak > 8 * background && last - first >= MIN_WORD_FRAMES && levels.length - last > 2 * PAUSE_FRAMES,
  };
}
