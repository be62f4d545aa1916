import { lanes } from "./common/simd";
import { copyBlock } from "./common/copy-block";
import { packInt8 } from "./gemm/int8";
import { PANEL_BYTES } from "./gemm/micro";
import { Pack } from "./structs.generated";

/** The columns in a panel. */
@inline
export function panelWidth<T>(): i32 {
  return 2 * lanes<T>();
}

/** An item is one panel. `T` is the type of `out`, which for int8 is i32. */
export function pack<T>(p: Pack, start: i32, end: i32, workspace: usize): void {
  if (isFloat<T>()) packFloats<T>(p, start, end);
  else packInt8(p, start, end);
}

function packFloats<T>(p: Pack, start: i32, end: i32): void {
  const source = p.source, first = start * panelWidth<T>();
  const columns = min(source.columns, end * panelWidth<T>()) - first;
  const to = p.out.address + start * source.rows * PANEL_BYTES;
  packPanels<T>(to, source.at(0, first), source.rowStride, source.columnStride, source.rows, columns);
}

/** Contiguous rows are read this many at a time, so that memory sees a few steady streams. */
const ROWS_AT_ONCE = 8;

/** Lays `depth` rows out as panels, one after another, with zeros after the last column. */
export function packPanels<T>(to: usize, from: usize, rowStride: isize, columnStride: isize, depth: i32, columns: i32): void {
  const width = panelWidth<T>();
  const panelBytes = depth * PANEL_BYTES;
  const wholePanels = columns / width;
  let panel = 0;
  if (columnStride == sizeof<T>()) {
    for (let i = 0; i < depth; i += ROWS_AT_ONCE) {
      packRows(to + i * PANEL_BYTES, panelBytes, from + i * rowStride, rowStride, min(ROWS_AT_ONCE, depth - i), wholePanels);
    }
    panel = wholePanels;
  }
  for (; panel * width < columns; panel++) {
    const target = to + panel * panelBytes;
    if (panel == wholePanels) memory.fill(target, 0, panelBytes);
    const source = from + panel * width * columnStride;
    copyBlock<T>(target, PANEL_BYTES, sizeof<T>(), source, rowStride, columnStride, depth, min(width, columns - panel * width));
  }
}

function packRows(to: usize, panelBytes: isize, from: usize, rowStride: isize, rows: i32, panels: i32): void {
  for (; panels > 0; panels--, to += panelBytes, from += PANEL_BYTES) {
    for (let target = to, source = from, i = rows; i > 0; i--, target += PANEL_BYTES, source += rowStride) {
      v128.store(target, v128.load(source));
      v128.store(target, v128.load(source, 16), 16);
    }
  }
}
