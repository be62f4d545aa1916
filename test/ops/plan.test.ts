import fc from "fast-check";
import { expect, it } from "vitest";
import { createJsBackend } from "../../src/backend/js/backend.js";
import { loadProgram } from "../../src/backend/placement.js";
import { narrow } from "../../src/base/layout.js";
import { Random } from "../../src/base/random.js";
import { ProgramBuilder } from "../../src/ops/builder.js";
import { alignedBytes, planArena } from "../../src/ops/plan/arena.js";
import { fuseEpilogues } from "../../src/ops/plan/fuse-epilogues.js";
import { denseView } from "../../src/ops/view.js";

function expectSound(lifetimes) {
  const { offsets, bytes } = planArena(lifetimes);
  const spans = lifetimes.map(({ block, first, last }) => ({
    first,
    last,
    start: offsets.get(block),
    end: offsets.get(block) + block.bytes,
  }));
  const clash = spans.some((a, i) =>
    spans
      .slice(0, i)
      .some((b) => a.first <= b.last && b.first <= a.last && Math.max(a.start, b.start) < Math.min(a.end, b.end)),
  );
  expect(clash).toBe(false);
  expect(spans.every(({ start, end }) => start % 16 === 0 && end <= bytes)).toBe(true);
  return bytes;
}

it("blocks that are live together never overlap in the arena", () => {
  const lifetime = fc
    .tuple(fc.nat(2000), fc.nat(30), fc.nat(8))
    .map(([bytes, first, length]) => ({ block: { bytes }, first, last: first + length }));
  fc.assert(
    fc.property(fc.array(lifetime, { maxLength: 60 }), (lifetimes) => void expectSound(lifetimes)),
    { seed: 1 },
  );
});

it("a long chain reuses its memory", () => {
  const chain = Array.from({ length: 2500 }, (_, i) => ({ block: { bytes: 1000 }, first: i, last: i + 1 }));
  expect(expectSound(chain)).toBe(2 * alignedBytes(chain[0].block));
});

it("fusing any run of element-wise ops into a product leaves the result alone", () => {
  const backend = createJsBackend();
  const out = denseView(backend.allocate(48), [3, 4]);
  const resultOf = (program) => {
    loadProgram(backend, program).run();
    return [...backend.borrow(out.block, "float32")];
  };
  const random = new Random(1);
  const data = (ops, ...shape) =>
    ops.constant(
      new Float32Array(shape.reduce((a, b) => a * b)).map(() => random.integer(5) - 2),
      shape,
    );
  const steps = [
    (ops) => ops.map("relu", out, out),
    (ops) => ops.map("mul", out, out, data(ops, 4)),
    (ops) => ops.map("mul", out, out, data(ops, 3, 4)),
    (ops) => ops.map("mulAdd", out, out, data(ops, 4), data(ops, 4)),
    (ops) => ops.map("mulAdd", out, data(ops, 4), data(ops, 4), out),
    (ops) => ops.map("sub", out, out, data(ops, 3, 4)),
    (ops) => ops.map("add", out, out, out),
    (ops) => ops.accumulate(out, data(ops, 3, 4)),
    (ops) => ops.accumulate(out, data(ops, 4), 0.5),
    ...[0.5, 2].map((alpha) => (ops) => {
      const bypass = data(ops, 3, 4);
      ops.accumulate(narrow(out, 0, 0, 1), narrow(bypass, 0, 0, 1), 0.5);
      ops.accumulate(narrow(out, 0, 1, 2), narrow(bypass, 0, 1, 2), alpha);
    }),
    (ops) => {
      for (const row of [1, 2]) ops.accumulate(narrow(out, 0, row, 1), narrow(out, 0, row - 1, 1));
    },
  ];
  let fusedOps = 0;
  const property = fc.property(fc.array(fc.constantFrom(...steps), { maxLength: 4 }), (chosen) => {
    const ops = new ProgramBuilder();
    ops.gemm(out, [data(ops, 3, 2)], [data(ops, 2, 4)]);
    for (const step of chosen) step(ops);
    const fused = fuseEpilogues(ops.program);
    fusedOps += ops.program.length - fused.length;
    expect(resultOf(fused).map((x) => x + 0)).toEqual(resultOf(ops.program).map((x) => x + 0));
  });
  fc.assert(property, { seed: 2, numRuns: 400 });
  expect(fusedOps).toBeGreaterThan(100);
});
