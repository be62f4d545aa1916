import { broadcastTo, select, unsqueeze } from "../../../base/layout.js";
import type { SoftmaxOp } from "../../../ops/op.js";
import type { View } from "../../../ops/view.js";
import { launch } from "../kernel.js";
import { type Lowering, reachOf, within } from "../lowering.js";
import { mapInto } from "./map.js";
import { MATH } from "./math.js";
import { reduce } from "./reduce.js";
import { groupsFor, TEAM, TEAMS, teamFor, teamTree } from "./threads.js";

/** Past this many elements for each lane, a row is better shared among workgroups. */
const MOST_PER_LANE = 512;

const SOFTMAX = {
  name: "softmax",
  header: { ...TEAM, rows: "u32", columns: "u32", isLog: "u32", out: "Operand", input: "Operand" },
  code: () => /* wgsl */ `
    ${MATH} ${TEAMS}
    ${teamTree("teamGreatest", "f32", (a, b) => `greatest(${a}, ${b})`)}
    ${teamTree("teamSum", "f32", (a, b) => `${a} + ${b}`)}

    fn run(group: u32, thread: u32) {
      let row = teamOf(group, thread);
      let lane = laneOf(thread);
      let end = select(0, p.columns, row < p.rows);

      var top = -0x1.fffffep127f;
      for (var j = lane; j < end; j += p.lanes) { top = greatest(top, getFloat(p.input, row, j)); }
      top = teamGreatest(top, thread);

      var total = 0.0;
      for (var j = lane; j < end; j += p.lanes) { total += exponential(getFloat(p.input, row, j) - top); }
      total = teamSum(total, thread);

      let logTotal = logarithm(total);
      for (var j = lane; j < end; j += p.lanes) {
        let shifted = settled(getFloat(p.input, row, j) - top);
        var result = shifted - logTotal;
        if p.isLog == 0 { result = exponential(shifted) / total; }
        setFloat(p.out, row, j, result);
      }
    }`,
} as const;

export function softmax(op: SoftmaxOp, lowering: Lowering): void {
  const [rows, columns] = op.out.shape;
  const [rowStride, columnStride] = op.input.strides.map((stride) => Math.abs(stride) || Infinity);
  const team = teamFor(rows, columns, columnStride <= rowStride);
  const reach = reachOf(select(op.input, 0, 0)) + reachOf(select(op.out, 0, 0));
  if (columns > MOST_PER_LANE * team.lanes || reach > lowering.limits.length / 2) {
    inSteps(op, lowering);
    return;
  }
  lowering.cover([rows], ([range]) =>
    launch(SOFTMAX, groupsFor(range.length * team.lanes), {
      ...team,
      rows: range.length,
      columns,
      isLog: Number(op.log),
      out: within(op.out, range),
      input: within(op.input, range),
    }),
  );
}

/** For long rows, from ops that can take them in pieces. */
function inSteps({ out, input, log }: SoftmaxOp, lowering: Lowering): void {
  const perRow = lowering.scratch([out.shape[0]]);
  const spread = broadcastTo(unsqueeze(perRow, 1), out.shape);
  const reduceRows = (fn: "max" | "sum", matrix: View) =>
    reduce({ fn, out: perRow, inputs: [matrix], alpha: 1, beta: 0 }, lowering);
  reduceRows("max", input);
  mapInto(lowering, "sub", out, input, spread);
  reduceRows("sum", mapInto(lowering, "exp", log ? lowering.scratch(out.shape) : out, out));
  if (log) mapInto(lowering, "log", perRow, perRow);
  mapInto(lowering, log ? "sub" : "div", out, out, spread);
}
