/**
 * A component is a layer: it turns input rows into output rows, and derivatives back again. It never
 * touches numbers. It emits ops, so it is written once for all backends, and what the compiler needs to
 * know about it (what backward reads, whether it can work in place) is read off those ops.
 */

import type { HostMatrix } from "../../../base/host-matrix.js";
import type { Shape } from "../../../base/layout.js";
import type { ProgramBuilder } from "../../../ops/builder.js";
import type { View } from "../../../ops/view.js";
import type { RowIndexes } from "../../base/indexes.js";

/** A matrix or a vector of weights. Two that have the same typed array are the same parameter. */
export type Parameter = HostMatrix | Float32Array;

/** Whether the components that behave differently in training do so. Only a trainer heeds a file's `test-mode`. */
export interface Mode {
  /** In training, batch-norm normalises by the statistics of the rows at hand, and not by the stored ones. */
  readonly batchNorm: "test" | "train";
  /** In training, dropout and every other component that has random masks draws them. */
  readonly dropout: "test" | "train";
}

/** A program builder that also knows the model's memory. */
export interface Emitter extends ProgramBuilder {
  /** The backend's copy, read-only. As gemm's `b`, any view of it is packed ahead of time. */
  parameter(parameter: Parameter): View;
  /** Where the parameter's derivative accumulates: add to it. */
  gradient(parameter: Parameter): View;
  /**
   * A float32 value that depends on parameters alone. `compute` writes it, using only the emitter that it
   * is given, and runs again only when parameters change. The value is known by `source` and `name`.
   */
  derived(source: Parameter, name: string, shape: Shape, compute: (ops: Emitter, out: View) => void): View;
  /** Numbers in [0, 1), fresh on every run. */
  uniform(shape: Shape): View;
}

/**
 * Which input rows each output row uses, for a component that reads other frames than its own. Inputs that cannot be
 * computed have no entry.
 */
export interface RowLinks {
  /** The entries from `starts[i]` up to `starts[i + 1]` belong to output row i. */
  readonly starts: Int32Array;
  /** For each entry, the row of the input matrix. */
  readonly rows: Int32Array;
  /** For each entry, which of the component's inputs it is, such as the position of a TDNN's time offset. */
  readonly slots: Int32Array;
}

/**
 * The rows on which a command applies a component. They come in any order, and sequences may differ in their frames.
 */
export interface ComponentRows {
  /** What each output row is. */
  readonly indexes: RowIndexes;
  /** Absent if input row i simply gives output row i. */
  readonly links?: RowLinks;
}

/** Views are float32 matrices with unit stride along a row, but rows need not be adjacent. */
export interface ForwardContext {
  readonly ops: Emitter;
  readonly mode: Mode;
  readonly rows: ComponentRows;
  /** Read-only. It may be `output` itself, if the ops emitted for separate views would still be right then. */
  readonly input: View;
  /** To be overwritten in full. */
  readonly output: View;
}

/** Scratch views that forward keeps for backward, such as a dropout mask. */
export type Memo = Readonly<Record<string, View>>;

/** `input` and `output` are forward's, and read-only. Each stays in memory only if an op reads it. */
export interface BackwardContext extends ForwardContext {
  readonly memo: Memo;
  /** Read-only. It may be `inputDeriv` itself, on the same terms as in forward. */
  readonly outputDeriv: View;
  /** To be overwritten in full; absent if nobody needs it. */
  readonly inputDeriv?: View;
  /** Whether to add to the gradients of the parameters. */
  readonly update: boolean;
}

/**
 * Names one input row of the same sequence. An output row can be computed if all its required inputs
 * can; if it has inputs but requires none, if any can.
 */
export type InputVisitor = (t: number, x: number, required: boolean) => void;

/** A layer, which one or more nodes of a network apply. Components come from model files and configs. */
export interface Component {
  /** Its key in the network's `components`. */
  readonly name: string;
  /** Kaldi's name for the type, such as "TdnnComponent". */
  readonly type: string;
  /** The columns of an input row. */
  readonly inputDim: number;
  /** The columns of an output row. */
  readonly outputDim: number;
  /** What training updates, by names such as "weights" and "bias". Absent or empty for a fixed component. */
  readonly parameters?: Readonly<Record<string, Parameter>>;
  /** @internal Names the inputs of the output row at (t, x). Absent if that is just the row with the same index. */
  visitInputs?(t: number, x: number, visit: InputVisitor): void;
  /** @internal */
  // biome-ignore lint/suspicious/noConfusingVoidType: most components keep nothing, and should not have to say so
  forward(context: ForwardContext): Memo | void;
  /** @internal */
  backward(context: BackwardContext): void;
}

/** What the compiler and the runtime need of a layer. Which views an op touches must not depend on the rows. */
export type Behaviour = Omit<Component, "name" | "type">;

export function parameterShape(parameter: Parameter): Shape {
  return parameter instanceof Float32Array ? [parameter.length] : [parameter.rows, parameter.cols];
}

export function parameterData(parameter: Parameter): Float32Array {
  return parameter instanceof Float32Array ? parameter : parameter.data;
}

/** A component's parameters by name, each as one flat array. */
export function parametersOf({ parameters = {} }: Component): [name: string, values: Float32Array][] {
  return Object.entries(parameters).map(([name, parameter]) => [name, parameterData(parameter)]);
}
