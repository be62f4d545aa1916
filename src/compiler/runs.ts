/** Finds the evenly spaced frames in a request, and the sequences that have the same. */

import type { RowIndexes } from "../nnet/indexes.js";

/** The frames first, first + step, … of one sequence, at x = 0. There may be none. */
export interface Run {
  readonly first: number;
  readonly step: number;
  readonly count: number;
}

export interface AlikeSequences {
  /** For each port, some of the frames that each of these sequences has there. */
  readonly runs: readonly Run[];
  sequences: number;
}

const NO_RUN: Run = { first: 0, step: 1, count: 0 };

/** Bounds on the time spent on very many sequences: how many runs may be compared, and how many looked up. */
const MOST_COMPARED = 2 ** 23;
const MOST_LOOKED_UP = 2 ** 19;

/** In order of their first sequences. It may leave out the last sequences, and does past `mostKinds` kinds. */
export function sequencesByRuns(ports: readonly RowIndexes[], mostKinds: number): AlikeSequences[] {
  const tables = ports.map((indexes) => new LongestRuns(indexes));
  const sequences = tables.reduce((most, table) => Math.max(most, table.sequences), 0);
  const kinds = new Map<string, AlikeSequences>();
  let kind: AlikeSequences | undefined;
  for (let n = 0, lookedUp = 0; n < sequences && n * ports.length < MOST_COMPARED; n++) {
    if (!kind || !tables.every((table) => table.repeats(n))) {
      const runs = tables.map((table) => table.of(n));
      const key = runs.map(({ first, step, count }) => `${first} ${step} ${count}`).join();
      lookedUp += ports.length;
      if (lookedUp > MOST_LOOKED_UP || (!kinds.has(key) && kinds.size >= mostKinds)) break;
      kind = kinds.get(key) ?? { runs, sequences: 0 };
      kinds.set(key, kind);
    }
    kind.sequences++;
  }
  return [...kinds.values()];
}

/** For each sequence, the longest run that its rows make as they come, forward or backward. */
class LongestRuns {
  /** Those numbered beyond the count of rows are left out, so that the tables are no longer than the rows. */
  readonly sequences: number;
  readonly #last: Int32Array;
  readonly #step: Int32Array;
  readonly #count: Int32Array;

  constructor({ n, t, x }: RowIndexes) {
    let highest = 0;
    for (let row = 0; row < n.length; row++) highest = Math.max(highest, n[row]);
    this.sequences = Math.min(highest + 1, n.length);
    const column = () => new Int32Array(this.sequences);
    [this.#last, this.#step, this.#count] = [column(), column(), column()];

    const [last, step, count] = [column(), column(), column()];
    for (let row = 0; row < n.length; row++) {
      const i = n[row];
      const gap = t[row] - last[i];
      if (i >= this.sequences || x[row] !== 0 || (count[i] > 0 && gap === 0)) continue;
      count[i] = gap === step[i] ? count[i] + 1 : Math.min(count[i] + 1, 2);
      last[i] = t[row];
      step[i] = gap;
      if (count[i] <= this.#count[i]) continue;
      this.#last[i] = last[i];
      this.#step[i] = count[i] > 1 ? gap : 1;
      this.#count[i] = count[i];
    }
  }

  of(n: number): Run {
    if (n >= this.sequences) return NO_RUN;
    const [last, step, count] = [this.#last[n], this.#step[n], this.#count[n]];
    return count > 0 ? { first: Math.min(last, last - step * (count - 1)), step: Math.abs(step), count } : NO_RUN;
  }

  /** Whether sequence `n` has the run of the one before. */
  repeats(n: number): boolean {
    return (
      this.#last[n] === this.#last[n - 1] &&
      this.#step[n] === this.#step[n - 1] &&
      this.#count[n] === this.#count[n - 1]
    );
  }
}
