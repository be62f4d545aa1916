import { checkFlag, checkInteger, checkOptions } from "../base/checks.js";
import { describe } from "../base/describe.js";
import { ArgumentError, ShapeError } from "../base/errors.js";
import { narrow, select } from "../base/layout.js";
import { refOf } from "./memory/storage-ref.js";
import { Call } from "./methods/call.js";
import { checkRank } from "./methods/checks.js";
import { resultDType } from "./methods/promotion.js";
import { type OutOptions, resultOf, type Tensor } from "./tensor.js";

/** The options of `replicate`. */
export interface ReplicateOptions extends OutOptions {
  /** Whether each column starts where the one before it ends, so that all the leftovers are at the end. */
  readonly packed?: boolean;
}

/**
 * Cuts a stream of s items into `batchSize` stretches and sets them side by side, as the columns of a copy of
 * shape [⌊s / batchSize⌋, batchSize, …]. Column i starts at item round(i·s / batchSize), as in the Torch language
 * model that this call is named after: 0 … 10 in two columns gives 0 … 4 and 6 … 10.
 */
export function replicate(stream: Tensor, batchSize: number, options?: ReplicateOptions): Tensor {
  const device = refOf(stream)?.device;
  if (!device) throw new ArgumentError(`replicate needs a tensor, not ${describe(stream)}`);
  const { packed, out: target } = checkOptions("replicate", options, ["packed", "out"]);
  checkFlag("replicate: packed", packed);
  const call = new Call(device, "replicate");
  const view = call.viewOf(stream);
  if (view.shape.length === 0) throw new ShapeError("replicate needs a stream with at least one axis");
  checkRank("replicate", view.shape.length + 1);
  const [length, ...itemShape] = view.shape;
  const rows = Math.floor(length / checkInteger("replicate: batchSize", batchSize, 1));
  const out = call.optionalTarget(target);
  const result = call.result(out, [rows, batchSize, ...itemShape], resultDType(call, [view], out));
  const items = call.input(view);
  for (let column = 0; rows > 0 && column < batchSize; column++) {
    const start = packed ? column * rows : Math.round((column * length) / batchSize);
    call.map("copy", select(result, 1, column), narrow(items, 0, start, rows));
  }
  return resultOf(device, call.finish(result), options);
}
