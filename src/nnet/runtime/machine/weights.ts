/**
 * Ties a network's parameters to a plan. Components emit placeholders for a parameter, for its gradient, and for values
 * derived from it, such as its packed form. What stands behind the last two depends on whether the parameter learns:
 *
 * - If it is fixed, they are allocated on first use and kept. The parameter is uploaded only if an op reads it as it
 *   is, so the weights of a product exist only packed, and a branch that no request uses takes no memory.
 * - If it learns, they would go stale, so they are scratch that each run computes anew.
 *
 * In inference, a product by weights that are held as int8 reads them packed as that, and their floats are never made.
 */

import { loadProgram } from "../../../backend/placement.js";
import { type Instruction, isOp, type Port } from "../../../backend/plan.js";
import { getOrMake } from "../../../base/cache.js";
import { isContiguous, type Shape, sizeOf } from "../../../base/layout.js";
import { mix32 } from "../../../base/random.js";
import { ProgramBuilder } from "../../../ops/builder.js";
import type { GemmOp } from "../../../ops/defs/gemm.js";
import { Int8Panels } from "../../../ops/int8.js";
import type { Op, Program } from "../../../ops/op.js";
import { replaceViews } from "../../../ops/operands.js";
import { isPacked, type PackedMatrix, packedLength } from "../../../ops/packed.js";
import type { View } from "../../../ops/view.js";
import { ComponentEmitter, ModelBlock, type ModelValue } from "../../compiler/computation/emitter.js";
import { parameterData } from "../../components/core/component.js";
import { QuantizedMatrix } from "../../components/core/quantized-matrix.js";
import type { Memory } from "./memory.js";

type ParameterValue = Exclude<ModelValue, { kind: "random" }>;

/** The first state of dropout's generator. */
export function randomState(seed: number): Int32Array {
  return Int32Array.of(mix32(seed), 0);
}

export class Weights {
  readonly #memory: Memory;
  readonly #random: (() => View) | undefined;
  readonly #learning = new Set<Float32Array>();
  readonly #parameters = new Map<Float32Array, View>();
  /** Parameters that were uploaded only to derive one op's operands, and are freed after it. */
  readonly #temporary = new Map<Float32Array, View>();
  /** The gradients and derived values of fixed parameters. */
  readonly #kept = new ValueMap<View>();
  readonly #gradients = new Set<View>();
  /** By the range of columns that a tap takes. Absent unless products are computed in int8. */
  readonly #int8: Map<QuantizedMatrix, Map<string, PackedMatrix>> | undefined;

  /** `random` gives the state of dropout's generator, and test mode needs none. Without `int8`, rounded weights act as floats. */
  constructor(memory: Memory, random?: () => View, { int8 = false } = {}) {
    this.#int8 = int8 ? new Map() : undefined;
    this.#memory = memory;
    this.#random = random;
  }

  /** Declares that a parameter changes from run to run, and gives its flat copy on the backend. */
  learn(source: Float32Array): View {
    this.#learning.add(source);
    return this.#upload(source, this.#parameters);
  }

  /** The gradient of a fixed parameter, as a vector. It is zero until a run adds to it. */
  gradient(source: Float32Array): View {
    return this.#keptView({ kind: "gradient", source }, this.#parameters);
  }

  zeroGradients(): void {
    for (const view of this.#gradients) this.#memory.eager.map("copy", view, 0);
  }

  /** Replaces the placeholders, and adds the ops that fill any scratch that takes their place. */
  bind<Item extends Instruction<Port>>(instructions: readonly Item[]): (Item | Op)[] {
    const bound: (Item | Op)[] = [];
    const builder = new ProgramBuilder();
    const scratch = new ValueMap<View>();
    const learns = (value: ModelValue | undefined): value is ParameterValue =>
      value !== undefined && value.kind !== "random" && this.#learning.has(dataOf(value));

    const resolve = (view: View): View => {
      const value = modelValueOf(view);
      if (!learns(value) || value.kind === "parameter") return this.#resolveKept(view, this.#parameters);
      const { block } = scratch.getOrMake(value, () => {
        const out = builder.scratch(shapeOf(value));
        initialiser(value, out).forEach(add);
        return out;
      });
      return { ...view, block };
    };
    const add = (op: Op): void => {
      // The first sum into a whole gradient overwrites it, which saves setting it to zero.
      const value = modelValueOf(op.out);
      const isWhole =
        value?.kind === "gradient" && isContiguous(op.out) && sizeOf(op.out.shape) === dataOf(value).length;
      const overwrites = learns(value) && "beta" in op && isWhole && !scratch.has(value);
      if (overwrites) scratch.getOrMake(value, () => builder.scratch(shapeOf(value)));
      bound.push(replaceViews(overwrites ? { ...op, beta: 0 } : op, resolve));
    };

    const products = instructions.map((item) => (item.kind === "gemm" ? this.#inInt8(item) : item));
    const packed = this.#packedProducts(products);
    try {
      for (const instruction of products) {
        if (isOp<Port>(instruction)) add(packed.get(instruction) ?? instruction);
        else bound.push(instruction);
        this.#freeTemporary();
      }
    } finally {
      this.#freeTemporary();
    }
    return bound;
  }

  /** The product with int8 taps, if they are what affine and TDNN layers emit: ranges of a rounded matrix's columns. */
  #inInt8(op: GemmOp): GemmOp {
    if (!this.#int8) return op;
    const b: PackedMatrix[] = [];
    for (const tap of op.b) {
      if (isPacked(tap)) return op;
      const value = modelValueOf(tap);
      const matrix = value?.kind === "parameter" && value.source;
      if (!(matrix instanceof QuantizedMatrix)) return op;
      const { offset, shape, strides } = tap;
      if (strides[0] !== 1 || strides[1] !== matrix.cols || shape[1] !== matrix.rows) return op;
      const taps = getOrMake(this.#int8, matrix, () => new Map<string, PackedMatrix>());
      b.push(getOrMake(taps, `${offset} ${shape}`, () => this.#packInt8(matrix, tap)));
    }
    return { ...op, b };
  }

  #packInt8(matrix: QuantizedMatrix, { offset, shape }: View): PackedMatrix {
    const data = new Int32Array(packedLength("int8", shape));
    const panels = new Int8Panels(data, shape[0]);
    // Kaldi's weights have a row for each output, and a product's have a column.
    for (let row = 0; row < matrix.rows; row++) {
      panels.setColumn(row, matrix.row(row).subarray(offset), matrix.scales[row]);
    }
    return { format: "int8", shape, data: this.#memory.upload(data) };
  }

  /**
   * The products that should read packed weights, each with its replacement. A weight that learns is worth packing
   * only if several products share it, as in a recurrence. A lone product does better to pack as it goes, in cache.
   */
  #packedProducts(instructions: readonly Instruction<Port>[]): Map<Op, Op> {
    const packed = new Map<Op, Op>();
    const users = new ValueMap<[Op, Op][]>();
    for (const op of instructions) {
      if (op.kind !== "gemm") continue;
      const b = packedWeightsOf(op);
      if (!b) continue;
      const replacement = { ...op, b };
      const weights = modelValueOf(b[0].data) as ParameterValue;
      const group = users.getOrMake(weights, () => []);
      group.push([op, replacement]);
      if (group.length > 1 || !this.#learning.has(dataOf(weights))) packed.set(...group[0]).set(op, replacement);
    }
    return packed;
  }

  /** For a value that outlasts a run. A parameter that is not yet on the backend is recorded in `uploads`. */
  #resolveKept(view: View, uploads: Map<Float32Array, View>): View {
    const value = modelValueOf(view);
    const kept = value?.kind === "random" ? this.#random?.() : value && this.#keptView(value, uploads);
    return kept ? { ...view, block: kept.block } : view;
  }

  #keptView(value: ParameterValue, uploads: Map<Float32Array, View>): View {
    if (value.kind === "parameter") return this.#upload(dataOf(value), uploads);
    const make = () => this.#memory.allocateWith(shapeOf(value), (out) => this.#initialise(value, out));
    const view = this.#kept.getOrMake(value, make);
    if (value.kind === "gradient") this.#gradients.add(view);
    return view;
  }

  #upload(source: Float32Array, uploads: Map<Float32Array, View>): View {
    return this.#parameters.get(source) ?? getOrMake(uploads, source, () => this.#memory.upload(source));
  }

  #initialise(value: ParameterValue, out: View): void {
    const resolve = (view: View) => this.#resolveKept(view, this.#temporary);
    const program = initialiser(value, out).map((op) => replaceViews(op, resolve));
    const executable = loadProgram(this.#memory.backend, program);
    try {
      executable.run();
    } finally {
      executable.dispose();
    }
  }

  #freeTemporary(): void {
    if (this.#temporary.size === 0) return;
    for (const view of this.#temporary.values()) this.#memory.free(view);
    this.#temporary.clear();
  }
}

/** A map whose keys are equal if they stand for the same value of the same parameter. */
class ValueMap<Item> {
  readonly #bySource = new Map<Float32Array, Map<string, Item>>();

  has(value: ParameterValue): boolean {
    return this.#bySource.get(dataOf(value))?.has(nameOf(value)) ?? false;
  }

  getOrMake(value: ParameterValue, make: () => Item): Item {
    const byName = getOrMake(this.#bySource, dataOf(value), () => new Map<string, Item>());
    return getOrMake(byName, nameOf(value), make);
  }
}

function dataOf(value: ParameterValue): Float32Array {
  return parameterData(value.source);
}

function nameOf(value: ParameterValue): string {
  return value.kind === "derived" ? value.name : value.kind;
}

function modelValueOf({ block }: View): ModelValue | undefined {
  return block instanceof ModelBlock ? block.value : undefined;
}

function shapeOf(value: ParameterValue): Shape {
  return value.kind === "derived" ? value.shape : [dataOf(value).length];
}

/** The ops that compute a derived value, or set a gradient to zero. */
function initialiser(value: ParameterValue, out: View): Program {
  const ops = new ComponentEmitter();
  if (value.kind === "derived") value.compute(ops, out);
  else ops.map("copy", out, 0);
  return ops.program;
}

/** Packed copies of a product's right operands, as derived values. Undefined unless all are matrices of the model. */
function packedWeightsOf({ b }: GemmOp) {
  const ops = new ComponentEmitter();
  const format = "float32";
  const packed = b.flatMap((source) => {
    if (isPacked(source) || source.shape.length > 2) return [];
    const value = modelValueOf(source);
    if (value?.kind !== "parameter" && value?.kind !== "derived") return [];
    const { offset, shape, strides } = source;
    const name = `packed ${nameOf(value)} ${offset} ${shape} ${strides}`;
    const data = ops.derived(value.source, name, [packedLength(format, shape)], (packer, out) =>
      packer.emit({ kind: "pack", out, source, format }),
    );
    return { format, shape, data } as const;
  });
  return packed.length === b.length ? packed : undefined;
}
