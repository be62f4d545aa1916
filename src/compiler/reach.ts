/**
 * Upper bounds on how far in time an output looks, read from the graph without compiling anything.
 * They decide whether a result can depend on where an utterance is cut, and whether a network can stream.
 */

import { IVECTOR, type Network } from "../nnet/network.js";
import { Graph, sourcesOf, type Term, type Vertex } from "./graph.js";

/** Frames before and after a row's own. */
export interface Span {
  readonly past: number;
  readonly future: number;
}

export interface Reach {
  /** Along what a row cannot do without. */
  readonly required: Span;
  /** Along everything, but once round each recurrence. */
  readonly possible: Span;
  /** A node of a recurrence that carries the past forward, and of one that carries the future back. */
  readonly forwardRecurrence?: string;
  readonly backwardRecurrence?: string;
  /** A node that reads something other than the i-vector at a fixed time. */
  readonly fixedTime?: string;
}

/** One dependency: the source's time lies between `earliest` and `latest` frames after the reader's. */
interface Edge {
  readonly source: Vertex;
  readonly earliest: number;
  readonly latest: number;
  readonly required: boolean;
  readonly fixed: boolean;
}

export function reachOf(network: Network, output: string): Reach {
  const graph = Graph.of(network);
  const reader = graph.reader(output);
  const used = new Set([reader]);
  for (const vertex of used) for (const source of sourcesOf(vertex)) used.add(source);

  const none: Span = { past: 0, future: 0 };
  const spans = { required: [] as Span[], possible: [] as Span[] };
  const notes: { forwardRecurrence?: string; backwardRecurrence?: string; fixedTime?: string } = {};
  for (const members of [...graph.epochs, [reader]]) {
    const edges = members
      .filter((vertex) => used.has(vertex))
      .flatMap((vertex) => {
        const found = edgesOf(vertex);
        for (const { source, earliest, latest, fixed } of found) {
          if (fixed && source.name !== IVECTOR) notes.fixedTime ??= vertex.name;
          if (source.epoch === vertex.epoch && earliest < 0) notes.forwardRecurrence ??= vertex.name;
          if (source.epoch === vertex.epoch && latest > 0) notes.backwardRecurrence ??= vertex.name;
        }
        return found.filter(({ fixed }) => !fixed);
      });
    const { epoch } = members[0];
    for (const kind of ["required", "possible"] as const) {
      let [outside, inside] = [none, none];
      for (const { source, earliest, latest, required } of edges) {
        if (kind === "required" && !required) continue;
        if (source.epoch === epoch) {
          inside = { past: inside.past + Math.max(0, -earliest), future: inside.future + Math.max(0, latest) };
        } else {
          const { past, future } = spans[kind][source.epoch];
          outside = {
            past: Math.max(outside.past, past - earliest),
            future: Math.max(outside.future, future + latest),
          };
        }
      }
      spans[kind][epoch] = { past: outside.past + inside.past, future: outside.future + inside.future };
    }
  }
  return { required: spans.required[reader.epoch], possible: spans.possible[reader.epoch], ...notes };
}

function edgesOf({ splice, feed, component }: Vertex): Edge[] {
  if (splice) return termEdges(splice.term, { earliest: 0, latest: 0, required: true, fixed: false });
  if (!feed) return [];
  const spans = [true, false].map((required) => ({ source: feed, earliest: 0, latest: 0, required, fixed: false }));
  // A component that works in periods looks furthest ahead from the start of one, and furthest back from the end.
  for (const time of [0, -1]) {
    component?.visitInputs?.(time, 0, (t, _, required) => {
      const span = spans[required ? 0 : 1];
      span.earliest = Math.min(span.earliest, t - time);
      span.latest = Math.max(span.latest, t - time);
    });
  }
  return spans;
}

function termEdges(term: Term, path: Omit<Edge, "source">): Edge[] {
  switch (term.kind) {
    case "row":
      return [{ ...path, source: term.source }];
    case "const":
      return [];
    case "sum":
    case "switch":
    case "failover":
      return term.terms.flatMap((inner) => termEdges(inner, path));
    case "ifDefined":
      return termEdges(term.term, { ...path, required: false });
    case "offset":
      return termEdges(term.term, { ...path, earliest: path.earliest + term.t, latest: path.latest + term.t });
    case "round":
      return termEdges(term.term, { ...path, earliest: path.earliest - term.value + 1 });
    case "replaceT":
      return termEdges(term.term, { ...path, fixed: true });
    case "replaceX":
      return termEdges(term.term, path);
  }
}
