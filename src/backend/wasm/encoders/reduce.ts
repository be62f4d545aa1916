import { LimitError } from "../../../base/errors.js";
import { rowMajorStrides, sizeOf } from "../../../base/layout.js";
import { type Axis, axesOf, coalesce, inMemoryOrder } from "../../../ops/axes.js";
import { type ReduceOp, reducedView } from "../../../ops/defs/reduce.js";
import { linearize } from "../../../ops/expression.js";
import type { LaunchWriter } from "../launches.js";
import { REDUCE_TILE_SIDE, SCRATCH_BYTES, TOTAL_BYTES } from "../protocol.js";
import { Kernel, type Nest, ReduceCode, writeReduce } from "../structs.generated.js";
import { expressionOf, SMALL_TILE, type TileSize, tileOperand } from "./expression.js";
import { byteStrides, countTiles, tileAxes } from "./nest.js";

const LARGE_TILE: TileSize = { elements: 1 << 15, bufferBytes: 12 << 15 };

/** Positions are int32. Only a view that repeats elements can have more. */
export const MAX_REDUCED_ELEMENTS = 2 ** 31 - 1;

/** The most elements of a row, and of a column, that are summed in their own type: 64 additions in each lane. */
const ROW_RUN = 1024;
const COLUMN_RUN = 256;

/** Long reductions are divided until there are this many items. It must not depend on the number of threads. */
const ENOUGH_ITEMS = 32;

interface Tiling {
  readonly kept: Nest;
  readonly reduced: Nest;
  /** Whether a tile is reduced down its columns, or else along its rows. */
  readonly down: boolean;
  /** The most outputs that a tile has. */
  readonly outputs: number;
}

export function encodeReduce(op: ReduceOp, launches: LaunchWriter): void {
  const { fn, out, alpha, beta } = op;
  const code = linearize(op.inputs);
  const input = reducedView(op);
  const { shape, dtype } = input;
  const rank = out.shape.length;
  const length = sizeOf(shape.slice(rank));
  if (length > MAX_REDUCED_ELEMENTS) {
    throw new LimitError(`Cannot reduce ${length} elements to one value; the limit is ${MAX_REDUCED_ELEMENTS}`);
  }
  const tile = code.instructions.length > 0 ? SMALL_TILE : LARGE_TILE;
  const strides = [out, ...code.leaves].map(byteStrides);
  const positions = fn === "argmin" || fn === "argmax" ? rowMajorStrides(shape) : [];
  // The first view's layout decides the order of the loops.
  const leader = tileOperand(code, code.leaves.indexOf(input));
  const { kept, reduced, down, outputs } = chooseTiling(
    coalesce(inMemoryOrder(axesOf(shape, strides, 0, rank), leader)),
    length === 0 ? [] : coalesce(inMemoryOrder(axesOf(shape, [...strides, positions], rank), leader)),
    leader,
    tile.elements,
    (length) => isWorthTransposing(fn, length),
  );

  const outputTiles = countTiles(kept);
  const tiles = length === 0 ? 0 : countTiles(reduced);
  const worthwhile = (outputs * length) / LARGE_TILE.elements;
  const fitting = SCRATCH_BYTES / (outputTiles * outputs * TOTAL_BYTES);
  const parts = Math.max(1, Math.floor(Math.min(tiles, worthwhile, fitting, ENOUGH_ITEMS / outputTiles)));
  const expression = expressionOf(code, dtype, dtype, tile, false);
  const [a, b = a] = code.results.map((register) => tileOperand(code, register));
  const parameters = {
    out,
    code: ReduceCode[fn],
    alpha,
    beta,
    expression,
    a,
    b,
    kept,
    reduced,
    down,
    tiles,
    parts,
    outputs,
  };
  writeReduce(launches.begin(Kernel.reduce[dtype], outputTiles * parts, (outputs * (length + 16)) / parts), parameters);
  if (parts > 1) writeReduce(launches.begin(Kernel.reduceJoin[dtype], outputTiles, outputs * parts), parameters);
}

/** As measured. A position is the dearest thing to find along a row, and a sum the cheapest. Rows of 3 transpose slowly. */
function isWorthTransposing(fn: ReduceOp["fn"], rowLength: number): boolean {
  if (fn === "argmin" || fn === "argmax") return rowLength <= 32;
  return rowLength <= 4 && (rowLength !== 3 || fn === "min" || fn === "max");
}

/** A tile's columns are the axis along which the input is densest, whether that is kept or reduced. */
function chooseTiling(
  kept: readonly Axis[],
  reduced: readonly Axis[],
  input: number,
  elements: number,
  transposes: (rowLength: number) => boolean,
): Tiling {
  const spacing = (axis?: Axis) => Math.abs(axis?.strides[input] ?? 0) || Infinity;
  const [lastKept, last, beforeLast] = [kept.at(-1), reduced.at(-1), reduced.at(-2)];
  const tiling = (down: boolean, rows?: Axis, columns?: Axis): Tiling => {
    const width = Math.min(columns?.length ?? 1, down ? REDUCE_TILE_SIDE : ROW_RUN);
    const tallest = down ? COLUMN_RUN : REDUCE_TILE_SIDE;
    const height = Math.min(rows?.length ?? 1, tallest, Math.floor(elements / width));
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
  // Short rows are transposed, so that each lane of a vector reduces one.
  const isShort =
    !beforeLast &&
    transposes(last.length) &&
    last.length <= Math.min(elements / REDUCE_TILE_SIDE, lastKept?.length ?? 0);
  return isShort ? tiling(true, last, lastKept) : tiling(false, lastKept, last);
}
