import { afterAll, beforeAll, describe, expect } from "vitest";
import { createEngine } from "../../src/entries/index-node.js";
import { validateProgram } from "../../src/ops/validate.js";
import { Engine } from "../../src/tensor/engine.js";
import { backendOf } from "../../src/tensor/internal.js";

/** An engine that checks each op against the backend contract. `overrides` replaces members of the backend. */
export async function checkedEngine(options, overrides = {}) {
  const backend = backendOf(await createEngine(options));
  const run = (op) => {
    validateProgram([op]);
    backend.run(op);
  };
  const members = { run, ...overrides };
  const get = (_, name) => (name in members ? members[name] : (backend[name]?.bind?.(backend) ?? backend[name]));
  return new Engine(new Proxy(backend, { get }));
}

/** Offers only what a GPU does: no float64, and no memory that the host can reach. */
export function gpuLikeEngine() {
  return checkedEngine({ backend: "js" }, { borrow: undefined, dtypes: ["float32", "int32", "uint8"] });
}

export const CPU_ENGINES = {
  wasm: () => checkedEngine({ backend: "wasm" }),
  js: () => checkedEngine({ backend: "js" }),
};

/** For cases on finite float32 and int32 values that read only through `read`. */
export const ALL_ENGINES = process.env.STRIDEWISE_TEST_WEBGPU
  ? { webgpu: () => checkedEngine({ backend: "webgpu" }) }
  : { ...CPU_ENGINES, "gpu-like": gpuLikeEngine };

/** The same without the imitation of a GPU, for suites that are long. */
export const REAL_ENGINES = process.env.STRIDEWISE_TEST_WEBGPU ? ALL_ENGINES : CPU_ENGINES;

/** Declares `suite` once for each engine. It is given a function that returns the engine. */
export function onEngines(engines, suite) {
  describe.each(Object.keys(engines))("on %s", (name) => {
    let engine: Engine;
    beforeAll(async () => {
      engine = await engines[name]();
    });
    afterAll(() => engine.dispose());
    suite(() => engine);
  });
}

/** Compares with nested arrays, in shape and values. `tolerance` is relative, and absolute below 1. */
export async function expectValues(tensor, nested, tolerance = 0) {
  const shape = [];
  for (let level = nested; Array.isArray(level); level = level[0]) shape.push(level.length);
  expect(tensor.shape).toEqual(shape);
  await expectFlat(tensor, [nested].flat(Infinity), tolerance);
}

export async function expectFlat(tensor, expected, tolerance = 0) {
  const close = (value, i) => Math.abs(value - expected[i]) <= tolerance * Math.max(1, Math.abs(expected[i]));
  const values = Array.from(await tensor.read(), (value, i) => (close(value, i) ? expected[i] : value));
  expect(values).toEqual(expected);
}

/** A matrix of 0, 1, 2 … in row-major order. */
export function counting(engine, rows, cols, options?) {
  return engine.arange(rows * cols, options).reshape([rows, cols]);
}
