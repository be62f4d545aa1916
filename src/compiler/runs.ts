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

/** For each sequence, the longest run that its rows make: as they come, forward or backward, or else once sorted. */
class LongestRuns {
  /** Those numbered beyond the count of rows are left out, so that the tables are no longer than the rows. */
  readonly sequences: number;
  readonly #first: Int32Array;
  /** Unsigned, since two times may be 2³¹ apart. */
  readonly #step: Uint32Array;
  readonly #count: Int32Array;

  constructor(indexes: RowIndexes) {
    const { n } = indexes;
    let highest = 0;
    for (let row = 0; row < n.length; row++) highest = Math.max(highest, n[row]);
    this.sequences = Math.min(highest + 1, n.length);
    this.#first = new Int32Array(this.sequences);
    this.#step = new Uint32Array(this.sequences);
    this.#count = new Int32Array(this.sequences);

    const { times, starts } = timesBySequence(indexes, this.sequences);
    for (let i = 0; i < this.sequences; i++) {
      const [start, end] = [starts[i], starts[i + 1]];
      this.#lookIn(times, start, end, i);
      if (this.#count[i] === end - start) continue;
      times.subarray(start, end).sort();
      this.#lookIn(times, start, end, i);
    }
  }

  /** Keeps any run in a range of `times` that is longer than the one which sequence `n` has. */
  #lookIn(times: Int32Array, start: number, end: number, n: number): void {
    for (let i = start, step = 0, count = 0; i < end; i++) {
      const gap = i > start ? times[i] - times[i - 1] : 1;
      if (gap === 0) continue;
      count = gap === step ? count + 1 : Math.min(count + 1, 2);
      step = gap;
      if (count <= this.#count[n]) continue;
      this.#first[n] = Math.min(times[i], times[i] - step * (count - 1));
      this.#step[n] = Math.abs(step);
      this.#count[n] = count;
    }
  }

  of(n: number): Run {
    const count = n < this.sequences ? this.#count[n] : 0;
    return count > 0 ? { first: this.#first[n], step: this.#step[n], count } : NO_RUN;
  }

  /** Whether sequence `n` has the run of the one before. */
  repeats(n: number): boolean {
    return (
      this.#first[n] === this.#first[n - 1] &&
      this.#step[n] === this.#step[n - 1] &&
      this.#count[n] === this.#count[n - 1]
    );
  }
}

/** The times of the rows at x = 0, in their order. Those of sequence n lie from `starts[n]` to `starts[n + 1]`. */
function timesBySequence({ n, t, x }: RowIndexes, sequences: number): { times: Int32Array; starts: Int32Array } {
  const isKept = (row: number) => n[row] < sequences && x[row] === 0;
  const starts = new Int32Array(sequences + 1);
  for (let row = 0; row < n.length; row++) if (isKept(row)) starts[n[row]]++;
  for (let i = 1; i <= sequences; i++) starts[i] += starts[i - 1];
  const times = new Int32Array(starts[sequences]);
  for (let row = n.length - 1; row >= 0; row--) if (isKept(row)) times[--starts[n[row]]] = t[row];
  return { times, starts };
}
