import { LimitError } from "../../../base/errors.js";
import { rowMajorStrides, sizeOf } from "../../../base/layout.js";
import type { ReduceOp } from "../../../ops/op.js";
import { type Axis, axesOf, coalesce, inMemoryOrder } from "../../axes.js";
import type { CommandWriter } from "../commands.js";
import {
  ElementType,
  Kernel,
  REDUCE_TILE_ELEMENTS,
  REDUCE_TILE_SIDE,
  ReduceCode,
  SCRATCH_BYTES,
  TOTAL_BYTES,
} from "../protocol.js";
import { byteStrides, countTiles, type TiledAxis, tileAxes, writeNest } from "./nest.js";

/** Positions are int32. Only a view that repeats elements can have more. */
export const MAX_REDUCED_ELEMENTS = 2 ** 31 - 1;

/** The most elements of a row, and of a column, that are summed in their own type: 64 additions in each lane. */
const ROW_RUN = 1024;
const COLUMN_RUN = 256;

/** Long reductions are divided until there are this many items. It must not depend on the number of threads. */
const ENOUGH_ITEMS = 32;

/** The operand whose layout decides the order of the loops. */
const INPUT = 1;

interface Tiling {
  readonly kept: readonly TiledAxis[];
  readonly reduced: readonly TiledAxis[];
  /** Whether a tile is reduced down its columns, or else along its rows. */
  readonly down: boolean;
  /** The most outputs that a tile has. */
  readonly outputs: number;
}

export function encodeReduce({ fn, out, inputs, alpha, beta }: ReduceOp, commands: CommandWriter): void {
  const [a, b] = inputs;
  const rank = out.shape.length;
  const length = sizeOf(a.shape.slice(rank));
  if (sizeOf(out.shape) === 0) return;
  if (length > MAX_REDUCED_ELEMENTS) {
    throw new LimitError(`Cannot reduce ${length} elements to one value; the limit is ${MAX_REDUCED_ELEMENTS}`);
  }
  const strides = [out, a, b].map(byteStrides);
  const positions = fn === "argmin" || fn === "argmax" ? rowMajorStrides(a.shape) : [];
  const { kept, reduced, down, outputs } = chooseTiling(
    coalesce(inMemoryOrder(axesOf(a.shape, strides, 0, rank), INPUT)),
    length === 0 ? [] : coalesce(inMemoryOrder(axesOf(a.shape, [...strides, positions], rank), INPUT)),
  );

  const outputTiles = countTiles(kept);
  const tiles = length === 0 ? 0 : countTiles(reduced);
  const worthwhile = (outputs * length) / REDUCE_TILE_ELEMENTS;
  const fitting = SCRATCH_BYTES / (outputTiles * outputs * TOTAL_BYTES);
  const parts = Math.max(1, Math.floor(Math.min(tiles, worthwhile, fitting, ENOUGH_ITEMS / outputTiles)));
  const write = (kernel: Kernel, items: number, cost: number) => {
    commands.begin(kernel, items, cost).f64(alpha).f64(beta).int(ReduceCode[fn]).int(ElementType[a.dtype]);
    commands.address(out).address(a).address(b).int(Number(down)).int(tiles).int(parts).int(outputs);
    writeNest(kept, commands);
    writeNest(reduced, commands);
  };
  write(Kernel.Reduce, outputTiles * parts, (outputs * (length + 16)) / parts);
  if (parts > 1) write(Kernel.ReduceJoin, outputTiles, outputs * parts);
}

/** A tile's columns are the axis along which the input is densest, whether that is kept or reduced. */
function chooseTiling(kept: readonly Axis[], reduced: readonly Axis[]): Tiling {
  const spacing = (axis?: Axis) => Math.abs(axis?.strides[INPUT] ?? 0) || Infinity;
  const [lastKept, last, beforeLast] = [kept.at(-1), reduced.at(-1), reduced.at(-2)];
  const tiling = (down: boolean, rows?: Axis, columns?: Axis): Tiling => {
    const width = Math.min(columns?.length ?? 1, down ? REDUCE_TILE_SIDE : ROW_RUN);
    const tallest = down ? COLUMN_RUN : REDUCE_TILE_SIDE;
    const height = Math.min(rows?.length ?? 1, tallest, Math.floor(REDUCE_TILE_ELEMENTS / width));
    return {
      kept: tileAxes(kept, rows, height, columns, width),
      reduced: tileAxes(reduced, rows, height, columns, width),
      down,
      outputs: rows === lastKept ? height : columns === lastKept ? width : 1,
    };
  };
  if (!last || spacing(lastKept) < spacing(last)) return tiling(true, last, lastKept);
  // Where two axes are reduced, every row or column of a tile goes to the same output; the longer runs are better.
  if (beforeLast && spacing(beforeLast) <= spacing(lastKept)) {
    return tiling(last.length < Math.min(beforeLast.length, 64), beforeLast, last);
  }
  return tiling(false, lastKept, last);
}
