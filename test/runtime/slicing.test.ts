/** What the way an utterance is sliced and batched may change: the rounding, and on a strict engine nothing. */

import { afterAll, describe, expect, it } from "vitest";
import { createEngine } from "../../src/entries/index-node.js";
import { Model, parseConfig, Stream } from "../../src/entries/nnet.js";
import { firstDifference } from "../support/bits.js";
import { relativeDifference } from "../support/cases.js";

const [reference, fast, threaded, strict] = await Promise.all(
  [{ backend: "js" }, {}, { threads: 2 }, { strict: true }].map((options) => createEngine(options)),
);
afterAll(() => {
  for (const engine of [reference, fast, threaded, strict]) engine.dispose();
});

const FRAMES = 200;

/** The output whole, streamed in three ways, and as the last of a batch of different utterances. */
function everyWay(engine, config, options) {
  using model = new Model(engine, { network: parseConfig(config, { seed: 1 }) });
  return engine.scope(() => {
    const utterance = (seed) => {
      const values = Float32Array.from({ length: FRAMES * model.inputDim }, (_, i) => Math.sin(seed * i * i));
      return engine.tensor(values, { shape: [FRAMES, model.inputDim] });
    };
    const streamed = (length, seeds) => {
      const [streams, inputs] = [seeds.map(() => model.stream(options)), seeds.map(utterance)];
      const outputs = [];
      for (let start = 0; start < FRAMES; start += length) {
        const pieces = inputs.map((input) => input.narrow(0, start, Math.min(length, FRAMES - start)));
        outputs.push(Stream.pushAll(streams, pieces).at(-1));
      }
      return engine.concat([...outputs, streams.at(-1).end()]).toTypedArray();
    };
    const whole = model.compute(utterance(1), { ...options, framesPerChunk: FRAMES }).toTypedArray();
    return [whole, streamed(5, [1]), streamed(77, [1]), streamed(FRAMES, [1]), streamed(30, [3, 2, 1])];
  });
}

function expectSameBits([first, ...others]) {
  for (const other of others) expect(firstDifference(other, first)).toBeUndefined();
}

const node = (name, type, settings, input) => `
  component name=${name} type=${type}Component ${settings}
  component-node name=${name} component=${name} input=${input}`;

// Steps of an odd length are grouped in one way alone, and in another in a run, unless both are a few sevens.
describe.each([
  [1, 21, true],
  [3, 39, true],
  [3, 21, false],
])("a TDNN-F wide enough for Winograd, subsampled by %i, in steps of %i,", (subsampling, framesPerChunk, regroups) => {
  const layer = (name, input, stride) =>
    node(`${name}.linear`, "Tdnn", `input-dim=44 output-dim=32 use-bias=false time-offsets=${-stride},0`, input) +
    node(`${name}.affine`, "Tdnn", `input-dim=32 output-dim=44 time-offsets=0,${stride}`, `${name}.linear`) +
    node(`${name}.relu`, "RectifiedLinear", "dim=44", `${name}.affine`) +
    node(name, "NoOp", "dim=44", `Sum(Scale(0.75, ${input}), ${name}.relu)`);
  const config = `input-node name=input dim=44 ${layer("a", "input", 1)} ${layer("b", "a", 3)}
    output-node name=output input=b`;
  const options = { frameSubsamplingFactor: subsampling, framesPerChunk };

  it("gives the js backend's output, in other bits than a strict engine, and in the same on any threads", () => {
    const [expected] = everyWay(reference, config, options);
    const [paired, shared] = [fast, threaded].map((engine) => everyWay(engine, config, options));
    const [unpaired] = everyWay(strict, config, options);
    paired.forEach((output, way) => {
      expect(relativeDifference([[output, expected]])).toBeLessThan(2e-6);
      expect(firstDifference(output, unpaired)).toBeDefined();
      expect(firstDifference(shared[way], output)).toBeUndefined();
    });
    // Relaxed SIMD would differ from strict too, but only regrouping makes one slicing differ from another.
    expect(firstDifference(paired[1], paired[3]) !== undefined).toBe(regroups);
  });

  it("gives the same bits in every way on a strict engine", () => expectSameBits(everyWay(strict, config, options)));
});

const AFFINE = "input-dim=3 output-dim=3";

it.each([
  ["carries no state", node("a", "Affine", AFFINE, "input"), "a"],
  [
    "carries its own output",
    node("a", "Affine", AFFINE, "Sum(input, IfDefined(Offset(b, -2)))") + node("b", "Tanh", "dim=3", "a"),
    "b",
  ],
  [
    "sums three terms in a recurrence",
    node("a", "Affine", AFFINE, "input") +
      node("b", "Tanh", "dim=3", "Sum(a, Sum(IfDefined(Offset(b, -1)), IfDefined(Offset(c, -2))))") +
      node("c", "Sigmoid", "dim=3", "b"),
    "c",
  ],
])("a strict engine gives the same bits in every way for a network that %s", (_, nodes, output) => {
  const config = `input-node name=input dim=3 ${nodes}\noutput-node name=output input=${output}`;
  expectSameBits(everyWay(strict, config, { output, framesPerChunk: 4 }));
});
