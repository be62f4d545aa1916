import { bytesPerElement } from "../../../base/dtype.js";
import { isContiguous, sizeOf } from "../../../base/layout.js";
import { type Axis, axesOf, coalesce, inMemoryOrder } from "../../../ops/axes.js";
import { inputDTypeOf, type MapOp } from "../../../ops/defs/map.js";
import { ELEMENTWISE } from "../../../ops/elementwise.js";
import { type Leaf, linearize } from "../../../ops/expression.js";
import type { View } from "../../../ops/view.js";
import type { LaunchWriter } from "../launches.js";
import { Kernel, MapCode, type Nest, writeSimpleMap, writeTiledMap } from "../structs.generated.js";
import { expressionOf, SMALL_TILE, type TileSize, typeCode } from "./expression.js";
import { byteStrides, countTiles, tileAxes } from "./nest.js";

const LARGE_TILE: TileSize = { elements: 1 << 14, bufferBytes: 12 << 14 };

/** The width of a tile when an input has to be transposed. */
const TRANSPOSING_WIDTH = 128;

/** Staging pads each row, so a tile counts as at least this wide. */
const NARROWEST = 16;

/** Looking these up in objects would be a good part of a small map's time. */
const FUNCTIONS = new Map(
  Object.entries(ELEMENTWISE).map(([fn, { cost = 1 }]) => [fn, { code: MapCode[fn as MapOp["fn"]], cost }]),
);

export function encodeMap(op: MapOp, launches: LaunchWriter): void {
  const size = sizeOf(op.out.shape);
  if (size === 0) return;
  const simple = isSimple(op) && FUNCTIONS.get(op.fn);
  if (!simple) {
    encodeTiled(op, size, launches);
    return;
  }
  const { out } = op;
  const inputs = op.inputs as readonly Leaf[];
  writeSimpleMap(launches.begin(Kernel.simpleMap, size, simple.cost), {
    out,
    type: typeCode(out.dtype),
    code: simple.code,
    arity: inputs.length,
    a: inputs[0],
    // Reading past the end of an array is slow.
    b: inputs.length > 1 ? inputs[1] : undefined,
    c: inputs.length > 2 ? inputs[2] : undefined,
  });
}

/** Whether it is one function of numbers and of contiguous views that have the dtype of `out`, which computes. */
function isSimple({ out, inputs }: MapOp): boolean {
  for (let i = 0; i < inputs.length; i++) {
    const input = inputs[i] as Leaf;
    // A nested expression has no dtype, so it fails this test too.
    if (typeof input !== "number" && (input.dtype !== out.dtype || !isContiguous(input))) return false;
  }
  return out.dtype !== "uint8" && isContiguous(out);
}

function encodeTiled(op: MapOp, size: number, launches: LaunchWriter): void {
  const { out } = op;
  const code = linearize([op]);
  const tile = code.instructions.length > 1 ? SMALL_TILE : LARGE_TILE;
  const { nest, transposes } = chooseTiling(out, code.leaves, tile.elements);
  const tiles = countTiles(nest);
  const cost = code.instructions.reduce((sum, { fn }) => sum + (ELEMENTWISE[fn].cost ?? 1), 0);
  launches.begin(Kernel.tiledMap, tiles, ((transposes ? 3 : 1) * size * cost) / tiles);
  writeTiledMap(launches, { out, expression: expressionOf(code, inputDTypeOf(op), out.dtype, tile, true), nest });
}

/** Tiles follow the output's order in memory. If an input is dense along another axis, that one gives their rows. */
function chooseTiling(out: View, inputs: readonly Leaf[], elements: number): { nest: Nest; transposes: boolean } {
  const axes = coalesce(inMemoryOrder(axesOf(out.shape, [out, ...inputs].map(byteStrides)), 0));
  // A single element has no axis.
  const columns = axes.at(-1) ?? { length: 1, strides: [] };
  const crosses = (axis: Axis) =>
    inputs.some((input, i) => {
      const size = typeof input === "number" ? 0 : bytesPerElement(input.dtype);
      return axis.strides[i + 1] === size && Math.abs(columns.strides[i + 1]) > size;
    });
  const crossing = axes.find(crosses);
  // Where all fits in the cache, the order does not matter, and the longest axis makes the fewest tiles.
  const outer = axes.slice(0, -1);
  if (sizeOf(out.shape) <= elements) outer.sort((a, b) => a.length - b.length);
  const rows = crossing ?? outer.at(-1);
  const widest = crossing ? Math.max(TRANSPOSING_WIDTH, elements / crossing.length) : elements;
  const width = Math.min(columns.length, Math.floor(widest));
  const height = Math.floor(elements / Math.max(width, NARROWEST));
  return { nest: tileAxes(axes, rows, height, columns, width), transposes: crossing !== undefined };
}
