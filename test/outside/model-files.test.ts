import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { WrongFormatError } from "../../src/base/errors.js";
import { parseConfig } from "../../src/nnet/model/config.js";
import { readModelFile, writeModelFile } from "../../src/nnet/model/model-file.js";
import { countParameters, summarizeNetwork } from "../../src/nnet/model/summary.js";
import { networkModulus } from "../../src/nnet/model/validate.js";

const CASES = "../shared/kaldi-cases";
const OUTSIDE = "../shared/outside";

const same = (a, b) => expect(Buffer.compare(a, b)).toBe(0);
const shapesOf = ({ components }) =>
  [...components.values()].map(({ name, type, inputDim, outputDim }) => [name, type, inputDim, outputDim]);

describe.each(readdirSync(CASES).filter((name) => existsSync(join(CASES, name, "case.json"))))("%s", (name) => {
  const read = (file) => readFileSync(join(CASES, name, file));
  const has = (file) => existsSync(join(CASES, name, file));
  const facts = JSON.parse(read("case.json"));

  test("comes back as Kaldi wrote it, directly and by way of text", () => {
    const file = readModelFile(read(facts.model), { consume: true });
    const text = writeModelFile(file, { binary: false });
    same(writeModelFile(readModelFile(text)), writeModelFile(file));
    if (!has("model-rewritten.raw")) same(writeModelFile(file), read(facts.model));
    if (has("model.txt")) expect(shapesOf(readModelFile(read("model.txt")).network)).toEqual(shapesOf(file.network));
  });

  test("has the nodes, parameters and modulus that nnet3-info shows", () => {
    const { network } = readModelFile(read(facts.model));
    const nodeLines = (lines) => lines.filter((line) => /^[a-z-]+-node /.test(line));
    expect(nodeLines(summarizeNetwork(network))).toEqual(nodeLines(read("info.txt").toString().split("\n")));
    expect([countParameters(network), networkModulus(network)]).toEqual([facts.numParameters, facts.modulus]);
  });

  test.runIf(facts.configs.length > 0)("is what its configs describe", () => {
    const built = facts.configs.reduce(
      (base, config) => parseConfig(read(config), { base, readFile: read }),
      undefined,
    );
    const { network } = readModelFile(read(facts.model));
    expect(shapesOf(built)).toEqual(shapesOf(network));
    expect([...built.nodes.keys()]).toEqual([...network.nodes.keys()]);
    expect(countParameters(built)).toBe(facts.numParameters);
  });
});

const models = readdirSync(join(OUTSIDE, "models"), { recursive: true }).filter((path) =>
  /\.(raw|mdl|raw\.txt)$/.test(path),
);

test.each(models)("%s is read, and survives text", (path) => {
  const file = readModelFile(readFileSync(join(OUTSIDE, "models", path)));
  same(writeModelFile(readModelFile(writeModelFile(file, { binary: false }))), writeModelFile(file));
});

test.each(readdirSync(join(OUTSIDE, "wrong-format")))("%s is named for what it is", (name) => {
  const read = () => readModelFile(readFileSync(join(OUTSIDE, "wrong-format", name)));
  expect(read).toThrow(WrongFormatError);
  expect(read).toThrow(/gmm/i.test(name) ? /a GMM model/ : /an nnet1 model/);
});
