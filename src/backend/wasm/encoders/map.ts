import { bytesPerElement } from "../../../base/dtype.js";
import { isContiguous, sizeOf } from "../../../base/layout.js";
import { type Axis, axesOf, coalesce, inMemoryOrder } from "../../../ops/axes.js";
import { inputDTypeOf, type MapOp } from "../../../ops/defs/map.js";
import { ELEMENTWISE } from "../../../ops/elementwise.js";
import { isApplication, type Leaf, linearize } from "../../../ops/expression.js";
import type { View } from "../../../ops/view.js";
import type { LaunchWriter } from "../launches.js";
import {
  type Instruction,
  Kernel,
  MapCode,
  type Nest,
  writeContiguousMap,
  writeStridedMap,
} from "../structs.generated.js";
import { expressionOf, instructionsOf, SMALL_TILE, type TileSize } from "./expression.js";
import { byteStrides, countTiles, tileAxes } from "./nest.js";

const LARGE_TILE: TileSize = { elements: 1 << 14, bufferBytes: 12 << 14 };

/** The width of a tile when an input has to be transposed. */
const TRANSPOSING_WIDTH = 128;

/** Staging pads each row, so a tile counts as at least this wide. */
const NARROWEST = 16;

interface Body {
  readonly instructions: readonly Instruction[];
  /** Of one element. */
  readonly cost: number;
}

/** One function of its leaves. Small maps are so frequent that these are made ahead of time. */
const SINGLE_FUNCTIONS = new Map<string, Body>(
  Object.entries(ELEMENTWISE).map(([fn, { cost = 1 }]) => [
    fn,
    { instructions: [{ code: MapCode[fn as MapOp["fn"]], out: 0, a: 1, b: 2, c: 3 }], cost },
  ]),
);

export function encodeMap(op: MapOp, launches: LaunchWriter): void {
  if (!op.inputs.some(isApplication)) {
    encodeBody(op, op.inputs as Leaf[], SINGLE_FUNCTIONS.get(op.fn) as Body, LARGE_TILE, launches);
    return;
  }
  const code = linearize([op]);
  const cost = code.instructions.reduce((sum, { fn }) => sum + (ELEMENTWISE[fn].cost ?? 1), 0);
  encodeBody(op, code.leaves, { instructions: instructionsOf(code, true), cost }, SMALL_TILE, launches);
}

function encodeBody(op: MapOp, leaves: readonly Leaf[], body: Body, tile: TileSize, launches: LaunchWriter): void {
  const { out } = op;
  const size = sizeOf(out.shape);
  const expression = expressionOf(leaves, body.instructions, inputDTypeOf(op), out.dtype, tile);
  if (isContiguous(out) && leaves.every(isDense)) {
    launches.begin(Kernel.mapContiguous, size, body.cost);
    writeContiguousMap(launches, { out, expression, tileElements: tile.elements });
    return;
  }
  const { nest, transposes } = chooseTiling(out, leaves, tile.elements);
  const tiles = countTiles(nest);
  launches.begin(Kernel.mapStrided, tiles, ((transposes ? 3 : 1) * size * body.cost) / tiles);
  writeStridedMap(launches, { out, expression, nest });
}

function isDense(leaf: Leaf): boolean {
  return typeof leaf === "number" || isContiguous(leaf);
}

/** Tiles follow the output's order in memory. If an input is dense along another axis, that one gives their rows. */
function chooseTiling(out: View, inputs: readonly Leaf[], elements: number): { nest: Nest; transposes: boolean } {
  const axes = coalesce(inMemoryOrder(axesOf(out.shape, [out, ...inputs].map(byteStrides)), 0));
  const columns = axes[axes.length - 1];
  const crosses = (axis: Axis) =>
    inputs.some((input, i) => {
      const size = typeof input === "number" ? 0 : bytesPerElement(input.dtype);
      return axis.strides[i + 1] === size && Math.abs(columns.strides[i + 1]) > size;
    });
  const crossing = axes.find(crosses);
  const rows = crossing ?? axes.at(-2);
  const widest = crossing ? Math.max(TRANSPOSING_WIDTH, elements / crossing.length) : elements;
  const width = Math.min(columns.length, Math.floor(widest));
  const height = Math.floor(elements / Math.max(width, NARROWEST));
  return { nest: tileAxes(axes, rows, height, columns, width), transposes: crossing !== undefined };
}
