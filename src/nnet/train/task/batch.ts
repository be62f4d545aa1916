import type { Port } from "../../../backend/plan.js";
import { checkInteger, isInt32 } from "../../../base/checks.js";
import { describe } from "../../../base/describe.js";
import type { DType, TypedArray } from "../../../base/dtype.js";
import { ArgumentError, ShapeError } from "../../../base/errors.js";
import { formatShape, type Shape, sameNumbers } from "../../../base/layout.js";
import type { View } from "../../../ops/view.js";
import { refOf } from "../../../tensor/memory/storage-ref.js";
import type { Tensor } from "../../../tensor/tensor.js";
import { ComponentEmitter } from "../../compiler/computation/emitter.js";

/** Several sequences side by side, in t-major order: frame 0 of each, then frame 1 of each, and so on. */
export interface Batch {
  /** How many sequences. Examples that have no time axis are sequences of one frame. */
  readonly sequences: number;
  /** A row of features for each frame, in a `Float32Array`; or with the `tokens` option a token, in an `Int32Array`. */
  readonly input: Float32Array | Int32Array;
  /** A label for each output frame, in an `Int32Array`; or for squared error a row of values, in a `Float32Array`. */
  readonly target: Int32Array | Float32Array;
  /** A row for each sequence, if the network takes i-vectors. */
  readonly ivector?: Float32Array;
  /** @internal For cross-entropy: 1 for each output row that counts, and 0 for the others. */
  readonly scoredRows?: Float32Array;
}

/** A batch whose parts may be tensors, of any engine: [frames, sequences, dim], or [rows, dim]. Labels and tokens have no dim. */
export interface TensorBatch {
  /** How many sequences. */
  readonly sequences: number;
  /** Features, or tokens. */
  readonly input: Batch["input"] | Tensor;
  /** Labels, or rows of values. */
  readonly target: Batch["target"] | Tensor;
  /** A row for each sequence, if the network takes i-vectors. */
  readonly ivector?: Float32Array | Tensor;
}

/** All that a plan depends on. */
export interface BatchShape {
  readonly sequences: number;
  readonly inputFrames: number;
  readonly outputFrames: number;
  /** Whether the batch has `scoredRows`. */
  readonly masked: boolean;
}

/** A port that accepts a part of the batch, or a table made from it. */
export interface BatchPort extends Port {
  values(batch: Batch): TypedArray;
}

/** Builds ops that can read the batch. */
export class BatchEmitter extends ComponentEmitter {
  /** They are served in this order, before any op runs. */
  readonly ports: BatchPort[] = [];

  /** A view that holds `values(batch)` in each run. */
  accept(shape: Shape, dtype: DType, values: BatchPort["values"]): View {
    const view = this.scratch(shape, dtype);
    this.ports.push({ kind: "accept", view, values });
    return view;
  }
}

/** What each row of a part of a batch is: `dim` floats, or one integer below `dim`. */
export interface RowType {
  readonly integer: boolean;
  readonly dim: number;
}

const isTensor = (value: unknown): value is Tensor => refOf(value)?.kind === "tensor";

export function hasNoTensors(batch: Batch | TensorBatch): batch is Batch {
  return ![batch?.input, batch?.target, batch?.ivector].some(isTensor);
}

/** One part of a batch as a typed array. A tensor's shape is checked, since its values alone would hide a wrong layout. */
export async function readPart(
  what: string,
  part: unknown,
  type: RowType | undefined,
  sequences: number,
): Promise<unknown> {
  if (!isTensor(part) || !type) return part;
  const { shape } = part;
  const row = type.integer ? [] : [type.dim];
  const layouts = [row, [checkInteger("A batch's sequences", sequences, 1), ...row]];
  if (shape.length === 0 || !layouts.some((layout) => sameNumbers(shape.slice(1), layout))) {
    const [flat, framed] = layouts.map((layout, i) => `[${[i ? "frames" : "rows", ...layout].join(", ")}]`);
    throw new ShapeError(`A batch's ${what} must have shape ${framed} or ${flat}, not ${formatShape(shape)}`);
  }
  if (!type.integer) return part.read({ dtype: "float32" });
  const values = await part.read();
  const at = values.findIndex((value) => !isInt32(value));
  if (at >= 0) throw new ArgumentError(`A batch's ${what} must be integers, but has ${values[at]} at position ${at}`);
  return new Int32Array(values);
}

/** Checks one part of a batch, and gives its length in frames. */
export function countFrames(what: string, values: unknown, { integer, dim }: RowType, sequences: number): number {
  checkInteger("A batch's sequences", sequences, 1);
  const type = integer ? Int32Array : Float32Array;
  if (!(values instanceof type)) {
    throw new ArgumentError(`A batch's ${what} must be ${describe(new type())}, not ${describe(values)}`);
  }
  const frames = values.length / (sequences * (integer ? 1 : dim));
  if (!Number.isInteger(frames) || frames === 0) {
    const row = integer ? "" : ` of dimension ${dim}`;
    throw new ShapeError(
      `A batch's ${what} has ${values.length} values, which are not whole frames${row} for ${sequences} sequences`,
    );
  }
  for (let i = 0; i < values.length; i++) {
    if (integer ? values[i] >= 0 && values[i] < dim : Number.isFinite(values[i])) continue;
    const expected = integer ? `from 0 to ${dim - 1}` : "finite";
    throw new ArgumentError(`A batch's ${what} must be ${expected}, but has ${values[i]} at position ${i}`);
  }
  return frames;
}
