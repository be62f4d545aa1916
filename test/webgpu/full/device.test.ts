/** The device's limits and failures. */

import { expect, it, vi } from "vitest";
import { BackendError, createEngine, LimitError, OutOfMemoryError } from "../../../src/entries/index-node.js";
import { denseView } from "../../../src/ops/view.js";
import { backendOf } from "../../../src/tensor/internal.js";
import { differenceFromKaldi, FIXTURE_CASES, openCase, TOLERANCE } from "../../support/cases.js";
import { useExtensions } from "../../support/extensions.js";
import { expectFlat } from "../../tensor/engines.js";
import { requestDevice } from "../adapter.js";

useExtensions();

it("an op may need more than 65,535 workgroups", async () => {
  using engine = await createEngine({ backend: "webgpu" });
  const values = await engine.full([65_537 * 512], 7, { dtype: "int32" }).read();
  expect(values.findIndex((value) => value !== 7)).toBe(-1);
});

it("a tensor may be longer than the default binding of 128 MiB", async () => {
  using device = await requestDevice();
  using engine = await createEngine({ device });
  const spaced = engine.empty([40, 2 ** 20]).narrow(1, 0, 2);
  expect(4 * 39 * 2 ** 20).toBeGreaterThan(device.limits.maxStorageBufferBindingSize);
  spaced.copyFrom(engine.arange(80).reshape([40, 2]));
  await expectFlat(spaced.sum({ axis: 0 }), [1560, 1600]);
  await expectFlat(spaced.t().matmul(spaced), [82_160, 83_720, 83_720, 85_320]);
  await expectFlat(spaced.argmax(), [79]);
});

it("a model's arena and weights may be longer than a binding", async () => {
  using device = await requestDevice({ maxStorageBufferBindingSize: 2 ** 12 });
  using engine = await createEngine({ device });
  const kaldiCase = openCase(FIXTURE_CASES, "tdnn-lda-ivector");
  const compute = (model, features, options) => model.compute(features, options);
  expect(await differenceFromKaldi(engine, kaldiCase, kaldiCase, compute)).toBeLessThan(TOLERANCE);
});

it("what is past a limit is refused, and the engine goes on", async () => {
  using device = await requestDevice({ maxStorageBufferBindingSize: 2 ** 12, maxBufferSize: 2 ** 16 });
  using engine = await createEngine({ device, maxMemoryBytes: 100_000 });
  expect(() => engine.empty([2 ** 14 + 1])).toThrow(/limit for a buffer is 65536/);
  const backend = backendOf(engine);
  const [out, gates, previous] = [2, 4, 1].map((n) => denseView(backend.allocate(4000 * n), [1, 1000 * n]));
  expect(() => backend.run({ kind: "lstm", out, gates, previous })).toThrow(LimitError);
  engine.empty([2 ** 14]);
  expect(() => engine.empty([2 ** 14])).toThrow(OutOfMemoryError);
  await expectFlat(engine.ones([3]).sum(), [3]);
});

it("a device with too few bindings is passed over", async () => {
  using device = await requestDevice({ maxStorageBuffersPerShaderStage: 4 });
  using engine = await createEngine({ backend: ["webgpu", "js"], device });
  expect(engine.info.reasons).toEqual([expect.stringContaining("maxStorageBuffersPerShaderStage is 4")]);
});

it("a program is bound once and submitted whole, and eager ops wait for a read", async () => {
  using device = await requestDevice();
  using engine = await createEngine({ device });
  const backend = backendOf(engine);
  const out = denseView(backend.allocate(4), []);
  const add = { kind: "map", fn: "add", out, inputs: [out, 1] };
  const program = backend.prepare(new Array(300).fill(add));
  const [submit, bind] = [vi.spyOn(device.queue, "submit"), vi.spyOn(device, "createBindGroup")];
  backend.write(out.block, 0, Float32Array.of(0));
  program.run();
  program.run();
  for (let i = 0; i < 10; i++) backend.run(add);
  expect([submit.mock.calls.length, bind.mock.calls.length]).toEqual([2, 0]);
  const result = new Float32Array(1);
  await backend.read(out.block, 0, result);
  expect([submit.mock.calls.length, result[0]]).toEqual([3, 610]);
});

it("freed memory is used again, though nothing is read", async () => {
  using engine = await createEngine({ backend: "webgpu" });
  for (let i = 0; i < 100; i++)
    engine.scope(
      () =>
        void engine
          .empty([2 ** 22])
          .narrow(0, 0, 1)
          .fill(i),
    );
  expect(engine.memory().liveBytes).toBe(0);
  expect(engine.memory().reservedBytes).toBeLessThan(2 ** 27);
});

it("reads use the same buffers again, and those under way together get their own values", async () => {
  using device = await requestDevice();
  using engine = await createEngine({ device });
  const tensors = [1, 2, 3].map((value) => engine.full([2], value));
  const readAll = async () => (await Promise.all(tensors.map((x) => x.read()))).flatMap((values) => [...values]);
  await readAll();
  const create = vi.spyOn(device, "createBuffer");
  expect(await readAll()).toEqual([1, 1, 2, 2, 3, 3]);
  expect(create).not.toHaveBeenCalled();
});

it("the loss of the device fails a read that is under way, and all later calls", async () => {
  const device = await requestDevice();
  using engine = await createEngine({ device });
  using x = engine.ones([4]);
  const reading = x.read();
  device.destroy();
  await expect(reading).rejects.toThrow(BackendError);
  await device.lost;
  expect(() => x.neg()).toThrow(/device was lost/);
  await expect(x.read()).rejects.toThrow(BackendError);
});

it("a validation error fails the next read, and does not reach the device's owner", async () => {
  using device = await requestDevice({ maxBufferSize: 2 ** 40 });
  using engine = await createEngine({ device });
  device.pushErrorScope("validation");
  const x = engine.ones([4]);
  engine.empty([2 ** 28]);
  await expect(x.read()).rejects.toThrow(/WebGPU call failed.*exceeds/s);
  expect(() => x.neg()).toThrow(BackendError);
  expect(await device.popErrorScope()).toBeNull();
});

it("the device's lack of memory fails the next read", async () => {
  using device = await requestDevice();
  using engine = await createEngine({ device });
  const scopes = [];
  device.pushErrorScope = (filter) => scopes.push(filter);
  device.popErrorScope = async () => (scopes.pop() === "out-of-memory" ? { message: "no room" } : null);
  await expect(engine.ones([4]).read()).rejects.toThrow(OutOfMemoryError);
});

it("an engine ends after its reads, and leaves the caller's device working", async () => {
  using device = await requestDevice();
  for (const options of [{ backend: "webgpu" }, { device }, { device }]) {
    const engine = await createEngine(options);
    const reading = engine.full([2], 5).read();
    engine.dispose();
    expect([...(await reading)]).toEqual([5, 5]);
  }
});
