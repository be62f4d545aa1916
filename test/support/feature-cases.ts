import { readFileSync } from "node:fs";
import { afterAll, test } from "vitest";
import {
  applyCmvn,
  applySlidingCmvn,
  computeCmvnStats,
  createFbank,
  createMfcc,
  parseFbankConfig,
  parseMfccConfig,
  readWave,
} from "../../src/entries/audio.js";
import { createEngine } from "../../src/entries/index-node.js";
import { expectFeatures, onlyEntry } from "./audio.js";

/** Declares a test for each Kaldi command in a folder's index.json. */
export async function testFeatureCases(folder, backend) {
  const engine = await createEngine({ backend });
  afterAll(() => engine.dispose());
  const read = (name) => readFileSync(`${folder}/${name}`);

  function run({ command, wav, config }) {
    const [program, ...words] = command.split(" ");
    if (wav) {
      using extractor =
        program === "compute-mfcc-feats"
          ? createMfcc(engine, parseMfccConfig(read(config)))
          : createFbank(engine, parseFbankConfig(read(config)));
      return extractor.compute(readWave(read(wav)));
    }
    const flags = words.filter((word) => word.startsWith("--")).map((word) => word.slice(2).split("="));
    const options = Object.fromEntries(
      flags.map(([name, value]) => [name.replace(/-(.)/g, (_, letter) => letter.toUpperCase()), JSON.parse(value)]),
    );
    const inputs = words.slice(flags.length, -1).map((word) => onlyEntry(read(word.replace("ark:", ""))));
    const features = engine.tensor(inputs.at(-1));
    if (program === "compute-cmvn-stats") return engine.tensor(computeCmvnStats(features));
    return program === "apply-cmvn" ? applyCmvn(features, inputs[0], options) : applySlidingCmvn(features, options);
  }

  for (const entry of JSON.parse(read("index.json"))) {
    test(`${entry.output} on ${backend}`, () => {
      expectFeatures(run(entry), onlyEntry(read(entry.output)), entry.wav ? undefined : 1e-6);
    });
  }
}
