/**
 * Two kernels share the taps and the epilogue. In both, a thread keeps 4×4 blocks of sums in registers, a row to a vector.
 *
 * The tiled one stages 64×16 of `a` and 16×64 of `b` in workgroup memory, and sums each element in the order of k.
 * With few rows there is nothing to reuse and too few tiles, so the other shares out k among its threads instead.
 */

import { narrow, permute, select, splitAxis } from "../../../base/layout.js";
import { type GemmOp, type PackOp, panelWidth } from "../../../ops/op.js";
import type { View } from "../../../ops/view.js";
import { bitsOf, launch } from "../kernel.js";
import { clip, isFirst, type Lowering, within } from "../lowering.js";
import { mapInto } from "./map.js";

const PANEL = panelWidth("float32");
const MOST_FEW_ROWS = 8;

const HEADER = {
  m: "u32",
  n: "u32",
  taps: "u32",
  tilesAcross: "u32",
  /** The columns of the first panel of `b` that belong to an earlier piece. */
  skipped: "i32",
  out: "Operand",
  alpha: "f32",
  beta: "f32",
  previous: "Operand",
  bias: "Operand",
  relu: "u32",
  scale: "Operand",
  offset: "Operand",
  residual: "Operand",
  residualScale: "f32",
} as const;

/** An unpacked `b` is read as panels too, which happen to lie side by side. */
const TAP = { k: "u32", a: "Operand", b: "Operand", panelStride: "i32" } as const;

const COMMON = /* wgsl */ `
  // Past the edge, the last row or column is computed again and not stored.
  fn four(first: u32, count: u32) -> vec4i { return vec4i(min(first + vec4u(0, 1, 2, 3), vec4u(count - 1))); }

  fn fourOfA(tap: Item, row: u32, k: u32) -> vec4f {
    if k >= tap.k { return vec4f(); }
    return loadFour(tap.a, four(row, p.m) * tap.a.rowStride + i32(k) * tap.a.columnStride);
  }

  fn fourOfB(tap: Item, k: u32, column: u32) -> vec4f {
    if k >= tap.k { return vec4f(); }
    let j = four(column, p.n) + p.skipped;
    return loadFour(tap.b, j / ${PANEL} * tap.panelStride + j % ${PANEL} * tap.b.columnStride + i32(k) * tap.b.rowStride);
  }

  fn addOuter(sums: mat4x4f, a: vec4f, b: vec4f) -> mat4x4f {
    return mat4x4f(fma(a.xxxx, b, sums[0]), fma(a.yyyy, b, sums[1]), fma(a.zzzz, b, sums[2]), fma(a.wwww, b, sums[3]));
  }

  fn fourOf(matrix: Operand, row: u32, column: u32) -> vec4f {
    return loadFour(matrix, i32(row) * matrix.rowStride + four(column, p.n) * matrix.columnStride);
  }

  // The parts that an op lacks are constants that change nothing.
  struct Columns { first: u32, bias: vec4f, scale: vec4f, offset: vec4f }

  fn columnsAt(first: u32) -> Columns {
    return Columns(first, fourOf(p.bias, 0, first), fourOf(p.scale, 0, first), fourOf(p.offset, 0, first));
  }

  fn finish(row: u32, columns: Columns, sums: vec4f) {
    let column = columns.first;
    // Reading the last column of the output from past the edge would race with the thread that writes it.
    if column >= p.n { return; }
    var values = p.alpha * sums + p.beta * fourOf(p.previous, row, column) + columns.bias;
    if p.relu != 0 { values = select(values, vec4f(), values <= vec4f()); }
    values = values * columns.scale + columns.offset;
    values += p.residualScale * fourOf(p.residual, row, column);
    for (var j = 0u; j < 4 && column + j < p.n; j++) { setFloat(p.out, row, column + j, values[j]); }
  }
`;

const TILED = {
  name: "gemm",
  header: HEADER,
  item: TAP,
  tile: [64, 64],
  code: () => /* wgsl */ `
    ${COMMON}
    // Indexed by k, then by four rows or columns. The 17th vector spreads the writes over the memory banks.
    var<workgroup> stagedA: array<array<vec4f, 17>, 16>;
    var<workgroup> stagedB: array<array<vec4f, 17>, 16>;

    // The (k, vector) to stage, such that neighbouring threads read neighbouring memory.
    fn cellOf(index: u32, strideOfK: i32, otherStride: i32) -> vec2u {
      let cell = vec2u(index / 16, index % 16);
      return select(cell, cell.yx, abs(strideOfK) < abs(otherStride));
    }

    fn run(group: u32, thread: u32) {
      let top = group / p.tilesAcross * 64;
      let left = group % p.tilesAcross * 64;
      let down = thread / 16 * 2;
      let across = thread % 16;
      var upper = mat4x4f();
      var lower = mat4x4f();

      for (var t = 0u; t < p.taps; t++) {
        let tap = p.items[t];
        for (var start = 0u; start < tap.k; start += 16) {
          for (var index = thread; index < 256; index += THREADS) {
            let a = cellOf(index, tap.a.columnStride, tap.a.rowStride);
            let b = cellOf(index, tap.b.rowStride, tap.b.columnStride);
            stagedA[a.x][a.y] = fourOfA(tap, top + 4 * a.y, start + a.x);
            stagedB[b.x][b.y] = fourOfB(tap, start + b.x, left + 4 * b.y);
          }
          workgroupBarrier();
          for (var k = 0; k < 16; k++) {
            let b = stagedB[k][across];
            upper = addOuter(upper, stagedA[k][down], b);
            lower = addOuter(lower, stagedA[k][down + 1], b);
          }
          workgroupBarrier();
        }
      }

      // A copy, since registers cannot be indexed.
      let rows = array(upper[0], upper[1], upper[2], upper[3], lower[0], lower[1], lower[2], lower[3]);
      let columns = columnsAt(left + 4 * across);
      let first = top + 4 * down;
      for (var row = first; row < min(first + 8, p.m); row++) { finish(row, columns, rows[row - first]); }
    }`,
} as const;

const FEW_ROWS = {
  ...TILED,
  name: "gemm of few rows",
  tile: [4, 16],
  code: () => /* wgsl */ `
    ${COMMON}
    const LANES = THREADS / 4;
    var<workgroup> shares: array<mat4x4f, THREADS>;

    fn run(group: u32, thread: u32) {
      let top = group / p.tilesAcross * 4;
      let across = thread % 4;
      let column = group % p.tilesAcross * 16 + 4 * across;
      let lane = thread / 4;

      var sums = mat4x4f();
      for (var t = 0u; t < p.taps; t++) {
        let tap = p.items[t];
        for (var k = lane; k < tap.k; k += LANES) { sums = addOuter(sums, fourOfA(tap, top, k), fourOfB(tap, k, column)); }
      }
      shares[thread] = sums;
      workgroupBarrier();

      // The first four lanes each gather a row.
      if lane < 4 && top + lane < p.m {
        var total = vec4f();
        for (var other = 0u; other < LANES; other++) { total += shares[4 * other + across][lane]; }
        finish(top + lane, columnsAt(column), total);
      }
    }`,
} as const;

export function gemm(op: GemmOp, lowering: Lowering): void {
  const [m, n] = op.out.shape;
  const depth = op.a.reduce((most, a) => Math.max(most, a.shape[1]), 0);
  const kernel = m <= MOST_FEW_ROWS ? FEW_ROWS : TILED;
  lowering.cover([m, n, op.a.length, depth], ([rows, columns, taps, ks]) => {
    const skipped = op.packed ? columns.start % PANEL : 0;
    const panels = { start: Math.floor(columns.start / PANEL), length: Math.ceil((skipped + columns.length) / PANEL) };
    const items = op.a.slice(taps.start, taps.start + taps.length).map((a, i) => {
      const b = op.b[taps.start + i];
      const k = clip(ks, a.shape[1]);
      return {
        k: k.length,
        a: within(a, rows, k),
        b: op.packed ? within(b, panels, k) : within(b, k, columns),
        panelStride: op.packed ? b.strides[0] : PANEL * b.strides[1],
      };
    });

    // Where taps or k are split, `out` carries the sum, and only the last piece has the epilogue.
    const beta = isFirst(taps, ks) ? op.beta : 1;
    const isLast = taps.start + taps.length === op.a.length && ks.start + ks.length === depth;
    const { bias, relu, scale, offset, residual, residualScale = 1 }: Partial<GemmOp> = isLast ? op : {};
    const perColumn = (vector: View | undefined, absent: number) => (vector ? within(vector, columns) : bitsOf(absent));
    const out = within(op.out, rows, columns);
    const tilesAcross = Math.ceil(columns.length / kernel.tile[1]);
    const header = {
      m: rows.length,
      n: columns.length,
      taps: items.length,
      tilesAcross,
      skipped,
      out,
      alpha: op.alpha,
      beta,
      previous: beta === 0 ? 0 : out,
      bias: perColumn(bias, 0),
      relu: relu ? 1 : 0,
      scale: perColumn(scale, 1),
      offset: perColumn(offset, 0),
      residual: residual ? within(residual, rows, columns) : 0,
      residualScale: residual ? residualScale : 0,
    };
    return launch(kernel, Math.ceil(rows.length / kernel.tile[0]) * tilesAcross, header, items);
  });
}

/** Strided copies: of the full panels, of what is left, and of zeros after that. */
export function pack({ out, source }: PackOp, lowering: Lowering): void {
  const full = Math.floor(source.shape[1] / PANEL);
  const rest = source.shape[1] % PANEL;
  const panels = splitAxis(narrow(source, 1, 0, full * PANEL), 1, [full, PANEL]);
  mapInto(lowering, "copy", narrow(out, 0, 0, full), permute(panels, [1, 0, 2]));
  if (rest === 0) return;
  const last = select(out, 0, full);
  mapInto(lowering, "copy", narrow(last, 1, 0, rest), narrow(source, 1, full * PANEL, rest));
  mapInto(lowering, "copy", narrow(last, 1, rest, PANEL - rest), 0);
}
