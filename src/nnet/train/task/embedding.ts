/**
 * In a network, an embedding is a LinearComponent on a one-hot input, which is what Kaldi can load. Here that product
 * is never formed: the component is cut out of the network, and its output is gathered from a table of rows.
 */

import { NetworkError } from "../../../base/errors.js";
import type { HostMatrix } from "../../../base/host-matrix.js";
import { transpose } from "../../../base/layout.js";
import type { View } from "../../../ops/view.js";
import { linear } from "../../components/affine.js";
import type { Component } from "../../components/core/component.js";
import { parseConfig } from "../../model/config.js";
import { referencedNodes } from "../../model/descriptor.js";
import { FEATURES, type Network } from "../../model/network.js";
import type { Memory } from "../../runtime/machine/memory.js";
import type { Gradient } from "../update/rule.js";
import type { BatchEmitter } from "./batch.js";

export class Embedding {
  readonly component: Component;
  /** The network that takes the embedded tokens as its input. */
  readonly rest: Network;
  /** A row for each token: the transpose of the component's weights. */
  readonly table: View;
  readonly #memory: Memory;

  constructor(memory: Memory, network: Network) {
    const { component, weights } = findEmbedding(network);
    const { name, outputDim } = component;
    const config = `input-node name=${FEATURES} dim=${outputDim}\ncomponent name=${name} type=NoOpComponent dim=${outputDim}`;
    this.component = component;
    this.rest = parseConfig(config, { base: network });
    this.#memory = memory;
    const upload = memory.upload(weights.data, [weights.rows, weights.cols]);
    this.table = memory.eager.map("copy", memory.allocate([weights.cols, weights.rows]), transpose(upload));
    memory.free(upload);
  }

  forward(ops: BatchEmitter, out: View): void {
    const indexes = ops.accept([out.shape[0]], "int32", ({ input }) => input);
    ops.emit({ kind: "copyRows", out, source: this.table, indexes });
  }

  /** The gradient has a row for each distinct token of the batch, and then zeros. */
  backward(ops: BatchEmitter, derivative: View): Gradient {
    const groups = new TokenGroups(derivative.shape[0], this.table.shape[0]);
    const accept = (table: Int32Array, shape = [table.length]) => ops.accept(shape, "int32", () => table);
    const pairs = (table: Int32Array) => accept(table, [table.length / 2, 2]);
    const starts = ops.accept([groups.starts.length], "int32", ({ input }) => groups.sort(input).starts);
    const values = ops.scratch(derivative.shape);
    const entries = pairs(groups.members);
    ops.emit({ kind: "addRowsMulti", out: values, sources: [derivative], starts, entries, alpha: 1, beta: 0 });
    return { values, spread: { starts: accept(groups.tokenStarts), entries: pairs(groups.numbers) } };
  }

  /** Fills `weights` in the component's layout. */
  read(weights: Float32Array): Promise<void> {
    const memory = this.#memory;
    const source = transpose(this.table);
    const copy = memory.eager.map("copy", memory.allocate(source.shape), source);
    return memory.backend.read(copy.block, 0, weights).finally(() => memory.free(copy));
  }
}

/** The rows of a batch, grouped by token in order of token, as tables for `addRowsMulti` that are filled in place. */
class TokenGroups {
  /** Group g is the rows members[starts[g] … starts[g + 1]). */
  readonly starts: Int32Array;
  readonly members: Int32Array;
  /** A token has one of `numbers`, that of its group, or none. */
  readonly tokenStarts: Int32Array;
  readonly numbers: Int32Array;
  readonly #next: Int32Array;

  constructor(rows: number, vocabulary: number) {
    this.starts = new Int32Array(rows + 1);
    this.members = new Int32Array(2 * rows);
    this.tokenStarts = new Int32Array(vocabulary + 1);
    this.numbers = new Int32Array(2 * rows).map((_, i) => (i % 2 === 1 ? i >> 1 : 0));
    this.#next = new Int32Array(vocabulary);
  }

  sort(tokens: ArrayLike<number>): this {
    const next = this.#next.fill(0);
    for (let row = 0; row < tokens.length; row++) next[tokens[row]]++;
    let groups = 0;
    for (let token = 0, start = 0; token < next.length; token++) {
      const count = next[token];
      if (count > 0) this.starts[groups++] = start;
      this.tokenStarts[token + 1] = groups;
      next[token] = start;
      start += count;
    }
    this.starts.fill(tokens.length, groups);
    for (let row = 0; row < tokens.length; row++) this.members[2 * next[tokens[row]]++ + 1] = row;
    return this;
  }
}

function findEmbedding({ nodes, components }: Network): { component: Component; weights: HostMatrix } {
  const layers = [...nodes.values()].filter((node) => node.kind === "component");
  const readers = [...nodes.values()].filter((node) =>
    node.kind === "dimRange"
      ? node.source === FEATURES
      : "input" in node && referencedNodes(node.input).includes(FEATURES),
  );
  const [reader] = readers;
  if (readers.length === 1 && reader.kind === "component" && reader.input.kind === "node") {
    const component = components.get(reader.component) as Component;
    const weights = linear.valuesOf(component)?.params;
    if (weights && layers.filter((layer) => layer.component === component.name).length === 1) {
      return { component, weights };
    }
  }
  throw new NetworkError(
    `To take tokens, "${FEATURES}" must go straight into one embedding, a LinearComponent that no other node uses`,
  );
}
