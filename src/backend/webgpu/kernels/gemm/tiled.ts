/**
 * A workgroup stages 64×16 of `a` and 16×64 of `b` in its own memory, and fetches the next while it multiplies them.
 * Larger tiles are only about a tenth faster on the largest products, and take twice as long to compile.
 */

import { fourIn, inSlotOf } from "../../shader.js";
import { productKernel } from "./product.js";

export const TILED = productKernel(
  [64, 64],
  (slots) => /* wgsl */ `
    const DEPTH = 16u;
    const A = 0;
    const B = 1;

    // Indexed by operand, by k, and by vector. The 17th vector spreads the writes over the memory banks.
    var<workgroup> staged: array<array<array<vec4f, 17>, DEPTH>, 2>;

    // The two vectors of an operand that a thread stages. Neighbouring threads take neighbours in memory.
    struct Cells { ks: vec2u, vectors: vec2u }

    fn cellsOf(thread: u32, strideOfK: i32, otherStride: i32) -> Cells {
      let indexes = thread + vec2(0, THREADS);
      let isDenseInK = abs(strideOfK) < abs(otherStride);
      return Cells(select(indexes / 16, indexes % 16, isDenseInK), select(indexes % 16, indexes / 16, isDenseInK));
    }

    // Where a thread fetches its two vectors of one operand from.
    struct Feed { operand: Operand, strideOfK: i32, cells: Cells, first: vec4i, second: vec4i }

    fn feedOfA(tap: Item, thread: u32, top: u32) -> Feed {
      let cells = cellsOf(thread, tap.a.columnStride, tap.a.rowStride);
      let rows = top + cells.vectors;
      return Feed(tap.a, tap.a.columnStride, cells, linesOfA(tap, rows.x), linesOfA(tap, rows.y));
    }

    fn feedOfB(tap: Item, thread: u32, left: u32) -> Feed {
      let cells = cellsOf(thread, tap.b.rowStride, tap.b.columnStride);
      let columns = left + cells.vectors;
      return Feed(tap.b, tap.b.rowStride, cells, linesOfB(tap, columns.x), linesOfB(tap, columns.y));
    }

    // One branch for all eight loads: SwiftShader's time to compile is exponential in the branches of this loop.
    fn fetch(feed: Feed, start: u32, end: u32) -> array<vec4u, 2> {
      let offsets = feed.operand.offset + vec2i(min(start + feed.cells.ks, vec2(end - 1))) * feed.strideOfK;
      let i = feed.first + offsets.x;
      let j = feed.second + offsets.y;
      var bits: array<vec4u, 2>;
      ${inSlotOf("feed.operand", slots, (slot) => `bits = array(${fourIn(slot, "i")}, ${fourIn(slot, "j")});`)}
      return bits;
    }

    fn stage(side: i32, cells: Cells, bits: array<vec4u, 2>, count: u32) {
      staged[side][cells.ks.x][cells.vectors.x] = select(vec4f(), bitcast<vec4f>(bits[0]), cells.ks.x < count);
      staged[side][cells.ks.y][cells.vectors.y] = select(vec4f(), bitcast<vec4f>(bits[1]), cells.ks.y < count);
    }

    fn run(group: u32, thread: u32) {
      let part = group % p.parts;
      let corner = cornerOf(group / p.parts);
      let down = thread / 16 % 8;
      let across = thread % 16;
      var even = mat4x4f();
      var odd = mat4x4f();
      var carriedEven = mat4x4f();
      var carriedOdd = mat4x4f();

      for (var t = 0u; t < p.taps; t++) {
        let tap = tapOf(t, corner.product);
        let share = shareOf(tap, part, DEPTH);
        if share.start == share.end { continue; }
        let a = feedOfA(tap, thread, corner.top);
        let b = feedOfB(tap, thread, corner.left);
        var nextA = fetch(a, share.start, share.end);
        var nextB = fetch(b, share.start, share.end);
        for (var start = share.start; start < share.end;) {
          for (let end = min(start + CHAIN, share.end); start < end; start += DEPTH) {
            stage(A, a.cells, nextA, share.end - start);
            stage(B, b.cells, nextB, share.end - start);
            workgroupBarrier();
            nextA = fetch(a, start + DEPTH, share.end);
            nextB = fetch(b, start + DEPTH, share.end);
            for (var k = 0u; k < DEPTH; k++) {
              let columns = staged[B][k][across];
              even = addOuter(even, staged[A][k][down], columns);
              odd = addOuter(odd, staged[A][k][down + 8], columns);
            }
            workgroupBarrier();
          }
          carryBlock(&carriedEven, &even);
          carryBlock(&carriedOdd, &odd);
        }
      }
      even += carriedEven;
      odd += carriedOdd;

      if corner.left + across >= p.n { return; }
      let columns = columnsFrom(corner.left + across);
      // A copy, since registers cannot be indexed. The loop's end is not constant, so that no compiler unrolls it.
      let rows = array(even[0], odd[0], even[1], odd[1], even[2], odd[2], even[3], odd[3]);
      for (var row = corner.top + down; row < min(corner.top + 64, p.m); row += 8) {
        finish(corner.product, i32(part) * p.partStride, row, columns, rows[row / 8 % 8]);
      }
    }`,
);
