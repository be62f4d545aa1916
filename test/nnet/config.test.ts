import { describe, expect, test } from "vitest";
import {
  ArgumentError,
  FormatError,
  LimitError,
  NetworkError,
  UnsupportedError,
  WrongFormatError,
} from "../../src/base/errors.js";
import { checkConfig, parseConfig } from "../../src/nnet/model/config.js";
import { nodeDim } from "../../src/nnet/model/dimensions.js";
import { readModelFile, writeModelFile } from "../../src/nnet/model/model-file.js";
import { countParameters } from "../../src/nnet/model/summary.js";
import { TEXT_VARIANTS } from "../support/files.js";
import { testMutations } from "../support/mutate.js";
import { ODD_COMPONENTS } from "../support/odd-components.js";
import { configHolding, DENSE_COMPONENTS, MORE_VARIANTS, SMALL_CONFIG } from "../support/sample-networks.js";

const bytesOf = (config, options?) => writeModelFile({ network: parseConfig(config, options) });
const textOf = (config, options?) =>
  new TextDecoder().decode(writeModelFile({ network: parseConfig(config, options) }, { binary: false }));

test("a config gives its nodes in order, and their dimensions", () => {
  const network = parseConfig(SMALL_CONFIG);
  const dims = [...network.nodes.keys()].map((name) => `${name} ${nodeDim(network, name)}`);
  expect(dims).toEqual(["input 2", "tdnn 4", "relu 4", "half 2", "final 3", "output 3"]);
  expect(countParameters(network)).toBe(4 * 4 + 4 + 3 * 6 + 3);
});

test("the seed alone decides the parameters", () => {
  expect(bytesOf(SMALL_CONFIG, { seed: 3 })).toEqual(bytesOf(SMALL_CONFIG, { seed: 3 }));
  expect(bytesOf(SMALL_CONFIG, { seed: 3 })).not.toEqual(bytesOf(SMALL_CONFIG, { seed: 4 }));
});

test("parameters have the distributions that were asked for, or Kaldi's default", () => {
  const config = configHolding(["NaturalGradientAffine input-dim=25 output-dim=2000 bias-mean=3 bias-stddev=0.5"]);
  const { weights, bias } = parseConfig(config).components.get("c0").parameters;
  for (const [values, mean, stddev] of [
    [weights.data, 0, 0.2],
    [bias, 3, 0.5],
  ]) {
    const average = (term) => values.reduce((sum, value) => sum + term(value), 0) / values.length;
    const margin = (4 * stddev) / Math.sqrt(values.length);
    expect(Math.abs(average((value) => value) - mean)).toBeLessThan(margin);
    expect(Math.abs(Math.sqrt(average((value) => (value - mean) ** 2)) - stddev)).toBeLessThan(margin);
  }
});

test.each(Object.entries({ ...TEXT_VARIANTS, ...MORE_VARIANTS }))(
  "a config with %s gives the same network",
  (_, vary) => {
    expect(bytesOf(vary(SMALL_CONFIG))).toEqual(bytesOf(SMALL_CONFIG));
  },
);

test("a setting may be repeated, and a negative one may stand for the default", () => {
  const config = SMALL_CONFIG.replace("-1,1", "-1,1 param-stddev=-1 rank-in=-1 input-dim=2");
  expect(bytesOf(config)).toEqual(bytesOf(SMALL_CONFIG));
  expect(bytesOf(configHolding(["BatchNorm dim=3 block-dim=-1"]))).toEqual(bytesOf(configHolding(["BatchNorm dim=3"])));
});

test("names are data", () => {
  const network = parseConfig(SMALL_CONFIG.replaceAll("relu", "__proto__").replaceAll("half", "constructor"));
  expect(nodeDim(readModelFile(writeModelFile({ network })).network, "constructor")).toBe(2);
});

test("a config adds to a base network and replaces by name, and leaves the base as it was", () => {
  const base = parseConfig(SMALL_CONFIG);
  const before = writeModelFile({ network: base });
  const more = `component name=final type=LinearComponent input-dim=4 output-dim=7
    component-node name=final component=final input=relu`;
  const network = parseConfig(more, { base });
  expect([...network.nodes.keys()]).toEqual(["input", "tdnn", "relu", "half", "output", "final"]);
  expect(nodeDim(network, "output")).toBe(7);
  expect(network.components.get("tdnn")).toBe(base.components.get("tdnn"));
  expect(writeModelFile({ network: base })).toEqual(before);
});

describe("files named in a config", () => {
  const files = new Map([
    ["my lda.mat", "[ 1 2 3\n 4 5 6 ]"],
    ["v", "[ 7 8 ]"],
    ["ragged", "[ 1 2\n 3 ]"],
  ]);
  const options = { readFile: (path) => files.get(path) };

  test.each([
    ["FixedAffine matrix=my lda.mat", /\[\s+1 2\s+4 5 \]\s+<BiasParams> +\[ 3 6 \]/],
    ["Affine matrix='my lda.mat' input-dim=2", /\[\s+1 2\s+4 5 \]\s+<BiasParams> +\[ 3 6 \]/],
    ["Linear matrix=my lda.mat output-dim=2", /\[\s+1 2 3\s+4 5 6 \]/],
    ["FixedScale scales=v", /<Scales> +\[ 7 8 \]/],
    ["FixedBias bias=v", /<Bias> +\[ 7 8 \]/],
    ["PerElementScale vector=v", /<Params> +\[ 7 8 \]/],
    ["PerElementOffset vector=v dim=6", /<Offsets> +\[ 7 8 \]\s+<Dim> 6/],
  ])("%s", (line, expected) => {
    expect(textOf(configHolding([line]), options)).toMatch(expected);
  });

  test.each([
    ["FixedAffineComponent matrix=f", [6, 7]],
    ["AffineComponent matrix=f output-dim=2", [2, 7]],
    ["LinearComponent matrix=f", [6, 6]],
    ["FixedScaleComponent scales=f", [6]],
  ])("a stand-in for the file of %s is asked for in a shape that fits", (settings, expected) => {
    const config = `input-node name=input dim=3
      component name=c type=${settings}
      component-node name=c component=c input=Append(input, Offset(input, 1))
      output-node name=output input=c`;
    const asked = [];
    const standIn = (path, shape) => {
      asked.push([path, shape]);
      return `[ ${`${"0 ".repeat(shape.at(-1))}\n`.repeat(shape.length === 2 ? shape[0] : 1).trim()} ]`;
    };
    expect(nodeDim(parseConfig(config, { ...options, standIn }), "output")).toBe(expected[0]);
    expect(asked).toEqual([["f", expected]]);
    expect(() => parseConfig(config.replace("(input, 1)", "(inptu, 1)"), { standIn })).toThrow(/^line 3: .*"inptu"/);
    expect(() => parseConfig(config, options)).toThrow(/"f", but readFile gave nothing/);
  });

  test("faults name both files' places", () => {
    const parse =
      (line, given = options) =>
      () =>
        parseConfig(`\n\n${configHolding([line])}`, given);
    expect(parse("Linear matrix=ragged")).toThrow(/^component "c0", line 3: ragged, line 2: Row 2 has 1 values/);
    expect(parse("Affine matrix=my lda.mat input-dim=3")).toThrow(/input-dim is 3, but the file has 2/);
    expect(parse("Linear matrix=v", {})).toThrow(ArgumentError);
  });
});

test.each([
  ["dim=2\n", "dim=0\n", FormatError, /^line 2: dim must be from 1/],
  ["dim=2\n", "dim = 2\n", FormatError, /^line 2: .*no space/],
  ["dim=2\n", "dim=2 dim=3\n", FormatError, /^line 2: dim is given two different values/],
  ["dim=4\n", "dim=4 self-repair=1\n", FormatError, /^component "relu", line 4: Unknown .*: self-repair$/],
  ["dim=4\n", "dim=4 self-repair-scale=0,5\n", FormatError, /line 4: .*decimal comma/],
  ["dim=4\n", "dim=4 block-dim=3\n", FormatError, /line 4: Dimension 4 is not a multiple of 3/],
  ["dim=4\n", "dim='4\n", FormatError, /line 4: The quote is not closed/],
  ["-1,1", "1,1", FormatError, /line 3: .*all different/],
  [" output-dim=3", "", FormatError, /line 5: output-dim= is missing/],
  ["name=half", "name=relu", FormatError, /^line 8: Two nodes are named "relu"/],
  ["name=relu type", "name=tdnn type", FormatError, /^line 4: Two components/],
  ["name=half", "name=1/2", FormatError, /^line 8: name must be letters/],
  ["quadratic", "cubic", FormatError, /^line 10: objective/],
  ["dim-range-node", "relu-batchnorm-layer", FormatError, /^line 8: .*xconfig/],
  [
    /Tdnn|Rectified/g,
    "Odd$&",
    UnsupportedError,
    /^line 3: .*types: "OddTdnnComponent", "OddRectifiedLinearComponent"$/,
  ],
  ["input=tdnn", "input=tdn", NetworkError, /^line 7: Node "relu": There is no node named "tdn"/],
  ["component=relu", "component=rlu", NetworkError, /^line 7: Node "relu": There is no component named "rlu"/],
  ["input=final", "input=output", NetworkError, /^line 10: Node "output": .*output-node cannot be read/],
  ["input-node=relu", "input-node=half", NetworkError, /^line 8: Node "half": .*itself a dim-range-node/],
  [
    "dim-offset=2",
    "dim-offset=3",
    NetworkError,
    /^line 8: Node "half": It takes 2 columns from 3 on, but "relu" has 4/,
  ],
  ["dim-offset=2", "dim-offset=-1", NetworkError, /^line 8: Node "half"/],
  [
    "input-dim=6",
    "input-dim=5",
    NetworkError,
    /^line 9: Node "final": Its input has 6 columns, but component "final" takes 5/,
  ],
  ["0.5, input", "0.5, relu", NetworkError, /^line 9: Node "final": .*differ in dimension: 2, 4/],
  ["input=final", "input=Sum(Append(relu, half), Append(half, relu))", NetworkError, /differ in dimension: 4, 2/],
  ["input=tdnn", "input=relu", NetworkError, /^line 7: Node "relu" depends on itself: /],
  ["input=tdnn", "input=Append(half, IfDefined(half))", NetworkError, /^line 7: .*itself through "half"/],
  [/half/g, "relu_input", NetworkError, /keeps the name "relu_input"/],
  [/output-node.*/, "", NetworkError, /no output-node/],
  ["input-dim=6 output-dim=3", "input-dim=4000000 output-dim=4000000", LimitError, /limit of \d+ parameters/],
  [/^.*/, "<!DOCTYPE html>", WrongFormatError, /an HTML page/],
])("%j changed to %j is refused", (from, to, type, message) => {
  const parse = () => parseConfig(SMALL_CONFIG.replace(from, to));
  expect(parse).toThrow(type);
  expect(parse).toThrow(message);
});

test("an error's location has the line, but not for a node of the base", () => {
  const locationOf = (...args) => {
    try {
      parseConfig(...args);
    } catch (error) {
      return error.location;
    }
  };
  expect(locationOf(SMALL_CONFIG.replace("Rectified", "Rectifyed"))).toEqual({ line: 4 });
  expect(locationOf(SMALL_CONFIG.replace("input=tdnn", "input=tdn"))).toEqual({ line: 7 });
  expect(locationOf("component name=relu type=TanhComponent dim=9", { base: parseConfig(SMALL_CONFIG) })).toEqual({});
});

const samples = [SMALL_CONFIG, ...[...DENSE_COMPONENTS, ...ODD_COMPONENTS].map((line) => configHolding([line]))];
testMutations("the config parser", samples, (bytes) => checkConfig(bytes), { rounds: 1500 });
