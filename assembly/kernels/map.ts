import { copyMatrix, denseMatrixIn } from "./common/copy";
import { Tile, TILE_BYTES } from "./common/tile";
import { evaluate, EXPRESSION_BYTES, sizeOfType, startTile } from "./expression";
import { ContiguousMap, StridedMap } from "./structs.generated";

/** An item is one element. */
export function mapContiguous(p: ContiguousMap, start: i32, end: i32, workspace: usize): void {
  for (; start < end; start += min(end - start, p.tileElements)) {
    const tile = startTile(p.expression, p.out, true, start, workspace);
    tile.cols = min(end - start, p.tileElements);
    evaluate(p.expression, tile, workspace + EXPRESSION_BYTES);
  }
}

/** An item is one tile. An output whose rows are not dense is staged, in a buffer before the others. */
export function mapStrided(p: StridedMap, start: i32, end: i32, workspace: usize): void {
  const destination = changetype<Tile>(workspace + TILE_BYTES).operand(0), size = sizeOfType(p.expression.type);
  const staging = workspace + EXPRESSION_BYTES, buffers = staging + p.expression.bufferBytes;
  for (let index = start; index < end; index++) {
    const tile = startTile(p.expression, p.out, false, 0, workspace), out = tile.operand(0);
    tile.seek(p.nest, index);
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
