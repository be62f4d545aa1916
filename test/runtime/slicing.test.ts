/** What the way an utterance is sliced and batched may change: the rounding, and on a strict engine nothing. */

import { afterAll, describe, expect, it } from "vitest";
import { createEngine } from "../../src/entries/index-node.js";
import { firstDifference } from "../support/bits.js";
import { relativeDifference } from "../support/cases.js";
import { everyWay, expectSameBits, node } from "../support/slicing.js";

const [reference, fast, threaded, strict] = await Promise.all(
  [{ backend: "js" }, {}, { threads: 2 }, { strict: true }].map((options) => createEngine(options)),
);
afterAll(() => {
  for (const engine of [reference, fast, threaded, strict]) engine.dispose();
});

// Winograd's method takes rows in groups, and chunks of an odd length put the groups in different places.
describe.each([
  [1, 21],
  [3, 39],
  [3, 21],
])("a TDNN-F wide enough for Winograd, subsampled by %i, in chunks of %i,", (subsampling, framesPerChunk) => {
  const layer = (name, input, stride) =>
    node(`${name}.linear`, "Tdnn", `input-dim=44 output-dim=32 use-bias=false time-offsets=${-stride},0`, input) +
    node(`${name}.affine`, "Tdnn", `input-dim=32 output-dim=44 time-offsets=0,${stride}`, `${name}.linear`) +
    node(`${name}.relu`, "RectifiedLinear", "dim=44", `${name}.affine`) +
    node(name, "NoOp", "dim=44", `Sum(Scale(0.75, ${input}), ${name}.relu)`);
  const config = `input-node name=input dim=44 ${layer("a", "input", 1)} ${layer("b", "a", 3)}
    output-node name=output input=b`;
  const options = { frameSubsamplingFactor: subsampling, framesPerChunk };

  it("gives the js backend's output, in the same bits on any number of threads", async () => {
    const [expected] = await everyWay(reference, config, options);
    const [single, shared] = await Promise.all([fast, threaded].map((engine) => everyWay(engine, config, options)));
    single.forEach((output, way) => {
      expect(relativeDifference([[output, expected]])).toBeLessThan(2e-6);
      expect(firstDifference(shared[way], output)).toBeUndefined();
    });
  });

  it("gives the same bits in every way on a strict engine", async () => {
    expectSameBits(await everyWay(strict, config, options));
  });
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
])("a strict engine gives the same bits in every way for a network that %s", async (_, nodes, output) => {
  const config = `input-node name=input dim=3 ${nodes}\noutput-node name=output input=${output}`;
  expectSameBits(await everyWay(strict, config, { output, framesPerChunk: 4 }));
});
