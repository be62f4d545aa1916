import { broadcastTo, select, unsqueeze } from "../../../base/layout.js";
import type { SoftmaxOp } from "../../../ops/defs/softmax.js";
import type { View } from "../../../ops/view.js";
import { type Dispatcher, reachOf, within } from "../dispatcher.js";
import { launch } from "../kernel.js";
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

    fn columnsFrom(first: u32) -> vec4i { return four(first, p.lanes, p.columns); }
    fn inputsAt(row: u32, columns: vec4i) -> vec4f { return loadFour(p.input, inRow(p.input, row, columns)); }

    fn exponentials(x: vec4f) -> vec4f {
      return vec4(exponential(x[0]), exponential(x[1]), exponential(x[2]), exponential(x[3]));
    }

    fn run(group: u32, thread: u32) {
      let row = teamOf(group, thread);
      let lane = laneOf(thread);
      let step = 4 * p.lanes;
      let end = select(0, p.columns, row < p.rows);

      var top = -0x1.fffffep127f;
      for (var j = lane; j < end; j += step) {
        let x = inputsAt(row, columnsFrom(j));
        top = greatest(top, greatest(greatest(x[0], x[1]), greatest(x[2], x[3])));
      }
      top = teamGreatest(top, thread);

      var totals = vec4f();
      for (var j = lane; j < end; j += step) {
        let isInRow = j + p.lanes * vec4u(0, 1, 2, 3) < vec4(end);
        totals += select(vec4f(), exponentials(inputsAt(row, columnsFrom(j)) - top), isInRow);
      }
      let total = teamSum(totals[0] + totals[1] + totals[2] + totals[3], thread);

      let logTotal = logarithm(total);
      for (var j = lane; j < end; j += step) {
        let columns = columnsFrom(j);
        let shifted = fencedFour(inputsAt(row, columns) - top);
        var results = shifted - logTotal;
        if p.isLog == 0 { results = exponentials(shifted) / total; }
        storeFour(p.out, inRow(p.out, row, columns), results);
      }
    }`,
} as const;

export function softmax(op: SoftmaxOp, dispatcher: Dispatcher): void {
  const [rows, columns] = op.out.shape;
  const [rowStride, columnStride] = op.input.strides.map((stride) => Math.abs(stride) || Infinity);
  const team = teamFor(rows, columns, columnStride <= rowStride);
  const reach = reachOf(select(op.input, 0, 0)) + reachOf(select(op.out, 0, 0));
  if (columns > MOST_PER_LANE * team.lanes || reach > dispatcher.limits.length / 2) {
    inSteps(op, dispatcher);
    return;
  }
  dispatcher.cover([rows], ([range]) =>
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
function inSteps({ out, input, log }: SoftmaxOp, dispatcher: Dispatcher): void {
  const perRow = dispatcher.scratch([out.shape[0]]);
  const spread = broadcastTo(unsqueeze(perRow, 1), out.shape);
  const reduceRows = (fn: "max" | "sum", matrix: View) =>
    reduce({ fn, out: perRow, inputs: [matrix], alpha: 1, beta: 0 }, dispatcher);
  reduceRows("max", input);
  mapInto(dispatcher, "sub", out, input, spread);
  reduceRows("sum", mapInto(dispatcher, "exp", log ? dispatcher.scratch(out.shape) : out, out));
  if (log) mapInto(dispatcher, "log", perRow, perRow);
  mapInto(dispatcher, log ? "sub" : "div", out, out, spread);
}
