// Calls every function on uint8 and on int32 tensors of the same values. They must agree, unless uint8 is written to.

import { expect, test } from "vitest";
import { ArgumentError, StridewiseError } from "../../src/base/errors.js";
import * as fft from "../../src/entries/fft.js";
import * as linalg from "../../src/entries/linalg.js";
import * as nn from "../../src/entries/nn.js";
import { Engine } from "../../src/tensor/engine.js";
import { replicate } from "../../src/tensor/replicate.js";
import { Tensor } from "../../src/tensor/tensor.js";
import { CPU_ENGINES, onEngines } from "./engines.js";

function methodsOf(prototype) {
  if (prototype === Object.prototype) return [];
  const own = Object.entries(Object.getOwnPropertyDescriptors(prototype));
  const names = own.filter(([name, { value }]) => typeof value === "function" && name !== "constructor");
  return [...names.map(([name]) => name), ...methodsOf(Object.getPrototypeOf(prototype))];
}

/** They take no tensor, or tell the dtype. */
const UNTRIED =
  /^(dispose|toString|toJSON|borrow|toEngine|memory|scope|keep|compile|.*Grad|r?fftfreq|empty.*|zeros|ones|full|eye|arange|linspace|uniform|normal|integers|permutation)$/;

const FUNCTIONS = [
  ...methodsOf(Tensor.prototype).map((name) => [name, (_, self, ...rest) => self[name](...rest)]),
  ...methodsOf(Engine.prototype).map((name) => [name, (engine, ...args) => engine[name](...args)]),
  ...Object.entries({ ...nn, ...fft, ...linalg, replicate })
    .filter(([, fn]) => typeof fn === "function")
    .map(([name, fn]) => [name, (_, ...args) => fn(...args)]),
].filter(([name]) => !UNTRIED.test(name));

/** Near enough to 0 and 255 that any arithmetic would leave the range. `a` is positive definite. */
function operandsOf(engine, dtype) {
  const make = (data) => engine.tensor(data, { dtype });
  const a = make([9, 255, 3, 100, 3, 200, 0, 100, 0, 250]).slice(0, 1).reshape([3, 3]);
  const b = make([1, 254, 0, 7, 7, 255, 128, 2, 31]).reshape([3, 3]).t();
  return { a, b, row: b.select(0, 1), at: make([2, 0, 1]), image: b.unsqueeze(0), filter: a.reshape([1, 1, 3, 3]) };
}

const PAIRS = Int32Array.of(0, 2, 0, 0, 0, 1);
const RANGES = Int32Array.of(0, 3, 1, 2, 0, 0);

/** For the functions whose names match, lists of arguments. The others take one or two matrices, or a matrix and a number. */
// biome-ignore format: a table
const ARGUMENTS = [
  [/^(take|pick)$/, ({ a, at }) => [[a, at, { axis: 1 }]]],
  [/^cum(sum|prod)$/, ({ a }) => [[a, { axis: 1 }]]],
  [/^takeAlongAxis$/, ({ a, at }) => [[a, at.unsqueeze(1)]]],
  [/^putAlongAxis$/, ({ a, at }) => [[a, at.unsqueeze(1), 7]]],
  [/^put$/, ({ a, b, at }) => [[a, at, b, { axis: 0 }], [a, at, b, { axis: 0, accumulate: true }], [a, at, 256, { axis: 0 }]]],
  [/^gather$/, ({ a, at }) => [[a, [at, at]]]],
  [/^scatter$/, ({ a, at, row }) => [[a, [at, at], row]]],
  [/^masked(Put|Fill)$/, ({ a, b }) => [[a, b, 9], [a, b, -1]]],
  [/^(copy|add)(Rows|Cols)$/, ({ a, b, at }) => [[a, b, at]]],
  [/RowsMulti$/, ({ a, b }) => [[a, [b], PAIRS]]],
  [/Ranges$/, ({ a, b }) => [[a, b, RANGES]]],
  [/^(dot|searchSorted|isin)$/, ({ row, at }) => [[row, at], [at.sort(), at], [row, [-1, 254, 300]]]],
  [/^(outer|cross)$/, ({ row, at }) => [[row, at]]],
  [/^(clamp|replace|set)$/, ({ row }) => [[row, 1, 200], [row, 2, 300]]],
  [/^(narrow|slice|unfold)$/, ({ a }) => [[a, 1, 1, 2]]],
  [/^(select|transpose|moveAxis|get)$/, ({ a }) => [[a, 1, 0]]],
  [/^(permute|tile)$/, ({ a }) => [[a, [1, 0]], [a, [1, 2]]]],
  [/^(reshape|expand|resize)$/, ({ a }) => [[a.clone(), [1, 3, 3]]]],
  [/^(squeeze|item)$/, ({ row }) => [[row.slice(0, 2)]]],
  [/^swap$/, ({ a, b }) => [[a.clone(), b.clone()]]],
  [/^cast$/, ({ a }) => [[a, "float32"], [a, "float64"]]],
  [/^quantile$/, ({ a }) => [[a, 0.3]]],
  [/^dropout$/, ({ a }) => [[a, 0.3, { seed: 1 }]]],
  [/^pad$/, ({ a }) => [[a, 2, { mode: "reflect" }], [a, 1, { value: 255 }]]],
  [/^(concat|.?stack|meshgrid|broadcastArrays)$/, ({ a, b }) => [[[a, b]], [[a, b.neg()]]]],
  [/^categorical$/, ({ a }) => [[a, { seed: 1 }]]],
  [/^einsum$/, ({ a, b }) => [["ij,jk,kl", a, b, a], ["ij->ji", a], ["ii", a], ["ij,ij->ij", a, b]]],
  [/^(where|attention)$/, ({ a, b }) => [[b, a, b], [b, a, -1], [b, 300, -1]]],
  [/^conv.*1d$/, ({ a, image }) => [[a.slice(0, 0, 1), image.slice(1, 0, 1)]]],
  [/^conv.*2d$/, ({ image, filter }) => [[image, filter]]],
  [/Pool.d$/, ({ image }) => [[image, 2]]],
  [/^interpolate$/, ({ filter }) => [[filter, { size: [4, 5] }], [filter, { size: [4, 5], mode: "bilinear" }]]],
  [/^crossEntropy$/, ({ a, at }) => [[a, at]]],
  [/^embedding$/, ({ a, at }) => [[at, a]]],
  [/^batchNorm$/, ({ a, row, at }) => [[a, { runningMean: row, runningVar: at }]]],
  [/^replicate$/, ({ row }) => [[row, 1]]],
  [/./, ({ a, b }) => [[a], [a, b], [a, 3], [a, 1], [a, -300], [a, 0.5], [a, { out: b }], [a, a, { out: b }]]],
];

const argumentsFor = (name) => ARGUMENTS.find(([names]) => names.test(name))[1];

/** Tensors become their shape, values, and the dtype in which they compute. */
async function plain(given) {
  const value = await given;
  if (typeof value !== "object" || value === null) return value;
  if (ArrayBuffer.isView(value)) return [...value];
  if (value.toDense) return plain(value.toDense());
  if (value instanceof Tensor) return [value.shape, value.dtype.replace("uint8", "int32"), [...(await value.read())]];
  return Promise.all(Object.values(value.isDisposed === undefined ? value : [`${value}`]).map(plain));
}

/** The result, and the arguments afterwards. */
async function outcomeOf(call, args) {
  try {
    return { values: JSON.stringify(await plain([call(...args), args])) };
  } catch (error) {
    if (error instanceof StridewiseError) return { error };
    throw error;
  }
}

// This engine validates each op, so what holds here holds on the others.
onEngines({ wasm: CPU_ENGINES.wasm }, (engineOf) => {
  test("every function takes uint8 as it takes int32, or refuses to write to it", async () => {
    const engine = engineOf();
    const listsFor = (name) => ["int32", "uint8"].map((dtype) => argumentsFor(name)(operandsOf(engine, dtype)));
    const untested = [];
    for (const [name, fn] of FUNCTIONS) {
      let [wordLists, byteLists] = listsFor(name);
      const call = (...args) => fn(engine, ...args);
      let hasAgreed = false;
      for (const i of wordLists.keys()) {
        const [words, bytes] = [wordLists[i], byteLists[i]];
        const before = JSON.stringify(await plain(bytes));
        const [expected, { values, error }] = [await outcomeOf(call, words), await outcomeOf(call, bytes)];
        if (error && !expected.error) {
          expect(error, `${name} ${i}`).toBeInstanceOf(ArgumentError);
          expect(error.message, `${name} ${i}`).toMatch(/written to a uint8 tensor|integer from 0 to 255/);
          expect(JSON.stringify(await plain(bytes)), `${name} ${i}`).toBe(before);
          // The int32 operands have been written to, so both start afresh.
          [wordLists, byteLists] = listsFor(name);
        } else expect(values, `${name} ${i}`).toBe(expected.values);
        hasAgreed ||= !expected.error;
      }
      if (!hasAgreed) untested.push(name);
    }
    expect(untested).toEqual([]);
    expect(FUNCTIONS.length).toBeGreaterThan(240);
  });
});
