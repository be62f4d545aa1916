/**
 * The loops round the micro-kernels of out = Σ a·b, blocked as in BLIS. From the outside in:
 *
 *     tile    mc rows by nc columns of out, whose sums live in the workspace or in `out` itself
 *     tap     one of the products that are added up
 *     slab    kc rows of b, which stay in the second-level cache
 *     strip   four rows of a, which stay in the first-level cache
 *     panel   two vectors' width of the slab's columns; the micro-kernel loops over these
 *
 * Operands are read in place whenever that is as fast: a if its rows are contiguous, and b if it is packed already,
 * or has too few rows of a to pay for packing. With packed weights and 7 to 128 rows, the last two loops change
 * places: see `stream`. docs/kernels.md has a table of the cases.
 */

import { PLAIN_CHAINS } from "../../../src/backend/wasm/protocol";
import { CHAIN } from "../../../src/ops/summation";
import { addRow, carry } from "../common/carry";
import { copyBlock } from "../common/copy-block";
import { finish } from "./epilogue";
import { int8Product } from "./int8";
import { fourRows, fourRowsPacking, inPieces, oneRow, PANEL_BYTES, stripsByPanel, TURN_DEPTH, twoRows } from "./micro";
import { packPanels, panelWidth } from "../pack";
import { Gemm, Tap } from "../structs.generated";
import { evenStep, Slab, wholeChains } from "./slab";
import { smallProduct } from "./small";
import { MOST_ROWS_BY_COLUMNS, rowsByColumns } from "./transposed";

/** With at most this many rows, fetching b takes about as long as using it, so slabs are shaped to read it in long runs. */
const FEW_ROWS = 32;

/** With at most this many rows, a separate pass to pack b would cost too much, so the first strip packs as it multiplies. */
const MOST_ROWS_PACKED_IN_PASSING = 96;

/** `stream` needs two strips. With more rows than this range, waiting for b is too small a part of the time to matter. */
const FEWEST_STREAMED_ROWS = 7;
const MOST_STREAMED_ROWS = 128;

/** `stream` reads its block of a again for each panel, so that must stay in the second-level cache. */
const STREAMED_A_BYTES = 192 << 10;

/** Rows of a that are copied together when they are not contiguous: a cache line's worth. */
const BAND = 16;

const SLAB_BYTES = 256 << 10;
const SUMS_BYTES = 512 << 10;
const MAX_KC = 1024;
/** The depth at which four panels fill a slab. It needs an a that is read in place: a copy of a band would not fit. */
const MAX_STREAMED_KC = 2048;

// The workspace. It starts with the current `Slab`, and ends with the epilogue's eight spare rows.
const SUMS: usize = 64;
/** A compensated sum (common/carry.ts) keeps its high part this far after its low one, so each has half the room. */
const CARRIED: isize = SUMS_BYTES / 2;
const PACKED_B: usize = SUMS + SUMS_BYTES;
const PACKED_A: usize = PACKED_B + SLAB_BYTES;
const SPARE: usize = PACKED_A + BAND * MAX_KC * sizeof<f64>();

/** The items of a batch are those of each product in turn. */
export function gemm<T>(p: Gemm, start: i32, end: i32, workspace: usize): void {
  const items = p.itemsPerProduct;
  for (let product = start / items; product * items < end; product++) {
    const first = max(start - product * items, 0), last = min(end - product * items, items);
    const top = first * p.itemRows, bottom = p.itemRows ? min(p.out.rows, last * p.itemRows) : p.out.rows;
    const left = first * p.itemColumns, right = p.itemRows ? p.out.columns : min(p.out.columns, last * p.itemColumns);
    if (p.small) smallProduct<T>(p, product, top, bottom, left, right);
    else if (sizeof<T>() == 4 && p.int8) int8Product(p, product, top, bottom, left, right, workspace);
    else blockedProduct<T>(p, product, top, bottom, left, right, workspace);
  }
}

function blockedProduct<T>(p: Gemm, product: i32, top: i32, bottom: i32, left: i32, right: i32, workspace: usize): void {
  const m = bottom - top;
  const carries = p.chains > PLAIN_CHAINS;
  const kc = carries ? min(chooseKc<T>(p, m), CHAIN) : chooseKc<T>(p, m);
  const room = carries ? <i32>CARRIED : SUMS_BYTES;
  // Few rows need room twice: for the sums, and for a chain that is not finished.
  const widest = m > FEW_ROWS ? 32 : room / (2 * FEW_ROWS * <i32>PANEL_BYTES);
  const panels = min(widest, (SLAB_BYTES / <i32>PANEL_BYTES / kc) & -4);
  const nc = evenStep(right - left, panels * panelWidth<T>(), 4 * panelWidth<T>());
  const sumsStride = nc * <i32>sizeof<T>();
  const mc = m <= FEW_ROWS ? m : evenStep(m, (room / sumsStride) & -4, 4);
  const slab = changetype<Slab>(workspace);
  slab.product = product;
  for (let column = left, columns = 0; column < right; column += columns) {
    columns = min(nc, right - column);
    // `rowsByColumns` takes only whole panels, so a last part of one gets a tile of its own.
    if (m <= MOST_ROWS_BY_COLUMNS && !p.packed && columns > panelWidth<T>()) columns &= -panelWidth<T>();
    slab.continues = column + nc < right;
    for (let row = top; row < bottom; row += mc) {
      const rows = min(mc, bottom - row);
      slab.sumsStride = sumsStride;
      if (p.tapsLength > 0) tile<T>(p, row, column, rows, columns, kc, workspace);
      else tileOfZeros<T>(p, row, column, rows, columns, workspace);
    }
  }
}

/** The depth of a slab: whole chains, or a power of two that is less than one. It is chosen for the first tap. */
@inline
function chooseKc<T>(p: Gemm, m: i32): i32 {
  if (p.tapsLength == 0) return CHAIN;
  const tap = p.taps(0);
  if (streams<T>(p, tap, m)) return wholeChains(tap.a.columns, min(MAX_STREAMED_KC, STREAMED_A_BYTES / <i32>sizeof<T>() / m));
  if (m > FEW_ROWS) return CHAIN;
  // A packed or transposed b runs along k in memory.
  if (p.packed || tap.b.columnStride != sizeof<T>()) return wholeChains(tap.a.columns, MAX_KC);
  // Otherwise the hardware prefetcher must follow each row of b apart, and it can follow only a few distant ones.
  if (abs(tap.b.rowStride) <= 256) return 128;
  return m <= 8 ? 8 : 32;
}

function tile<T>(p: Gemm, row: i32, column: i32, rows: i32, columns: i32, kc: i32, workspace: usize): void {
  const slab = changetype<Slab>(workspace), carries = p.chains > PLAIN_CHAINS;
  slab.panels = (columns - 1) / panelWidth<T>() + 1;
  // Rows a multiple of 4 KiB apart evict each other, which costs more than finishing if they are read again.
  const isOneSlab = p.tapsLength == 1 && p.taps(0).a.columns <= kc;
  const needsRoom = carries || (rows <= FEW_ROWS && p.chains > 1);
  const direct = !needsRoom && needsNoFinish<T>(p, rows, columns) && ((p.out.rowStride & 4095) != 0 || isOneSlab);
  const firstSums = direct ? p.out.at(row, column) + slab.product * p.outBatchStride : workspace + SUMS;
  const sumsBytes = rows * slab.sumsStride;
  if (direct) slab.sumsStride = p.out.rowStride;
  slab.unfinished = p.chains > 1 ? sumsBytes : 0;
  if (carries) memory.fill(firstSums + CARRIED, 0, sumsBytes);
  for (let t = 0, chains = 0; t < p.tapsLength; t++) {
    const tap = p.taps(t);
    const streamed = streams<T>(p, tap, rows);
    for (let k = 0; k < tap.a.columns; k += slab.depth) {
      slab.seek(k, streamed ? kc : min(kc, MAX_KC), tap.a.columns, t > 0);
      const packsInPassing = locateB<T>(slab, p, tap, k, column, rows, columns, workspace + PACKED_B);
      const last = t == p.tapsLength - 1 && k + slab.depth == tap.a.columns;
      if (streamed) stream<T>(slab, locateA<T>(slab, tap, row, k, rows, 0), firstSums, rows);
      // In a tile of one slab, every strip can use the same sums.
      const sumsPerRow = direct || streamed || !last || t + k > 0 ? slab.sumsStride : 0;
      for (let band = 0; band < rows; band += BAND) {
        const bandEnd = min(band + BAND, rows);
        let a = locateA<T>(slab, tap, row + band, k, bandEnd - band, workspace + PACKED_A);
        for (let i = band; i < bandEnd; i += 4, a += 4 * slab.aRowStride) {
          const strip = min(4, rows - i), sums = firstSums + i * sumsPerRow;
          if (packsInPassing && i == 0) {
            fourRowsPacking<T>(slab, a, sums, workspace + PACKED_B);
            usePanels(slab, workspace + PACKED_B);
          } else if (!streamed) {
            multiply<T>(slab, a, sums, strip);
          }
          if (!last || direct) continue;
          if (carries) addRow<T>(sums, sums, sums + CARRIED, strip * slab.sumsStride);
          finish<T>(p, slab.product, row + i, column, strip, columns, sums, slab.sumsStride, workspace + SPARE);
        }
      }
      if (carries && slab.target == 0 && ++chains % PLAIN_CHAINS == 0) carry<T>(firstSums + CARRIED, firstSums, sumsBytes);
    }
  }
}

/**
 * Whether the sums are the results, and can be kept in `out` itself. The micro-kernels write whole panels, and
 * those for leftover rows write them four at a time.
 */
@inline
function needsNoFinish<T>(p: Gemm, rows: i32, columns: i32): bool {
  const isPlain = p.alpha == 1 && p.beta == 0 && !(p.bias | p.scale | p.offset | p.residual.address) && !p.relu;
  return isPlain && p.out.columnStride == sizeof<T>() && columns % ((rows & 3 ? 4 : 1) * panelWidth<T>()) == 0;
}

@inline
function streams<T>(p: Gemm, tap: Tap, rows: i32): bool {
  return p.packed != 0 && rows >= FEWEST_STREAMED_ROWS && rows <= MOST_STREAMED_ROWS && tap.a.columnStride == sizeof<T>();
}

/**
 * A few rows by a packed slab, one panel at a time. Strip by strip, the first strip would wait for memory and the others
 * would leave it idle. Here all strips use one panel while they prefetch the next, so b is read at a steady rate.
 * With only two strips it is faster not to prefetch, and to alternate between them every `TURN_DEPTH` of k.
 */
function stream<T>(slab: Slab, a: usize, sums: usize, rows: i32): void {
  const strips = (rows + 1) >> 2, inStrips = min(rows, 4 * strips), depth = slab.depth, adds = slab.adds;
  slab.aheadStep = (4 * PANEL_BYTES) / strips;
  for (let panel = 0, b = slab.b; panel < slab.panels; panel++, b += slab.panelStride) {
    const next = panel + 1 < slab.panels || slab.continues ? b + slab.panelStride : b;
    if (strips == 2) {
      inPieces<T>(slab, a, b, sums + panel * PANEL_BYTES, inStrips, TURN_DEPTH);
      continue;
    }
    for (let k = 0; k < depth; k += CHAIN) {
      slab.seek(k, CHAIN, depth, adds);
      stripsByPanel<T>(slab, a + k * sizeof<T>(), b + k * PANEL_BYTES, sums + panel * PANEL_BYTES, inStrips, next + k * PANEL_BYTES);
    }
  }
  slab.rewind(depth, adds);
  multiply<T>(slab, a + inStrips * slab.aRowStride, sums + inStrips * slab.sumsStride, rows - inStrips);
}

function tileOfZeros<T>(p: Gemm, row: i32, column: i32, rows: i32, columns: i32, workspace: usize): void {
  const slab = changetype<Slab>(workspace), sumsStride = slab.sumsStride;
  for (let i = 0; i < rows; i++) {
    memory.fill(workspace + SUMS, 0, sumsStride);
    finish<T>(p, slab.product, row + i, column, 1, columns, workspace + SUMS, sumsStride, workspace + SPARE);
  }
}

@inline
function multiply<T>(slab: Slab, a: usize, sums: usize, rows: i32): void {
  if (slab.byColumns) return rowsByColumns<T>(slab, a, sums, rows);
  if (rows == 4) return fourRows<T>(slab, a, sums);
  if (rows & 2) twoRows<T>(slab, a, sums);
  if (rows & 1) oneRow<T>(slab, a + (rows - 1) * slab.aRowStride, sums + (rows - 1) * slab.sumsStride);
}

/** Where the micro-kernels find `rows` rows of a: in place, or copied to `buffer`. */
@inline
function locateA<T>(slab: Slab, tap: Tap, row: i32, k: i32, rows: i32, buffer: usize): usize {
  const a = tap.a.at(row, k) + slab.product * tap.aBatchStride;
  if (tap.a.columnStride == sizeof<T>()) {
    slab.aRowStride = tap.a.rowStride;
    return a;
  }
  slab.aRowStride = slab.depth * sizeof<T>();
  copyBlock<T>(buffer, slab.aRowStride, sizeof<T>(), a, tap.a.rowStride, tap.a.columnStride, rows, slab.depth);
  return buffer;
}

/** Points the slab at its part of b: in place, or packed into `buffer`. Returns whether the first strip is to pack it. */
@inline
function locateB<T>(slab: Slab, p: Gemm, tap: Tap, k: i32, column: i32, rows: i32, columns: i32, buffer: usize): bool {
  const width = panelWidth<T>();
  slab.b = tap.b.at(k, p.packed ? column / width : column) + slab.product * tap.bBatchStride;
  slab.bRowStride = tap.b.rowStride;
  slab.bColumnStride = tap.b.columnStride;
  slab.panelStride = p.packed ? tap.b.columnStride : width * tap.b.columnStride;
  slab.byColumns = false;
  if (p.packed) return false;
  if (tap.b.columnStride == sizeof<T>() && rows <= MOST_ROWS_PACKED_IN_PASSING) return rows > FEW_ROWS;
  const isWhole = columns % width == 0 && !slab.resumes && slab.target == 0;
  slab.byColumns = rows <= MOST_ROWS_BY_COLUMNS && tap.b.rowStride == sizeof<T>() && isWhole;
  if (slab.byColumns) return false;
  packPanels<T>(buffer, slab.b, tap.b.rowStride, tap.b.columnStride, slab.depth, columns);
  usePanels(slab, buffer);
  return false;
}

@inline
function usePanels(slab: Slab, buffer: usize): void {
  slab.b = buffer;
  slab.bRowStride = PANEL_BYTES;
  slab.panelStride = slab.depth * PANEL_BYTES;
}
