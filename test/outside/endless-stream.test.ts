import { execFileSync } from "node:child_process";
import { expect, it } from "vitest";

it("an hour of frames through a stream leaves wasm memory and the heap flat", () => {
  const script = `
    import { readFileSync } from "node:fs";
    import { createEngine } from "./src/entries/index-node.ts";
    import { loadModel } from "./src/entries/nnet.ts";
    const engine = await createEngine();
    const model = loadModel(engine, readFileSync("test/fixtures/cases/tdnnf-vosk/model.mdl"));
    const ivector = engine.normal([model.ivectorDim], { seed: 1 });
    const frames = engine.normal([100, model.inputDim], { seed: 2 });
    const stream = model.stream({ frameSubsamplingFactor: 3, ivector });
    let rows = 0;
    async function memoryAfter(seconds) {
      for (let second = 0; second < seconds; second++) {
        const cut = (second * 37) % 100;
        engine.scope(() => {
          for (const piece of [frames.narrow(0, 0, cut), frames.narrow(0, cut, 100 - cut)]) rows += stream.push(piece).shape[0];
        });
        stream.setIvector(ivector);
      }
      for (let i = 0; i < 3; i++) await new Promise((resolve) => setTimeout(resolve, 1, gc()));
      return { ...engine.memory(), heap: process.memoryUsage().heapUsed };
    }
    const [early, late] = [await memoryAfter(600), await memoryAfter(3000)];
    console.log(JSON.stringify({ early, late, rows: rows + stream.end().shape[0] }));`;
  // With no JIT, since the code that it goes on compiling counts as heap, by an amount that varies from run to run.
  const flags = ["--expose-gc", "--max-opt=0", "--import=tsx", "--input-type=module", "--eval", script];
  const { early, late, rows } = JSON.parse(execFileSync(process.execPath, flags, { encoding: "utf8" }));
  expect(rows).toBe(120_000);
  expect({ ...late, heap: 0 }).toEqual({ ...early, heap: 0 });
  // Between the two are 12,500 steps, so this is a few words for each.
  expect(late.heap - early.heap).toBeLessThan(500_000);
});
