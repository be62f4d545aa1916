import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { createEngine, type Engine, NetworkError, UnsupportedError } from "../../src/entries/index-node.js";
import { Model, networkContext, parseConfig } from "../../src/entries/nnet.js";
import { commonModulus } from "../../src/nnet/model/descriptor.js";
import { relativeDifference } from "../support/cases.js";
import { naiveChunks, naiveLoop } from "../support/naive-network.js";
import { oddNetwork } from "../support/odd-network.js";

let engine: Engine;
beforeAll(async () => {
  engine = await createEngine();
});
afterAll(() => engine.dispose());

const DEFAULTS = {
  frameSubsamplingFactor: 1,
  framesPerChunk: 5,
  extraLeftContext: 0,
  extraRightContext: 0,
  extraLeftContextInitial: -1,
  extraRightContextFinal: -1,
};

/** Compares one way of computing with its definition. */
function expectDefinition(
  way,
  { config, frames = 70, onlineIvectorPeriod = 0, output = "output", options: given = {} },
) {
  const network = parseConfig(config, { seed: 1 });
  const context = networkContext(network, output);
  const options = { ...DEFAULTS, ...given };
  const { frameSubsamplingFactor, framesPerChunk } = options;
  const multiple = commonModulus([frameSubsamplingFactor, context.modulus]);
  engine.scope(() => {
    using model = new Model(engine, { network });
    const features = engine.normal([frames, 2], { seed: 2 });
    const ivectors = model.ivectorDim > 0 ? engine.normal([60, 2], { seed: 3 }) : undefined;
    const common = {
      output,
      ...(ivectors &&
        (onlineIvectorPeriod ? { onlineIvectors: ivectors, onlineIvectorPeriod } : { ivector: ivectors.select(0, 0) })),
    };
    const setup = {
      output,
      ivectors: ivectors?.toArray(),
      period: onlineIvectorPeriod || Infinity,
      chunk: Math.ceil(framesPerChunk / multiple) * multiple,
    };
    let [actual, expected] = [undefined, undefined];
    if (way === "compute") {
      actual = model.compute(features, { ...options, ...common });
      expected = naiveChunks(network, context, features.toArray(), { ...setup, options });
    } else {
      const extraLeftContextInitial = Math.max(0, options.extraLeftContextInitial);
      const looped = { frameSubsamplingFactor, framesPerChunk, extraLeftContextInitial };
      const stream = model.stream({ ...looped, ...common });
      actual = engine.concat([stream.push(features), stream.end()]);
      expected = naiveLoop(network, context, features.toArray(), { ...setup, options: looped });
    }
    expect(actual.shape[0], config).toBe(expected.length);
    expect(relativeDifference([[actual.toTypedArray(), expected.flat()]]), config).toBeLessThan(1e-4);
  });
}

function oddCase(seed) {
  const odd = oddNetwork(seed);
  return { ...odd, frames: Math.min(odd.frames, 45), output: seed % 4 ? "output" : odd.lastLayer };
}

const BACKWARD = [UnsupportedError, "a recurrence that runs backward in time"];
const period = (frames) => [UnsupportedError, `it has a period of ${frames} frames`];

/** By seed, the error of each case that is refused. All the others must give the result. */
const REFUSALS = {
  // nnet3-compute fails on this one too.
  compute: { 22: [NetworkError, 'needs "input" at (n=0, t=-11), which is not supplied'] },
  // The manual lists these kinds of network as unable to stream.
  stream: {
    0: period(3),
    3: [UnsupportedError, 'node "n2" reads a frame at a fixed time'],
    4: BACKWARD,
    11: BACKWARD,
    22: period(2),
    24: BACKWARD,
    25: period(4),
    28: BACKWARD,
    29: period(5),
    36: BACKWARD,
  },
};

describe.each(["compute", "stream"])("%s on odd networks", (way) => {
  const seeds = Array.from({ length: 40 }, (_, seed) => seed);
  const refusals = REFUSALS[way];

  it.each(seeds.filter((seed) => !refusals[seed]))("is as Kaldi defines it on seed %i", (seed) => {
    expectDefinition(way, oddCase(seed));
  });

  it.each(seeds.filter((seed) => refusals[seed]))("refuses seed %i", (seed) => {
    const attempt = () => expectDefinition(way, oddCase(seed));
    for (const expected of refusals[seed]) expect(attempt).toThrow(expected);
  });
});

it.each([0, 25, 29])("seed %i streams in chunks that suit its period", (seed) => {
  const odd = oddCase(seed);
  expectDefinition("stream", { ...odd, options: { ...odd.options, framesPerChunk: 60 } });
});

/** The node "a" is an affine layer on `parts`. */
const withLayer = (parts, more = "", output = "a") => `
  input-node name=input dim=2
  ${`${parts}${more}`.includes("ivector") ? "input-node name=ivector dim=2" : ""}
  component name=a type=AffineComponent input-dim=${2 * parts.length} output-dim=2 param-stddev=0.6
  component-node name=a component=a input=Append(${parts})
  ${more}
  output-node name=output input=${output}`;
const WIDE = ["Offset(input, -9)", "Offset(input, 9)"];

it.each([
  ["an i-vector that only a chunk's first frame sees", withLayer(["input", "IfDefined(ivector)"])],
  ["an i-vector read far from the frames", withLayer(["input", "Offset(ReplaceIndex(ivector, t, 0), -30)"])],
  ["an i-vector read where there is none", withLayer(["input", "IfDefined(ReplaceIndex(ivector, t, 1))"])],
  ["an i-vector that is not used", withLayer(["input"], "# ivector")],
  ["a period that the modulus misses", withLayer([...WIDE, "Round(Switch(input, Offset(input, 1), input), 2)"])],
  ["a frame at a fixed time", withLayer(["input", "ReplaceIndex(input, t, 0)"])],
])("compute cuts as Kaldi does with %s", (_, config) => expectDefinition("compute", { config }));

it.each([
  [
    "a recurrence whose rows subsampling asks for late",
    {
      config: withLayer(["input", "IfDefined(Offset(a, -11))"]),
      options: { frameSubsamplingFactor: 4, framesPerChunk: 4 },
    },
  ],
  [
    "later frames that come after a row has done without them",
    {
      config: withLayer(
        ["input"],
        `component name=b type=TdnnComponent input-dim=2 output-dim=2 time-offsets=-2,0
         component-node name=b component=b input=Sum(a, IfDefined(Offset(input, 3)))`,
        "b",
      ),
    },
  ],
  [
    "a layer on the i-vector alone",
    { config: withLayer(["ivector"], "", "Sum(input, ReplaceIndex(a, t, 0))"), onlineIvectorPeriod: 3 },
  ],
  ["chunks of one frame and a wide context", { config: withLayer(WIDE), options: { framesPerChunk: 1 } }],
])("a stream is right with %s", (_, odd) => expectDefinition("stream", odd));

it("a stream refuses chunks that do not suit a period", () => {
  const network = parseConfig(withLayer(["Round(Switch(input, Offset(input, 1), input), 2)"]));
  using model = new Model(engine, { network });
  expect(() => model.stream({ framesPerChunk: 4 })).toThrow("it has a period of 3 frames");
  expect(model.stream({ framesPerChunk: 6 }).framesPerChunk).toBe(6);
});
