/** Distinct values and their counts. */

import { checkInteger, checkOptions } from "../../../base/checks.js";
import { ARRAY_TYPES } from "../../../base/dtype.js";
import { ShapeError } from "../../../base/errors.js";
import { broadcastTo, formatShape, sameNumbers, sizeOf, splitAxis, unsqueeze } from "../../../base/layout.js";
import { CHAIN } from "../../../ops/summation.js";
import type { View } from "../../../ops/view.js";
import type { Device } from "../../memory/device.js";
import { Call } from "../call.js";
import { sumDType } from "../promotion.js";
import { emitSort } from "./sort.js";
import { uploaded, valuesForShape } from "./staging.js";

export type UniquePart = "values" | "indexes" | "inverseIndexes" | "counts";

/** Sorts on the backend, and finds the runs of equal values on the host, which has to know how many there are. */
export function unique(device: Device, name: string, input: View, wanted: readonly UniquePart[]): View[] {
  const size = sizeOf(input.shape);
  const sorting = new Call(device, name);
  const needsOrder = wanted.includes("inverseIndexes");
  const outputs = [input.dtype, ...(needsOrder ? ["int32" as const] : [])].map((dtype) =>
    sorting.scratch([size], dtype),
  );
  emitSort(sorting, sorting.reshaped(input), outputs[0], outputs[1]);
  const owned = sorting.finishAll(outputs);
  const call = new Call(device, name);
  try {
    const [sorted, order] = owned.map((view) => valuesForShape(call, view));
    const starts = new Int32Array(size + 1);
    const inverse = new Int32Array(needsOrder ? size : 0);
    let count = 0;
    for (let i = 0; i < size; i++) {
      if (i === 0 || sorted[i] !== sorted[i - 1]) starts[count++] = i;
      if (needsOrder) inverse[order[i]] = count - 1;
    }
    starts[count] = size;
    const forEachRun = (valueAt: (start: number, end: number) => number, dtype = input.dtype) => {
      const data = new ARRAY_TYPES[dtype](count);
      for (let run = 0; run < count; run++) data[run] = valueAt(starts[run], starts[run + 1]);
      return uploaded(call, data);
    };
    const parts = {
      values: () => forEachRun((start) => sorted[start]),
      indexes: () => forEachRun((start) => order[start], "int32"),
      inverseIndexes: () => uploaded(call, inverse, input.shape),
      counts: () => forEachRun((start, end) => end - start, "int32"),
    };
    return call.finishAll(wanted.map((part) => parts[part]()));
  } finally {
    for (const { block } of owned) device.backend.free(block);
  }
}

export function bincount(device: Device, bins: View, options?: { length?: number; weights?: unknown }): View {
  const call = new Call(device, "bincount");
  const { length, weights } = checkOptions(call.name, options, ["length", "weights"]);
  call.integers(bins, "the tensor");
  const terms = weights === undefined ? undefined : call.viewOf(weights);
  if (terms && !sameNumbers(terms.shape, bins.shape)) {
    throw new ShapeError(
      `bincount: the weights have shape ${formatShape(terms.shape)}, not ${formatShape(bins.shape)}`,
    );
  }
  const limit =
    length === undefined
      ? (valuesForShape(call, bins) as Int32Array).reduce((most, bin) => Math.max(most, bin + 1), 0)
      : checkInteger("bincount: length", length, 0);
  const indexes = call.checkIndexes(call.reshaped(bins), limit, 0);
  // One bin may take every weight, so they are added up in the widest float.
  const dtype = terms ? device.widestFloat : "int32";
  const source = terms
    ? call.reshaped(call.input(terms, dtype))
    : broadcastTo(call.constant(Int32Array.of(1)), indexes.shape);
  const addUp = (rows: View, count: number) => {
    const sums = call.map("copy", call.scratch([count], dtype), 0);
    call.emit({ kind: "scatterRows", out: unsqueeze(sums, 1), source: unsqueeze(source, 1), indexes: rows, add: true });
    return sums;
  };
  if (!terms) return call.finish(addUp(indexes, limit));
  if (dtype === "float64") return call.finish(call.input(addUp(indexes, limit), sumDType(call, [terms], undefined)));
  // Long float32 sums drift, so the weights take turns among several sums for each bin.
  const lanes = Math.ceil(indexes.shape[0] / Math.max(limit, CHAIN)) || 1;
  const turns = call.constant(new Int32Array(indexes.shape[0]).map((_, i) => i % lanes));
  const partial = addUp(call.map("mulAdd", call.scratch(indexes.shape, "int32"), indexes, lanes, turns), limit * lanes);
  return call.finish(call.reduce("sum", call.scratch([limit]), [splitAxis(partial, 0, [limit, lanes])]));
}
