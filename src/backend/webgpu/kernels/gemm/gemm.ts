/**
 * A product with too few tiles to fill the device is cut along k into parts. Their sums go to working memory, and a
 * second launch adds them up in order and applies the epilogue.
 */

import { select, unsqueeze } from "../../../../base/layout.js";
import type { GemmOp } from "../../../../ops/defs/gemm.js";
import { isPacked, panelsOf } from "../../../../ops/packed.js";
import type { View } from "../../../../ops/view.js";
import { clip, type Dispatcher, isFirst, within } from "../../dispatcher.js";
import { launch, THREADS } from "../../kernel.js";
import { CARRY } from "../carry.js";
import { EPILOGUE, epilogueCode, epilogueValues, type Tile, tilesIn } from "./epilogue.js";
import { PANEL, PARTS, type ProductKernel } from "./product.js";
import { IN_ORDER, tilingFor } from "./tiling.js";

/** A vector for each thread. */
const SUM_TILE: Tile = [4, THREADS];

const SUM_OF_PARTS = {
  name: "gemm, sum of parts",
  header: { ...EPILOGUE, ...PARTS, sums: "Operand" },
  code: () => /* wgsl */ `
    ${epilogueCode(SUM_TILE)} ${CARRY}

    fn run(group: u32, thread: u32) {
      let corner = cornerOf(group);
      let row = corner.top + thread / ACROSS;
      let column = corner.left + thread % ACROSS;
      if row >= p.m || column >= p.n { return; }
      let columns = columnsFrom(column);
      let first = inRow(p.sums, row, columns.indexes);
      var total = Carried();
      for (var part = 0; part < i32(p.parts); part++) {
        total = carry(total.high, total.low + loadFour(p.sums, first + part * p.partStride));
      }
      finish(0, 0, row, columns, total.high + total.low);
    }`,
} as const;

export function gemm(given: GemmOp, dispatcher: Dispatcher): void {
  const op = given.out.shape.length === 3 ? given : asBatchOfOne(given);
  const [batch, m, n] = op.out.shape;
  const { kernel, parts: wanted } = dispatcher.strict ? IN_ORDER : tilingFor(m, n, depthsOf(op));
  const parts = batch > 1 ? 1 : Math.min(wanted, Math.floor(dispatcher.workspaceLength / (m * n)));
  if (parts <= 1) {
    multiply(op, kernel, dispatcher);
    return;
  }
  const sums = dispatcher.workspace([parts, m, n]);
  const first = unsqueeze(select(sums, 0, 0), 0);
  multiply({ kind: "gemm", out: first, a: op.a, b: op.b, alpha: 1, beta: 0 }, kernel, dispatcher, sums);
  dispatcher.cover(op.out.shape, ([product, rows, columns]) =>
    launch(SUM_OF_PARTS, tilesIn(SUM_TILE, rows.length, columns.length), {
      ...epilogueValues(op, SUM_TILE, [product, rows, columns]),
      parts,
      partStride: m * n,
      sums: within(sums, { start: 0, length: parts }, rows, columns),
    }),
  );
}

function asBatchOfOne(op: GemmOp): GemmOp {
  const lift = (view: View) => unsqueeze(view, 0);
  const b = op.b.map((tap) => (isPacked(tap) ? tap : lift(tap)));
  return { ...op, out: lift(op.out), a: op.a.map(lift), b, residual: op.residual && lift(op.residual) };
}

function depthsOf({ a }: GemmOp): number[] {
  return a.map(({ shape }) => shape[2]);
}

/** If k is split, `sums` has a matrix for each part, and the op's `out` is the first of them. */
function multiply(op: GemmOp, kernel: ProductKernel, dispatcher: Dispatcher, sums?: View): void {
  const depth = depthsOf(op).reduce((most, k) => Math.max(most, k));
  const parts = sums?.shape[0] ?? 1;
  dispatcher.cover([...op.out.shape, op.a.length, depth], ([products, rows, columns, taps, ks]) => {
    const skipped = isPacked(op.b[0]) ? columns.start % PANEL : 0;
    const panels = { start: Math.floor(columns.start / PANEL), length: Math.ceil((skipped + columns.length) / PANEL) };
    const items = op.a.slice(taps.start, taps.start + taps.length).map((a, i) => {
      const b = op.b[taps.start + i];
      const k = clip(ks, a.shape[2]);
      const left = { k: k.length, a: within(a, products, rows, k), aBatchStride: a.strides[0] };
      return isPacked(b)
        ? { ...left, b: within(panelsOf(b), panels, k), panelStride: PANEL * b.shape[0], bBatchStride: 0 }
        : {
            ...left,
            b: within(b, products, k, columns),
            panelStride: PANEL * b.strides[2],
            bBatchStride: b.strides[0],
          };
    });

    // Where taps or k do not fit one launch, `out` carries the sum, and only the last piece has the epilogue.
    const beta = isFirst(taps, ks) ? op.beta : 1;
    const isLast = taps.start + taps.length === op.a.length && ks.start + ks.length === depth;
    const epilogue = isLast ? { ...op, beta } : { out: op.out, alpha: op.alpha, beta };
    const values = epilogueValues(epilogue, kernel.tile, [products, rows, columns]);
    const out = sums ? within(sums, { start: 0, length: parts }, rows, columns) : values.out;
    const header = { ...values, out, parts, partStride: sums?.strides[0] ?? 0, taps: items.length, skipped };
    return launch(kernel, products.length * parts * values.tilesPerProduct, header, items);
  });
}
