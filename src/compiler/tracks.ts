/**
 * What one sequence surely needs, found without numbering a row. Time is cut into periods, in each of which the
 * network and the request do the same. A track is a vertex at one phase of the period, and an interval of periods
 * stands for all its rows there. So the cost is that of walking one period, however many there are.
 *
 * Every interval here errs by being too small: it holds only rows that `Computability` would find computable, or that
 * `RowGraph` would find needed, or whose edge it would add. Rows at any x but 0 are in none.
 */

import { floorModulo } from "./computability.js";
import type { Term, Vertex } from "./graph.js";
import { ALWAYS, type Interval, intersection, lengthOf, moved, NEVER, withinUnion } from "./interval.js";
import type { Run } from "./runs.js";

/** Most recurrences settle in two sweeps. To stop early only leaves rows out. */
const SWEEPS = 3;

export interface Track {
  readonly vertex: Vertex;
  readonly phase: number;
  computable: Interval;
  needed: Interval;
  /** Where nothing is supplied, so that a row that is needed has its edges followed. */
  unsupplied: Interval;
  edges: Edge[];
}

/** In the periods `when`, a row reads `source` so many periods on; or, if `fixed`, in the period of that number. */
export interface Edge {
  /** Absent for a constant, and for a row that is on no track. */
  readonly source?: Track;
  readonly shift: number;
  readonly fixed: boolean;
  when: Interval;
}

/** Where a term is read for the row in period 0. If `fixed`, it is read there for every other too. */
interface Place {
  readonly t: number;
  readonly x: number;
  readonly fixed: boolean;
}

export class Tracks {
  /** By epoch, and within one in order of time. */
  readonly epochs: readonly (readonly Track[])[];
  readonly #period: number;
  readonly #byVertex = new Map<Vertex, Track[]>();

  /** `epochs` must hold all that they depend on, and `period` be a multiple of all their periods. */
  constructor(epochs: readonly (readonly Vertex[])[], period: number) {
    this.#period = period;
    const tracksOf = (vertex: Vertex) => {
      const tracks: Track[] = [];
      for (let phase = 0; phase < period; phase++) {
        tracks.push({ vertex, phase, computable: NEVER, needed: NEVER, unsupplied: ALWAYS, edges: [] });
      }
      this.#byVertex.set(vertex, tracks);
      return tracks;
    };
    this.epochs = epochs.map((members) => members.flatMap(tracksOf).sort((a, b) => a.phase - b.phase));
  }

  /** The step of a run must divide the period. */
  add(vertex: Vertex, { first, step, count }: Run, as: "computable" | "needed"): void {
    const times = { first, last: first + step * (count - 1) };
    for (const track of this.#byVertex.get(vertex) ?? []) {
      if ((track.phase - first) % step === 0) track[as] = this.#periodsIn(times, track);
    }
  }

  /** Works out what is computable, and so the edges. `supplied` has bounds on the times of all rows that are. */
  link(supplied: ReadonlyMap<Vertex, Interval>): void {
    for (const tracks of this.epochs) {
      for (let sweeps = isRecurrence(tracks) ? SWEEPS : 1; sweeps > 0; sweeps--) {
        for (const track of tracks) {
          track.edges = [];
          const computable = this.#readRow(track);
          track.computable = withinUnion(track.computable, computable);
          track.unsupplied = beside(this.#periodsIn(supplied.get(track.vertex) ?? NEVER, track), computable);
          restrict(track.edges, 0, track.unsupplied);
        }
      }
    }
  }

  #periodsIn({ first, last }: Interval, { phase }: Track): Interval {
    return { first: Math.ceil((first - phase) / this.#period), last: Math.floor((last - phase) / this.#period) };
  }

  /** This and the next two add edges, and return the periods in which the row, term or source can be computed. */
  #readRow({ vertex: { splice, feed, component }, phase, edges }: Track): Interval {
    if (splice) return this.#readTerm(splice.term, { t: phase, x: 0, fixed: false }, edges);
    if (!feed) return NEVER;
    let allRequired: Interval | undefined;
    let anyOptional: Interval | undefined;
    component?.visitInputs?.(phase, 0, (t, x, required) => {
      const computable = this.#readSource(feed, { t, x, fixed: false }, edges);
      if (required) allRequired = intersection(allRequired ?? ALWAYS, computable);
      else {
        anyOptional = withinUnion(anyOptional ?? NEVER, computable);
        edges[edges.length - 1].when = computable;
      }
    });
    return allRequired ?? anyOptional ?? ALWAYS;
  }

  #readTerm(term: Term, place: Place, edges: Edge[]): Interval {
    const { t, x, fixed } = place;
    const start = edges.length;
    switch (term.kind) {
      case "row":
        return this.#readSource(term.source, place, edges);
      case "const":
        edges.push({ source: undefined, shift: 0, fixed, when: ALWAYS });
        return ALWAYS;
      case "sum":
        return term.terms.map((summand) => this.#readTerm(summand, place, edges)).reduce(intersection);
      case "ifDefined":
        restrict(edges, start, this.#readTerm(term.term, place, edges));
        return ALWAYS;
      case "failover": {
        // It is never known that a row cannot be computed, so never that the fallback is read.
        const computable = this.#readTerm(term.terms[0], place, edges);
        restrict(edges, start, computable);
        return withinUnion(computable, this.#readTerm(term.terms[1], place, []));
      }
      case "switch":
        return this.#readTerm(term.terms[floorModulo(t, term.terms.length)], place, edges);
      case "offset":
        return this.#readTerm(term.term, { t: t + term.t, x: x + term.x, fixed }, edges);
      case "round":
        return this.#readTerm(term.term, { t: t - floorModulo(t, term.value), x, fixed }, edges);
      case "replaceT":
        return this.#readTerm(term.term, { t: term.value, x, fixed: true }, edges);
      case "replaceX":
        return this.#readTerm(term.term, { t, x: term.value, fixed }, edges);
    }
  }

  #readSource(vertex: Vertex, { t, x, fixed }: Place, edges: Edge[]): Interval {
    const source = x === 0 ? this.#byVertex.get(vertex)?.[floorModulo(t, this.#period)] : undefined;
    const shift = Math.floor(t / this.#period);
    edges.push({ source, shift, fixed, when: ALWAYS });
    const computable = moved(source?.computable ?? NEVER, -shift);
    if (!fixed) return computable;
    return computable.first <= 0 && computable.last >= 0 ? ALWAYS : NEVER;
  }
}

export function isRecurrence([{ vertex }]: readonly Track[]): boolean {
  return vertex.dependencies.some(({ source }) => source.epoch === vertex.epoch);
}

/** Marks as needed what the needed rows of a track read along one of its edges. */
export function passOnNeed({ needed }: Track, { source, shift, fixed, when }: Edge): void {
  const readers = intersection(needed, when);
  if (!source || lengthOf(readers) === 0) return;
  source.needed = withinUnion(source.needed, fixed ? { first: shift, last: shift } : moved(readers, shift));
}

function restrict(edges: readonly Edge[], start: number, periods: Interval): void {
  for (let i = start; i < edges.length; i++) edges[i].when = intersection(edges[i].when, periods);
}

/** All that lies before `taken` or all that lies after it, whichever has more of `useful`. */
function beside(taken: Interval, useful: Interval): Interval {
  if (lengthOf(taken) === 0) return ALWAYS;
  const before = { first: -Infinity, last: taken.first - 1 };
  const after = { first: taken.last + 1, last: Infinity };
  return lengthOf(intersection(before, useful)) > lengthOf(intersection(after, useful)) ? before : after;
}
