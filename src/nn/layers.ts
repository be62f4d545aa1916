import { checkFlag, checkInteger, checkOptions, checkRange } from "../base/checks.js";
import { ArgumentError } from "../base/errors.js";
import { isContiguous, joinLeadingAxes, select, sizeOf, transpose } from "../base/layout.js";
import { mix32 } from "../base/random.js";
import { apply } from "../ops/expression.js";
import type { PackedMatrix } from "../ops/packed.js";
import type { View } from "../ops/view.js";
import { FloatCall } from "../tensor/float-call.js";
import { checkRef, refOf } from "../tensor/memory/storage-ref.js";
import { draw, integers } from "../tensor/methods/random.js";
import { scoped } from "../tensor/operands.js";
import { PackedWeights } from "../tensor/packed-weights.js";
import { type OutOptions, resultOf, type Tensor } from "../tensor/tensor.js";
import { readIndexes, readParameter, shapeError } from "./checks.js";

/** The options of `linear`. */
export interface LinearOptions extends OutOptions {
  /** A value to add to each output. */
  readonly bias?: Tensor;
}

/** The options of `dropout`. */
export interface SeededDropoutOptions extends OutOptions {
  /**
   * Decides which elements go, alike on every backend. Without one, each call draws anew, compiled or not. An int32
   * tensor of one element is read by the backend, so it can change between the runs of a compiled function.
   */
  readonly seed?: number | Tensor;
  /** If false, the result is a copy of the input; true by default. */
  readonly training?: boolean;
}

/** The right-hand side of `linear`'s product. */
function readWeight(call: FloatCall, weight: Tensor | PackedWeights): View | PackedMatrix {
  if (weight instanceof PackedWeights) {
    if ((weight.layout.format === "float64") !== (call.dtype === "float64")) {
      throw new ArgumentError(`linear: a ${call.dtype} product cannot use ${weight.layout.format} packed weights`);
    }
    return { ...weight.layout, data: checkRef(call.device, "linear", weight, "packed matrix").view };
  }
  const matrix = call.read(weight);
  if (matrix.shape.length !== 2) throw shapeError(call, "the weight", matrix, "[out, in]");
  return transpose(matrix);
}

/** input·weightᵀ + bias, for an `input` of [..., in] and a `weight` of [out, in]. `weight.t().pack()` is faster in its place. */
export function linear(input: Tensor, weight: Tensor | PackedWeights, options?: LinearOptions): Tensor {
  const checked = checkOptions("linear", options, ["bias", "out"]);
  const call = new FloatCall(
    "linear",
    [input, weight instanceof PackedWeights ? undefined : weight, checked.bias],
    checked.out,
  );
  const [x, right] = [call.read(input), readWeight(call, weight)];
  const [inputs, outputs] = right.shape;
  if (x.shape.at(-1) !== inputs) throw shapeError(call, "the input", x, `[..., ${inputs}], as the weight is [out, in]`);
  const given = readParameter(call, "the bias", checked.bias, [outputs]);
  const bias = given && !isContiguous(given) ? call.evaluate([outputs], given) : given;
  return call.returning(x.shape.with(-1, outputs), (out) => {
    const rows = joinLeadingAxes(out) as View;
    call.gemm(rows, [call.reshaped(x, [rows.shape[0], inputs])], [right], { bias });
  });
}

/** The rows of a `weight` of [count, width] that the int32 `indexes` name. The result has their shape, and then the width. */
export function embedding(indexes: Tensor, weight: Tensor, options?: OutOptions): Tensor {
  const call = new FloatCall("embedding", [weight], checkOptions("embedding", options, ["out"]).out);
  const table = call.read(weight);
  if (table.shape.length !== 2) throw shapeError(call, "the weight", table, "[count, width]");
  const rows = call.checkIndexes(readIndexes(call, "the indexes", indexes), table.shape[0], 0);
  return call.returning([...indexes.shape, table.shape[1]], (out) =>
    call.copyRows(joinLeadingAxes(out) as View, table, rows),
  );
}

/** The state of the `uniform` op. */
function stateOf(call: FloatCall, seed: unknown): View {
  if (!refOf(seed)) {
    const number = checkInteger("dropout: seed", seed);
    return call.constant(Int32Array.of(number + mix32(number / 2 ** 32), 0));
  }
  const given = readIndexes(call, "the seed", seed);
  if (sizeOf(given.shape) !== 1) throw new ArgumentError(`dropout: a seed has one element, not ${given.shape[0]}`);
  return call.map("mul", call.scratch([2], "int32"), select(given, 0, 0), call.constant(Int32Array.of(1, 0)));
}

/** Makes each element 0 with probability `p`, and divides the others by 1 − p. */
export function dropout(input: Tensor, p: number, options?: SeededDropoutOptions): Tensor {
  const { seed, training = true, out } = checkOptions("dropout", options, ["seed", "training", "out"]);
  if (seed === undefined && training === true) {
    return scoped("dropout", [input], (device) =>
      dropout(input, p, {
        out,
        seed: resultOf(
          device,
          draw(device, undefined, () => integers(device, [1], { high: 2 ** 31 })),
        ),
      }),
    );
  }
  const call = new FloatCall("dropout", [input], out);
  const x = call.read(input);
  checkRange("dropout: p", p, 0, 1);
  const state = checkFlag("dropout: training", training) ? stateOf(call, seed) : undefined;
  return call.returning(x.shape, (result) => {
    if (!state || p === 0) return void call.assign(result, x);
    const draws = call.scratch(x.shape, "float32");
    call.emit({ kind: "uniform", out: draws, state });
    const kept = apply("lessEqual", Math.fround(p), call.input(draws, call.dtype));
    call.assign(result, apply("mul", x, apply("mul", kept, p < 1 ? 1 / (1 - p) : 0)));
  });
}
