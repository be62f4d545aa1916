/**
 * For each vertex, an interval of times outside which no row can be computed. It rules out most rows that do not
 * exist, such as nearly all of a wide pooling window, without their being numbered.
 */

import type { Graph } from "../graph/graph.js";
import type { Term, Vertex } from "../graph/vertex.js";
import { ALWAYS, hull, type Interval, intersection, NEVER } from "./interval.js";

/** Each sweep over a recurrence's vertices can narrow their bounds. Stopping early leaves them wider, but valid. */
const MAX_SWEEPS = 32;

/** By vertex id, given the times at which rows are supplied. */
export function timeBounds(graph: Graph, supplied: ReadonlyMap<Vertex, Interval>): Interval[] {
  const bounds = graph.vertices.map(() => ALWAYS);
  for (const members of graph.epochs) {
    for (let sweeps = Math.min(members.length, MAX_SWEEPS), narrowed = true; narrowed && sweeps > 0; sweeps--) {
      narrowed = false;
      for (const vertex of members) {
        const next = hull(vertexBounds(vertex, bounds), supplied.get(vertex) ?? NEVER);
        narrowed ||= next.first !== bounds[vertex.id].first || next.last !== bounds[vertex.id].last;
        bounds[vertex.id] = next;
      }
    }
  }
  return bounds;
}

function vertexBounds({ splice, feed, dependencies }: Vertex, bounds: readonly Interval[]): Interval {
  if (splice) return termBounds(splice.term, bounds);
  if (!feed) return NEVER;
  if (dependencies.length === 0) return ALWAYS;
  const { first, last } = bounds[feed.id];
  const { earliest, latest, required, periods } = dependencies[0];
  return required && periods.length === 0
    ? { first: first - earliest, last: last - latest }
    : { first: first - latest, last: last - earliest };
}

function termBounds(term: Term, bounds: readonly Interval[]): Interval {
  switch (term.kind) {
    case "row":
      return bounds[term.source.id];
    case "const":
    case "ifDefined":
    case "replaceT":
      return ALWAYS;
    case "sum":
      return term.terms.map((inner) => termBounds(inner, bounds)).reduce(intersection);
    case "switch":
    case "failover":
      return term.terms.map((inner) => termBounds(inner, bounds)).reduce(hull);
    case "offset": {
      const { first, last } = termBounds(term.term, bounds);
      return { first: first - term.t, last: last - term.t };
    }
    case "round": {
      const { first, last } = termBounds(term.term, bounds);
      return { first, last: last + term.value - 1 };
    }
    case "replaceX":
      return termBounds(term.term, bounds);
  }
}
