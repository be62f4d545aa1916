import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { COMPONENT_TYPES } from "../../src/nnet/components/registry.js";
import { parseConfig } from "../../src/nnet/model/config.js";
import { readModelFile, writeModelFile } from "../../src/nnet/model/model-file.js";
import { bash } from "../support/cli.js";
import { acousticModelText, configHolding, DENSE_COMPONENTS } from "../support/sample-networks.js";

const CASES = "../shared/kaldi-cases";

function kaldi(program, input, cwd?) {
  return execFileSync(program, ["-", "-"], { input, cwd, stdio: "pipe", maxBuffer: 2 ** 28 });
}

/** Equal settings, and arrays of equal length that could have been drawn from one distribution. */
function expectAlike(ours, theirs, path) {
  if (theirs instanceof Float32Array) {
    expect(ours.length, path).toBe(theirs.length);
    const [a, b] = [ours, theirs].map((values) => {
      const mean = values.reduce((sum, value) => sum + value, 0) / values.length;
      return { mean, stddev: Math.sqrt(values.reduce((sum, value) => sum + (value - mean) ** 2, 0) / values.length) };
    });
    if (theirs.length < 2) return;
    if (b.stddev === 0)
      return expect(
        ours.every((value) => value === theirs[0]),
        path,
      ).toBe(true);
    // Five standard errors of the difference between two samples.
    const margin = 5 * Math.max(a.stddev, b.stddev) * Math.sqrt(2 / theirs.length);
    expect(Math.abs(a.mean - b.mean), path).toBeLessThanOrEqual(margin);
    expect(Math.abs(a.stddev - b.stddev), path).toBeLessThanOrEqual(margin / Math.SQRT2);
  } else if (theirs instanceof Object) {
    const fields = (value) => COMPONENT_TYPES.get(value.type)?.valuesOf(value) ?? value;
    expect(Object.keys(fields(ours)).sort(), path).toEqual(Object.keys(fields(theirs)).sort());
    for (const key of Object.keys(fields(theirs)))
      expectAlike(fields(ours)[key], fields(theirs)[key], `${path}.${key}`);
  } else expect(ours, path).toBe(theirs);
}

function expectSameInit(config, folder?) {
  const network = parseConfig(config, { readFile: (path) => readFileSync(join(folder, path)) });
  const ours = readModelFile(kaldi("nnet3-copy", writeModelFile({ network }), folder)).network;
  const theirs = readModelFile(kaldi("nnet3-init", config, folder)).network;
  expect(ours.nodes).toEqual(theirs.nodes);
  for (const [name, component] of theirs.components) expectAlike(ours.components.get(name), component, name);
}

describe.each(readdirSync(CASES).filter((name) => existsSync(join(CASES, name, "case.json"))))("%s", (name) => {
  const folder = join(CASES, name);
  const { model, configs } = JSON.parse(readFileSync(join(folder, "case.json")));

  test("is to Kaldi the same model after we have written it, in either form", () => {
    const original = readFileSync(join(folder, model));
    const copy = (bytes) => kaldi(model.endsWith(".mdl") ? "nnet3-am-copy" : "nnet3-copy", bytes);
    const rewritten = (binary) => copy(writeModelFile(readModelFile(original), { binary }));
    expect(Buffer.compare(rewritten(true), copy(original))).toBe(0);
    // Kaldi parses the text of statistics in double precision, which can move their last bit. Parameters are exact.
    const [fromText, expected] = [readModelFile(rewritten(false)), readModelFile(copy(original))];
    expect(fromText.acoustic).toEqual(expected.acoustic);
    expect(fromText.network.nodes).toEqual(expected.network.nodes);
    for (const [key, component] of expected.network.components) {
      expectAlike(fromText.network.components.get(key), component, key);
      expect(fromText.network.components.get(key).parameters).toEqual(component.parameters);
    }
  });

  test("starts its info as nnet3-info does, and has every named line of nnet3-am-info", () => {
    const info = (program) => execFileSync(program, [model], { cwd: folder, stdio: "pipe" }).toString().split("\n");
    const ours = bash(`stridewise info ${model}`, folder).stdout.split("\n");
    expect(ours.slice(0, 4)).toEqual(info("nnet3-info").slice(0, 4));
    const named = model.endsWith(".mdl") ? info("nnet3-am-info").filter((line) => /^[a-z-]+: /.test(line)) : [];
    expect(ours).toEqual(expect.arrayContaining(named));
  });

  test.runIf(configs.length > 0)("is initialised as by nnet3-init", () => {
    expectSameInit(readFileSync(join(folder, configs[0])), folder);
  });
});

test("unusual settings are taken as by nnet3-init", () => {
  expectSameInit(configHolding(DENSE_COMPONENTS));
});

test("default distributions are those of nnet3-init", () => {
  const dims = "input-dim=400 output-dim=600";
  const byShape = [
    "Affine",
    "NaturalGradientAffine",
    "Linear",
    "FixedAffine",
    "BlockAffine num-blocks=4",
    "RepeatedAffine num-repeats=2",
    "Tdnn time-offsets=0,1,2",
  ];
  const byDim = [
    "PerElementScale",
    "NaturalGradientPerElementScale",
    "PerElementOffset",
    "FixedScale",
    "FixedBias",
    "ScaleAndOffset",
  ];
  expectSameInit(
    configHolding([...byShape.map((line) => `${line} ${dims}`), ...byDim.map((line) => `${line} dim=600`)]),
  );
});

test.each([true, false])(
  "both kinds of topology are written as Kaldi writes them (two pdf classes: %s)",
  (twoClasses) => {
    const text = acousticModelText(twoClasses);
    expect(Buffer.compare(writeModelFile(readModelFile(text)), kaldi("nnet3-am-copy", text))).toBe(0);
  },
);

test("descriptors that Kaldi cannot parse are written in a form that it can", () => {
  const config =
    "input-node name=input dim=2\noutput-node name=output input=Offset(Scale(2, Failover(input, Const(3, 2))), 1)";
  const copied = kaldi("nnet3-copy", writeModelFile({ network: parseConfig(config) }));
  expect(copied.toString()).toContain("input=Failover(Offset(Scale(2, input), 1), Const(6, 2))");
});
