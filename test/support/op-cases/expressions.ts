/** The cases of `map` and `reduce`: each function alone, and trees of them. */

import type { DType } from "../../../src/base/dtype.js";
import { type Shape, sizeOf } from "../../../src/base/layout.js";
import { REDUCE_FUNCTIONS, type ReduceFunction } from "../../../src/ops/defs/reduce.js";
import { arityOf, ELEMENTWISE, type MapFunction } from "../../../src/ops/elementwise.js";
import type { Op } from "../../../src/ops/op.js";
import type { View } from "../../../src/ops/view.js";
import type { OpCase } from "../op-check.js";
import { ARRANGEMENTS, type Arrangement, WRITABLE } from "../op-fixture.js";
import { type Cases, INTEGER_EDGES, NON_FINITE, sprinkled } from "./shared.js";

const FLOAT_EDGES = [0, -0, 1, -1, 0.5, -2.5, 3, -3, 1e-40, -1e-20, 90, -100, 1000, 3e9, -3e9, 1e30, -1e30];

/** What brings any number into the domain of a function. */
export const INTO_DOMAIN = Object.fromEntries(
  [
    [["sqrt", "log", "log1p", "log2", "log10", "pow"], (x) => Math.abs(x) + 0.01],
    [["asin", "acos", "atanh"], (x) => x / (Math.abs(x) + 0.5)],
    [["acosh"], (x) => Math.abs(x) + 1],
    [["leftShift", "rightShift"], (x) => x % 35],
  ].flatMap(([names, change]) => names.map((name) => [name, change])),
);

/** The functions in which terms cancel. */
const CANCELLING = ["tanhGradient", "mulAdd", "logAddExp"];

const MAP_SHAPES = [[], [1], [3], [4, 4], [37], [5, 7], [0, 3], [2, 0], [19, 2], [13, 21], [2, 3, 5], [2, 3, 1, 2, 5]];

/** The way through a view depends only on the number of inputs, and on whether the function converts. */
const TAKES_EVERY_SHAPE = ["copy", "neg", "exp", "add", "sub", "mul", "mulAdd", "where"];

export const mapCases = (fn: MapFunction): Cases =>
  function* (make, { dtypes, specialValues }) {
    const tolerance = { ulps: ELEMENTWISE[fn].ulps, scale: CANCELLING.includes(fn) ? 2 : 0 };
    const values = fn in INTO_DOMAIN ? () => INTO_DOMAIN[fn](make.ordinary()) : make.ordinary;
    const each = <T>(input: (i: number) => T) => Array.from({ length: arityOf(fn) }, (_, i) => input(i));
    const map = (out: View, inputs: (View | number)[]): OpCase => ({
      op: { kind: "map", fn, out, inputs },
      ...tolerance,
    });

    for (const shape of TAKES_EVERY_SHAPE.includes(fn) ? MAP_SHAPES : [[13, 21]]) {
      const view = (arrangement: Arrangement) => make.view(shape, arrangement, values);
      const anything = () => (make.random.uniform() < 0.2 ? values() : view(make.pick(ARRANGEMENTS)));
      const dense = each(() => view("dense"));
      yield map(make.output(shape), dense);
      if (!TAKES_EVERY_SHAPE.includes(fn)) break;
      yield map(
        make.output(shape),
        dense.map((input, i) => (i === dense.length - 1 ? values() : input)),
      );
      yield map(make.output(shape, make.pick(WRITABLE)), each(anything));
      const target = view(make.pick(WRITABLE));
      yield map(target, [target, ...each(anything).slice(1)]);
    }
    // The way through large views does not depend on the function, so one of each arity takes it.
    if (fn === "neg" || fn === "sub" || fn === "where") {
      for (const arrangement of ARRANGEMENTS) {
        const shape = make.pick([
          [67, 131],
          [3, 2501],
          [1203, 5],
          [3, 35, 70],
        ]);
        const inputs = each((i) => make.view(shape, i === 0 ? arrangement : make.pick(ARRANGEMENTS)));
        yield map(make.output(shape, "narrowed"), inputs);
        yield map(make.output(shape, make.pick(WRITABLE)), inputs);
      }
    }
    if (fn === "sub") {
      for (const arrangement of ["dense", "transposed"] as const) {
        yield map(make.output([301, 457]), [make.view([301, 457], arrangement), 1]);
      }
    }

    const edgesOf = (dtype: DType) =>
      dtype === "int32" ? INTEGER_EDGES : specialValues ? [...FLOAT_EDGES, ...NON_FINITE] : [0.5, 1, 3];
    // Whether a product overflows on the way depends on its precision, and on whether it is fused.
    const hasInnerProduct = fn === "mulAdd" || fn.endsWith("Gradient");
    const edges = edgesOf(make.dtype).filter((x) => !hasInnerProduct || Math.abs(x) !== 1e30);
    const combinations = [edges.length ** arityOf(fn)];
    const digit = (i: number) => (index: number) => edges[Math.floor(index / edges.length ** i) % edges.length];
    yield map(
      make.output(combinations),
      each((i) => make.view(combinations, "dense", digit(i))),
    );

    if (fn !== "copy") return;
    for (const from of dtypes) {
      const values = edgesOf(from);
      for (const arrangement of ARRANGEMENTS) {
        const source = make.view([9, 37], arrangement, (i) => values[i % values.length], from);
        yield map(make.output([9, 37], make.pick(WRITABLE)), [source]);
      }
      for (const value of values) yield map(make.output([5]), [value]);
    }
  };

/** The shape that is kept, then the shape that is reduced. */
// biome-ignore format: a table
const REDUCE_SHAPES: [Shape, Shape][] = [
  [[], []], [[], [1]], [[], [0]], [[3], [0]], [[0], [3]], [[5], []], [[], [37]], [[7], [3]], [[21], [18]],
  [[2, 5], [3, 7]], [[], [4, 3, 9]], [[3], [1100]], [[531], [5]], [[6], [270]],
];

export const reduceCases = (fn: ReduceFunction): Cases =>
  function* (make, { specialValues }) {
    const sums = fn === "sum" || fn === "dot" || fn === "squaredDistance";
    const rounds = sums && make.dtype !== "int32";
    const reduce = (kept: Shape, reduced: Shape, arrangement: Arrangement, values = make.ordinary): OpCase => {
      const [alpha, beta] = rounds ? [make.pick([1, -0.5]), make.pick([0, 0, 1, 0.25])] : [1, 0];
      const inputs = [arrangement, make.pick([arrangement, make.pick(ARRANGEMENTS)])]
        .slice(0, REDUCE_FUNCTIONS[fn].arity)
        .map((chosen) => make.view([...kept, ...reduced], chosen, values));
      const out = make.output(kept, make.pick(WRITABLE), beta, fn.startsWith("arg") ? "int32" : make.dtype);
      const op: Op = { kind: "reduce", fn, out, inputs, alpha, beta };
      return rounds ? { op, ulps: 8, scale: 2 * Math.sqrt(sizeOf(reduced)) } : { op };
    };
    for (const [kept, reduced] of REDUCE_SHAPES) {
      for (const arrangement of ["dense", "transposed", make.pick(ARRANGEMENTS), make.pick(ARRANGEMENTS)] as const) {
        yield reduce(kept, reduced, arrangement);
      }
    }
    if (make.dtype === "float32") {
      yield reduce([], [70001], "dense");
      yield reduce([], [131, 257], "transposed");
      yield reduce([259], [301], make.pick(["narrowed", "transposed"]));
    }
    const special = make.dtype === "int32" ? INTEGER_EDGES : specialValues ? NON_FINITE : [2, -2];
    for (const arrangement of ["dense", "transposed", "stepped"] as const) {
      yield reduce([23], [19], arrangement, sprinkled(make, special, 0.05));
      for (const value of special.slice(-2)) yield reduce([5], [9], arrangement, () => value);
    }
  };

/** Trees of functions that are exact on small integers, on every kind of leaf, as a map and under reductions. */
export const expressionCases: Cases = function* (make) {
  const functions = ["abs", "add", "sub", "mul", "max", "less", "where", "clamp"] as const;
  const small = () => make.random.integer(4) + 1;
  for (const shape of [[], [5, 7], [3, 2500], [700, 3], [2, 3, 5], [67, 131]]) {
    for (const arrangements of [["dense"], ARRANGEMENTS] as const) {
      const view = () => make.view(shape, make.pick(arrangements), small);
      const leaf = () => (make.random.uniform() < 0.3 ? small() : view());
      const apply = (arity, ...inputs) => ({ fn: make.pick(functions.filter((fn) => arityOf(fn) === arity)), inputs });
      const pair = () => apply(2, leaf(), apply(1, view()));
      const tree = make.pick([apply(3, pair(), pair(), pair()), apply(2, view(), apply(2, leaf(), pair()))]);
      yield { op: { kind: "map", out: make.output(shape, make.pick(arrangements.slice(0, 6))), ...tree } };
      const target = make.view(shape, make.pick(arrangements.slice(0, 6)), small);
      yield { op: { kind: "map", out: target, ...apply(2, apply(2, target, leaf()), apply(1, target)) } };

      const [fn, inputs] = make.pick([
        ["sum", [tree]],
        ["dot", [pair(), pair()]],
        ["argmax", [tree]],
      ]);
      const out = make.output(shape.slice(0, 1), "dense", 0, fn === "argmax" ? "int32" : make.dtype);
      yield { op: { kind: "reduce", fn, out, inputs, alpha: 1, beta: 0 } };
    }
  }

  // The most that one op holds: six views and eight numbers, with six terms waiting to be added. One is used twice.
  const shape = [67, 131];
  const terms = [1, 2, 3, 4, 5, 6].map((i) => ({
    fn: "sub",
    inputs: [make.view(shape, make.pick(ARRANGEMENTS), small), i],
  }));
  const total = terms.reduceRight((sum, term) => ({ fn: "add", inputs: [term, sum] }));
  const largest = { fn: "clamp", inputs: [{ fn: "mul", inputs: [terms[0], total] }, -20, 20] };
  yield { op: { kind: "map", out: make.output(shape, "dense"), ...largest } };
  yield {
    op: { kind: "reduce", fn: "dot", out: make.output([67], "dense"), inputs: [largest, terms[0]], alpha: 1, beta: 0 },
  };
};
