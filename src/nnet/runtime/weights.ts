/**
 * A network's parameters on a backend. Each is uploaded when a program first needs it, and only in the form that is
 * needed: the weights of a product are kept packed alone, and a branch that no request uses takes no memory.
 */

import { loadProgram } from "../../backend/placement.js";
import { mix32 } from "../../base/random.js";
import type { GemmOp } from "../../ops/defs/gemm.js";
import type { Op, Program } from "../../ops/op.js";
import { isPacked, packedLength } from "../../ops/packed.js";
import { replaceViews } from "../../ops/table.js";
import type { View } from "../../ops/view.js";
import { ComponentEmitter, ModelBlock, type ModelValue } from "../compiler/computation/emitter.js";
import type { Memory } from "./memory.js";

type Derived = Extract<ModelValue, { kind: "derived" }>;

export class Weights {
  readonly #memory: Memory;
  readonly #seed: number;
  readonly #parameters = new Map<Float32Array, View>();
  /** Parameters that were uploaded only to derive one op's operands, such as packed weights, and are freed after it. */
  readonly #temporary = new Map<Float32Array, View>();
  readonly #gradients = new Map<Float32Array, View>();
  readonly #derived = new Map<Float32Array, Map<string, View>>();
  #randomState: View | undefined;

  constructor(memory: Memory, seed = 0) {
    this.#memory = memory;
    this.#seed = seed;
  }

  /** Replaces the program's placeholders for parameters, gradients and derived values by allocated memory. */
  bind(program: Program): Program {
    return program.map((op) => {
      try {
        return replaceViews(op.kind === "gemm" ? withPackedWeights(op) : op, (view) => this.#resolve(view));
      } finally {
        for (const view of this.#temporary.values()) this.#memory.free(view);
        this.#temporary.clear();
      }
    });
  }

  /** The gradient of a parameter, as a vector. It is zero until a program adds to it. */
  gradient(source: Float32Array): View {
    const zeros = () => this.#memory.allocateWith([source.length], (view) => this.#memory.eager.map("copy", view, 0));
    return getOrMake(this.#gradients, source, zeros);
  }

  zeroGradients(): void {
    for (const view of this.#gradients.values()) this.#memory.eager.map("copy", view, 0);
  }

  /** A parameter that is not yet on the backend is uploaded, and recorded in `uploads`. */
  #resolve(view: View, uploads = this.#parameters): View {
    return view.block instanceof ModelBlock ? { ...view, block: this.#viewOf(view.block.value, uploads).block } : view;
  }

  #viewOf(value: ModelValue, uploads: Map<Float32Array, View>): View {
    switch (value.kind) {
      case "parameter":
        return (
          this.#parameters.get(value.source) ??
          getOrMake(uploads, value.source, () => this.#memory.upload(value.source))
        );
      case "gradient":
        return this.gradient(value.source);
      case "derived": {
        const byName = getOrMake(this.#derived, value.source, () => new Map<string, View>());
        return getOrMake(byName, value.name, () =>
          this.#memory.allocateWith(value.shape, (out) => this.#derive(value, out)),
        );
      }
      case "random":
        this.#randomState ??= this.#memory.upload(Int32Array.of(mix32(this.#seed), 0));
        return this.#randomState;
    }
  }

  #derive({ compute }: Derived, out: View): void {
    const ops = new ComponentEmitter();
    compute(ops, out);
    const program = ops.program.map((op) => replaceViews(op, (view) => this.#resolve(view, this.#temporary)));
    const executable = loadProgram(this.#memory.backend, program);
    try {
      executable.run();
    } finally {
      executable.dispose();
    }
  }
}

/** If the product's right operands are all parameters, makes it use packed copies, which are derived once. */
export function withPackedWeights(op: GemmOp): Op {
  const ops = new ComponentEmitter();
  const format = "float32";
  const packed = op.b.flatMap((source) => {
    if (isPacked(source) || source.shape.length > 2) return [];
    const value = source.block instanceof ModelBlock ? source.block.value : undefined;
    if (value?.kind !== "parameter" && value?.kind !== "derived") return [];
    const { offset, shape, strides } = source;
    const name = `packed ${value.kind === "derived" ? value.name : ""} ${offset} ${shape} ${strides}`;
    const data = ops.derived(value.source, name, [packedLength(format, shape)], (packer, out) =>
      packer.emit({ kind: "pack", out, source, format }),
    );
    return { format, shape, data } as const;
  });
  return packed.length === op.b.length ? { ...op, b: packed } : op;
}

export function getOrMake<Key, Value>(map: Map<Key, Value>, key: Key, make: () => Value): Value {
  const value = map.get(key) ?? make();
  map.set(key, value);
  return value;
}
