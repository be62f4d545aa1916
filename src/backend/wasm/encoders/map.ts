import { bytesPerElement, type DType } from "../../../base/dtype.js";
import { isContiguous, sizeOf } from "../../../base/layout.js";
import type { MapFunction, MapOp } from "../../../ops/op.js";
import { type Axis, axesOf, coalesce, inMemoryOrder } from "../../axes.js";
import type { CommandWriter } from "../commands.js";
import { ElementType, Kernel, MAP_TILE_ELEMENTS, MapCode } from "../protocol.js";
import { byteStrides, countTiles, tileAxes, writeNest } from "./nest.js";

/** The width of a tile when an input has to be transposed. */
const TRANSPOSING_WIDTH = 128;

/** Staging pads each row, so a tile has no more than this many. */
const MAX_HEIGHT = MAP_TILE_ELEMENTS / 16;

const COSTS: Partial<Record<MapFunction, number>> = { exp: 6, log: 8, tanh: 8, sigmoid: 8, sin: 24, cos: 24, pow: 48 };

/** Small maps are so frequent that the contiguous case allocates nothing. */
export function encodeMap(op: MapOp, commands: CommandWriter): void {
  const size = sizeOf(op.out.shape);
  if (size === 0) return;
  let contiguous = isContiguous(op.out);
  for (let i = 0; contiguous && i < op.inputs.length; i++) {
    const input = op.inputs[i];
    contiguous = typeof input === "number" || isContiguous(input);
  }
  // An op this small is never shared, whatever it costs.
  const cost = size < 512 ? 1 : (COSTS[op.fn] ?? 1);
  if (contiguous) writeOperands(op, commands.begin(Kernel.MapContiguous, size, cost));
  else encodeStrided(op, size * cost, commands);
}

function writeOperands({ fn, out, inputs }: MapOp, commands: CommandWriter): void {
  const type = ElementType[out.dtype];
  const first = inputs[0];
  const inputType = typeof first === "number" || first.dtype === out.dtype ? type : ElementType[first.dtype];
  commands.int(MapCode[fn] | (type << 8) | (inputType << 16) | (inputs.length << 24)).address(out);
  for (let i = 0; i < inputs.length; i++) {
    const input = inputs[i];
    if (typeof input === "number") writeNumber(input, out.dtype, commands.int(0));
    else commands.address(input);
  }
}

const double = new DataView(new ArrayBuffer(8));

/** Eight bytes, with no alignment. */
function writeNumber(value: number, dtype: DType, commands: CommandWriter): void {
  if (dtype === "float32") commands.f32(value).int(0);
  else if (dtype === "int32") commands.int(Math.min(Math.max(value, -(2 ** 31)), 2 ** 31 - 1)).int(0);
  else {
    double.setFloat64(0, value, true);
    commands.int(double.getInt32(0, true)).int(double.getInt32(4, true));
  }
}

/** Tiles follow the output's order in memory. If an input is dense along another axis, that one gives their rows. */
function encodeStrided(op: MapOp, cost: number, commands: CommandWriter): void {
  const { out, inputs } = op;
  const axes = coalesce(inMemoryOrder(axesOf(out.shape, [out, ...inputs].map(byteStrides)), 0));
  const columns = axes[axes.length - 1];
  const crosses = (axis: Axis) =>
    inputs.some((input, i) => {
      const size = typeof input === "number" ? 0 : bytesPerElement(input.dtype);
      return axis.strides[i + 1] === size && Math.abs(columns.strides[i + 1]) > size;
    });
  const crossing = axes.find(crosses);
  const rows = crossing ?? axes.at(-2);
  const widest = crossing ? Math.max(TRANSPOSING_WIDTH, MAP_TILE_ELEMENTS / crossing.length) : MAP_TILE_ELEMENTS;
  const width = Math.min(columns.length, Math.floor(widest));
  const nest = tileAxes(axes, rows, Math.min(Math.floor(MAP_TILE_ELEMENTS / width), MAX_HEIGHT), columns, width);
  const tiles = countTiles(nest);
  writeOperands(op, commands.begin(Kernel.MapStrided, tiles, ((crossing ? 3 : 1) * cost) / tiles));
  writeNest(nest, commands);
}
