/** The cases on which every backend must agree with the js one. */

import type { DType } from "../../src/base/dtype.js";
import { type Shape, sizeOf } from "../../src/base/layout.js";
import { REDUCE_FUNCTIONS, type ReduceFunction } from "../../src/ops/defs/reduce.js";
import { arityOf, ELEMENTWISE, type MapFunction } from "../../src/ops/elementwise.js";
import { OPS, type Op, type OpKind } from "../../src/ops/op.js";
import { packedLength } from "../../src/ops/packed.js";
import type { View } from "../../src/ops/view.js";
import type { OpCase } from "./op-check.js";
import { ARRANGEMENTS, type Arrangement, OpFixture, WRITABLE } from "./op-fixture.js";

export interface Capabilities {
  readonly dtypes: readonly DType[];
  /** Whether NaN, infinities, subnormals and huge arguments behave as IEEE 754 says. */
  readonly specialValues: boolean;
}

/** The cases of one op or function in one dtype. They are made on demand, and the same each time. */
export interface CaseGroup {
  readonly name: string;
  readonly kind: OpKind;
  cases(): Iterable<OpCase>;
}

type Cases = (make: OpFixture, capabilities: Capabilities) => Iterable<OpCase>;

const ALL: readonly DType[] = ["float32", "float64", "int32"];
const FLOATS: readonly DType[] = ["float32", "float64"];
const INTEGER_EDGES = [0, 1, -1, 7, 46341, -65537, 2 ** 31 - 1, -(2 ** 31)];
const FLOAT_EDGES = [0, -0, 1, -1, 0.5, -2.5, 3, -3, 1e-40, -1e-20, 90, -100, 1000, 3e9, -3e9, 1e30, -1e30];
const NON_FINITE = [Number.NaN, Infinity, -Infinity];

/** Ordinary values, among which `special` ones turn up now and then. */
const sprinkled = (make: OpFixture, special: readonly number[], rate: number) => () =>
  make.random.uniform() < rate ? make.pick(special) : make.ordinary();

/** The functions that need a positive input, and those in which terms cancel. */
const POSITIVE = ["sqrt", "log", "pow"];
const CANCELLING = ["tanhGradient", "mulAdd"];

const MAP_SHAPES = [[], [1], [3], [4, 4], [37], [5, 7], [0, 3], [2, 0], [19, 2], [13, 21], [2, 3, 5], [2, 3, 1, 2, 5]];

const mapCases = (fn: MapFunction): Cases =>
  function* (make, { dtypes, specialValues }) {
    const tolerance = { ulps: ELEMENTWISE[fn].ulps, scale: CANCELLING.includes(fn) ? 2 : 0 };
    const values = POSITIVE.includes(fn) ? () => Math.abs(make.ordinary()) + 0.01 : make.ordinary;
    const each = <T>(input: (i: number) => T) => Array.from({ length: arityOf(fn) }, (_, i) => input(i));
    const map = (out: View, inputs: (View | number)[]): OpCase => ({
      op: { kind: "map", fn, out, inputs },
      ...tolerance,
    });

    for (const shape of MAP_SHAPES) {
      const view = (arrangement: Arrangement) => make.view(shape, arrangement, values);
      const anything = () => (make.random.uniform() < 0.2 ? values() : view(make.pick(ARRANGEMENTS)));
      const dense = each(() => view("dense"));
      yield map(make.output(shape), dense);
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

const reduceCases = (fn: ReduceFunction): Cases =>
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

// biome-ignore format: a table
const GEMM_SIZES = [
  [1, 1, 1], [1, 37, 19], [2, 17, 5], [3, 8, 4], [4, 8, 1], [5, 9, 7], [13, 1, 11], [17, 23, 31], [0, 3, 2], [3, 0, 2],
  [3, 5, 0], [1, 130, 300], [7, 11, 1100], [141, 35, 9], [9, 600, 6],
];

const gemmCases: Cases = function* (make, { specialValues }) {
  for (const [m, n, k] of GEMM_SIZES) {
    const scale = 4 * Math.sqrt(k + 1);
    const plain = { kind: "gemm", alpha: 1, beta: 0 } as const;
    for (const left of ["dense", "transposed"] as const) {
      for (const right of ["dense", "transposed"] as const) {
        const [a, b] = [[make.view([m, k], left)], [make.view([k, n], right)]];
        yield { op: { ...plain, out: make.output([m, n]), a, b }, ulps: 8 + k / 16, scale };
      }
    }
    for (const packed of [false, true, false, true]) {
      const taps = [k, 3, 0].slice(0, 1 + make.random.integer(3));
      const maybe = <T>(part: T) => (make.random.uniform() < 0.5 ? part : undefined);
      const beta = make.pick([0, 1, -0.5]);
      const op: Op = {
        kind: "gemm",
        out: make.output([m, n], make.pick(WRITABLE), beta),
        a: taps.map((depth) => make.view([m, depth], make.pick(ARRANGEMENTS))),
        b: taps.map((depth) => (packed ? make.packed([depth, n]) : make.view([depth, n], make.pick(WRITABLE)))),
        alpha: make.pick([1, 0.75]),
        beta,
        bias: maybe(make.view([n])),
        relu: maybe(true),
        scale: maybe(make.view([n])),
        offset: maybe(make.view([n])),
        residual: maybe(make.view([m, n], make.pick(ARRANGEMENTS))),
        residualScale: maybe(0.66),
      };
      yield { op, ulps: 8 + k / 16, scale };
    }
  }
  for (const [batch, m, n, k] of [
    [3, 5, 9, 7],
    [0, 2, 2, 2],
    [4, 17, 1, 5],
    [2, 40, 70, 300],
    [70, 2, 33, 3],
  ]) {
    const any = (...shape) => make.view([batch, ...shape], make.pick(ARRANGEMENTS));
    for (const b of [make.view([batch, k, n]), any(k, n), make.packed([k, n])]) {
      const [beta, residual] = make.pick([
        [0, undefined],
        [0.5, any(m, n)],
      ]);
      const out = make.output([batch, m, n], make.pick(WRITABLE), beta);
      const op: Op = { kind: "gemm", out, a: [any(m, k)], b: [b], alpha: 1, beta, residual };
      yield { op, ulps: 8 + k / 16, scale: 4 * Math.sqrt(k + 1) };
    }
  }
  if (!specialValues) return;
  for (const relu of [false, true]) {
    const [a, b] = [
      [11, 6],
      [6, 13],
    ].map((shape) => [make.view(shape, "dense", sprinkled(make, NON_FINITE, 0.03))]);
    const out = make.output([11, 13]);
    yield { op: { kind: "gemm", out, a, b, alpha: 1, beta: 0, relu }, ulps: 8, scale: 10 };
  }
};

const MATRIX_SHAPES = [
  [1, 1],
  [3, 2],
  [4, 16],
  [5, 7],
  [0, 4],
  [4, 0],
  [37, 19],
  [2, 131],
  [3, 1100],
  [300, 3],
];

/** Every shape, in the arrangements that have paths of their own and in some others. */
function* matrixCases(make: OpFixture): Iterable<[rows: number, cols: number, out: Arrangement, input: Arrangement]> {
  for (const [rows, cols] of MATRIX_SHAPES) {
    yield [rows, cols, "dense", "narrowed"];
    yield [rows, cols, "transposed", "transposed"];
    for (let i = 0; i < 3; i++) yield [rows, cols, make.pick(WRITABLE), make.pick(ARRANGEMENTS)];
  }
  if (make.dtype !== "float32") return;
  yield [263, 271, "dense", "dense"];
  yield [263, 271, "transposed", "transposed"];
}

/** A row number, which now and then names no row. */
function anyRow(make: OpFixture, rows: number): number {
  const wild = [-1, -1, -2, rows, 2 ** 30, 2 ** 31 - 1, -(2 ** 31)];
  return make.random.uniform() < 0.2 ? make.pick(wild) : make.random.integer(rows);
}

const packCases: Cases = function* (make) {
  for (const [k, n, , arrangement] of matrixCases(make)) {
    const out = make.output([packedLength(make.dtype, [k, n])]);
    yield { op: { kind: "pack", out, source: make.view([k, n], arrangement), format: make.dtype } };
  }
};

const softmaxCases: Cases = function* (make, { specialValues }) {
  const softmax = (out: View, input: View, log = make.pick([false, true])): OpCase => ({
    op: { kind: "softmax", out, input, log },
    ulps: 8,
    scale: log ? 1 : 0,
  });
  for (const [rows, cols, outward, inward] of matrixCases(make)) {
    yield softmax(make.output([rows, cols], outward), make.view([rows, cols], inward));
    const both = make.view([rows, cols], outward, () => make.ordinary() + 1000);
    yield softmax(both, both);
  }
  const special = specialValues ? [...NON_FINITE, -Infinity, -1e30, 1e30] : [-2000, 2000];
  for (const log of [false, true]) {
    for (const arrangement of ["dense", "transposed"] as const) {
      const input = make.view([40, 21], arrangement, sprinkled(make, special, 0.05));
      yield softmax(make.output([40, 21], arrangement), input, log);
    }
    if (specialValues)
      yield softmax(
        make.output([1, 5]),
        make.view([1, 5], "dense", () => -Infinity),
        log,
      );
  }
};

const topkCases: Cases = function* (make, { specialValues }) {
  const special = make.dtype === "int32" ? INTEGER_EDGES : specialValues ? [...NON_FINITE, 0, -0] : [0, 1];
  for (const [rows, cols, outward, inward] of matrixCases(make)) {
    // On a GPU a row must fit one binding, which some tests make tiny.
    if (rows * cols > 1000 && !specialValues) continue;
    const shape = [rows, make.pick([cols, Math.min(cols, 1), make.random.integer(cols + 1)])];
    const input = make.view([rows, cols], inward, sprinkled(make, special, 0.2));
    const [out, indexes] = [make.output(shape, outward), make.output(shape, make.pick(WRITABLE), 0, "int32")];
    yield { op: { kind: "topk", out, indexes, input, largest: make.pick([true, false]) } };
  }
};

const copyRowsCases: Cases = function* (make) {
  for (const [rows, cols, outward, inward] of matrixCases(make)) {
    const source = make.view([make.pick([0, 1, 9, 9, 41, 41]), cols], inward);
    const indexes = make.integers(Array.from({ length: rows }, () => anyRow(make, source.shape[0])));
    yield { op: { kind: "copyRows", out: make.output([rows, cols], outward), source, indexes } };
  }
  // Rows of one to two KiB are copied in another way.
  for (const cols of [129, 256, 301, 513]) {
    const [out, source] = [make.output([3, cols], "narrowed"), make.view([4, cols], "narrowed")];
    yield { op: { kind: "copyRows", out, source, indexes: make.integers([3, -1, 0]) } };
  }
};

const addRowsMultiCases: Cases = function* (make) {
  const integers = make.dtype === "int32";
  for (const [rows, cols, outward, inward] of matrixCases(make)) {
    const sources = [9, 0, 4].slice(0, make.pick([0, 1, 3, 3, 3])).map((height) => make.view([height, cols], inward));
    const starts = [0];
    for (let row = 0; row < rows; row++) starts.push(starts[row] + make.pick([0, 1, 1, 1, 2, 5]));
    const count = starts[rows];
    const entries = Array.from({ length: count }, () => [anyRow(make, sources.length), anyRow(make, 9)]).flat();
    if (rows < 10) starts[make.random.integer(rows + 1)] = anyRow(make, count + 2);
    const [alpha, beta] = [make.pick([1, integers ? -3 : 0.3]), make.pick([0, 1, integers ? 2 : -0.5])];
    const out = make.output([rows, cols], outward, beta);
    const tables = { starts: make.integers(starts), entries: make.integers(entries, [count, 2]) };
    yield { op: { kind: "addRowsMulti", out, sources, ...tables, alpha, beta }, ulps: 4, scale: 4 };
  }
};

const checkIndexesCases: Cases = function* (make) {
  for (const length of [0, 1, 300]) {
    for (const arrangement of ["dense", "reversed", "stepped"] as const) {
      const indexes = make.view([length], arrangement, () => make.random.integer(8) - 1);
      yield { op: { kind: "checkIndexes", out: make.output([length]), indexes, limit: 7 } };
    }
  }
};

/** Trees of functions that are exact on small integers, on every kind of leaf, as a map and under reductions. */
const expressionCases: Cases = function* (make) {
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
};

const cellCases = (kind: "lstm" | "lstmGradient"): Cases =>
  function* (make, { specialValues }) {
    for (const [rows, cells] of [
      [1, 1],
      [2, 3],
      [3, 4],
      [5, 7],
      [0, 4],
      [3, 0],
      [2, 301],
      [70, 129],
    ]) {
      for (const variant of ["bare", "peepholes", "masks", "saturated"]) {
        const rowsOf = (cols: number, values = make.ordinary) => make.view([rows, cols], "narrowed", values);
        const extremes = sprinkled(make, specialValues ? [200, -200, ...NON_FINITE] : [200, -200], 0.1);
        const inputs = {
          out: make.output([rows, (kind === "lstm" ? 2 : 5) * cells], "narrowed"),
          gates: rowsOf(4 * cells, variant === "saturated" ? extremes : make.ordinary),
          previous: rowsOf(cells),
          peepholes: variant === "bare" ? undefined : make.view([3, cells], "narrowed"),
          masks: variant === "masks" ? rowsOf(3, () => make.pick([0, 1, 1.25])) : undefined,
        };
        const op: Op = kind === "lstm" ? { kind, ...inputs } : { kind, ...inputs, outputDeriv: rowsOf(2 * cells) };
        yield { op, ulps: 8, scale: kind === "lstm" ? 1 : 4 };
      }
    }
  };

const uniformCases: Cases = function* (make) {
  for (const shape of [[], [0], [3], [5, 7], [70001]]) {
    for (const state of [
      [0, 0],
      [-7, 2 ** 31 - 2],
      [2 ** 31 - 1, -2],
    ]) {
      yield { op: { kind: "uniform", out: make.output(shape), state: make.integers(state) } };
    }
  }
};

const powerSpectrumCases: Cases = function* (make) {
  for (const [rows, n] of [
    [0, 16],
    [1, 16],
    [3, 32],
    [5, 64],
    [4, 128],
    [9, 256],
    [131, 512],
    [2, 8192],
  ]) {
    const out = make.output([rows, n / 2 + 1], "narrowed");
    const frames = make.view([rows, n], make.pick(["dense", "narrowed"]));
    yield { op: { kind: "powerSpectrum", out, frames, twiddles: make.twiddles(n) }, ulps: 16, scale: n };
  }
};

interface Family {
  readonly fn?: string;
  readonly dtypes: readonly DType[];
  readonly cases: Cases;
}

function familiesOf<Fn extends string>(table: Record<Fn, { integers: boolean }>, cases: (fn: Fn) => Cases): Family[] {
  return (Object.keys(table) as Fn[]).map((fn) => ({
    fn,
    dtypes: table[fn].integers ? ALL : FLOATS,
    cases: cases(fn),
  }));
}

/** An op whose functions are not told apart has one family, in the dtypes of its definition. */
const FAMILIES: Record<OpKind, Family[] | Cases> = {
  map: [...familiesOf(ELEMENTWISE, mapCases), { fn: "expression", dtypes: ALL, cases: expressionCases }],
  reduce: familiesOf(REDUCE_FUNCTIONS, reduceCases),
  gemm: gemmCases,
  pack: packCases,
  softmax: softmaxCases,
  topk: topkCases,
  copyRows: copyRowsCases,
  addRowsMulti: addRowsMultiCases,
  checkIndexes: checkIndexesCases,
  lstm: cellCases("lstm"),
  lstmGradient: cellCases("lstmGradient"),
  uniform: uniformCases,
  powerSpectrum: powerSpectrumCases,
};

/** A group for each op, function and dtype. An op that has no cases throws. */
export function caseGroups(capabilities: Capabilities = { dtypes: ALL, specialValues: true }): CaseGroup[] {
  const stale = capabilities.specialValues ? Number.NaN : 1e30;
  const familiesFor = (kind) =>
    typeof FAMILIES[kind] === "function" ? [{ dtypes: OPS[kind].dtypes, cases: FAMILIES[kind] }] : FAMILIES[kind];
  return (Object.keys(OPS) as OpKind[]).flatMap((kind) =>
    familiesFor(kind).flatMap(({ fn, dtypes, cases }, seed) =>
      dtypes
        .filter((dtype) => capabilities.dtypes.includes(dtype))
        .map((dtype) => ({
          name: `${fn ? `${kind}.${fn}` : kind} ${dtype}`,
          kind,
          cases: () => cases(new OpFixture(dtype, stale, 3 * seed + ALL.indexOf(dtype)), capabilities),
        })),
    ),
  );
}
