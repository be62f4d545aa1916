import { expect, it } from "vitest";
import { createEngine } from "../../../src/entries/index-node.js";
import { relativeDifference } from "../../support/cases.js";
import { everyWay, expectSameBits, node } from "../../support/slicing.js";

// Deep enough for k to be cut into parts, and wide enough for a row's reductions to take a team.
const CONFIG = `input-node name=input dim=300
  ${node("a", "Tdnn", "input-dim=300 output-dim=70 time-offsets=-1,0", "input")}
  ${node("b", "Normalize", "dim=70", "a")}
  ${node("c", "LogSoftmax", "dim=70", "b")}
  output-node name=output input=c`;

async function outputsOn(options) {
  using engine = await createEngine({ backend: "webgpu", ...options });
  return await everyWay(engine, CONFIG, { framesPerChunk: 5 });
}

it("slicing and batching change at most the rounding, and on a strict engine nothing", async () => {
  const [fast, strict] = [await outputsOn({}), await outputsOn({ strict: true })];
  for (const output of fast) expect(relativeDifference([[output, strict[0]]])).toBeLessThan(2e-6);
  expectSameBits(strict);
});
