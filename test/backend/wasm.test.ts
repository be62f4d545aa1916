import { readFileSync } from "node:fs";
import { afterEach, describe, expect, it, vi } from "vitest";
import { createWasmBackend } from "../../src/backend/wasm/create.js";
import { narrow, sizeOf } from "../../src/base/layout.js";
import { createEngine as createInBrowser } from "../../src/entries/index.js";
import {
  ArgumentError,
  createEngine,
  DisposedError,
  OutOfMemoryError,
  UnsupportedError,
} from "../../src/entries/index-node.js";
import { packedLength } from "../../src/ops/packed.js";
import { denseView } from "../../src/ops/view.js";

afterEach(() => vi.restoreAllMocks());

const compiled = (name) => WebAssembly.compile(readFileSync(new URL(`../../dist/wasm/${name}.wasm`, import.meta.url)));

function matrix(backend, values, shape = [2, 2]) {
  const view = denseView(backend.allocate(4 * values.length), shape);
  backend.write(view.block, 0, Float32Array.from(values));
  return view;
}

const valuesOf = (backend, view) => [...backend.borrow(view.block, "float32")];
const product = (out, a, b, beta = 0) => ({ kind: "gemm", out, a: [a], b: [b], alpha: 1, beta });

/** An op that adds [7, 10, 15, 22] to zeros each time it runs. */
function squaring(backend) {
  const a = matrix(backend, [1, 2, 3, 4]);
  return product(matrix(backend, [0, 0, 0, 0]), a, a, 1);
}

describe("the wasm backend", () => {
  it("keeps data and prepared programs while memory grows", async () => {
    const backend = await createWasmBackend();
    const op = squaring(backend);
    const executable = backend.prepare([op, op]);
    const before = backend.memory().reservedBytes;
    backend.allocate(3 * before);
    expect(backend.memory().reservedBytes).toBeGreaterThan(3 * before);
    executable.run();
    backend.run(op);
    expect(valuesOf(backend, op.out)).toEqual([21, 30, 45, 66]);
  });

  it("counts the caller's blocks, and not its own working memory", async () => {
    const backend = await createWasmBackend();
    const op = squaring(backend);
    backend.prepare([op]).run();
    const block = backend.allocate(1001);
    backend.free(block);
    backend.free(block);
    expect(backend.memory()).toMatchObject({ liveBytes: 32, peakBytes: 1033 });
  });

  it("runs programs and single ops that outgrow its command buffer, and gives the room back", async () => {
    const backend = await createWasmBackend({ maxMemoryBytes: 1 << 20 });
    const op = squaring(backend);
    const executable = backend.prepare(Array(1000).fill(op));
    executable.run();
    executable.dispose();
    backend.run({ ...op, a: Array(2000).fill(op.a[0]), b: Array(2000).fill(op.b[0]) });
    expect(valuesOf(backend, op.out)).toEqual([21000, 30000, 45000, 66000]);
    expect(backend.allocate((1 << 20) - 128).bytes).toBe((1 << 20) - 128);
    expect(() => executable.run()).toThrow(DisposedError);
  });

  it("goes on working when memory has run out", async () => {
    const backend = await createWasmBackend({ maxMemoryBytes: 4096 });
    const op = squaring(backend);
    const rest = backend.allocate(4096 - 128);
    for (const bytes of [1, 2 ** 32, 2 ** 53]) expect(() => backend.allocate(bytes)).toThrow(OutOfMemoryError);
    expect(() => backend.prepare([op])).toThrow(OutOfMemoryError);
    expect(() => backend.prepare(Array(1000).fill(op))).toThrow(OutOfMemoryError);
    backend.run(op);
    backend.free(rest);
    backend.prepare([op]).run();
    expect(valuesOf(backend, op.out)).toEqual([14, 20, 30, 44]);
  });

  it("computes across and above the address 2 GiB", async () => {
    const backend = await createWasmBackend();
    // Its pages are never touched, so they cost nothing.
    backend.allocate(2 ** 31 - backend.allocate(0).address - 64 - 4096);
    const ones = matrix(backend, Array(64 * 64).fill(1), [64, 64]);
    const out = matrix(backend, Array(64 * 64).fill(0), [64, 64]);
    expect(out.block.address).toBeGreaterThan(2 ** 31);
    backend.prepare([product(out, ones, ones), product(out, ones, { ...ones, strides: [1, 64] }, 1)]).run();
    expect(new Set(valuesOf(backend, out))).toEqual(new Set([128]));
    backend.dispose();
  });

  it("fetches ahead no further than the end of memory, whichever operand lies there", async () => {
    const backend = await createWasmBackend();
    const block = backend.allocate(2 ** 32 - 128 - backend.allocate(0).address);
    const all = backend.borrow(block, "float32");
    const [k, n] = [64, 40];
    /** Views of ones that fill the end of memory, with number `last` at the very end. */
    const atTheEnd = (shapes, last) => {
      const views = [];
      let offset = all.length;
      for (const i of new Set([last, ...shapes.keys()])) {
        offset -= sizeOf(shapes[i]);
        views[i] = { ...denseView(block, shapes[i]), offset };
      }
      all.fill(1, offset);
      return views;
    };
    const results = (op) => {
      backend.run(op);
      return [...new Set(all.subarray(op.out.offset, op.out.offset + sizeOf(op.out.shape)))];
    };

    const flat = [packedLength("float32", [k, n])];
    for (const m of [9, 16, 64]) {
      for (const last of [0, 1, 2, 3, 4]) {
        const [out, frames, plain, ...panels] = atTheEnd([[m, n], [m + 1, k], [k, n], flat, flat], last);
        const a = [narrow(frames, 0, 0, m), narrow(frames, 0, 1, m)];
        const b = panels.map((data) => ({ format: "float32", shape: [k, n], data }));
        expect(results({ ...product(out), a, b })).toEqual([2 * k]);
        expect(results(product(out, a[1], plain))).toEqual([k]);
      }
    }
    const [out, input] = atTheEnd(
      [
        [3, k],
        [3, k],
      ],
      1,
    );
    expect(results({ kind: "softmax", out, input, log: false })).toEqual([1 / k]);
    backend.dispose();
  });

  it("lets go of its memory on disposal, after which freeing is harmless and all else throws", async () => {
    const backend = await createWasmBackend();
    const op = squaring(backend);
    const executable = backend.prepare([op]);
    backend.dispose();
    backend.free(op.out.block);
    expect(backend.memory()).toMatchObject({ liveBytes: 0, reservedBytes: 0 });
    for (const use of [() => backend.run(op), () => backend.allocate(1), executable.run]) {
      expect(use).toThrow(DisposedError);
    }
  });
});

describe("createEngine", () => {
  async function infoOf(options, create = createEngine) {
    const engine = await create(options);
    const a = engine.tensor([
      [1, 2],
      [3, 4],
    ]);
    expect([...a.matmul(a).toTypedArray()]).toEqual([7, 10, 15, 22]);
    const { info } = engine;
    engine.dispose();
    return info;
  }

  it("runs wasm on one thread by default, relaxed where the platform can compile that", async () => {
    const relaxed = await compiled("relaxed-simd").then(Boolean, () => false);
    expect(await infoOf()).toMatchObject({ backend: "wasm", kernels: relaxed ? "relaxed-simd" : "simd", threads: 1 });
  });

  it("gives up relaxed SIMD for strict results", async () => {
    vi.spyOn(WebAssembly, "validate").mockReturnValue(true);
    const { kernels, reasons } = await infoOf({ strict: true });
    expect([kernels, reasons[0]]).toEqual(["simd", expect.stringContaining("strict")]);
  });

  it("falls back to js where there is no SIMD, unless wasm alone was asked for", async () => {
    vi.spyOn(WebAssembly, "validate").mockReturnValue(false);
    expect(await infoOf()).toMatchObject({ backend: "js", reasons: [expect.stringContaining("no WebAssembly SIMD")] });
    await expect(createEngine({ backend: "wasm" })).rejects.toThrow(UnsupportedError);
  });

  it("falls back to js where a policy forbids compiling, but runs a module that it is given", async () => {
    const module = await compiled("simd");
    vi.spyOn(WebAssembly, "compile").mockRejectedValue(new WebAssembly.CompileError("refused by policy"));
    expect(await infoOf()).toMatchObject({ backend: "js", reasons: [expect.stringContaining("refused by policy")] });
    expect(await infoOf({ module })).toMatchObject({ backend: "wasm", kernels: "simd" });
  });

  it("runs a module for shared memory on one thread too", async () => {
    using engine = await createEngine({ module: await compiled("simd-shared") });
    expect(engine.info).toMatchObject({ kernels: "simd", threads: 1 });
    // Large enough to be shared, if there were anyone to share it with.
    const ones = engine.zeros([200, 200]).fill(1);
    expect(new Set(ones.matmul(ones).toTypedArray())).toEqual(new Set([200]));
  });

  it("refuses a module that is not its own, or that cannot do what is asked", async () => {
    const empty = await WebAssembly.compile(Uint8Array.of(0, 0x61, 0x73, 0x6d, 1, 0, 0, 0));
    await expect(createEngine({ module: empty })).rejects.toThrow(/not one of the files/);
    await expect(createEngine({ module: await compiled("simd"), threads: 2 })).rejects.toThrow(/simd-shared\.wasm/);
  });

  it("says why it runs fewer threads than were asked for", async () => {
    expect(await infoOf({ threads: 2 }, createInBrowser)).toMatchObject({
      threads: 1,
      reasons: [expect.anything(), "One thread runs instead of 2, because this platform has no workers."],
    });
    expect((await infoOf({ threads: 2, backend: "js" })).reasons).toEqual(["The js backend has no threads."]);
  });

  it.each([
    [null, /takes its options as .*, not as null/],
    ["wasm", /takes its options as .*, not as "wasm"/],
    [{ thread: 2 }, /no option "thread"/],
    [{ backend: "cuda" }, /backend must be .* not "cuda"/],
    [{ backend: [] }, /backend must list at least one/],
    [{ backend: ["js", "toString"] }, /backend must be/],
    [{ threads: 0 }, /threads must be an integer from 1 to 256, not 0/],
    [{ threads: 1.5 }, /threads must be/],
    [{ threads: "2" }, /threads must be .* not "2"/],
    [{ strict: 1 }, /strict must be true or false/],
    [{ maxMemoryBytes: Number.NaN }, /maxMemoryBytes must be/],
    [{ module: new Uint8Array(8) }, /module must be a WebAssembly.Module/],
  ])("refuses the options %j", async (options, message) => {
    const error = await createEngine(options).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(ArgumentError);
    expect(error.message).toMatch(message);
  });
});
