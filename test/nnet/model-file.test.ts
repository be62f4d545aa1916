import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { FormatError, StridewiseError, UnsupportedError, WrongFormatError } from "../../src/base/errors.js";
import { parseConfig } from "../../src/nnet/model/config.js";
import { readModelFile, writeModelFile } from "../../src/nnet/model/model-file.js";
import { TEXT_VARIANTS } from "../support/files.js";
import { testMutations } from "../support/mutate.js";
import { ODD_COMPONENTS } from "../support/odd-components.js";
import {
  acousticModelText,
  configHolding,
  DENSE_COMPONENTS,
  MORE_VARIANTS,
  SMALL_CONFIG,
} from "../support/sample-networks.js";

const textOf = (file) => new TextDecoder().decode(writeModelFile(file, { binary: false }));
const ACOUSTIC = acousticModelText(true);

/** A text model whose one component is as given. */
const holding = (component) =>
  `<Nnet3>\ninput-node name=input dim=1\noutput-node name=output input=input\n\n<NumComponents> 1\n<ComponentName> c ${component}\n</Nnet3>`;

test.each([true, false])("an acoustic model survives binary form unchanged (two pdf classes: %s)", (twoClasses) => {
  const text = acousticModelText(twoClasses);
  const file = readModelFile(writeModelFile(readModelFile(text)));
  expect(textOf(file)).toBe(text);
  expect(file.acoustic.priors).toEqual(Float32Array.of(0.25, 0.75));
  expect(file.network.components.get("a").parameters.weights).toEqual({
    rows: 2,
    cols: 2,
    data: Float32Array.of(1, 2, 3, 4.5),
  });
});

test("text keeps every bit of every dense component", () => {
  const file = { network: parseConfig(configHolding(DENSE_COMPONENTS)) };
  expect(writeModelFile(readModelFile(textOf(file)))).toEqual(writeModelFile(file));
});

// The lines of a model end at a line feed, as in Kaldi.
const { CR: _, ...VARIANTS } = { ...TEXT_VARIANTS, ...MORE_VARIANTS };

test.each(Object.entries(VARIANTS))("a text model with %s is the same model", (_, vary) => {
  expect(textOf(readModelFile(vary(ACOUSTIC)))).toBe(ACOUSTIC);
});

test.each([0, 1, 2, 3])("weights live in the bytes only when those may be consumed, at offset %i", (offset) => {
  const original = writeModelFile({ network: parseConfig(SMALL_CONFIG) });
  const bytes = new Uint8Array(offset + original.length).subarray(offset);
  bytes.set(original);
  for (const consume of [false, true]) {
    expect(bytes).toEqual(original);
    const file = readModelFile(bytes, { consume });
    expect(file.network.components.get("tdnn").parameters.weights.data.buffer === bytes.buffer).toBe(consume);
    expect(writeModelFile(file)).toEqual(original);
  }
  expect(writeModelFile(readModelFile(gzipSync(original)))).toEqual(original);
});

test.each([
  [
    "<NormalizeComponent> <Dim> 3 <ValueAvg> [ 1 ] <DerivAvg> [ ] <Count> 9 </NormalizeComponent>",
    "<NormalizeComponent> <InputDim> 3 <TargetRms> 1 <AddLogStddev> F </NormalizeComponent>",
  ],
  [
    "<PerElementScaleComponent> <LearningRate> 1 <Params> [ 2 ] <IsGradient> T <PerElementScaleComponent>",
    "<PerElementScaleComponent> <IsGradient> T <LearningRate> 1 <Params> [ 2 ] </PerElementScaleComponent>",
  ],
  [
    "<TdnnComponent> <TimeOffsets> [ 0 ] <LinearParams> [ 1 ] <BiasParams> [ ] <Alpha> 3 <RankInOut> 1 2 </TdnnComponent>",
    "<AlphaInOut> 3 3 <RankInOut> 1 2 </TdnnComponent>",
  ],
])("the older %s is brought up to date", (old, current) => {
  expect(textOf(readModelFile(holding(old))).replace(/\s+/g, " ")).toContain(current);
});

describe("refusals", () => {
  test.each([
    ["Affine", "<LinearParams> [ 1 2 ] <BiasParams> [ 1 2 ]", /1 rows of weights, but 2 biases/],
    ["Affine", "<LinearParams> [ ] <BiasParams> [ ]", /dimensions must be/],
    ["Affine", "<LinearParams> [ 1 ]", /<BiasParams> is missing/],
    ["Affine", "<Weights> [ 1 ]", /field of AffineComponent .* "<Weights>"/],
    ["BlockAffine", "<NumBlocks> 2 <LinearParams> [ 1 ] <BiasParams> [ 1 ]", /1 is not a multiple of 2/],
    ["RepeatedAffine", "<NumRepeats> 4000000 <LinearParams> [ 1 2 ] <BiasParams> [ 1 ]", /one is 8000000/],
    [
      "Tdnn",
      "<TimeOffsets> [ 0 1 ] <LinearParams> [ 1 2 3 ] <BiasParams> [ ] <Alpha> 4 <RankInOut> 1 1",
      /3 is not a multiple of 2/,
    ],
    ["BatchNorm", "<Dim> 2 <BlockDim> 2 <StatsMean> [ 0 0 ] <StatsVar> [ 1 ]", /2 means and 1 variances/],
    ["ScaleAndOffset", "<Dim> 2 <Scales> [ 1 1 ] <Offsets> [ 0 ]", /2 scales, but 1 offsets/],
    ["PerElementOffset", "<Offsets> [ 1 1 ] <Dim> 3", /3 is not a multiple of 2/],
    ["Pnorm", "<InputDim> 5 <OutputDim> 2", /5 is not a multiple of 2/],
    ["Tanh", "<Dim> -1", /from 1 to/],
    ["FixedBias", "<Bias> [ 0,5 ]", /decimal comma/],
  ])("%s with %s", (type, fields, message) => {
    const read = () => readModelFile(holding(`<${type}Component> ${fields} </${type}Component>`));
    expect(read).toThrow(FormatError);
    expect(read).toThrow(/^component "c", line 6: /);
    expect(read).toThrow(message);
  });

  test.each([
    ["-0.25 -2", "-0.25", /Expected 5 log-probabilities of transitions, but found 4/],
    ["3 0 1 0", "2 0 1 0", /no state 0 for phone 2/],
    ["1 3 \n", "1 1 3\n", /phone 1 twice/],
    ["Offset(input, 1)", "Offset(input 1)", /^line 21: Expected ","/],
    ["<NumComponents> 1", "<NumComponents> 2000000000", /Expected <ComponentName>/],
  ])("an acoustic model with %j changed to %j", (from, to, message) => {
    expect(() => readModelFile(ACOUSTIC.replace(from, to))).toThrow(message);
  });

  test.each([true, false])("all unknown types are listed in one error (binary: %s)", (binary) => {
    const bytes = Buffer.from(writeModelFile({ network: parseConfig(SMALL_CONFIG) }, { binary }));
    const changed = Buffer.from(bytes.toString("latin1").replace(/Tdnn|Natural/g, "Odd"), "latin1");
    expect(() => readModelFile(changed)).toThrow(
      new UnsupportedError('Unknown component types: "OddComponent", "OddGradientAffineComponent"'),
    );
  });

  test.each([
    ["", /an empty file/],
    [SMALL_CONFIG, /a network config/],
    ["version https://git-lfs.github.com/spec/v1\n", /Git LFS/],
    ["utt1  [\n 1 2 ]\n", /a Kaldi archive/],
    [ACOUSTIC.replace("<Nnet3>", "<Nnet> <NumComponents>"), /nnet2/],
  ])("another kind of file is named (%#)", (text, message) => {
    expect(() => readModelFile(text)).toThrow(WrongFormatError);
    expect(() => readModelFile(text)).toThrow(message);
  });

  test("a binary file whose line ends were converted", () => {
    const binary = Buffer.from(
      writeModelFile({ network: parseConfig(SMALL_CONFIG.replace("output-dim=3", "output-dim=10")) }),
    );
    expect(() => readModelFile(Buffer.from(binary.toString("latin1").replaceAll("\n", "\r\n"), "latin1"))).toThrow(
      "CRLF",
    );
  });

  test.each([true, false])("a file cut anywhere (binary: %s)", (binary) => {
    const bytes = writeModelFile(readModelFile(ACOUSTIC), { binary });
    for (let length = 0; length < bytes.length - (binary ? 0 : 1); length++) {
      expect(() => readModelFile(bytes.subarray(0, length))).toThrow(StridewiseError);
    }
  });
});

const files = [
  readModelFile(ACOUSTIC),
  ...[SMALL_CONFIG, ...[...DENSE_COMPONENTS, ...ODD_COMPONENTS].map((line) => configHolding([line]))].map((config) => ({
    network: parseConfig(config),
  })),
];
for (const binary of [true, false]) {
  const samples = files.map((file) => writeModelFile(file, { binary }));
  const readAndWrite = (bytes) => writeModelFile(readModelFile(bytes, { consume: true }));
  testMutations(`the reader of ${binary ? "binary" : "text"} models`, samples, readAndWrite, { rounds: 1500 });
}
