/**
 * Pairs the words of a text with those that were heard, in order. Runs of equal words are anchors, and an edit distance
 * settles what lies between them. Time and memory grow with the sum of the two lengths, and not with their product.
 */

/** An index in the text, and one in what was heard. */
export type Pair = readonly [written: number, heard: number];

/** So many equal words in a row hardly come by chance. */
const ANCHOR_WORDS = 5;

/** Of a run that the text repeats more often than this, only the places nearest to the even pace are tried. */
const MAX_PLACES = 32;

/** Between anchors, a table with more cells than the square of this is cut down to the words near its two ends. */
const MAX_SIDE = 1000;

const SCORES = { match: 2, slip: -1 };

/** The pairs rise in both indexes. */
export function matchWords(written: readonly string[], heard: readonly string[]): Pair[] {
  const pairs: Pair[] = [];
  const end: Pair = [written.length, heard.length];
  let previous: Pair = [-1, -1];
  for (const anchor of [...longestChain(sharedRuns(written, heard)), end]) {
    const sizes = [anchor[0] - previous[0] - 1, anchor[1] - previous[1] - 1];
    const isTooBig = sizes[0] * sizes[1] > MAX_SIDE ** 2;
    const [rows, columns] = sizes.map((size, side) => {
      const length = isTooBig ? Math.min(size, MAX_SIDE) : size;
      return Array.from({ length }, (_, i) => (i < length / 2 ? previous[side] + 1 + i : anchor[side] - length + i));
    });
    const isMatch = (row: number, column: number) => written[rows[row]] === heard[columns[column]];
    for (const [row, column] of bestMatches(rows.length, columns.length, isMatch, previous[0] < 0, anchor === end)) {
      pairs.push([rows[row], columns[column]]);
    }
    if (anchor !== end) pairs.push(anchor);
    previous = anchor;
  }
  return pairs;
}

/** The middle words of the runs that both have: in the order heard, and for each from the end of the text back. */
function* sharedRuns(written: readonly string[], heard: readonly string[]): Generator<Pair> {
  const runAt = (words: readonly string[], start: number) => words.slice(start, start + ANCHOR_WORDS).join(" ");
  const places = new Map<string, number[]>();
  for (let start = 0; start + ANCHOR_WORDS <= written.length; start++) {
    const run = runAt(written, start);
    if (!places.get(run)?.push(start)) places.set(run, [start]);
  }
  const middle = ANCHOR_WORDS >> 1;
  for (let start = 0; start + ANCHOR_WORDS <= heard.length; start++) {
    const all = places.get(runAt(heard, start)) ?? [];
    const even = firstWhere(all, (place) => place * heard.length >= start * written.length);
    const first = Math.max(0, Math.min(even - MAX_PLACES / 2, all.length - MAX_PLACES));
    for (const place of all.slice(first, first + MAX_PLACES).reverse()) yield [place + middle, start + middle];
  }
}

interface Link {
  readonly pair: Pair;
  readonly previous: Link | undefined;
}

/** The most pairs that rise in both indexes, by patience sorting. Of two takes of a sentence, the later wins. */
function longestChain(pairs: Iterable<Pair>): Pair[] {
  const ends: Link[] = [];
  for (const pair of pairs) {
    const length = firstWhere(ends, (end) => end.pair[0] >= pair[0]);
    ends[length] = { pair, previous: ends[length - 1] };
  }
  const chain: Pair[] = [];
  for (let link = ends.at(-1); link; link = link.previous) chain.push(link.pair);
  return chain.reverse();
}

/** The matches on the best path through the table. A jump is free at an open end, where there is no anchor. */
function bestMatches(
  rows: number,
  columns: number,
  isMatch: (row: number, column: number) => boolean,
  isStartOpen: boolean,
  isEndOpen: boolean,
): Pair[] {
  if (rows === 0 || columns === 0) return [];
  const width = columns + 1;
  const scores = new Int32Array((rows + 1) * width);
  // A jump passes over any number of words of both. It costs about what a run gains that matches by chance.
  const jump = -Math.ceil(1 + Math.log(scores.length) / 2);
  const sources = new Int32Array(scores.length);
  /** For each column, the best cell so far that is not to its right. */
  const leaders = new Int32Array(width);
  for (let cell = 1; cell < scores.length; cell++) {
    const [row, column] = [Math.floor(cell / width), cell % width];
    if (column > 0 && scores[leaders[column - 1]] > scores[leaders[column]]) leaders[column] = leaders[column - 1];
    const offer = (source: number, gain: number) => {
      if (scores[source] + gain <= scores[cell]) return;
      scores[cell] = scores[source] + gain;
      sources[cell] = source;
    };
    scores[cell] = isStartOpen ? 0 : jump;
    offer(leaders[column], jump);
    if (row > 0 && column > 0) offer(cell - width - 1, isMatch(row - 1, column - 1) ? SCORES.match : SCORES.slip);
    if (row > 0) offer(cell - width, SCORES.slip);
    if (column > 0) offer(cell - 1, SCORES.slip);
    if (scores[cell] > scores[leaders[column]]) leaders[column] = cell;
  }
  const pairs: Pair[] = [];
  for (let cell = isEndOpen ? leaders[columns] : scores.length - 1; cell > 0; cell = sources[cell]) {
    const isMatched = scores[cell] - scores[sources[cell]] === SCORES.match;
    if (isMatched) pairs.push([Math.floor(cell / width) - 1, (cell % width) - 1]);
  }
  return pairs.reverse();
}

/** Binary search, for a test that holds from some item on. */
function firstWhere<Item>(items: readonly Item[], holds: (item: Item) => boolean): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (holds(items[middle])) high = middle;
    else low = middle + 1;
  }
  return low;
}
