import { readFileSync } from "node:fs";
import { expect, it, onTestFinished, vi } from "vitest";
import { rfft } from "../../src/entries/fft.js";
import { createEngine } from "../../src/entries/index-node.js";
import { det } from "../../src/entries/linalg.js";

/** Enough matrices and rows for threads to share them. */
function expectRightAnswers(engine) {
  const matrices = engine.eye(8).mul(2).expand([2000, 8, 8]);
  expect(new Set(det(matrices).toTypedArray().map(Math.round))).toEqual(new Set([256]));
  expect(
    new Set(
      rfft(engine.ones([2000, 64]))
        .re.select(1, 0)
        .toTypedArray(),
    ),
  ).toEqual(new Set([64]));
}

it("every thread finds the kernels of an extension", async () => {
  using engine = await createEngine({ threads: 2 });
  for (let round = 0; round < 3; round++) expectRightAnswers(engine);
});

it("a module from a file has them all, so that nothing is compiled later", async () => {
  using engine = await createEngine({ module: await WebAssembly.compile(readFileSync("dist/wasm/simd.wasm")) });
  const compiling = vi.spyOn(WebAssembly, "Module");
  onTestFinished(() => compiling.mockRestore());
  expectRightAnswers(engine);
  expect(compiling).not.toHaveBeenCalled();
});
