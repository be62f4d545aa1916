/** A damaged model that still reads must also run, or be refused, and leave nothing behind. */

import { readFileSync } from "node:fs";
import { afterAll, expect } from "vitest";
import { createEngine } from "../../src/entries/index-node.js";
import { Model, parseConfig, readModelFile, writeModelFile } from "../../src/entries/nnet.js";
import { checkConfig } from "../../src/nnet/model/config.js";
import { FIXTURE_CASES } from "../support/cases.js";
import { changeSetting, testMutations } from "../support/mutate.js";
import { ODD_COMPONENTS } from "../support/odd-components.js";
import { acousticModelText, configHolding, DENSE_COMPONENTS, SMALL_CONFIG } from "../support/sample-networks.js";

const engine = await createEngine({ maxMemoryBytes: 2 ** 24 });
afterAll(() => engine.dispose());

const CASES = [
  "attention-optional-context",
  "constants",
  "descriptors",
  "descriptors-feedforward",
  "distribute",
  "lstm-variants",
  "sad-stats",
  "time-height-conv",
];

function run(file) {
  try {
    engine.scope(() => {
      using model = new Model(engine, file);
      const features = engine.ones([5, model.inputDim]);
      const options = {
        usePriors: "acoustic" in file,
        ivector: model.ivectorDim > 0 ? engine.ones([model.ivectorDim]) : undefined,
      };
      expect(model.compute(features, options).shape).toEqual([5, model.outputDim]);
      try {
        using stream = model.stream({ ...options, framesPerChunk: 2 });
        expect(stream.push(features).shape[0] + stream.end().shape[0]).toBe(5);
      } catch (error) {
        if (error.code !== "ERR_UNSUPPORTED") throw error;
      }
    });
  } finally {
    expect(engine.memory().liveBytes).toBe(0);
  }
}

/** A network that is this one component. */
function configApplying(line) {
  const { inputDim } = parseConfig(configHolding([line])).components.get("c0");
  return configHolding([line]).replace(
    /input-node.*/s,
    `input-node name=input dim=${inputDim}\ncomponent-node name=c component=c0 input=input\noutput-node name=output input=c\n`,
  );
}

// A new batch-norm has no statistics to run with.
const lines = [...DENSE_COMPONENTS, ...ODD_COMPONENTS].filter((line) => !/BatchNorm/.test(line));
const configs = [SMALL_CONFIG, ...lines.map(configApplying)];
const files = [
  readModelFile(acousticModelText(true)),
  ...configs.map((config) => ({ network: parseConfig(config) })),
  ...CASES.map((name) => readModelFile(readFileSync(`${FIXTURE_CASES}/${name}/model.raw`))),
];

const OPTIONS = { rounds: 150, damage: changeSetting };

// With zeros for parameters, since a sound config may ask for minutes of random numbers.
testMutations("running a config", configs, (bytes) => run({ network: checkConfig(bytes)() }), OPTIONS);
for (const binary of [true, false]) {
  const samples = files.map((file) => writeModelFile(file, { binary }));
  testMutations(
    `running a ${binary ? "binary" : "text"} model`,
    samples,
    (bytes) => run(readModelFile(bytes)),
    OPTIONS,
  );
}
