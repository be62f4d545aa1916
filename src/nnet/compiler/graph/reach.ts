/**
 * Upper bounds on how far in time an output looks, read from the graph without compiling anything.
 * They decide whether a result can depend on where an utterance is cut, and whether a network can stream.
 */

import { IVECTOR, type Network } from "../../model/network.js";
import { Graph } from "./graph.js";
import { ancestryOf, type Dependency, type Vertex } from "./vertex.js";

/** Frames before and after a row's own. */
export interface Span {
  readonly past: number;
  readonly future: number;
}

export interface Reach {
  /** How far an output row looks for the rows that it cannot do without. */
  readonly required: Span;
  /** How far it looks for optional rows too, counting one turn of each recurrence. */
  readonly possible: Span;
  /** All the periods in time on the way to the output. Kaldi's modulus misses some, such as a Switch inside a Round. */
  readonly periods: readonly number[];
  /** The name of a node in a recurrence that reads earlier frames, and in one that reads later frames. */
  readonly forwardRecurrence?: string;
  readonly backwardRecurrence?: string;
  /** A node that reads at a fixed time, other than the i-vector at time 0. */
  readonly fixedTime?: string;
  /** A node that reads the i-vector at its own time, and so can tell at which times that is supplied. */
  readonly timedIvector?: string;
  /** The i-vector, and the nodes that are computed from nothing else, row for row. */
  readonly ivectorNodes: ReadonlySet<string>;
}

export function reachOf(network: Network, output: string): Reach {
  const graph = Graph.of(network);
  const root = graph.outputVertex(output);
  const used = ancestryOf([root]);
  const epochs = [...graph.epochs, [root]].map((members) => members.filter((vertex) => used.has(vertex)));
  const vertices = epochs.flat();

  const ivectors = new Set<Vertex>();
  for (const vertex of vertices) {
    const { name, splice, feed, dependencies } = vertex;
    const isDerived = ({ source, earliest, latest, fixed }: Dependency) =>
      ivectors.has(source) && earliest === 0 && latest === 0 && !fixed;
    const isIvector = splice || feed ? dependencies.length > 0 && dependencies.every(isDerived) : name === IVECTOR;
    if (isIvector && vertex !== root) ivectors.add(vertex);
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

/** The span of the last epoch, following only the dependencies for which `counts` is true. */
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
