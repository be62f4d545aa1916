/** Computes an expression on one tile, a function at a time. src/backend/wasm/interface.ts numbers the tile's operands. */

import { apply } from "./apply.generated";
import { denseMatrixIn } from "./common/copy";
import { storeUpTo } from "./common/tails";
import { Tile, TILE_BYTES } from "./common/tile";
import { Leaf } from "./launch";
import { lowHalf } from "./math/float";
import { ElementType, Expression } from "./structs.generated";

/** The workspace starts with two tiles, and then the expression's numbers in its type. */
const NUMBERS = 2 * TILE_BYTES;
export const EXPRESSION_BYTES = NUMBERS + 128;

/** Of a type that computes. */
@inline
export function sizeOfType(type: ElementType): isize {
  return type == ElementType.float64 ? 8 : 4;
}

/** Stores a leaf's number, converted to `type`. */
@inline
export function storeNumber(to: usize, leaf: Leaf, type: ElementType): usize {
  if (type == ElementType.float32) store<f32>(to, <f32>leaf.value);
  else if (type == ElementType.float64) store<f64>(to, leaf.value);
  else store<i32>(to, <i32>leaf.value);
  return to;
}

/** Starts a tile in the workspace, at the first element of each operand. `Tile.seek` moves it on from there. */
export function startTile(expression: Expression, out: usize, workspace: usize): Tile {
  const tile = changetype<Tile>(workspace), leaves = expression.leavesLength;
  tile.rows = tile.cols = 1;
  tile.operand(0).set(out, 0, 0);
  for (let i = 0; i < leaves; i++) {
    const leaf = expression.leaves(i);
    tile.operand(i + 1).set(leaf.address ? leaf.address : storeNumber(workspace + NUMBERS + 8 * i, leaf, expression.leafType), 0, 0);
  }
  tile.operand(leaves + 1).set(0, 0, 0);
  return tile;
}

@inline
export function applyAs(type: ElementType, tile: Tile, code: i32, out: i32, a: i32, b: i32, c: i32): void {
  if (type == ElementType.float32) apply<f32>(tile, code, out, a, b, c);
  else if (type == ElementType.float64) apply<f64>(tile, code, out, a, b, c);
  else apply<i32>(tile, code, out, a, b, c);
}

/** Stages the leaves and runs the instructions. Operand i has the i-th of the `buffers`, counting from 1. */
export function evaluate(expression: Expression, tile: Tile, buffers: usize): void {
  const type = expression.type, bytes = expression.bufferBytes;
  for (let i = 0; i < expression.leavesLength; i++) tile.stage(i + 1, sizeOfType(expression.leafType), buffers + i * bytes);
  if (expression.leafType != type) return convert(tile, type, expression.leafType);
  for (let i = 0; i < expression.instructionsLength; i++) {
    const instruction = expression.instructions(i);
    if (instruction.out != 0) {
      const result = denseMatrixIn(buffers + (instruction.out - 1) * bytes, tile.cols, sizeOfType(type));
      tile.operand(instruction.out).set(result.address, result.rowStride, result.columnStride);
    }
    applyAs(type, tile, instruction.code, instruction.out, instruction.a, instruction.b, instruction.c);
  }
}

/** Two elements at a time, by way of f64, which holds all three types exactly. */
function convert(tile: Tile, outType: ElementType, inputType: ElementType): void {
  const out = tile.operand(0), input = tile.operand(1);
  const size = sizeOfType(outType), inputStep = 2 * input.columnStride;
  for (let row = 0; row < tile.rows; row++) {
    let to = out.at(row, 0), from = input.at(row, 0);
    for (let left = tile.cols * size; left > 0; left -= 2 * size, to += 2 * size, from += inputStep) {
      let pair = v128.load(from);
      if (inputType == ElementType.float32) pair = lowHalf(pair);
      else if (inputType == ElementType.int32) pair = f64x2.convert_low_i32x4_s(pair);
      if (outType == ElementType.float32) pair = f32x4.demote_f64x2_zero(pair);
      else if (outType == ElementType.int32) pair = i32x4.trunc_sat_f64x2_s_zero(pair);
      storeUpTo(to, pair, min(left, 2 * size));
    }
  }
}
