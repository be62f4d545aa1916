/** Copies from uint8, to it, or both. They go a line at a time: gathered if it is strided, converted, and scattered. */

import { copyLine } from "./common/copy";
import { Tile } from "./common/tile";
import { sizeOfType } from "./expression";
import { ElementType } from "./structs.generated";

/** A tile with shorter rows, such as one of pixels by channels, goes down its columns. */
const SHORT_ROW = 16;

/** The longest line of a tile, in float64. */
const LINE_BYTES = 8 << 14;

/** Copies the tile's operand 1 to its output. */
export function copyWithBytes(tile: Tile, toType: ElementType, fromType: ElementType, buffers: usize): void {
  const out = tile.operand(0), input = tile.operand(1);
  const toSize: isize = toType == ElementType.uint8 ? 1 : sizeOfType(toType);
  const fromSize: isize = fromType == ElementType.uint8 ? 1 : sizeOfType(fromType);
  const down = tile.cols < SHORT_ROW && tile.rows > tile.cols, count = down ? tile.rows : tile.cols, lines = down ? tile.cols : tile.rows;
  const toStep = down ? out.rowStride : out.columnStride, fromStep = down ? input.rowStride : input.columnStride;
  for (let line = 0; line < lines; line++) {
    const to = down ? out.at(0, line) : out.at(line, 0);
    let from = down ? input.at(0, line) : input.at(line, 0);
    if (toType == fromType) {
      moveLine(to, toStep, from, fromStep, count, 1);
      continue;
    }
    if (fromStep != fromSize) {
      moveLine(buffers, fromSize, from, fromStep, count, fromSize);
      from = buffers;
    }
    // Four elements are converted at a time, so the last few go by way of the buffer.
    const direct = toStep == toSize ? count & ~3 : 0, rest = buffers + LINE_BYTES;
    convertLine(to, toType, from, fromType, direct);
    convertLine(rest, toType, from + direct * fromSize, fromType, count - direct);
    moveLine(to + direct * toStep, toStep, rest, toSize, count - direct, toSize);
  }
}

function moveLine(to: usize, toStep: isize, from: usize, fromStep: isize, count: i32, size: isize): void {
  if (size == 8) copyLine<f64>(to, toStep, from, fromStep, count);
  else if (size == 4) copyLine<f32>(to, toStep, from, fromStep, count);
  else if (toStep == 1 && fromStep == 1) memory.copy(to, from, count);
  else if (toStep == 1 && fromStep == 0) memory.fill(to, load<u8>(from), count);
  else copyLine<u8>(to, toStep, from, fromStep, count);
}

function convertLine(to: usize, toType: ElementType, from: usize, fromType: ElementType, count: i32): void {
  if (fromType == ElementType.uint8) widen(to, toType, from, count);
  else narrow(to, from, fromType, count);
}

function widen(to: usize, type: ElementType, from: usize, count: i32): void {
  for (const end = from + count; from < end; from += 4, to += 16) {
    const words = i32x4.extend_low_i16x8_u(v128.load8x8_u(from));
    if (type == ElementType.float32) v128.store(to, f32x4.convert_i32x4_s(words));
    else if (type == ElementType.int32) v128.store(to, words);
    else {
      v128.store(to, f64x2.convert_low_i32x4_s(words));
      v128.store(to, f64x2.convert_low_i32x4_s(i64x2.shuffle(words, words, 1, 1)), 16);
      to += 16;
    }
  }
}

/** Adding 2²³, or 2⁵², rounds a small float to an integer in its lowest bits. `pmax` makes NaN 0. */
function narrow(to: usize, from: usize, type: ElementType, count: i32): void {
  for (const end = to + count; to < end; to += 4, from += 16) {
    let words = v128.load(from);
    if (type == ElementType.float32) {
      const clamped = f32x4.pmin(f32x4.pmax(f32x4.splat(0), words), f32x4.splat(255));
      words = v128.and(f32x4.add(clamped, f32x4.splat(8388608)), i32x4.splat(255));
    } else if (type == ElementType.float64) {
      from += 16;
      words = i32x4.shuffle(roundedPair(words), roundedPair(v128.load(from)), 0, 2, 4, 6);
    }
    const halves = i16x8.narrow_i32x4_s(words, words);
    v128.store32_lane(to, i8x16.narrow_i16x8_u(halves, halves), 0);
  }
}

@inline
function roundedPair(pair: v128): v128 {
  return f64x2.add(f64x2.pmin(f64x2.pmax(f64x2.splat(0), pair), f64x2.splat(255)), f64x2.splat(4503599627370496));
}
