/** Runs every expression in the tables of docs/tensor-equivalents.md. */

import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import { readVector, writeVector } from "../../src/io/kaldi/object.js";
import { replicate, Tensor } from "../../src/tensor/index.js";
import { CPU_ENGINES, expectValues, onEngines } from "./engines.js";

// biome-ignore format: a table
const CONSTANTS = {
  m: 2, n: 2, d: 1, i: 1, size: 3, step: 1, B: 3, c: 3, p: 3, alpha: 2, beta: 3, tolerance: 0.5, seed: 1,
  array: [7, 8, 9], shape: [3, 1], indexes: [1, 0], dtype: "float64", transpose: true,
  bytes: new TextEncoder().encode("[ 5 6 ]\n"), replicate, readVector, writeVector,
};

// biome-ignore format: a table
const TENSORS = {
  v: [1, 4], w: [3, 4], r: [5, 6], x: [1, 2, 3, 4], M: [[1, 2], [3, 4]], N: [[5, 6], [7, 8]], C: [[1, 1], [1, 1]],
};

function drawn(draw) {
  const random = new Random(CONSTANTS.seed);
  return [draw(random), draw(random)];
}

// biome-ignore format: a table
const ANSWERS = {
  "w.sub(v)": [2, 0],
  "w.mul(v)": [3, 16],
  "w.div(v)": [3, 1],
  "w.neg()": [-3, -4],
  "x.clamp(2, c)": [2, 2, 3, 3],
  "v.isNaN()": [0, 0],
  "v.isInf()": [0, 0],
  "v.isFinite()": [1, 1],
  "v.logAddExp(w)": [3.126928, 4.6931472],
  "v.logSumExp()": 4.0485874,
  "x.variance({ correction: 1 })": 5 / 3,
  "x.cumsum()": [1, 3, 6, 10],
  "x.cumprod()": [1, 2, 6, 24],
  "v.unsqueeze(0)": [[1, 4]],
  "M.permute([1, 0])": [[1, 3], [2, 4]],
  "M.moveAxis(0, -1)": [[1, 3], [2, 4]],
  "M.transpose(-2, -1)": [[1, 3], [2, 4]],
  "M.t().contiguous().reshape([-1])": [1, 3, 2, 4],
  "M.select(0, -1)": [3, 4],
  "x.slice(0, 1, undefined, 2)": [2, 4],
  "M.take(indexes, { axis: 0 })": [[3, 4], [1, 2]],
  "M.gather([indexes, [0, 1]])": [3, 2],
  "x.maskedSelect(x.greater(c))": [4],
  "x.maskedFill(x.greater(c), 0, { out: x })": [1, 2, 3, 0],
  "x.put(indexes, w)": [4, 3, 3, 4],
  "x.put(indexes, w, { accumulate: true })": [5, 5, 3, 4],
  "v.logicalNot()": [0, 0],
  "v.logicalAnd(w)": [1, 1],
  "x.maskedSelect(x.isNaN().logicalNot()).median()": 2.5,
  "M.maskedFill(M.isNaN(), 0).sum({ axis: 0 }).div(M.equal(M).sum({ axis: 0 }))": [2, 3],
  'w.searchSorted(x, { side: "right" }).bincount({ length: w.size + 1 })': [2, 1, 1],
  "x.unfold(0, size, step)": [[1, 2, 3], [2, 3, 4]],
  "x.searchSorted(w)": [2, 3],
  "C.uniqueValues()": [1],
  "M.tril({ offset: -1 })": [[0, 0], [3, 0]],
  "engine.eye(2, 3, { offset: 1 })": [[0, 1, 0], [0, 0, 1]],
  "v.pad(1, { value: c })": [3, 1, 4, 3],
  "M.dot(N, { axis: -1 })": [17, 53],
  "engine.permutation(n, { seed })": (made) => expect(made.toArray().sort()).toEqual([0, 1]),
  "engine.zeros([m, n])": [[0, 0], [0, 0]],
  "x.shape[d - 1]": 4,
  "x.narrow(d - 1, i - 1, n)": [1, 2],
  "x.select(d - 1, i - 1)": 1,
  "M.slice(0, 0, 2).slice(1, 1, 2)": [[2], [4]],
  "M.t()": [[1, 3], [2, 4]],
  "x.reshape([m, n])": [[1, 2], [3, 4]],
  "x.unfold(d - 1, size, step)": [[1, 2, 3], [2, 3, 4]],
  "v.copyFrom(w)": [3, 4],
  "v.resize([m, n])": [[1, 4], [0, 0]],
  "v.expand([m, n])": [[1, 4], [1, 4]],
  "replicate(x, B)": [[1, 2, 4]],
  "replicate(x, B, { packed: true })": [[1, 2, 3]],
  "v.resize([v.size, 1]).expand([-1, B])": [[1, 1, 1], [4, 4, 4]],
  "engine.tensor(array, { shape })": [[7], [8], [9]],
  "engine.linspace(0, 1, n)": [0, 1],
  "engine.zeros([n])": [0, 0],
  "engine.ones([n])": [1, 1],
  "v.cos()": [0.5403023, -0.6536436],
  "v.sin()": [0.841471, -0.7568025],
  "v.mul(-1).add(1)": [0, -3],
  "M.matmul(N)": [[19, 22], [43, 50]],
  "engine.concat([M, N], { axis: 1 })": [[1, 2, 5, 6], [3, 4, 7, 8]],
  "engine.vstack([v, w])": [[1, 4], [3, 4]],
  "engine.hstack([v, w])": [1, 4, 3, 4],
  "M.shape": [2, 2],
  "M.select(0, i)": [3, 4],
  "M.clone()": [[1, 2], [3, 4]],
  "M.select(0, i).toTypedArray()": [3, 4],
  "M.select(0, i).size": 2,
  "M.matmul(N, { alpha, beta, out: C })": [[41, 47], [89, 103]],
  "M.t().matmul(N.t(), { alpha, beta, out: C })": [[49, 65], [71, 95]],
  "M.matmul(w, { alpha, beta, out: v })": [25, 62],
  "v.unsqueeze(1).mul(w, { alpha, beta: 1, out: C })": [[7, 9], [25, 33]],
  "w.mul(alpha, { beta: 1, out: v })": [7, 12],
  "v.dot(w)": 19,
  "w.norm()": 5,
  "w.norm({ p: 1 })": 7,
  "engine.zeros([0])": [],
  "engine.empty([n])": (made) => expect(made.shape).toEqual([2]),
  "w.clone()": [3, 4],
  "w.cast(dtype)": (made) => expect(made.dtype).toEqual("float64"),
  "engine.tensor(array, { dtype })": [7, 8, 9],
  "v.dispose()": (_, { v }) => expect(v.isDisposed).toBe(true),
  "v.resize(x.shape).copyFrom(x)": [1, 2, 3, 4],
  'v.resize([size], { contents: "zeros" })': [0, 0, 0],
  'v.resize([size], { contents: "undefined" })': (made) => expect(made.shape).toEqual([3]),
  "v.swap(x)": [1, 2, 3, 4],
  "await v.read()": [1, 4],
  "v.resize([array.length]).copyFrom(array)": [7, 8, 9],
  "engine.tensor(readVector(bytes))": [5, 6],
  'writeVector(await v.read({ dtype: "float32" }), { binary: false })': (bytes) => expect(new TextDecoder().decode(bytes).trim()).toBe("[ 1 4 ]"),
  "v.size": 2,
  "v.borrow()": [1, 4],
  "v.get(i)": 4,
  "v.set(i, c)": [1, 3],
  "x.narrow(0, i, n)": [2, 3],
  "await v.toEngine(other)": [1, 4],
  "x.reshape(N.shape).copyFrom(N)": [[5, 6], [7, 8]],
  "v.copyFrom(N.select(1, i))": [6, 8],
  "v.copyFrom(N.diagonal())": [5, 8],
  "S.diagonal({ out: v })": [5, 8],
  "M.pick(indexes, { out: v })": [2, 3],
  "v.fill(0)": [0, 0],
  "v.fill(c)": [3, 3],
  "v.copyFrom(engine.normal(v.shape, { seed }))": (v) => expectValues(v, drawn((random) => random.normal()), 1e-6),
  "v.copyFrom(engine.uniform(v.shape, { seed }))": (v) => expectValues(v, drawn((random) => random.uniform())),
  "v.add(c, { out: v })": [4, 7],
  "v.mul(c, { out: v })": [3, 12],
  "v.mul(w, { out: v })": [3, 16],
  "v.div(w, { out: v })": [0.3333333, 1],
  "v.reciprocal({ out: v })": [1, 0.25],
  "v.replace(4, c, { out: v })": [1, 3],
  "w.mul(alpha, { beta, out: v })": [9, 20],
  "w.mul(r, { alpha, beta, out: v })": [33, 60],
  "M.sum({ axis: 0, alpha, beta, out: v })": [11, 24],
  "M.sum({ axis: 1, alpha, beta, out: v })": [9, 26],
  "M.dot(M, { axis: 1, alpha, beta, out: v })": [13, 62],
  "M.dot(N.t(), { axis: 1, alpha, beta, out: v })": [41, 112],
  "S.matmul(w, { alpha, beta, out: v })": [89, 118],
  "T.matmul(w, { transpose, alpha, beta, out: v })": [89, 76],
  "T.matmul(v, { transpose, out: v })": [33, 32],
  "x.less(c).countNonzero()": 2,
  "x.maximum(c, { out: x })": [3, 3, 3, 4],
  "x.greater(c).countNonzero()": 1,
  "x.minimum(c, { out: x })": [1, 2, 3, 3],
  "w.pow(c, { out: v })": [27, 64],
  "v.exp({ out: v })": [Math.E, 54.59815],
  "v.log({ out: v })": [0, 1.3862944],
  "v.softmax({ out: v })": [0.0474259, 0.9525741],
  "v.logSoftmax({ out: v })": [-3.0485874, -0.0485874],
  "v.sum().item()": 5,
  "v.norm({ p }).item()": 4.0207258,
  "v.max().item()": 4,
  "v.min().item()": 1,
  "await v.approxEqual(w, tolerance)": (close) => expect(close).toBe(true),
};

const page = readFileSync(new URL("../../docs/tensor-equivalents.md", import.meta.url), "utf8");
const cells = Array.from(page.matchAll(/^\| .*? \| (.*?) \|/gm), ([, cell]) => cell);
const expressions = new Set(Array.from(cells.join().matchAll(/`(.*?)`/g), ([, code]) => code));

test("the page and the answers list the same expressions", () => {
  expect(expressions).toEqual(new Set(Object.keys(ANSWERS)));
});

onEngines(CPU_ENGINES, (engine) => {
  test.each([...expressions])("%s", async (code) => {
    using other = await CPU_ENGINES.js();
    const tensors = Object.fromEntries(Object.entries(TENSORS).map(([name, data]) => [name, engine().tensor(data)]));
    const triangles = { S: engine().symmetric(tensors.N), T: engine().triangular(tensors.N) };
    const names = { ...CONSTANTS, ...tensors, ...triangles, engine: engine(), other };
    const result = await new Function(...Object.keys(names), `return (async () => ${code})()`)(...Object.values(names));
    const answer = ANSWERS[code];
    if (typeof answer === "function") await answer(result, tensors);
    else await expectValues(result instanceof Tensor ? result : engine().tensor(result), answer, 1e-6);
  });
});
