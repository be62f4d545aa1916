import { ElementType, MAP_TILE_ELEMENTS, MapCode } from "../src/backend/wasm/protocol";
import { copyMatrix, denseMatrixIn } from "./copy";
import * as fn from "./map-functions";
import { lowHalf } from "./math/float";
import { storeUpTo } from "./tails";
import { Nest, Tile, TILE_BYTES, vectorStep } from "./tile";

/** Room to stage one operand of a tile, with its padding. */
const BUFFER_BYTES = 12 * MAP_TILE_ELEMENTS;

/** Followed by the inputs, each an address, or 0 and then the 8 bytes of a number. A strided map ends with a nest. */
@unmanaged
class MapParameters {
  /** A `MapCode` and two `ElementType`. */
  code: u8;
  outType: u8;
  inputType: u8;
  arity: u8;
  out: usize;
}

@inline
function sizeOfType(type: ElementType): isize {
  return type == ElementType.float64 ? 8 : 4;
}

function sweep<T, F>(tile: Tile): void {
  const f = changetype<F>(0);
  const out = tile.operand(0), first = tile.operand(1), second = tile.operand(2), third = tile.operand(3);
  const aStep = vectorStep(first), bStep = vectorStep(second), cStep = vectorStep(third);
  const bytes = <isize>(tile.cols * sizeof<T>());
  for (let row = 0; row < tile.rows; row++) {
    let to = out.at(row, 0), a = first.at(row, 0), b: usize = 0, c: usize = 0;
    if (!isDefined(f.unary)) b = second.at(row, 0);
    if (isDefined(f.ternary)) c = third.at(row, 0);
    for (let left = bytes; left > 0; left -= 16, to += 16, a += aStep, b += bStep, c += cStep) {
      if (isDefined(f.unary)) storeUpTo(to, f.unary<T>(v128.load(a)), left);
      else if (isDefined(f.binary)) storeUpTo(to, f.binary<T>(v128.load(a), v128.load(b)), left);
      else storeUpTo(to, f.ternary<T>(v128.load(a), v128.load(b), v128.load(c)), left);
    }
  }
}

function apply<T>(code: MapCode, tile: Tile): void {
  switch (code) {
    case MapCode.copy: return sweep<T, fn.Copy>(tile);
    case MapCode.neg: return sweep<T, fn.Neg>(tile);
    case MapCode.abs: return sweep<T, fn.Abs>(tile);
    case MapCode.relu: return sweep<T, fn.Relu>(tile);
    case MapCode.floor: return sweep<T, fn.Floor>(tile);
    case MapCode.add: return sweep<T, fn.Add>(tile);
    case MapCode.sub: return sweep<T, fn.Sub>(tile);
    case MapCode.mul: return sweep<T, fn.Mul>(tile);
    case MapCode.min: return sweep<T, fn.Min>(tile);
    case MapCode.max: return sweep<T, fn.Max>(tile);
    case MapCode.equal: return sweep<T, fn.Equal>(tile);
    case MapCode.notEqual: return sweep<T, fn.NotEqual>(tile);
    case MapCode.less: return sweep<T, fn.Less>(tile);
    case MapCode.lessEqual: return sweep<T, fn.LessEqual>(tile);
    case MapCode.mulAdd: return sweep<T, fn.MulAdd>(tile);
    case MapCode.where: return sweep<T, fn.Where>(tile);
    case MapCode.clamp: return sweep<T, fn.Clamp>(tile);
  }
  if (isFloat<T>()) {
    switch (code) {
      case MapCode.sqrt: return sweep<T, fn.Sqrt>(tile);
      case MapCode.exp: return sweep<T, fn.Exp>(tile);
      case MapCode.log: return sweep<T, fn.Log>(tile);
      case MapCode.sin: return sweep<T, fn.Sin>(tile);
      case MapCode.cos: return sweep<T, fn.Cos>(tile);
      case MapCode.tanh: return sweep<T, fn.Tanh>(tile);
      case MapCode.sigmoid: return sweep<T, fn.Sigmoid>(tile);
      case MapCode.div: return sweep<T, fn.Div>(tile);
      case MapCode.pow: return sweep<T, fn.Pow>(tile);
      case MapCode.sigmoidGradient: return sweep<T, fn.SigmoidGradient>(tile);
      case MapCode.tanhGradient: return sweep<T, fn.TanhGradient>(tile);
    }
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

/** Computes a tile whose output has dense rows. */
function compute(p: MapParameters, tile: Tile, buffers: usize): void {
  for (let i = 1; i <= <i32>p.arity; i++) tile.stage(i, sizeOfType(p.inputType), buffers + i * BUFFER_BYTES);
  if (p.inputType != p.outType) convert(tile, p.outType, p.inputType);
  else if (p.outType == ElementType.float32) apply<f32>(p.code, tile);
  else if (p.outType == ElementType.float64) apply<f64>(p.code, tile);
  else apply<i32>(p.code, tile);
}

/** Points the operands of `tile` at element `first`, taking them as dense. Returns the address after the inputs. */
function locate(p: MapParameters, tile: Tile, first: i32): usize {
  const outSize = sizeOfType(p.outType), inputSize = sizeOfType(p.inputType);
  tile.operand(0).set(p.out + first * outSize, 0, outSize);
  let next = changetype<usize>(p) + offsetof<MapParameters>();
  for (let i = 1; i <= <i32>p.arity; i++) {
    const address = load<usize>(next);
    next += 4;
    if (address != 0) {
      tile.operand(i).set(address + first * inputSize, 0, inputSize);
    } else {
      tile.operand(i).set(next, 0, 0);
      next += 8;
    }
  }
  return next;
}

/** All views are contiguous, and an item is one element. */
export function mapContiguous(parameters: usize, start: i32, end: i32, workspace: usize): void {
  const p = changetype<MapParameters>(parameters);
  const tile = changetype<Tile>(workspace);
  for (tile.rows = 1; start < end; start += tile.cols) {
    tile.cols = min(end - start, MAP_TILE_ELEMENTS);
    locate(p, tile, start);
    compute(p, tile, workspace + TILE_BYTES);
  }
}

/** An item is one tile. */
export function mapStrided(parameters: usize, start: i32, end: i32, workspace: usize): void {
  const p = changetype<MapParameters>(parameters);
  const tile = changetype<Tile>(workspace), destination = changetype<Tile>(workspace + TILE_BYTES).operand(0);
  const buffers = workspace + 2 * TILE_BYTES;
  const size = sizeOfType(p.outType);
  const out = tile.operand(0);
  for (let index = start; index < end; index++) {
    tile.clear();
    changetype<Nest>(locate(p, tile, 0)).seek(tile, index);
    if (out.columnStride == size) {
      compute(p, tile, buffers);
      continue;
    }
    destination.set(out.address, out.rowStride, out.columnStride);
    const staged = denseMatrixIn(buffers, tile.cols, size);
    out.set(staged.address, staged.rowStride, size);
    compute(p, tile, buffers);
    copyMatrix(destination, staged, tile.rows, tile.cols, size);
  }
}
