import { spawnSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { createEngine } from "../../src/entries/index-node.js";
import { codecs, readArchive, writeArchive } from "../../src/entries/io.js";
import { loadModel, Model, parseConfig, writeModelFile } from "../../src/entries/nnet.js";
import { FIXTURE_CASES, relativeDifference } from "../support/cases.js";
import { oddNetwork } from "../support/odd-network.js";

const flag = ([name, value]) => `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}=${value}`;

it("compute gives what nnet3-compute does on odd networks", async () => {
  using engine = await createEngine();
  const cwd = mkdtempSync(join(tmpdir(), "stridewise-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const save = (file, tensor) => {
    const [rows, cols] = tensor.shape;
    writeFileSync(join(cwd, file), writeArchive([["key", { rows, cols, data: tensor.toTypedArray() }]], codecs.matrix));
    return tensor;
  };
  const onlineIvectors = save("ivectors.ark", engine.normal([60, 2], { seed: 1 }));
  let compared = 0;
  for (let seed = 0; seed < 40; seed++) {
    const { config, frames, hasIvector, options } = oddNetwork(seed);
    const network = parseConfig(config, { seed });
    writeFileSync(join(cwd, "model.raw"), writeModelFile({ network }));
    const features = save("input.ark", engine.normal([frames, 2], { seed }));
    const given = { ...options, ...(hasIvector && { onlineIvectors, onlineIvectorPeriod: 3 }) };
    const flags = Object.entries({ ...given, ...(hasIvector && { onlineIvectors: "ark:ivectors.ark" }) }).map(flag);
    const { status, stdout } = spawnSync("nnet3-compute", [...flags, "model.raw", "ark:input.ark", "ark:-"], { cwd });
    if (status !== 0) continue;
    const [[, expected]] = readArchive(stdout, codecs.matrix);
    using model = new Model(engine, { network });
    expect(relativeDifference([[model.compute(features, given).toTypedArray(), expected.data]]), config).toBeLessThan(
      1e-4,
    );
    compared++;
  }
  expect(compared).toBeGreaterThan(30);
});

it.each([10_008, 10_009, 20_003, 25_000])("xvector gives for %i frames what the recipe's chunks do", async (rows) => {
  using engine = await createEngine();
  const file = join(FIXTURE_CASES, "xvector/model.raw");
  using model = loadModel(engine, readFileSync(file));
  const cols = model.inputDim;
  // The frames drift, so that leaving some out would show.
  const data = Float32Array.from({ length: rows * cols }, (_, i) => Math.sin(i * i) + (4 * i) / (rows * cols));
  // The window of 10,000 and the layers' right context cover 10,008 frames uncut.
  const words = [`--chunk-size=${rows > 10_008 ? 10_000 : -1}`, file, "ark:-", "ark:-"];
  const input = writeArchive([["key", { rows, cols, data }]], codecs.matrix);
  const [[, expected]] = readArchive(spawnSync("nnet3-xvector-compute", words, { input }).stdout, codecs.vector);
  const actual = model.xvector(engine.tensor({ rows, cols, data })).toTypedArray();
  expect(relativeDifference([[actual, expected]])).toBeLessThan(1e-4);
});
