import { afterAll, expect, it } from "vitest";
import { createEngine, NetworkError, OutOfMemoryError } from "../../src/entries/index-node.js";
import { frameIndexes, Model, networkContext, parseConfig, readModelFile } from "../../src/entries/nnet.js";
import { frameInputs } from "../../src/nnet/compiler/rows/frame-request.js";
import { groupRequestRows } from "../../src/nnet/compiler/rows/row-groups.js";
import { cutIntoSegments } from "../../src/nnet/compiler/streaming/segments.js";
import { nodeDim } from "../../src/nnet/model/dimensions.js";
import { Runner } from "../../src/nnet/runtime/runner/runner.js";
import { runSegments } from "../../src/nnet/runtime/runner/segmented.js";
import { viewOf } from "../../src/tensor/internal.js";
import { casesIn, FIXTURE_CASES, relativeDifference } from "../support/cases.js";
import { oddNetwork } from "../support/odd-network.js";

const engine = await createEngine();
afterAll(() => engine.dispose());

function requestFor(network, output, frames, sequences = 1) {
  const { left, right } = networkContext(network, output);
  return {
    inputs: frameInputs(network, -left, frames + right, sequences),
    outputs: [{ node: output, indexes: frameIndexes({ end: frames, sequences, order: "n-major" }) }],
  };
}

/** How far the result in segments of `size` rows is from that of one plan. */
function differenceFromUncut(network, request, size) {
  const runner = new Runner(engine);
  const [{ node, indexes }] = request.outputs;
  const copy = (target, source) => runner.memory.eager.map("copy", target, source);
  const resultOf = (run) => {
    const result = engine.zeros([indexes.t.length, nodeDim(network, node)]);
    run({
      network,
      key: "whole",
      request: () => request,
      accept: (name, target) => copy(target, viewOf(engine.normal(target.shape, { seed: name.length }), engine)),
      provide: (_, source) => copy(viewOf(result, engine), source),
    });
    return result.toTypedArray();
  };
  try {
    return engine.scope(() => {
      const uncut = resultOf((job) => runner.run(job));
      const cut = resultOf((job) =>
        runSegments(runner.memory, job, cutIntoSegments(network, request, size), (segment) => runner.run(segment)),
      );
      return relativeDifference([[cut, uncut]]);
    });
  } finally {
    runner.memory.dispose();
  }
}

it("segments give what one plan does, on odd networks", () => {
  let compared = 0;
  for (let seed = 0; seed < 60; seed++) {
    const { config, lastLayer } = oddNetwork(seed);
    const network = parseConfig(config, { seed: 1 });
    try {
      const request = requestFor(network, seed % 4 ? "output" : lastLayer, 30, seed % 5 ? 1 : 2);
      expect(differenceFromUncut(network, request, [1, 7, 40][seed % 3]), config).toBeLessThan(1e-5);
      compared++;
    } catch (error) {
      // Only a request that cannot be computed at all may fail.
      if (!(error instanceof NetworkError)) throw error;
      expect(() => differenceFromUncut(network, requestFor(network, "output", 30), 1e6), config).toThrow(NetworkError);
    }
  }
  expect(compared).toBeGreaterThanOrEqual(55);
});

const RECURRENT = casesIn(FIXTURE_CASES).filter(({ name }) => /lstm|gru/.test(name));

it.each(RECURRENT)("segments give what one plan does, on $name", ({ read, model }) => {
  const { network } = readModelFile(read(model));
  expect(differenceFromUncut(network, requestFor(network, "output", 24), 100)).toBeLessThan(1e-5);
});

/** y(t) = x(t) + y(t − lag) / 2, plus any `more`. */
const halving = (lag, more = "") =>
  parseConfig(`
    input-node name=input dim=1
    input-node name=ivector dim=1
    component name=y type=NoOpComponent dim=1
    component-node name=y component=y input=Sum(Sum(input, ReplaceIndex(ivector, t, 0)), IfDefined(Offset(Scale(0.5, y), ${-lag})))
    output-node name=output input=${more ? `Sum(y, ${more})` : "y"}`);

it("ten times the frames need no more plans, even with an i-vector", () => {
  const network = halving(1);
  const plans = (frames) => {
    const { segments } = cutIntoSegments(network, requestFor(network, "output", frames), 50);
    expect(segments.length).toBeGreaterThan(frames / 50);
    return new Set(segments.map(({ key }) => key)).size;
  };
  expect(plans(500)).toBeLessThanOrEqual(3);
  expect(plans(5000)).toBeLessThanOrEqual(3);
});

it.each([
  ["a long chunk", halving(1), 60_000, [1, 1.5, 2]],
  ["a long chunk, backward in time", halving(-1), 60_000, [2, 2, 1]],
  ["a wide context", halving(1, "Offset(input, -65536)"), 5, [3, 3, 3]],
])("a recurrence over %s runs in a small engine", async (_, network, frames, expected) => {
  using small = await createEngine({ maxMemoryBytes: 2 ** 23 });
  using model = new Model(small, { network });
  const result = model.compute(small.ones([frames, 1]), { ivector: small.zeros([1]), framesPerChunk: frames });
  const values = result.toTypedArray();
  expect([values[0], values[1], values[frames - 1]]).toEqual(expected);
});

it("running out of memory between segments leaks nothing", async () => {
  using small = await createEngine({ maxMemoryBytes: 2 ** 23 });
  const network = parseConfig(`
    input-node name=input dim=1
    component name=y type=AffineComponent input-dim=513 output-dim=512
    component-node name=y component=y input=Append(input, IfDefined(Offset(y, -1)))
    output-node name=output input=y`);
  using model = new Model(small, { network });
  const features = small.ones([2500, 1]);
  const failedLeaving = () => {
    expect(() => model.compute(features, { framesPerChunk: 2500 })).toThrow(OutOfMemoryError);
    return small.memory().liveBytes;
  };
  expect(failedLeaving()).toBe(failedLeaving());
  expect(model.compute(features.narrow(0, 0, 10)).shape).toEqual([10, 512]);
});

it("the chains of a backward recurrence stay side by side", () => {
  const network = halving(-3);
  const { segments } = cutIntoSegments(network, requestFor(network, "output", 600), 90);
  const steps = segments
    .flatMap(({ request }) => groupRequestRows(network, request))
    .filter(({ component }) => component);
  expect(steps.length).toBe(600 / 3);
});

it("a segment is not charged for a wide window that its rows share", () => {
  const network = parseConfig(`
    input-node name=input dim=1
    component name=sums type=StatisticsExtractionComponent input-dim=1 include-variance=false
    component-node name=sums component=sums input=input
    component name=mean type=StatisticsPoolingComponent input-dim=2 left-context=0 right-context=100000 output-stddevs=false
    component-node name=mean component=mean input=sums
    component name=y type=NoOpComponent dim=1
    component-node name=y component=y input=Sum(Sum(input, ReplaceIndex(mean, t, 0)), IfDefined(Offset(y, 1)))
    component name=again type=StatisticsExtractionComponent input-dim=1 output-period=1000 include-variance=false
    component-node name=again component=again input=y
    output-node name=output input=again`);
  const request = {
    inputs: frameInputs(network, 0, 1000, 1),
    outputs: [{ node: "output", indexes: frameIndexes({ end: 1 }) }],
  };
  expect(differenceFromUncut(network, request, 500)).toBeLessThan(1e-5);
});
