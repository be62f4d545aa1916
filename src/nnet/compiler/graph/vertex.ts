/** The parts of a `Graph`: its vertices, the descriptors that feed them, and what each depends on. */

import type { Component } from "../../components/core/component.js";

/**
 * Anything that has rows. There are five kinds:
 *
 * - an input node has no splice, feed or component;
 * - a component that maps each row to one row has a splice and a component;
 * - a component that reads rows at other times, as a pool does, has a feed and a component;
 * - that feed has only a splice;
 * - so has the copy of a node that a request asks for.
 */
export interface Vertex {
  readonly id: number;
  readonly name: string;
  readonly dim: number;
  readonly component?: Component;
  splice?: Splice;
  /** The vertex that holds the component's input rows. */
  feed?: Vertex;
  dependencies: readonly Dependency[];
  /**
   * Kaldi's word for the position of its strongly connected component. The vertices of a recurrence share an epoch,
   * any other vertex has its own, and none depends on a later one.
   */
  epoch: number;
}

/** A compiled descriptor: how to put a row together from the rows of other vertices. */
export interface Splice {
  readonly dim: number;
  /** An Append becomes a sum of terms that lie in different columns. */
  readonly term: Term;
  readonly leaves: readonly Leaf[];
}

/** A descriptor without Append and Scale, which have moved into the lanes. `leaf` is a position in `Splice.leaves`. */
export type Term =
  | { readonly kind: "row"; readonly leaf: number; readonly source: Vertex }
  | { readonly kind: "const"; readonly leaf: number }
  | { readonly kind: "sum" | "switch" | "failover"; readonly terms: readonly Term[] }
  | { readonly kind: "ifDefined"; readonly term: Term }
  | { readonly kind: "offset"; readonly term: Term; readonly t: number; readonly x: number }
  | { readonly kind: "round" | "replaceT" | "replaceX"; readonly term: Term; readonly value: number };

/** A node or a constant that a descriptor names. */
export interface Leaf {
  readonly lane: Lane;
  /** Absent for a constant, whose value is the lane's `alpha`. */
  readonly source?: Vertex;
  /** The first column of `source` that is read. */
  readonly sourceOffset: number;
}

/**
 * The columns that a leaf is added to, and the factor. Alternatives, as in a Switch, share a lane, since no row uses
 * two of them and so one command can add them all.
 */
export interface Lane {
  readonly colOffset: number;
  readonly cols: number;
  readonly alpha: number;
}

/** How a vertex reads one of its sources, summarised over all times. */
export interface Dependency {
  readonly source: Vertex;
  /** A row at time t reads the source from t + earliest to t + latest, ignoring any ReplaceIndex. */
  readonly earliest: number;
  readonly latest: number;
  /** False if the row can be computed without it, as under IfDefined. */
  readonly required: boolean;
  /** Set if t is replaced: "zero" for exactly ReplaceIndex(node, t, 0), as for an i-vector, and otherwise "other". */
  readonly fixed?: "zero" | "other";
  /** What is read repeats in time with any common multiple of these. */
  readonly periods: readonly number[];
  /** The most rows of the source that one row reads. */
  readonly rows: number;
}

/** Some vertices, and all that they depend on, however indirectly. */
export function ancestryOf(vertices: readonly Vertex[]): Set<Vertex> {
  const found = new Set(vertices);
  for (const { dependencies } of found) for (const { source } of dependencies) found.add(source);
  return found;
}
