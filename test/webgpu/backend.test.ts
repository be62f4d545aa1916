/** A quick look at the WebGPU backend. `npm run test:webgpu` has the rest. */

import { readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { Dispatcher } from "../../src/backend/webgpu/dispatcher.js";
import { FEW_ROWS } from "../../src/backend/webgpu/kernels/gemm/few-rows.js";
import { gemm } from "../../src/backend/webgpu/kernels/gemm/gemm.js";
import { sourceOf } from "../../src/backend/webgpu/shader.js";
import { ArgumentError, createEngine, type Engine, UnsupportedError } from "../../src/entries/index-node.js";
import { loadModel } from "../../src/entries/nnet.js";
import { openBackend } from "../../src/entries/shared/open-backend.js";
import { loadSpeechModel } from "../../src/entries/speech-node.js";
import { packedLength } from "../../src/ops/packed.js";
import { denseView } from "../../src/ops/view.js";
import { backendOf } from "../../src/tensor/internal.js";
import { differenceFromKaldi, FIXTURE_CASES, openCase, TOLERANCE } from "../support/cases.js";
import { counting, expectFlat } from "../tensor/engines.js";
import { whyNoAdapter } from "./adapter.js";

const obstacle = await whyNoAdapter();
if (obstacle) process.stderr.write(`Skipping the WebGPU tests. ${obstacle}\n`);

it("a list of backends falls back from WebGPU, and says why", async () => {
  const platform = { findGpu: () => ({ requestAdapter: async () => null }) };
  const reason = "The webgpu backend is not available: no adapter was found.";
  expect((await openBackend({ backend: ["webgpu", "js"] }, platform)).info).toMatchObject({
    backend: "js",
    reasons: [reason],
  });
  await expect(openBackend({ backend: "webgpu" }, platform)).rejects.toThrow(new UnsupportedError(reason));
});

it.each([
  [{ vendor: "nvidia", architecture: "ampere", description: "" }, "nvidia, ampere", false],
  [{ vendor: "google", architecture: "swiftshader" }, "google, swiftshader", true],
  [{ isFallbackAdapter: true }, "", true],
  [undefined, "", false],
])("info tells a software adapter from a GPU: %j", async (adapterInfo, name, isSoftware) => {
  const limits = new Proxy({}, { get: () => 256 });
  using engine = await createEngine({
    device: { adapterInfo, limits, lost: new Promise(() => {}), createComputePipeline() {} },
  });
  expect(engine.info.adapter).toEqual({ name, isSoftware });
});

it.each([null, {}, "gpu"])("%j is not a device", (device) =>
  expect(createEngine({ device })).rejects.toThrow(ArgumentError),
);

// As in Deno on a machine without Vulkan, where wgpu takes OpenGL.
it("a list's items are laid out rightly even where @align is ignored", () => {
  const kernel = { ...FEW_ROWS, item: { k: "u32", a: "Operand", scale: "f32" } };
  const [, members] = /struct Item \{(.*?)\}/.exec(sourceOf(kernel, 1));
  const types = members.split(",").map((member) => member.split(":")[1].trim());
  expect(types).toEqual(["u32", "u32", "u32", "u32", "Operand", "f32", "u32", "u32", "u32"]);
});

it.each([11, 130, 1025])("packed weights of %i columns are split into few more pieces than they must be", (n) => {
  const [out, a, data] = [[7, n], [7, 1100], [packedLength("float32", [1100, n])]].map((shape) => denseView({}, shape));
  const b = { format: "float32", shape: [1100, n], data };
  const dispatcher = new Dispatcher({ limits: { alignment: 64, length: 8192 }, workspace: (bytes) => ({ bytes }) });
  gemm({ kind: "gemm", out, a: [a], b: [b], alpha: 1, beta: 0 }, dispatcher);
  const fewest = Math.ceil((1100 * n) / 8192);
  expect(dispatcher.dispatches.length).toBeGreaterThanOrEqual(fewest);
  expect(dispatcher.dispatches.length).toBeLessThanOrEqual(4 * fewest);
});

describe.skipIf(obstacle)("on webgpu", () => {
  let engine: Engine;
  beforeAll(async () => {
    engine = await createEngine({ backend: ["webgpu", "wasm"] });
  });
  afterAll(() => engine.dispose());

  it("refuses speech before it opens the model", () =>
    expect(loadSpeechModel(engine, "no such model")).rejects.toThrow(/webgpu backend.*use a wasm engine/));

  it("refuses int8, and runs a model that was saved so in float32", async () => {
    const saved = readFileSync("test/fixtures/int8/v1.raw");
    expect(() => engine.ones([2, 2]).pack({ precision: "int8" })).toThrow(/webgpu backend has no int8/);
    expect(() => loadModel(engine, saved, { precision: "int8" })).toThrow(/webgpu backend has no int8/);
    using model = loadModel(engine, saved);
    expect(model.precision).toBe("float32");
  });

  it("names its adapter", () => {
    expect(engine.info).toMatchObject({ backend: "webgpu", reasons: [expect.stringContaining("adapter is")] });
  });

  it("gives Kaldi's numbers", async () => {
    const kaldiCase = openCase(FIXTURE_CASES, "collapse");
    const compute = (model, features, options) => model.compute(features, options);
    expect(await differenceFromKaldi(engine, kaldiCase, kaldiCase, compute)).toBeLessThan(TOLERANCE);
  });

  it("ops, writes and reads take effect in call order", async () => {
    const backend = backendOf(engine);
    const vector = () => ({ block: backend.allocate(4), dtype: "int32", offset: 0, shape: [1], strides: [1] });
    const total = vector();
    backend.write(total.block, 0, Int32Array.of(0));
    const add = (term) => backend.run({ kind: "map", fn: "add", out: total, inputs: [total, term] });
    const [early, late] = [new Int32Array(1), new Int32Array(1)];

    // More ops than one batch holds, on blocks that are freed at once.
    for (let i = 1; i <= 200; i++) {
      const term = vector();
      backend.write(term.block, 0, Int32Array.of(i));
      add(term);
      backend.free(term.block);
    }
    const reading = backend.read(total.block, 0, early);
    const rewritten = vector();
    for (const value of [100_000, 2_000_000]) {
      backend.write(rewritten.block, 0, Int32Array.of(value));
      add(rewritten);
    }
    await Promise.all([reading, backend.read(total.block, 0, late)]);
    expect([...early, ...late]).toEqual([20_100, 2_120_100]);
  });

  it("tensors move to and from another engine", async () => {
    using cpu = await createEngine();
    const there = await counting(cpu, 2, 3).t().toEngine(engine);
    const back = await there.add(there).toEngine(cpu);
    expect(back.toArray().flat()).toEqual([0, 6, 2, 8, 4, 10]);
  });

  it.each([ArrayBuffer, SharedArrayBuffer])("takes data from the middle of a %o", (Buffer) => {
    const whole = new Float32Array(new Buffer(16));
    whole.set([1, 2, 3, 4]);
    return expectFlat(engine.tensor(whole.subarray(1, 3)), [2, 3]);
  });

  it("says what to do instead of a synchronous read or float64", async () => {
    const x = engine.tensor([1, 2]);
    expect(() => x.toArray()).toThrow(/await tensor\.read\(\)/);
    expect(() => engine.zeros([2], { dtype: "float64" })).toThrow(/no float64.*wasm/);
    await expectFlat(x, [1, 2]);
  });
});
