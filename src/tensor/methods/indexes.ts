/** The index lists of the row family. They are checked before anything is written. */

import { checkArray, checkInteger, isInt32 } from "../../base/checks.js";
import { describe } from "../../base/describe.js";
import { ArgumentError, ShapeError } from "../../base/errors.js";
import { formatShape, sameNumbers } from "../../base/layout.js";
import type { View } from "../../ops/view.js";
import { refOf } from "../memory/storage-ref.js";
import type { Call } from "./call.js";
import { isList } from "./host-data.js";

/** Positions along an axis, where −1 means none. */
export type Indexes = readonly number[] | Int32Array;

/** A position along an axis, or arrays of them to any depth. A negative one counts from the end. */
export type NestedIndexes = number | Int32Array | Uint32Array | readonly NestedIndexes[];

/** Pairs of integers: an array of `[a, b]`, or an `Int32Array` of a, b, a, b, … */
export type IndexPairs = readonly (readonly number[])[] | Int32Array;

function checkCount(call: string, found: number, count: number, items: string): void {
  if (found !== count) throw new ShapeError(`${call} needs ${count} ${items}, not ${found}`);
}

/** A copy of `count` indexes, each from −1 to limit − 1. Those of a tensor are checked and copied by the call's first op. */
export function checkIndexes(call: Call, indexes: unknown, count: number, limit: number): Int32Array | View {
  if (!refOf(indexes)) return checkHostIndexes(call.name, indexes, count, limit);
  const view = call.integers(call.viewOf(indexes), "a tensor of indexes");
  if (!sameNumbers(view.shape, [count])) {
    throw new ShapeError(`${call.name} needs ${count} indexes, not shape ${formatShape(view.shape)}`);
  }
  return call.checkIndexes(view, limit);
}

function checkHostIndexes(call: string, indexes: unknown, count: number, limit: number): Int32Array {
  if (!isList(indexes)) {
    throw new ArgumentError(`${call}: indexes must be an array, an Int32Array or a tensor, not ${describe(indexes)}`);
  }
  checkCount(call, indexes.length, count, "indexes");
  const checked = new Int32Array(count);
  for (let i = 0; i < count; i++) {
    const index = indexes[i];
    const fits = typeof index === "number" && isInt32(index) && index >= -1 && index < limit;
    checked[i] = fits ? index : checkInteger(`${call}: index ${i}`, index, -1, limit - 1);
  }
  return checked;
}

function flatPairs(call: string, pairs: IndexPairs, count: number): Int32Array {
  if (pairs instanceof Int32Array) {
    checkCount(call, pairs.length / 2, count, "pairs");
    return pairs.slice();
  }
  checkCount(call, checkArray(`${call}: the pairs`, pairs).length, count, "pairs");
  const flat = new Int32Array(2 * count);
  for (let i = 0; i < flat.length; i++) {
    const pair = pairs[i >> 1];
    const value = pair?.length === 2 ? pair[i & 1] : undefined;
    if (typeof value !== "number" || !isInt32(value))
      throw new ArgumentError(`${call}: pair ${i >> 1} must be two integers`);
    flat[i] = value;
  }
  return flat;
}

/** A flat copy of `count` pairs (matrix, row). A pair with −1 in either place names no row, and becomes (−1, −1). */
export function checkRowPairs(
  call: string,
  pairs: IndexPairs,
  count: number,
  rowCounts: readonly number[],
): Int32Array {
  const flat = flatPairs(call, pairs, count);
  for (let i = 0; i < count; i++) {
    const [matrix, row] = [flat[2 * i], flat[2 * i + 1]];
    if (matrix !== -1 && !(row >= -1 && row < rowCounts[matrix])) {
      checkInteger(`${call}: the matrix of pair ${i}`, matrix, -1, rowCounts.length - 1);
      checkInteger(`${call}: the row of pair ${i}`, row, -1, rowCounts[matrix] - 1);
    }
    if (matrix === -1 || row === -1) flat[2 * i] = flat[2 * i + 1] = -1;
  }
  return flat;
}

/** A flat copy of `count` ranges (start, end) within 0 to `limit`. As in Kaldi, (−1, −1) is an empty one. */
export function checkRanges(call: string, ranges: IndexPairs, count: number, limit: number): Int32Array {
  const flat = flatPairs(call, ranges, count);
  for (let i = 0; i < count; i++) {
    const [start, end] = [flat[2 * i], flat[2 * i + 1]];
    if (!(start >= 0 && start <= end && end <= limit) && !(start === -1 && end === -1)) {
      throw new ArgumentError(
        `${call}: range ${i}, [${start}, ${end}], must run forwards and lie within 0 to ${limit}`,
      );
    }
  }
  return flat;
}
