/**
 * Upper bounds on how far in time an output looks, read from the graph without compiling anything.
 * They decide whether a result can depend on where an utterance is cut, and whether a network can stream.
 */

import { IVECTOR, type Network } from "../nnet/network.js";
import type { Dependency } from "./dependencies.js";
import { ancestryOf, Graph, type Vertex } from "./graph.js";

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
  /** All the periods in time that it has. The network's modulus, being Kaldi's, misses some. */
  readonly periods: readonly number[];
  /** A node of a recurrence that carries the past forward, and of one that carries the future back. */
  readonly forwardRecurrence?: string;
  readonly backwardRecurrence?: string;
  /** A node that reads at a fixed time, other than the i-vector at time 0. */
  readonly fixedTime?: string;
  /** A node that reads the i-vector at its own time, and so can tell at which times that is supplied. */
  readonly timedIvector?: string;
  /** The i-vector, and the nodes that are made of it alone and frame by frame. */
  readonly ivectorNodes: ReadonlySet<string>;
}

export function reachOf(network: Network, output: string): Reach {
  const graph = Graph.of(network);
  const reader = graph.reader(output);
  const used = ancestryOf([reader]);
  const epochs = [...graph.epochs, [reader]].map((members) => members.filter((vertex) => used.has(vertex)));
  const vertices = epochs.flat();

  const ivectors = new Set<Vertex>();
  for (const vertex of vertices) {
    const { name, splice, feed, dependencies } = vertex;
    const isDerived = ({ source, earliest, latest, fixed }: Dependency) =>
      ivectors.has(source) && earliest === 0 && latest === 0 && !fixed;
    const isIvector = splice || feed ? dependencies.length > 0 && dependencies.every(isDerived) : name === IVECTOR;
    if (isIvector && vertex !== reader) ivectors.add(vertex);
  }

  const find = (test: (dependency: Dependency, vertex: Vertex) => unknown) =>
    vertices.find((vertex) => vertex.dependencies.some((dependency) => test(dependency, vertex)))?.name;
  return {
    required: spanOf(epochs, ({ required, fixed }) => required && fixed !== "other"),
    possible: spanOf(epochs, ({ fixed }) => fixed !== "other"),
    periods: [...new Set(vertices.flatMap(({ dependencies }) => dependencies.flatMap(({ periods }) => periods)))],
    forwardRecurrence: find(({ source, earliest }, { epoch }) => source.epoch === epoch && earliest < 0),
    backwardRecurrence: find(({ source, latest }, { epoch }) => source.epoch === epoch && latest > 0),
    fixedTime: find(({ source, fixed }) => fixed && !(fixed === "zero" && ivectors.has(source))),
    timedIvector: find(({ source, fixed }, vertex) => !fixed && ivectors.has(source) && !ivectors.has(vertex)),
    ivectorNodes: new Set(
      [...ivectors].filter(({ splice, component }) => component || !splice).map(({ name }) => name),
    ),
  };
}

/** Of the last epoch, along the dependencies that count. */
function spanOf(epochs: readonly (readonly Vertex[])[], counts: (dependency: Dependency) => boolean): Span {
  const spans: Span[] = [];
  for (const members of epochs) {
    const outside = { past: 0, future: 0 };
    const inside = { past: 0, future: 0 };
    for (const { source, earliest, latest } of members.flatMap(({ dependencies }) => dependencies.filter(counts))) {
      if (source.epoch === spans.length) {
        inside.past += Math.max(0, -earliest);
        inside.future += Math.max(0, latest);
      } else {
        outside.past = Math.max(outside.past, spans[source.epoch].past - earliest);
        outside.future = Math.max(outside.future, spans[source.epoch].future + latest);
      }
    }
    spans.push({ past: outside.past + inside.past, future: outside.future + inside.future });
  }
  return spans[spans.length - 1];
}
