/** Sorting along an axis, and searching what is sorted. */

import { checkChoice, checkFlag, checkInteger, checkOptions, isInt32 } from "../../../base/checks.js";
import { isInteger } from "../../../base/dtype.js";
import { ShapeError } from "../../../base/errors.js";
import { formatShape, isContiguous, moveAxisLast, narrow, reshape, sizeOf } from "../../../base/layout.js";
import { floatBitsOf } from "../../../ops/defs/search-sorted.js";
import { spareLength } from "../../../ops/defs/sort.js";
import type { View } from "../../../ops/view.js";
import type { Device } from "../../memory/device.js";
import { refOf } from "../../memory/storage-ref.js";
import { Call, OUT, type Out } from "../call.js";
import { checkAxis, MAX_RANK } from "../checks.js";
import { type TensorData, toHostArray } from "../host-data.js";
import type { SearchSortedOptions, SortOptions, TopkOptions } from "../options.js";
import { movedDType, promote } from "../promotion.js";
import { flip } from "../views.js";
import { writeReshaped } from "./staging.js";

const rowsAndColumns = ({ shape }: View) => [sizeOf(shape.slice(0, -1)), shape[shape.length - 1]];

/** Sorts along the last axis, into `values` and perhaps `positions`, which may be any views of the input's shape. */
export function emitSort(call: Call, input: View, values: View, positions?: View, descending = false): void {
  const shape = rowsAndColumns(input);
  const fill = (target: View, write: (rows: View) => void) =>
    writeReshaped(call, target, shape, write, ({ strides }) => strides[1] === 1);
  fill(values, (out) => {
    const emit = (indexes?: View) => {
      const length = spareLength({ out, indexes });
      const spare = length > 0 ? call.scratch([shape[0], length], "int32") : undefined;
      call.emit({ kind: "sort", out, indexes, input: call.reshaped(input, shape), spare, descending });
    };
    if (positions) fill(positions, emit);
    else emit();
  });
}

export function sort(device: Device, name: "sort" | "argsort", input: View, options?: SortOptions & Out): View {
  const { axis = -1, descending, out: target } = checkOptions(name, options, ["axis", "descending", "out"]);
  const at = checkAxis(name, axis, input.shape);
  const call = new Call(device, name);
  const out = call.optionalTarget(target);
  const result = call.result(out, input.shape, name === "sort" ? movedDType(call, [input], out) : "int32");
  const source = moveAxisLast(call.input(input, name === "sort" ? result.dtype : input.dtype), at);
  const moved = moveAxisLast(result, at);
  const [values, positions] = name === "sort" ? [moved] : [call.scratch(source.shape, input.dtype), moved];
  emitSort(call, source, values, positions, checkFlag(`${name}: descending`, descending));
  return call.finish(result);
}

/** The values and their positions. */
export function topk(device: Device, input: View, k: number, options?: TopkOptions): View[] {
  const { axis = -1, largest = true } = checkOptions("topk", options, ["axis", "largest"]);
  const at = checkAxis("topk", axis, input.shape);
  const length = input.shape[at];
  checkInteger("topk: k", k, 0, length);
  checkFlag("topk: largest", largest);
  const call = new Call(device, "topk");
  const dtypes = [input.dtype, "int32" as const];
  const results = dtypes.map((dtype) => call.scratch(input.shape.with(at, k), dtype));
  const [source, values, positions] = [input, ...results].map((view) => moveAxisLast(view, at));
  // A heap of more than a fiftieth of a row is slower than sorting it all.
  if (k > 16 && k > length / 50) {
    // Sorting backwards and reading backwards puts NaN first, and keeps equal values in their order.
    const turn = (view: View) => (largest ? flip(view, -1) : view);
    const sorted = dtypes.map((dtype) => call.scratch(source.shape, dtype));
    emitSort(call, turn(source), sorted[0], sorted[1]);
    const [best, columns] = sorted.map((view) => narrow(turn(view), input.shape.length - 1, 0, k));
    call.map("copy", values, best);
    if (largest) call.map("sub", positions, length - 1, columns);
    else call.map("copy", positions, columns);
  } else {
    const rows = call.reshaped(source, rowsAndColumns(source));
    writeReshaped(call, values, rowsAndColumns(values), (out) =>
      writeReshaped(call, positions, out.shape, (indexes) =>
        call.emit({ kind: "topk", out, indexes, input: rows, largest }),
      ),
    );
  }
  return call.finishAll(results);
}

/** Both in a dtype that holds them exactly. Host numbers meet a float tensor in its own dtype, as in arithmetic. */
function comparable(call: Call, own: View, other: unknown): View[] {
  let given: View;
  if (refOf(other)) given = call.viewOf(other);
  else {
    const integers =
      other instanceof Int32Array || [other].flat(MAX_RANK).every((x) => typeof x === "number" && isInt32(x));
    const dtype = integers || !isInteger(own.dtype) ? promote([own]) : call.device.widestFloat;
    const host = toHostArray(call.device, call.name, other as TensorData, dtype);
    given = call.constant(host.data, host.shape);
  }
  const dtype = promote([own]) === promote([given]) ? promote([own]) : call.device.widestFloat;
  return [own, given].map((view) => call.input(view, dtype));
}

function emitSearch(call: Call, target: View, sorted: View, wanted: View, right: boolean): View {
  const values = call.reshaped(wanted);
  const emit = (out: View) =>
    call.emit({ kind: "searchSorted", out, sorted, values, right, floatBits: floatBitsOf(values) });
  writeReshaped(call, target, values.shape, emit, isContiguous);
  return target;
}

export function searchSorted(device: Device, list: View, values: unknown, options?: SearchSortedOptions & Out): View {
  const call = new Call(device, "searchSorted");
  const { side = "left", out: target } = checkOptions(call.name, options, ["side", "out"]);
  checkChoice("searchSorted: side", side, ["left", "right"]);
  if (list.shape.length !== 1)
    throw new ShapeError(`searchSorted needs a vector, not shape ${formatShape(list.shape)}`);
  const out = call.optionalTarget(target);
  const [sorted, wanted] = comparable(call, list, values);
  return call.finish(emitSearch(call, call.result(out, wanted.shape, "int32"), sorted, wanted, side === "right"));
}

/** An element is in the set if it equals the first member that is not before it. */
export function isin(device: Device, input: View, members: unknown, options?: Out): View {
  const call = new Call(device, "isin");
  const out = call.optionalTarget(checkOptions("isin", options, OUT).out);
  const [elements, set] = comparable(call, input, members);
  const result = call.result(out, input.shape, promote(refOf(members) ? [input, call.viewOf(members)] : [input]));
  const [size, count] = [sizeOf(input.shape), sizeOf(set.shape)];
  if (count === 0) return call.finish(call.map("copy", result, 0));
  const sorted = call.scratch([count], set.dtype);
  emitSort(call, call.reshaped(set), sorted);
  // Leaving the last member out of the search keeps every place inside the set.
  const places = emitSearch(call, call.scratch([size], "int32"), narrow(sorted, 0, 0, count - 1), elements, false);
  const nearest = call.copyRows(call.scratch([size, 1], set.dtype), reshape(sorted, [count, 1]) as View, places);
  const truth = result.dtype === set.dtype ? result : call.scratch(input.shape, set.dtype);
  call.map("equal", truth, elements, reshape(nearest, input.shape) as View);
  return call.finish(call.map("copy", result, truth));
}
