/** Runs a folder of real Kaldi's recorded results, as `case.json` describes it, on any engine. */

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { createEngine, type Engine } from "../../src/entries/index-node.js";
import { codecs, readArchive } from "../../src/entries/io.js";
import { Compiler, Computer, frameIndexes, loadModel, readModelFile } from "../../src/entries/nnet.js";

export const FIXTURE_CASES = join(import.meta.dirname, "../fixtures/cases");
export const TOLERANCE = 1e-4;
/** For the results on which Kaldi differs from itself by more than `TOLERANCE`. */
const LOOSE_TOLERANCE = 2e-3;

export function casesIn(root) {
  return readdirSync(root)
    .filter((name) => existsSync(join(root, name, "case.json")))
    .map((name) => openCase(root, name));
}

export function openCase(root, name) {
  const read = (file) => readFileSync(join(root, name, file));
  const archive = (file, codec = codecs.matrix) => new Map(readArchive(read(file), codec));
  return {
    ...JSON.parse(read("case.json").toString()),
    name,
    read,
    archive,
    has: (file) => existsSync(join(root, name, file)),
  };
}

/** max |actual − expected| / max |expected| over a list of [actual, expected] arrays; NaN if any value is. */
export function relativeDifference(pairs) {
  let [difference, largest] = [0, 0];
  for (const [actual, expected] of pairs) {
    expect(actual.length).toBe(expected.length);
    for (let i = 0; i < expected.length; i++) {
      difference = Math.max(difference, Math.abs(actual[i] - expected[i]));
      largest = Math.max(largest, Math.abs(expected[i]));
    }
  }
  return difference === 0 ? 0 : difference / largest;
}

/** For each utterance of a case, a function that makes its features and the options with its i-vectors. */
export function utterancesOf(engine, kaldiCase, { input = "input.ark", options }) {
  const online = options.onlineIvectorPeriod !== undefined;
  const ivectors =
    kaldiCase.has("ivector.ark") && kaldiCase.archive("ivector.ark", online ? codecs.matrix : codecs.vector);
  return [...kaldiCase.archive(input)].map(([key, features]) => ({
    key,
    make: () => ({
      features: engine.tensor(features),
      options: ivectors
        ? { ...options, [online ? "onlineIvectors" : "ivector"]: engine.tensor(ivectors.get(key)) }
        : options,
    }),
  }));
}

/** `compute(model, features, options)` gives a tensor for each utterance, to be compared with `run.output`. */
export async function differenceFromKaldi(engine, kaldiCase, run, compute, modelFile = kaldiCase.model) {
  const isVector = run.command?.startsWith("nnet3-xvector");
  const expected = kaldiCase.archive(run.output ?? "output.ark", isVector ? codecs.vector : codecs.matrix);
  using model = loadModel(engine, kaldiCase.read(modelFile));
  const pairs = [];
  for (const { key, make } of utterancesOf(engine, kaldiCase, run)) {
    using result = engine.scope(() => {
      const { features, options } = make();
      return compute(model, features, options);
    });
    const golden = expected.get(key);
    expect(result.shape).toEqual(isVector ? [golden.length] : [golden.rows, golden.cols]);
    pairs.push([await result.read(), golden.data ?? golden]);
  }
  expect(pairs.length).toBe(expected.size);
  return relativeDifference(pairs);
}

/** Pushes `features` in pieces whose lengths `nextLength` gives. */
export function streamInPieces(engine, model, features, options, nextLength) {
  using stream = model.stream(options);
  const outputs = [];
  for (let start = 0; start < features.shape[0]; ) {
    const length = Math.min(nextLength(), features.shape[0] - start);
    outputs.push(stream.push(features.narrow(0, start, length)));
    start += length;
  }
  return engine.concat([...outputs, stream.end()]);
}

function requestOf({ request, batchNormTestMode }, sequences = request.n.last + 1) {
  const rows = (node, { first, last, step }) => ({
    node,
    indexes: frameIndexes({ start: first, end: last + 1, step, sequences, order: request.rowOrder }),
    derivative: true,
  });
  const ivector =
    request.ivectorT === undefined ? [] : [rows("ivector", { first: request.ivectorT, last: request.ivectorT })];
  return {
    inputs: [rows("input", request.inputT), ...ivector],
    outputs: [rows("output", request.outputT)],
    modelDerivative: true,
    mode: { batchNorm: batchNormTestMode ? "test" : "train", dropout: "test" },
  };
}

async function backwardDifferences(engine, kaldiCase, golden) {
  const { network } = readModelFile(kaldiCase.read(kaldiCase.model));
  const given = kaldiCase.archive(`${golden.dir}/given.ark`);
  const expected = kaldiCase.archive(`${golden.dir}/expected.ark`);
  const request = requestOf(golden);
  using computer = new Computer(engine, new Compiler(network).compile(request));
  using owned = new Owned();
  const tensorOf = (key) => owned.keep(engine.tensor(given.get(key)));
  const results = [
    ...computer.run(new Map(request.inputs.map(({ node }) => [node, tensorOf(node)]))),
    ...[...computer.run({ output: tensorOf("output-deriv") })].map(([node, tensor]) => [`${node}-deriv`, tensor]),
  ];
  expect(results.map(([key]) => key).sort()).toEqual([...expected.keys()].sort());

  const differences = new Map();
  for (const [key, tensor] of results) {
    differences.set(key, relativeDifference([[await owned.keep(tensor).read(), expected.get(key).data]]));
  }
  const pairs = [];
  for (const component of readModelFile(kaldiCase.read(`${golden.dir}/gradient.raw`)).network.components.values()) {
    for (const [name, parameter] of Object.entries(component.parameters ?? {})) {
      const gradient = owned.keep(computer.gradient(network.components.get(component.name), name));
      pairs.push([await gradient.read(), parameter.data ?? parameter]);
    }
  }
  return differences.set("gradient", relativeDifference(pairs));
}

/** A scope that may span `await`. */
class Owned {
  #tensors = [];

  keep(tensor) {
    this.#tensors.push(tensor);
    return tensor;
  }

  [Symbol.dispose]() {
    for (const tensor of this.#tensors) tensor.dispose();
  }
}

/** Declares the tests of one case. `getEngine` is called when they run. Each also checks that it leaks nothing. */
function testCase(kaldiCase, getEngine) {
  const test = (title, body) =>
    it(title, async () => {
      const engine = getEngine();
      const before = engine.memory().liveBytes;
      await body(engine);
      expect(engine.memory().liveBytes).toBeLessThanOrEqual(before);
    });
  const method = kaldiCase.command.startsWith("nnet3-xvector") ? "xvector" : "compute";
  const compute = (model, features, options) => model[method](features, options);

  for (const run of [kaldiCase, ...(kaldiCase.variants ?? [])]) {
    test(`gives ${run.output ?? "output.ark"}`, async (engine) => {
      expect(await differenceFromKaldi(engine, kaldiCase, run, compute)).toBeLessThan(TOLERANCE);
    });
  }
  if (kaldiCase.has("model.txt")) {
    test("gives the same from the text model", async (engine) => {
      expect(await differenceFromKaldi(engine, kaldiCase, kaldiCase, compute, "model.txt")).toBeLessThan(TOLERANCE);
    });
  }
  if (kaldiCase.looped) {
    test("streams as Kaldi's looped decoding does", async (engine) => {
      const stream = (model, features, options) => streamInPieces(engine, model, features, options, () => 17);
      expect(await differenceFromKaldi(engine, kaldiCase, kaldiCase.looped, stream)).toBeLessThan(TOLERANCE);
    });
  }
  for (const golden of kaldiCase.backward ?? []) {
    test(`gives the derivatives of ${golden.dir}`, async (engine) => {
      for (const [key, difference] of await backwardDifferences(engine, kaldiCase, golden)) {
        const tolerance = golden.measuredDifferences[key] > TOLERANCE ? LOOSE_TOLERANCE : TOLERANCE;
        expect(difference, key).toBeLessThan(tolerance);
      }
    });
  }
  test("has Kaldi's context", (engine) => {
    using model = loadModel(engine, kaldiCase.read(kaldiCase.model));
    expect([model.leftContext, model.rightContext]).toEqual([kaldiCase.leftContext, kaldiCase.rightContext]);
  });
}

/** Declares the tests of all the cases under `root`, on each of the backends. */
export function testCases(root, backends) {
  describe.each(backends)("on %s", (backend) => {
    let engine: Engine;
    beforeAll(async () => {
      engine = await createEngine({ backend });
    });
    afterAll(() => engine.dispose());
    for (const kaldiCase of casesIn(root)) describe(kaldiCase.name, () => testCase(kaldiCase, () => engine));
  });
}
