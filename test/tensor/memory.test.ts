import { execFileSync } from "node:child_process";
import { expect, test } from "vitest";
import { DisposedError, OutOfMemoryError } from "../../src/base/errors.js";
import { CPU_ENGINES, checkedEngine, counting, expectFlat, gpuLikeEngine, onEngines } from "./engines.js";

onEngines(CPU_ENGINES, (engine) => {
  /** Runs `body`, which must leave nothing allocated. */
  const leavesNothing = (name, body) =>
    test(name, async () => {
      await body(engine());
      expect(engine().memory().liveBytes).toBe(0);
    });

  leavesNothing("a view ends alone, and with its owner", (e) => {
    const owner = e.ones([2, 2]);
    const [first, second] = [owner.t(), owner.contiguous()];
    first.dispose();
    expect(() => first.sum()).toThrow(DisposedError);
    expect(second.get(1, 1)).toBe(1);
    owner.dispose();
    owner.dispose();
    expect(() => second.toArray()).toThrow(/the tensor that it is a view of/);
  });

  leavesNothing("using ends tensors and packed matrices", (e) => {
    using matrix = e.eye(3);
    using weights = matrix.pack();
    using triangle = e.triangular(matrix);
    expect([weights.shape, triangle.shape]).toEqual([matrix.shape, matrix.shape]);
  });

  leavesNothing("a scope keeps what it returns, at any depth", (e) => {
    const kept = e.scope(() => ({ list: [new Map([["sum", e.scope(() => e.ones([4]).add(1)).sum()]])] }));
    using sum = kept.list[0].get("sum");
    expect(sum.item()).toBe(8);
  });

  leavesNothing("views returned from a scope own the storage together", (e) => {
    const [low, high] = e.scope(() => e.arange(4).split(2));
    low.dispose();
    expect(high.toArray()).toEqual([2, 3]);
    high.dispose();
  });

  leavesNothing("a scope cleans up after a throw, and refuses to be async", (e) => {
    expect(() => e.scope(() => e.ones([2]).add(e.ones([3])))).toThrow(/broadcast/);
    expect(() => e.scope(async () => e.ones([2]))).toThrow(/async/);
    expect(() => e.scope(() => e.ones([2]).read())).toThrow(/async/);
  });

  leavesNothing("resize and swap rebind the owner, and views keep their storage", (e) => {
    using a = e.arange(4);
    const view = a.narrow(0, 2, 2);
    e.scope(() => a.resize([2, 3]).set(0, 2, 9));
    expect([a.toArray().flat(), view.toArray()]).toEqual([
      [0, 1, 9, 3, 0, 0],
      [2, 3],
    ]);
    expect(() => view.resize([1])).toThrow(/owns its storage/);
    expect(a.resize([2], { contents: "zeros" }).toArray()).toEqual([0, 0]);
    e.scope(() => a.swap(e.tensor([7])));
    expect([a.toArray(), view.toArray()]).toEqual([[7], [2, 3]]);
  });

  leavesNothing("borrowed memory is the tensor's, and can be the source of a copy", (e) => {
    using a = e.zeros([1 << 20]);
    a.borrow()[5] = 3;
    using copy = e.tensor(a.borrow());
    expect(copy.get(5)).toBe(3);
  });

  leavesNothing("a tensor moves between engines", async (e) => {
    using gpu = await gpuLikeEngine();
    const there = counting(gpu, 2, 2).t();
    using here = await there.toEngine(e);
    expect(here.toArray().flat()).toEqual([0, 2, 1, 3]);
    expect(() => here.add(there)).toThrow(/another engine/);
    expect(() => there.toArray()).toThrow(/await tensor\.read\(\)/);
    expect(() => gpu.tensor(new Float64Array(1))).toThrow(/no float64/);
    gpu.dispose();
    await expect(there.read()).rejects.toThrow(/its engine was disposed/);
  });
});

test.each(["wasm", "js"])("on %s, a call that runs out of memory writes and keeps nothing", async (backend) => {
  using engine = await checkedEngine({ backend, maxMemoryBytes: 1 << 20 });
  const x = engine.ones([400, 400]);
  const { liveBytes } = engine.memory();
  expect(() => x.add(x.t(), { out: x })).toThrow(OutOfMemoryError);
  expect(() => x.resize([500, 400])).toThrow(OutOfMemoryError);
  expect(engine.memory().liveBytes).toBe(liveBytes);
  expect(x.sum().item()).toBe(160_000);
});

test("tensors work above the 2 GiB address", async () => {
  using engine = await checkedEngine({ backend: "wasm" });
  const ballast = engine.empty([2 ** 29 + 4]);
  const far = ballast
    .slice(0, -4)
    .reshape([2, 2])
    .copyFrom([
      [1, 2],
      [3, 4],
    ]);
  const out = engine
    .empty([1 << 20])
    .narrow(0, 0, 4)
    .reshape([2, 2]);
  await expectFlat(far.matmul(far.t(), { out }), [5, 11, 11, 25]);
  await expectFlat(out.addRows(far, [1, -1]).add(far).sum({ axis: 0 }), [23, 46]);
});

test.each(["wasm", "js"])("on %s, a synchronous loop that runs out of memory is told to use scope", async (backend) => {
  using engine = await checkedEngine({ backend, maxMemoryBytes: 1 << 20 });
  const x = engine.ones([100, 100]);
  expect(() => Array.from({ length: 100 }, () => x.mul(2))).toThrow(/engine\.scope/);
});

/** What `body` prints, in a process of its own that has an `engine`. */
function outputOf(body, ...flags) {
  const script = `
    import { createEngine } from ${JSON.stringify(new URL("../../dist/index-node.js", import.meta.url))};
    const engine = await createEngine();
    ${body}`;
  return execFileSync(process.execPath, [...flags, "--input-type=module", "--eval", script], { encoding: "utf8" });
}

test("the finalizer waits for the owner and all its views", () => {
  const body = `
    const collect = async () => {
      for (let i = 0; i < 5; i++) await new Promise((resolve) => setTimeout(resolve, 1, gc()));
      return engine.memory().liveBytes;
    };
    const make = () => ({ view: engine.ones([256]).narrow(0, 0, 1) });
    const holder = make();
    const held = await collect();
    holder.view = undefined;
    console.log(held, await collect());`;
  expect(outputOf(body, "--expose-gc")).toBe("1024 0\n");
});

test.each(["new Promise(setImmediate)", "b.sum().read()"])("a loop that awaits %s need not dispose", (wait) => {
  const body = `
    const a = engine.ones([500, 500]);
    for (let i = 0; i < 500; i++) {
      const b = a.mul(2).add(1);
      await ${wait};
    }
    console.log(String(engine.memory().peakBytes));`;
  expect(Number.parseInt(outputOf(body), 10)).toBeLessThan(400e6);
});

test("the built library calls its classes by their names", () => {
  const body = "try { engine.zeros(engine.ones([1])); } catch (error) { console.log(error.message); }";
  expect(outputOf(body)).toMatch(/not a Tensor\n$/);
});
