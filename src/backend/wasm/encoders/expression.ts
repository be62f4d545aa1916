import type { DType } from "../../../base/dtype.js";
import type { Code } from "../../../ops/expression.js";
import { ElementType, type Expression, MapCode } from "../structs.generated.js";

/** How large tiles may be, and the room that staging one of their operands takes, with its padding. */
export interface TileSize {
  readonly elements: number;
  readonly bufferBytes: number;
}

/** For expressions with intermediate results, which should stay in the first-level cache. */
export const SMALL_TILE: TileSize = { elements: 1 << 11, bufferBytes: (40 << 10) + 256 };

/** The operand of a tile that stands for a register. interface.ts gives their order. */
export function tileOperand({ leaves }: Code, register: number): number {
  return register + (register < leaves.length ? 1 : 2);
}

/** With `writesOut`, the last result goes to the tile's output. */
export function expressionOf(code: Code, leafType: DType, type: DType, tile: TileSize, writesOut: boolean): Expression {
  const instructions = code.instructions.map(({ fn, inputs, out }, index) => {
    const [a, b = a, c = a] = inputs.map((register) => tileOperand(code, register));
    const isLast = index === code.instructions.length - 1;
    return { code: MapCode[fn], out: writesOut && isLast ? 0 : tileOperand(code, out), a, b, c };
  });
  const { leaves } = code;
  return { leafType: typeCode(leafType), type: typeCode(type), leaves, instructions, bufferBytes: tile.bufferBytes };
}

/** Looking a code up by name would take a good part of a small op's time. */
export function typeCode(dtype: DType): ElementType {
  if (dtype === "float32") return ElementType.float32;
  return dtype === "float64" ? ElementType.float64 : dtype === "int32" ? ElementType.int32 : ElementType.uint8;
}
