import { execFileSync } from "node:child_process";
import { Worker } from "node:worker_threads";
import { afterEach, describe, expect, it, vi } from "vitest";
import { WasmBackend } from "../../src/backend/wasm/backend.js";
import { createWasmBackend } from "../../src/backend/wasm/create.js";
import { Heap, workspaceOf } from "../../src/backend/wasm/heap.js";
import { LaunchWriter } from "../../src/backend/wasm/launches.js";
import { compileKernels } from "../../src/backend/wasm/module.js";
import { ThreadPool } from "../../src/backend/wasm/pool.js";
import { BackendError } from "../../src/base/errors.js";
import { narrow } from "../../src/base/layout.js";
import { startNodeWorker } from "../../src/node/workers.js";
import { packedLength } from "../../src/ops/packed.js";
import { denseView } from "../../src/ops/view.js";
import { firstDifference } from "../support/bits.js";
import { OpFixture, runOp } from "../support/op-fixture.js";

afterEach(() => vi.restoreAllMocks());

const withThreads = (threads, start = startNodeWorker) => createWasmBackend({ threads }, { workers: { start } });
const product = (out, a, b, parts = {}) => ({ kind: "gemm", out, a, b, alpha: 1, beta: 0, ...parts });

/** A product of ones, large enough to be shared. */
function squaring(backend, size = 256) {
  const [out, ones] = [0, 1].map(() => denseView(backend.allocate(4 * size * size), [size, size]));
  backend.borrow(ones.block, "float32").fill(1);
  return product(out, [ones], [ones]);
}

/** The caller can do everything alone, so it may take many runs before a worker gets a range. */
function runUntil(backend, op, done = () => false) {
  for (let runs = 0; runs < 20_000 && !done(); runs++) backend.run(op);
}

/** A pool whose worker is sent an altered setup. */
async function sabotaged(alter, deadlineMs) {
  const build = { instructions: "simd", shared: true };
  const module = await compileKernels(build);
  const heap = new Heap(2, true);
  const start = (setup, onEnd) => startNodeWorker({ ...setup, ...alter }, onEnd);
  const pool = await ThreadPool.start(module, heap.memory, 2, start, deadlineMs);
  return new WasmBackend({}, heap, pool, new LaunchWriter(heap, build, false));
}

/** What a script prints, which has to end by itself. */
function inOwnProcess(body) {
  const built = (file) => JSON.stringify(new URL(`../../dist/${file}`, import.meta.url));
  const script = `
    import { createEngine } from ${built("index-node.js")};
    import { enableRelaxedSimd } from ${built("node.js")};
    ${body}`;
  const flags = ["--expose-gc", "--input-type=module", "--eval", script];
  return execFileSync(process.execPath, flags, { encoding: "utf8", timeout: 30_000 });
}

const OUT_OF_BOUNDS = 2 ** 30;

describe("threads", () => {
  it("give the bits that one thread gives, however the work is cut", async () => {
    const make = new OpFixture();
    const epilogue = (m, n) => ({ bias: make.view([n]), relu: true, residual: make.view([m, n]), beta: 0.5 });
    const twoTaps = (m, lag, k, n) => {
      const frames = make.view([m + lag, k]);
      const b = [0, 1].map(() => make.packed([k, n]));
      return product(make.output([m, n]), [narrow(frames, 0, 0, m), narrow(frames, 0, lag, m)], b);
    };
    const ops = [
      twoTaps(71, 1, 600, 160),
      twoTaps(42, 2, 800, 600),
      twoTaps(42, 1, 2000, 32),
      twoTaps(301, 3, 600, 40),
      product(make.view([70, 301]), [make.view([70, 270])], [make.view([270, 301])], epilogue(70, 301)),
      product(make.output([333, 37]), [make.view([333, 90], "transposed")], [make.view([90, 37], "transposed")]),
      product(make.output([203, 50]), [make.view([203, 99])], [make.packed([99, 50])]),
      product(make.output([7, 40, 70]), [make.view([7, 40, 90])], [make.view([7, 90, 70])]),
      product(make.output([1, 999]), [make.view([1, 130])], [make.view([130, 999], "transposed")]),
      {
        kind: "pack",
        out: make.output([packedLength("float32", [200, 403])]),
        source: make.view([200, 403]),
        format: "float32",
      },
    ];
    const [alone, ...pools] = await Promise.all([1, 2, 5].map((threads) => withThreads(threads)));
    expect(pools.map((pool) => pool.info.threads)).toEqual([2, 5]);
    for (const op of ops) {
      const expected = await runOp(alone, op);
      for (const pool of pools) expect(firstDifference(await runOp(pool, op), expected)).toBeUndefined();
    }
    for (const pool of pools) pool.dispose();
  });

  it("wake from sleep to take work, in memory that grew meanwhile", async () => {
    const backend = await withThreads(2);
    await new Promise((resolve) => setTimeout(resolve, 20));
    backend.allocate(1 << 26);
    const op = squaring(backend);
    const workspace = new Int32Array(backend.borrow(op.out.block, "int32").buffer, workspaceOf(1), 16);
    runUntil(backend, op, () => workspace.some(Boolean));
    expect(workspace.some(Boolean)).toBe(true);
    expect(new Set(backend.borrow(op.out.block, "float32"))).toEqual(new Set([256]));
    backend.dispose();
  });

  it("report a worker that traps, then and ever after", async () => {
    const backend = await sabotaged({ workspace: OUT_OF_BOUNDS });
    expect(() => runUntil(backend, squaring(backend))).toThrow(new BackendError("A worker failed inside a kernel"));
    expect(() => backend.run(squaring(backend, 2))).toThrow(BackendError);
  });

  it("give up on a worker that dies without a word", async () => {
    const backend = await sabotaged({ workspace: OUT_OF_BOUNDS, failed: 0 }, 50);
    expect(() => runUntil(backend, squaring(backend))).toThrow(new BackendError("A worker has not answered for 50 ms"));
  });

  it("report a worker that is killed while idle", async () => {
    const unref = vi.spyOn(Worker.prototype, "unref");
    const backend = await withThreads(2);
    await unref.mock.contexts[0].terminate();
    expect(() => backend.run(squaring(backend))).toThrow(/A worker ended/);
  });

  it("stop the other workers when one does not start", async () => {
    const terminate = vi.spyOn(Worker.prototype, "terminate");
    const start = (setup, onEnd) =>
      startNodeWorker(setup.workspace === workspaceOf(2) ? { ...setup, memory: undefined } : setup, onEnd);
    await expect(withThreads(3, start)).rejects.toThrow(/A worker did not start: LinkError/);
    expect(terminate).toHaveBeenCalledOnce();
  });

  it("end on disposal", async () => {
    const unref = vi.spyOn(Worker.prototype, "unref");
    const backend = await withThreads(3);
    const exits = unref.mock.contexts.map((worker) => new Promise((resolve) => worker.once("exit", resolve)));
    backend.dispose();
    expect(await Promise.all(exits)).toHaveLength(2);
  });

  it("run from the built package with relaxed SIMD, and let Node exit without disposal", () => {
    const output = inOwnProcess(`
      enableRelaxedSimd();
      const engine = await createEngine({ threads: 2 });
      const ones = engine.tensor(new Float32Array(40000).fill(1), { shape: [200, 200] });
      console.log(engine.info.kernels, engine.info.threads, ...new Set(ones.matmul(ones).toTypedArray()));`);
    expect(output).toBe("relaxed-simd 2 200\n");
  });

  it("end when their engine is dropped", () => {
    const output = inOwnProcess(`
      const collector = setInterval(gc, 5);
      process.on("worker", (worker) => worker.on("exit", () => {
        clearInterval(collector);
        console.log("ended");
      }));
      await createEngine({ threads: 2 }).then(() => {});`);
    expect(output).toBe("ended\n");
  });
});
