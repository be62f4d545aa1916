/**
 * Reductions work in two levels. Vectors of the input's type reduce a short run, and its result is merged
 * into an f64 total, so that rounding errors do not grow with the length. A position is found only once a
 * run is known to hold a new extreme, by searching that run again.
 */

import { REDUCE_TILE_SIDE, SCRATCH_ADDRESS, TOTAL_BYTES } from "../../src/backend/wasm/protocol";
import { copyBytes, copyLine, Matrix } from "./common/copy";
import { lanes } from "./common/simd";
import { fillPast } from "./common/tails";
import { Tile, TILE_BYTES, vectorStep } from "./common/tile";
import { evaluate, EXPRESSION_BYTES, startTile } from "./expression";
import { Reduce, ReduceCode } from "./structs.generated";

/** Where things lie in the workspace. */
const TOTALS = EXPRESSION_BYTES;
const RUN_RESULTS = TOTALS + REDUCE_TILE_SIDE * TOTAL_BYTES;
const BUFFERS = RUN_RESULTS + REDUCE_TILE_SIDE * 8;

@inline
function findsPositions(p: Reduce): bool {
  return p.code == ReduceCode.argmin || p.code == ReduceCode.argmax;
}

/** −1 for the minima, 1 for the maxima, and 0 for the sums. */
@inline
function directionOf(p: Reduce): i32 {
  if (p.code == ReduceCode.min || p.code == ReduceCode.argmin) return -1;
  return <i32>(p.code == ReduceCode.max || p.code == ReduceCode.argmax);
}

@unmanaged
class Total {
  value: f64;
  /** Unsigned, so that −1 is after all others. */
  position: u32;
}

@inline
function totalAt(totals: usize, index: i32): Total {
  return changetype<Total>(totals + index * TOTAL_BYTES);
}

@unmanaged
class Sum {
  @inline get direction(): i32 { return 0; }
  @inline term<T>(a: usize, b: usize): v128 { return v128.load(a); }
}

@unmanaged
class Dot {
  @inline get direction(): i32 { return 0; }
  @inline term<T>(a: usize, b: usize): v128 { return v128.mul<T>(v128.load(a), v128.load(b)); }
}

@unmanaged
class SquaredDistance {
  @inline get direction(): i32 { return 0; }
  @inline term<T>(a: usize, b: usize): v128 {
    const difference = v128.sub<T>(v128.load(a), v128.load(b));
    return v128.mul<T>(difference, difference);
  }
}

@unmanaged
class Least {
  @inline get direction(): i32 { return -1; }
  @inline term<T>(a: usize, b: usize): v128 { return v128.load(a); }
}

@unmanaged
class Greatest {
  @inline get direction(): i32 { return 1; }
  @inline term<T>(a: usize, b: usize): v128 { return v128.load(a); }
}

@inline
function identity<T>(direction: i32): T {
  if (direction == 0) return <T>0;
  if (isFloat<T>()) return <T>(direction > 0 ? -Infinity : Infinity);
  return <T>(direction > 0 ? i32.MIN_VALUE : i32.MAX_VALUE);
}

@inline
function combine<T>(direction: i32, x: v128, y: v128): v128 {
  return direction == 0 ? v128.add<T>(x, y) : direction > 0 ? v128.max<T>(x, y) : v128.min<T>(x, y);
}

/** Combines the terms of four vectors, which lie `aStep` and `bStep` apart. */
@inline
function combineFour<T, F>(f: F, a: usize, aStep: isize, b: usize, bStep: isize): v128 {
  const near = combine<T>(f.direction, f.term<T>(a, b), f.term<T>(a + aStep, b + bStep));
  const far = combine<T>(f.direction, f.term<T>(a + 2 * aStep, b + 2 * bStep), f.term<T>(a + 3 * aStep, b + 3 * bStep));
  return combine<T>(f.direction, near, far);
}

@inline
function merged<T>(direction: i32, total: f64, value: f64): f64 {
  if (direction != 0) return direction > 0 ? max(total, value) : min(total, value);
  return isFloat<T>() ? total + value : <f64>(<i32>total + <i32>value);
}

/** Equality under which NaN is itself. */
@inline
function same<T>(x: T, y: T): bool {
  return x == y || (x != x && y != y);
}

/** Whether `value`, found at `position`, beats the extreme so far. Of equal values the earlier wins. */
@inline
function displaces(direction: i32, total: Total, value: f64, position: u32): bool {
  if (same(value, total.value)) return position < total.position;
  return value != value || (direction > 0 ? value > total.value : value < total.value);
}

/** The index of the first `value` in a run that is known to hold one. */
function search<T>(value: T, from: usize, stride: isize, count: i32): i32 {
  let index = 0;
  if (stride == <isize>sizeof<T>() && value == value) {
    const wanted = v128.splat<T>(value);
    while (index + lanes<T>() < count && !v128.any_true(v128.eq<T>(v128.load(from + index * stride), wanted))) {
      index += lanes<T>();
    }
  }
  while (index + 1 < count && !same(load<T>(from + index * stride), value)) index++;
  return index;
}

/** Merges `value`, the extreme of row or column `run` of the tile, and its position into `total`. */
function mergePosition<T>(p: Reduce, total: Total, value: T, tile: Tile, run: i32): void {
  // The operand after the leaves is not in memory: its "address" counts row-major positions.
  const a = tile.operand(p.a), positions = tile.operand(p.expression.leavesLength + 1);
  const row = p.down ? 0 : run, column = p.down ? run : 0;
  if (!displaces(directionOf(p), total, <f64>value, positions.at(row, column))) return;
  const position = p.down
    ? positions.at(search<T>(value, a.at(0, run), a.rowStride, tile.rows), run)
    : positions.at(run, search<T>(value, a.at(run, 0), a.columnStride, tile.cols));
  if (!displaces(directionOf(p), total, <f64>value, position)) return;
  total.value = <f64>value;
  total.position = position;
}

/** Leaves the result of each row at `results`. */
function reduceRows<T, F>(tile: Tile, first: Matrix, second: Matrix, results: usize): void {
  const f = changetype<F>(0);
  const neutral = v128.splat<T>(identity<T>(f.direction));
  const aStep = vectorStep(first), bStep = vectorStep(second);
  for (let row = 0; row < tile.rows; row++) {
    let a = first.at(row, 0), b = second.at(row, 0), left = <isize>(tile.cols * sizeof<T>());
    let result = neutral;
    for (; left >= 64; left -= 64, a += 4 * aStep, b += 4 * bStep) {
      result = combine<T>(f.direction, result, combineFour<T, F>(f, a, aStep, b, bStep));
    }
    for (; left > 0; left -= 16, a += aStep, b += bStep) {
      result = combine<T>(f.direction, result, fillPast(f.term<T>(a, b), left, neutral));
    }
    result = combine<T>(f.direction, result, v128.shuffle<u64>(result, result, 1, 0));
    if (sizeof<T>() == 4) result = combine<T>(f.direction, result, v128.shuffle<u32>(result, result, 1, 0, 3, 2));
    v128.store_lane<T>(results + row * sizeof<T>(), result, 0);
  }
}

/** Leaves the result of each column at `results`. */
function reduceColumns<T, F>(tile: Tile, first: Matrix, second: Matrix, results: usize): void {
  const f = changetype<F>(0);
  const aStep = vectorStep(first), bStep = vectorStep(second), aDown = first.rowStride, bDown = second.rowStride;
  const end = results + tile.cols * sizeof<T>();
  for (let to = results; to < end; to += 16) v128.store(to, v128.splat<T>(identity<T>(f.direction)));
  let row = 0;
  for (; row + 4 <= tile.rows; row += 4) {
    for (let to = results, a = first.at(row, 0), b = second.at(row, 0); to < end; to += 16, a += aStep, b += bStep) {
      v128.store(to, combine<T>(f.direction, v128.load(to), combineFour<T, F>(f, a, aDown, b, bDown)));
    }
  }
  for (; row < tile.rows; row++) {
    for (let to = results, a = first.at(row, 0), b = second.at(row, 0); to < end; to += 16, a += aStep, b += bStep) {
      v128.store(to, combine<T>(f.direction, v128.load(to), f.term<T>(a, b)));
    }
  }
}

/** Replaces the extreme of each column, at `results`, by the first row that holds it. Any NaN is an extreme. */
function findRows<T>(tile: Tile, input: Matrix, results: usize): void {
  const last = tile.rows - 1, down = input.rowStride, step = vectorStep(input);
  for (let to = results, end = to + tile.cols * sizeof<T>(), bottom = input.at(last, 0); to < end; to += 16, bottom += step) {
    const extremes = v128.load(to);
    let found = extremes;
    for (let row = last, from = bottom; row >= 0; row--, from -= down) {
      const x = v128.load(from);
      found = v128.bitselect(i32x4.splat(row), found, v128.or(v128.eq<T>(x, extremes), v128.ne<T>(x, x)));
    }
    v128.store(to, found);
  }
}

@inline
function reduceRuns<T, F>(p: Reduce, tile: Tile, results: usize): void {
  if (p.down) reduceColumns<T, F>(tile, tile.operand(p.a), tile.operand(p.b), results);
  else reduceRows<T, F>(tile, tile.operand(p.a), tile.operand(p.b), results);
}

/** Reduces each run of a tile, and returns the address of the results. */
function reduceTile<T>(p: Reduce, tile: Tile, workspace: usize): usize {
  const results = workspace + RUN_RESULTS;
  const direction = directionOf(p);
  evaluate(p.expression, tile, workspace + BUFFERS);
  if (direction < 0) reduceRuns<T, Least>(p, tile, results);
  else if (direction > 0) reduceRuns<T, Greatest>(p, tile, results);
  else if (p.code == ReduceCode.sum) reduceRuns<T, Sum>(p, tile, results);
  else if (p.code == ReduceCode.dot) reduceRuns<T, Dot>(p, tile, results);
  else if (isFloat<T>()) reduceRuns<T, SquaredDistance>(p, tile, results);
  return results;
}

/** Merges the results of a tile's runs into the totals of its outputs. If there is one output, all runs go to it. */
function mergeRuns<T>(p: Reduce, tile: Tile, results: usize, totals: usize): void {
  const runs = p.down ? tile.cols : tile.rows, direction = directionOf(p);
  const step = <i32>(p.outputs > 1), findsPosition = findsPositions(p);
  for (let run = 0; run < runs; run++) {
    const total = totalAt(totals, run * step);
    const value = load<T>(results + run * sizeof<T>());
    if (findsPosition) mergePosition<T>(p, total, value, tile, run);
    else total.value = merged<T>(direction, total.value, <f64>value);
  }
}

/** The tile of outputs number `index`. It has one row or one column. */
function outputTile(p: Reduce, index: i32, workspace: usize): Tile {
  const tile = startTile(p.expression, p.out, workspace);
  tile.seek(p.kept, index);
  return tile;
}

@inline
function outputStride(p: Reduce, outputs: Tile): isize {
  return p.down ? outputs.operand(0).columnStride : outputs.operand(0).rowStride;
}

function storeTotals<T>(p: Reduce, outputs: Tile, totals: usize): void {
  const out = outputs.operand(0), stride = outputStride(p, outputs);
  const alpha = p.alpha, beta = p.beta, findsPosition = findsPositions(p);
  for (let i = 0, count = outputs.rows * outputs.cols, to = out.address; i < count; i++, to += stride) {
    const total = totalAt(totals, i);
    if (findsPosition) store<u32>(to, total.position);
    else store<T>(to, <T>(beta == 0 ? alpha * total.value : alpha * total.value + beta * <f64>load<T>(to)));
  }
}

@inline
function partialTotals(p: Reduce, item: i32): usize {
  return SCRATCH_ADDRESS + item * p.outputs * TOTAL_BYTES;
}

function reducePart<T>(p: Reduce, item: i32, workspace: usize): void {
  const outputs = outputTile(p, item / p.parts, workspace);
  if (p.tiles == 1 && p.outputs > 1 && (p.down || !findsPositions(p)) && p.alpha == 1 && p.beta == 0) {
    // Each run is a whole reduction. For short ones, totals would cost more than the work.
    const count = outputs.rows * outputs.cols, to = outputs.operand(0).address, stride = outputStride(p, outputs);
    outputs.seek(p.reduced, 0);
    const results = reduceTile<T>(p, outputs, workspace);
    if (!findsPositions(p)) return copyLine<T>(to, stride, results, sizeof<T>(), count);
    findRows<T>(outputs, outputs.operand(p.a), results);
    return copyLine<i32>(to, stride, results, sizeof<T>(), count);
  }
  const totals = p.parts > 1 ? partialTotals(p, item) : workspace + TOTALS;
  const neutral = <f64>identity<T>(directionOf(p));
  for (let i = 0, count = p.outputs; i < count; i++) {
    totalAt(totals, i).value = neutral;
    totalAt(totals, i).position = u32.MAX_VALUE;
  }
  const tile = changetype<Tile>(workspace + TILE_BYTES);
  const tilesInPart = (p.tiles + p.parts - 1) / p.parts;
  const first = (item % p.parts) * tilesInPart;
  for (let index = first; index < min(first + tilesInPart, p.tiles); index++) {
    copyBytes(changetype<usize>(tile), changetype<usize>(outputs), TILE_BYTES);
    tile.seek(p.reduced, index);
    mergeRuns<T>(p, tile, reduceTile<T>(p, tile, workspace), totals);
  }
  if (p.parts == 1) storeTotals<T>(p, outputs, totals);
}

function joinParts<T>(p: Reduce, index: i32, workspace: usize): void {
  const totals = partialTotals(p, index * p.parts);
  for (let part = 1; part < p.parts; part++) {
    for (let i = 0; i < p.outputs; i++) {
      const total = totalAt(totals, i), partial = totalAt(totals, part * p.outputs + i);
      if (displaces(directionOf(p), total, partial.value, partial.position)) total.position = partial.position;
      total.value = merged<T>(directionOf(p), total.value, partial.value);
    }
  }
  storeTotals<T>(p, outputTile(p, index, workspace), totals);
}

/** An item is one part of the reductions of one tile of outputs. If there are several parts, `reduceJoin` follows. */
export function reduce<T>(p: Reduce, start: i32, end: i32, workspace: usize): void {
  for (let item = start; item < end; item++) reducePart<T>(p, item, workspace);
}

/** An item is one tile of outputs. */
export function reduceJoin<T>(p: Reduce, start: i32, end: i32, workspace: usize): void {
  for (let item = start; item < end; item++) joinParts<T>(p, item, workspace);
}
