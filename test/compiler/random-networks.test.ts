import { afterAll, describe, expect, it } from "vitest";
import { Placement } from "../../src/backend/placement.js";
import { isOp, timelineOf } from "../../src/backend/plan.js";
import { createEngine } from "../../src/entries/index.js";
import { compileRequest } from "../../src/nnet/compiler/compile.js";
import { Compiler } from "../../src/nnet/compiler/compiler.js";
import type { Computation } from "../../src/nnet/compiler/computation/computation.js";
import { expandComputation } from "../../src/nnet/compiler/expand/expand.js";
import { optimizeComputation, PASSES } from "../../src/nnet/compiler/passes/optimize.js";
import { parameterData } from "../../src/nnet/components/core/component.js";
import { lowerComputation } from "../../src/nnet/runtime/machine/lower.js";
import { Memory } from "../../src/nnet/runtime/machine/memory.js";
import { randomState, Weights } from "../../src/nnet/runtime/machine/weights.js";
import { ScratchBlock } from "../../src/ops/builder.js";
import { denseView } from "../../src/ops/view.js";
import { viewOf } from "../../src/tensor/internal.js";
import { inputValues } from "../support/random-computation.js";
import { randomNetwork } from "../support/random-network.js";
import { expectSameResults, portName, type Results, runComputation, serialize } from "../support/run-computation.js";

const engine = await createEngine();
afterAll(() => engine.dispose());

const ORDERS = [1, "all", 2] as const;
const TRAINING = { batchNorm: "train", dropout: "train" } as const;

/** Set RANDOM_NETWORKS to try that many more. */
const seeds = (first: number, count: number) =>
  Array.from({ length: count + Number(process.env.RANDOM_NETWORKS ?? 0) }, (_, i) => first + i);

describe("on random networks", () => {
  it.each(seeds(0, 8))("each pass on equals off: seed %i", (seed) => {
    const { config, network, request } = randomNetwork(seed);
    const plain = compileRequest(network, {
      ...request({ sequences: 2, order: ORDERS[seed % 3], train: seed % 4 > 0 }),
      mode: TRAINING,
    });
    const run = (computation) => runComputation(engine, computation, { components: network.components.values() });
    const expected = run(plain);
    expectSameResults(run(optimizeComputation(plain)), expected, config);
    for (const name of Object.keys(PASSES)) {
      const changed = seed % 2 ? optimizeComputation(plain, { [name]: false }) : PASSES[name](plain);
      expectSameResults(run(changed), expected, `${name} of\n${config}`);
    }
  });

  it.each(seeds(10_000, 15))("expanded equals directly compiled: seed %i", (seed) => {
    const { config, network, request } = randomNetwork(seed);
    const compiler = new Compiler(network, { expand: false, optimize: seed % 5 > 0 });
    const compile = (sequences) =>
      compiler.compile(request({ sequences, order: ORDERS[seed % 3], train: seed % 2 > 0 }));
    const sequences = 3 + (seed % 3);
    expect(serialize(expandComputation(compile(2), sequences)), config).toBe(serialize(compile(sequences)));
  });

  it.each(seeds(20_000, 10))("gradients equal finite differences: seed %i", (seed) => {
    const { config, network, request } = randomNetwork(seed);
    const compile = (train) => new Compiler(network).compile(request({ sequences: 3, order: ORDERS[seed % 3], train }));
    const inference = compile(false);
    const results = runComputation(engine, compile(true), { components: network.components.values() });
    const dot = (a, b) => a.reduce((sum, value, i) => sum + value * b[i], 0);
    const objective = (values = inputValues) =>
      [...runComputation(engine, inference, { values })].reduce(
        (sum, [node, output]) => sum + dot(output, inputValues(`${node}'`, output.length)),
        0,
      );
    /** `objectiveAt` is given a step along a random unit direction. */
    const expectSlope = (name: string, objectiveAt: (step: Float32Array) => number) => {
      const gradient = results.get(name);
      const direction = inputValues(`along ${name}`, gradient.length);
      const step = direction.map((value) => (value * 0.01) / Math.hypot(...direction));
      const slope = (objectiveAt(step) - objectiveAt(step.map((value) => -value))) / 0.02;
      const tolerance = 2e-3 * Math.max(1, Math.hypot(...gradient));
      expect(Math.abs(dot(gradient, step) / 0.01 - slope), `${name} of\n${config}`).toBeLessThan(tolerance);
    };

    for (const { node } of request({ sequences: 3 }).inputs) {
      expectSlope(`${node}'`, (step) =>
        objective((name, count) =>
          inputValues(name, count).map((value, i) => (name === node ? value + step[i] : value)),
        ),
      );
    }
    for (const component of network.components.values()) {
      for (const [name, parameter] of Object.entries(component.parameters ?? {})) {
        const data = parameterData(parameter);
        const original = data.slice();
        expectSlope(`${component.name}.${name}`, (step) => {
          data.set(original.map((value, i) => value + step[i]));
          return objective();
        });
        data.set(original);
      }
    }
  });

  it.each(seeds(30_000, 8))("filling dead arena regions with NaN changes nothing: seed %i", (seed) => {
    const { config, network, request } = randomNetwork(seed);
    const computation = new Compiler(network).compile({
      ...request({ sequences: 3, train: seed % 2 > 0 }),
      mode: TRAINING,
    });
    expectSameResults(runAmidNaN(computation), runComputation(engine, computation), config);
  });
});

/** Runs one op at a time. The arena starts as NaN, and each block is NaN before its first use and after its last. */
function runAmidNaN(computation: Computation): Results {
  const memory = new Memory(engine, "test");
  const random = memory.upload(randomState(0));
  const moments = new Weights(memory, () => random).bind(lowerComputation(computation));
  const timeline = timelineOf(moments);
  const placement = new Placement(memory.backend, timeline);
  const arena = memory.eager.map("copy", memory.allocate([placement.arenaBytes / 4]), NaN).block;
  const lifetimes = timeline.lifetimes.filter(({ block }) => block instanceof ScratchBlock);
  const results: Results = new Map();
  engine.scope(() =>
    moments.forEach((moment, now) => {
      for (const { block, first, last } of lifetimes) {
        if (first !== now && last !== now - 1) continue;
        memory.eager.map("copy", placement.place(denseView(block, [block.bytes / 4]), arena), NaN);
      }
      if (isOp(moment)) {
        const executable = placement.prepare([moment], arena);
        executable.run();
        executable.dispose();
        return;
      }
      const view = placement.place(moment.view, arena);
      const tensor = engine.tensor(inputValues(portName(moment), view.shape[0] * view.shape[1]), { shape: view.shape });
      if (moment.kind === "accept") memory.eager.map("copy", view, viewOf(tensor, engine));
      else {
        memory.eager.map("copy", viewOf(tensor, engine), view);
        results.set(portName(moment), [...tensor.toTypedArray()]);
      }
    }),
  );
  placement.dispose();
  memory.dispose();
  return results;
}
