/**
 * A *line* is the elements that go into one result, and a team of threads reduces each. Where that would leave the device
 * idle, or a line is too long to bind, lines are first reduced in parts, and the parts in a second launch.
 *
 * Sums need no compensation, since they are added up in levels: short runs, each thread's runs, a tree, and the parts.
 */

import { rowMajorStrides, sizeOf } from "../../../base/layout.js";
import { type Axis, axesOf, coalesce, inMemoryOrder, stridesOf } from "../../../ops/axes.js";
import { type ReduceFunction, type ReduceOp, reducedView } from "../../../ops/defs/reduce.js";
import type { View } from "../../../ops/view.js";
import { type Dispatcher, isFirst, reachOf, within } from "../dispatcher.js";
import { bitsOf, type Kernel, launch, type Scalar, scalarOf, type Values } from "../kernel.js";
import { mapInto } from "./map.js";
import { AXIS, axisItems, groupsFor, LOCATE, TEAM, TEAMS, teamFor, teamTree } from "./threads.js";

/** The terms that a thread adds plainly, one after another. */
const RUN = 64;
/** Enough threads to fill any device. */
const PLENTY_OF_THREADS = 2 ** 18;

const TERMS = { sum: "a", dot: "a * b", squaredDistance: "(a - b) * (a - b)" } as const;

/** An extreme and its position are found by one kernel. */
type Fold = keyof typeof TERMS | "min" | "max";

const HEADER = {
  ...TEAM,
  lines: "u32",
  length: "u32",
  parts: "u32",
  keptRank: "u32",
  rank: "u32",
  a: "Operand",
  b: "Operand",
  values: "Operand",
  positions: "Operand",
  firstPosition: "i32",
  alpha: "u32",
  beta: "u32",
} as const;

function sumCode(term: string): string {
  return /* wgsl */ `
    alias State = T;
    fn nothing() -> State { return 0; }
    fn combine(x: State, y: State) -> State { return x + y; }

    fn stateAt(offsets: vec4i) -> State {
      let a = bitcast<T>(load(p.a, offsets.x));
      let b = bitcast<T>(load(p.b, offsets.y));
      return ${term};
    }

    fn finish(total: State, offsets: vec2i) {
      var result = bitcast<T>(p.alpha) * total;
      if p.beta != 0 { result += bitcast<T>(p.beta) * bitcast<T>(load(p.values, offsets.x)); }
      store(p.values, offsets.x, bitcast<u32>(result));
    }`;
}

/** What the extreme of no elements is. */
const WORST = { min: Infinity, max: -Infinity } as const;

/**
 * Values are compared as integers: each search starts from an infinity, and a compiler may assume that there is none.
 * In a second pass, `b` holds the positions of the extremes in `a`. A beta other than 0 means that the output holds the
 * extreme of an earlier piece.
 */
function extremeCode(fold: "min" | "max", scalar: Scalar): string {
  return /* wgsl */ `
    struct State { bits: u32, position: u32 }
    fn nothing() -> State { return State(${bitsOf(WORST[fold], scalar) >>> 0}u, 0xffffffff); }

    // The greater wins. NaN beats all, and the two zeros tie.
    fn sortKeyOf(bits: u32) -> i32 {
      var order = bitcast<i32>(bits);
      if ${scalar === "f32"} {
        let size = order & 0x7fffffff;
        if size > 0x7f800000 { return 0x7fffffff; }
        order = select(size, -size, order < 0);
      }
      return ${fold === "min" ? "~order" : "order"};
    }

    fn combine(x: State, y: State) -> State {
      let keys = vec2(sortKeyOf(x.bits), sortKeyOf(y.bits));
      if keys.x > keys.y || (keys.x == keys.y && x.position < y.position) { return x; }
      return y;
    }

    fn stateAt(offsets: vec4i) -> State {
      return State(load(p.a, offsets.x), load(p.b, offsets.y) + u32(p.firstPosition + offsets.z));
    }

    fn finish(found: State, offsets: vec2i) {
      var best = found;
      if p.beta != 0 { best = combine(State(load(p.values, offsets.x), load(p.positions, offsets.y)), best); }
      store(p.values, offsets.x, best.bits);
      store(p.positions, offsets.y, best.position);
    }`;
}

/** The kept axes step through (a, b, values, positions), and the reduced ones through (a, b, the position). */
function reduceKernel(fold: Fold, scalar: Scalar): Kernel<typeof HEADER, typeof AXIS> {
  return {
    name: `reduce.${fold} ${scalar}`,
    header: HEADER,
    item: AXIS,
    code: () => /* wgsl */ `
      alias T = ${scalar};
      ${LOCATE} ${TEAMS}
      ${fold === "min" || fold === "max" ? extremeCode(fold, scalar) : sumCode(TERMS[fold])}
      ${teamTree("combineTeam", "State", (x, y) => `combine(${x}, ${y})`)}

      fn run(group: u32, thread: u32) {
        let team = teamOf(group, thread);
        let part = team / p.lines;
        let line = locate(team % p.lines, 0, p.keptRank);
        let share = (p.length + p.parts - 1) / p.parts;
        let end = select(0, min(p.length, (part + 1) * share), part < p.parts);

        var total = nothing();
        for (var i = part * share + laneOf(thread); i < end;) {
          var subtotal = nothing();
          for (let stop = min(end, i + ${RUN} * p.lanes); i < stop; i += p.lanes) {
            subtotal = combine(subtotal, stateAt(vec4i(line.xy, 0, 0) + locate(i, p.keptRank, p.rank)));
          }
          total = combine(total, subtotal);
        }
        total = combineTeam(total, thread);
        if laneOf(thread) == 0 && part < p.parts { finish(total, line.zw + i32(part)); }
      }`,
  };
}

interface Pass {
  readonly fold: Fold;
  readonly a: View;
  readonly b?: View;
  readonly keptRank: number;
  /** Both have the kept axes, and then one of parts if there are any. */
  readonly values?: View;
  readonly positions?: View;
  readonly alpha: number;
  readonly beta: number;
}

const FOLDS: Readonly<Record<ReduceFunction, Fold>> = {
  sum: "sum",
  dot: "dot",
  squaredDistance: "squaredDistance",
  min: "min",
  max: "max",
  argmin: "min",
  argmax: "max",
};

export function reduce(op: Omit<ReduceOp, "kind">, dispatcher: Dispatcher): void {
  const { fn, out, alpha, beta } = op;
  const { shape, dtype } = reducedView(op);
  // The kernel reads only views, so an expression is computed first.
  const inputs = op.inputs.map((input) =>
    typeof input === "object" && "block" in input
      ? input
      : mapInto(dispatcher, "copy", dispatcher.scratch(shape, dtype), input),
  );
  const [a, b] = inputs;
  const fold = FOLDS[fn];
  const keptRank = out.shape.length;
  const wantsPositions = fn !== fold;
  const last = { keptRank, alpha, beta, ...(wantsPositions ? { positions: out } : { values: out }) };

  const { lanes } = teamAlong(a, keptRank);
  const length = sizeOf(a.shape.slice(keptRank));
  const parts = Math.ceil(Math.min(length / (lanes * RUN), PLENTY_OF_THREADS / (lanes * sizeOf(out.shape))));
  const oneLine = out.shape.map(() => ({ start: 0, length: 1 }));
  const reach = inputs.reduce((total, input) => total + reachOf(within(input, ...oneLine)), 0);
  if (parts <= 1 && reach <= dispatcher.limits.length / 2) {
    emitPass({ fold, a, b, ...last }, dispatcher);
    return;
  }
  const values = dispatcher.scratch([...out.shape, parts], a.dtype);
  const positions = wantsPositions ? dispatcher.scratch(values.shape, "int32") : undefined;
  emitPass({ fold, a, b, keptRank, values, positions, alpha: 1, beta: 0 }, dispatcher);
  emitPass({ fold: fold in TERMS ? "sum" : fold, a: values, b: positions, ...last }, dispatcher);
}

function teamAlong({ shape, strides }: View, keptRank: number): Values<typeof TEAM> {
  const nearest = (axes: Axis[]) =>
    Math.min(...axes.map((axis) => (axis.length > 1 && Math.abs(axis.strides[0])) || Infinity));
  const isDense = nearest(axesOf(shape, [strides], keptRank)) <= nearest(axesOf(shape, [strides], 0, keptRank));
  return teamFor(sizeOf(shape.slice(0, keptRank)), sizeOf(shape.slice(keptRank)), isDense);
}

function emitPass(pass: Pass, dispatcher: Dispatcher): void {
  const { keptRank } = pass;
  const scalar = scalarOf(pass.a.dtype);
  const kernel = reduceKernel(pass.fold, scalar);
  const parts = pass.values?.shape[keptRank];
  const countsPositions = pass.positions && !pass.b;
  const positionStrides = rowMajorStrides(pass.a.shape).map((step, axis) =>
    countsPositions && axis >= keptRank ? step : 0,
  );
  // A line may be split among launches only in the first of two passes.
  dispatcher.cover(parts ? pass.a.shape : pass.a.shape.slice(0, keptRank), (box) => {
    const keptBox = box.slice(0, keptRank);
    const a = within(pass.a, ...box);
    const b = pass.b ? within(pass.b, ...box) : 0;
    const [values, positions] = [pass.values, pass.positions].map((view) => (view ? within(view, ...keptBox) : 0));
    const strides = [a, b, values, positions].map(stridesOf);
    const [kept, reduced] = [
      axesOf(a.shape, strides, 0, keptRank),
      axesOf(a.shape, [strides[0], strides[1], positionStrides], keptRank),
    ].map((axes) => axisItems(coalesce(inMemoryOrder(axes, 0))));
    const team = teamAlong(a, keptRank);
    const lines = sizeOf(a.shape.slice(0, keptRank));
    const header = {
      ...team,
      lines,
      length: sizeOf(a.shape.slice(keptRank)),
      parts: parts ?? 1,
      keptRank: kept.length,
      rank: kept.length + reduced.length,
      a,
      b,
      values,
      positions,
      firstPosition: box.reduce((position, { start }, axis) => position + start * positionStrides[axis], 0),
      alpha: bitsOf(pass.alpha, scalar),
      beta: bitsOf(isFirst(...box.slice(keptRank)) ? pass.beta || 0 : 1, scalar),
    };
    return launch(kernel, groupsFor(lines * header.parts * team.lanes), header, [...kept, ...reduced]);
  });
}
