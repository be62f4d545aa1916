import { copyWithBytes } from "./bytes";
import { copyMatrix, denseMatrixIn } from "./common/copy";
import { RUN_BYTES, Tile, TILE_BYTES } from "./common/tile";
import { applyAs, evaluate, EXPRESSION_BYTES, sizeOfType, startTile, storeNumber } from "./expression";
import { Leaf } from "./launch";
import { ElementType, SimpleMap, TiledMap } from "./structs.generated";

const PIECE_LENGTH = 1 << 14;

/** An item is one element. */
export function simpleMap(p: SimpleMap, start: i32, end: i32, workspace: usize): void {
  const tile = changetype<Tile>(workspace), size = sizeOfType(p.type);
  for (tile.rows = 1; start < end; start += tile.cols) {
    tile.cols = min(end - start, PIECE_LENGTH);
    tile.operand(0).set(p.out + start * size, 0, size);
    locate(p, p.a, tile, 1, start);
    if (p.arity > 1) locate(p, p.b, tile, 2, start);
    if (p.arity > 2) locate(p, p.c, tile, 3, start);
    applyAs(p.type, tile, p.code, 0, 1, 2, 3);
  }
}

@inline
function locate(p: SimpleMap, leaf: Leaf, tile: Tile, operand: i32, start: i32): void {
  const size = sizeOfType(p.type), buffer = changetype<usize>(tile) + TILE_BYTES + RUN_BYTES * operand;
  if (leaf.address) {
    tile.operand(operand).set(leaf.address + start * size, 0, size);
  } else {
    tile.operand(operand).set(storeNumber(buffer, leaf, p.type), 0, 0);
    tile.stage(operand, size, buffer);
  }
}

/** An item is one tile. An output whose rows are not dense is staged, in a buffer before the others. */
export function tiledMap(p: TiledMap, start: i32, end: i32, workspace: usize): void {
  const destination = changetype<Tile>(workspace + TILE_BYTES).operand(0), size = sizeOfType(p.expression.type);
  const staging = workspace + EXPRESSION_BYTES, buffers = staging + p.expression.bufferBytes;
  for (let index = start; index < end; index++) {
    const tile = startTile(p.expression, p.out, workspace), out = tile.operand(0);
    tile.seek(p.nest, index);
    if (p.expression.type == ElementType.uint8 || p.expression.leafType == ElementType.uint8) {
      copyWithBytes(tile, p.expression.type, p.expression.leafType, staging);
      continue;
    }
    if (out.columnStride == size) {
      evaluate(p.expression, tile, buffers);
      continue;
    }
    destination.set(out.address, out.rowStride, out.columnStride);
    const staged = denseMatrixIn(staging, tile.cols, size);
    out.set(staged.address, staged.rowStride, size);
    evaluate(p.expression, tile, buffers);
    copyMatrix(destination, staged, tile.rows, tile.cols, size);
  }
}
