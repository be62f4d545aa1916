/** With few rows, workgroup memory would save no loads. So the threads of a workgroup divide k among them. */

import { productKernel } from "./product.js";

export const FEW_ROWS = productKernel(
  [4, 16],
  () => /* wgsl */ `
    const LANES = THREADS / ACROSS;
    var<workgroup> shares: array<mat4x4f, THREADS>;

    fn run(group: u32, thread: u32) {
      let part = group % p.parts;
      let corner = cornerOf(group / p.parts);
      let across = thread % ACROSS;
      let lane = thread / ACROSS;
      let column = corner.left + across;

      var sums = mat4x4f();
      var carried = mat4x4f();
      for (var t = 0u; t < p.taps; t++) {
        let tap = tapOf(t, corner.product);
        let share = shareOf(tap, part, LANES);
        let rows = linesOfA(tap, corner.top);
        let columns = linesOfB(tap, column);
        for (var k = share.start + lane; k < share.end;) {
          for (let end = min(k + CHAIN * LANES, share.end); k < end; k += LANES) {
            let a = loadFour(tap.a, rows + i32(k) * tap.a.columnStride);
            sums = addOuter(sums, a, loadFour(tap.b, columns + i32(k) * tap.b.rowStride));
          }
          carryBlock(&carried, &sums);
        }
      }
      shares[thread] = carried + sums;
      workgroupBarrier();

      // The first four lanes each gather a row.
      let row = corner.top + lane;
      if lane < 4 && row < p.m && column < p.n {
        var total = vec4f();
        for (var other = 0u; other < LANES; other++) { total += shares[ACROSS * other + across][lane]; }
        finish(corner.product, i32(part) * p.partStride, row, columnsFrom(column), total);
      }
    }`,
);
