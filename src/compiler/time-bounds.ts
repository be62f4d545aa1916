/**
 * For each vertex, an interval of times outside which no row can be computed. It answers most questions about
 * rows that do not exist, such as nearly all of a pooling window, without their ever being numbered.
 */

import type { Graph, Term, Vertex } from "./graph.js";
import { ALWAYS, hull, type Interval, intersection, moved, NEVER } from "./interval.js";

/** Each sweep round a recurrence narrows its bounds, and any is valid. Nodes in their natural order need only one. */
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
    case "offset":
      return moved(termBounds(term.term, bounds), -term.t);
    case "round": {
      const { first, last } = termBounds(term.term, bounds);
      return { first, last: last + term.value - 1 };
    }
    case "replaceX":
      return termBounds(term.term, bounds);
  }
}
