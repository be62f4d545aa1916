import { afterAll, expect, it } from "vitest";
import { createEngine } from "../../src/entries/index-node.js";
import { Model, parseConfig } from "../../src/entries/nnet.js";
import { firstDifference } from "../support/bits.js";
import { node } from "../support/slicing.js";

const engine = await createEngine({ strict: true });
afterAll(() => engine.dispose());

const COLS = 1024;

function modelReading(input) {
  const config = `input-node name=input dim=2
    input-node name=ivector dim=2
    ${node("a", "Affine", "input-dim=6 output-dim=2", `Append(Offset(input, 2), ${input}, ReplaceIndex(ivector, t, 0))`)}
    ${node("b", "Tanh", "dim=2", "a")}
    ${node("wide", "Affine", `input-dim=2 output-dim=${COLS}`, "b")}
    output-node name=output input=wide`;
  return new Model(engine, { network: parseConfig(config, { seed: 1 }) });
}

const [FEED_FORWARD, RECURRENT] = ["Offset(input, -3)", "IfDefined(Offset(b, -1))"];
const single = { ivector: engine.normal([2], { seed: 2 }) };
const online = { onlineIvectors: engine.normal([700, 2], { seed: 3 }), onlineIvectorPeriod: 10 };

it.each([
  ["a feed-forward network", FEED_FORWARD, { ...single, acousticScale: 0.1 }, false],
  ["subsampled output", FEED_FORWARD, { ...single, frameSubsamplingFactor: 3 }, false],
  ["online i-vectors", FEED_FORWARD, online, false],
  ["a recurrence in chunks", RECURRENT, { ...single, extraLeftContext: 5, extraLeftContextInitial: 0 }, false],
  ["a looped recurrence", RECURRENT, { ...online, framesPerChunk: 20, applyExp: true }, true],
])("the pieces of %s are bounded, and make up the whole output", (_, input, options, looped) => {
  using model = modelReading(input);
  engine.scope(() => {
    const features = engine.normal([6803, 2], { seed: 1 });
    using stream = looped ? model.stream(options) : undefined;
    const whole = looped ? engine.concat([stream.push(features), stream.end()]) : model.compute(features, options);
    const { rows, cols, pieces } = model.computeInPieces(features, options, looped);
    const all = [...pieces];
    expect([rows, cols]).toEqual(whole.shape);
    expect(all.length).toBeGreaterThan(1);
    expect(Math.max(...all.map(({ shape }) => shape[0]))).toBeLessThanOrEqual(1024 + 3072);
    expect(firstDifference(engine.concat(all).toTypedArray(), whole.toTypedArray())).toBeUndefined();
  });
});

it("computes a piece only when it is asked for, and frees its state when the rest is not wanted", () => {
  using model = modelReading(FEED_FORWARD);
  using features = engine.zeros([1_000_000, 2]);
  const liveAfterOnePiece = () => {
    const [first] = model.computeInPieces(features, single).pieces;
    first.dispose();
    return engine.memory().liveBytes;
  };
  expect(liveAfterOnePiece()).toBe(liveAfterOnePiece());
  expect(engine.memory().liveBytes).toBeLessThan(2 ** 24);
});

it("refuses too few online i-vectors before the first piece", () => {
  using model = modelReading(FEED_FORWARD);
  using features = engine.zeros([8000, 2]);
  expect(() => model.computeInPieces(features, online)).toThrow("Is the period right?");
});
