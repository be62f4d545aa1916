/** Unusual settings of single components, against nnet3-init and nnet3-compute. */

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { Random } from "../../src/base/random.js";
import { createEngine } from "../../src/entries/index-node.js";
import { codecs, readArchive, writeArchive } from "../../src/entries/io.js";
import { COMPONENT_TYPES } from "../../src/nnet/components/registry.js";
import { parseConfig } from "../../src/nnet/model/config.js";
import { readModelFile, writeModelFile } from "../../src/nnet/model/model-file.js";
import { loadModel } from "../../src/nnet/runtime/model.js";
import { ODD_COMPONENTS } from "../support/odd-components.js";
import { makeComponent, settingsOf } from "../support/run-component.js";

const engine = await createEngine();
const folder = mkdtempSync(join(tmpdir(), "stridewise-components-"));
afterAll(() => {
  engine.dispose();
  rmSync(folder, { recursive: true });
});

const kaldi = (program, args, input) => new Uint8Array(execFileSync(program, args, { input, stdio: "pipe" }));

/** The components in a row, as c0, c1 …. The output reads the last of them through `output`, where it is $. */
function chain(lines, output = "$") {
  const nodes = lines.flatMap((line, i) => [
    `component name=c${i} ${settingsOf(line)}`,
    `component-node name=c${i} component=c${i} input=${i > 0 ? `c${i - 1}` : "input"}`,
  ]);
  return [
    `input-node name=input dim=${makeComponent(lines[0]).inputDim}`,
    ...nodes,
    `output-node name=output input=Append(input, ${output.replaceAll("$", `c${lines.length - 1}`)})`,
  ].join("\n");
}

function networkOf(line) {
  if (line.startsWith("Distribute")) return chain([line], "ReplaceIndex($, x, 0), ReplaceIndex(Offset($, 1), x, 0)");
  const period = /output-period=(\d+)/.exec(line)?.[1];
  return chain([line], period && `Round($, ${period})`);
}

const statistics = (extraction, pooling, period) =>
  chain([`StatisticsExtraction input-dim=2 ${extraction}`, `StatisticsPooling ${pooling}`], `Round($, ${period})`);

const NETWORKS = [
  ...ODD_COMPONENTS.map((line) => [line, networkOf(line)]),
  ["blocks spread over x", chain(["Distribute input-dim=6 output-dim=2"], "Offset($, 0, 2), Offset($, -1, 1)")],
  [
    "pooling of the past, with log-counts",
    statistics(
      "output-period=3",
      "input-dim=5 input-period=3 left-context=9 right-context=0 num-log-count-features=2 output-stddevs=true " +
        "variance-floor=0.3",
      3,
    ),
  ],
  [
    "pooling of means over every other frame",
    statistics(
      "input-period=2 output-period=4 include-variance=false",
      "input-dim=3 input-period=4 left-context=4 right-context=100",
      8,
    ),
  ],
];

/** With the shapes of the parameters in place of their random values. */
function fieldsOf(component) {
  const parameters = Object.values(component.parameters ?? {});
  const entries = Object.entries(COMPONENT_TYPES.get(component.type).valuesOf(component)).map(([key, value]) => {
    if (key === "parts") return [key, value.map(fieldsOf)];
    return [key, parameters.includes(value) ? [value.length, value.rows, value.cols] : value];
  });
  return Object.fromEntries(entries);
}

describe.each(NETWORKS)("%s", (_, config) => {
  test("has Kaldi's defaults, and is written as Kaldi writes it", () => {
    const bytes = kaldi("nnet3-init", ["-", "-"], config);
    const theirs = readModelFile(bytes);
    const fields = ({ components }) => [...components.values()].map(fieldsOf);
    expect(fields(parseConfig(config))).toEqual(fields(theirs.network));
    expect(writeModelFile(theirs)).toEqual(bytes);
    expect(kaldi("nnet3-copy", ["-", "-"], writeModelFile(theirs, { binary: false }))).toEqual(bytes);
  });

  test.each([
    [1, 1],
    [29, 1],
    [29, 3],
  ])("computes %d frames, subsampled by %d, as Kaldi does", (rows, subsampling) => {
    const bytes = writeModelFile({ network: parseConfig(config) });
    const path = join(folder, "model.raw");
    writeFileSync(path, bytes);
    using model = loadModel(engine, bytes);
    const random = new Random(rows);
    const cols = model.inputDim;
    const data = Float32Array.from({ length: rows * cols }, () => random.normal());

    const flags = ["--frames-per-chunk=12", "--extra-left-context=1", `--frame-subsampling-factor=${subsampling}`];
    const archive = writeArchive([["a", { rows, cols, data }]], codecs.matrix);
    const [[, expected]] = readArchive(
      kaldi("nnet3-compute", [...flags, path, "ark:-", "ark:-"], archive),
      codecs.matrix,
    );
    const options = { framesPerChunk: 12, extraLeftContext: 1, frameSubsamplingFactor: subsampling };
    engine.scope(() => {
      const actual = model.compute(engine.tensor(data, { shape: [rows, cols] }), options);
      expect(actual.shape).toEqual([expected.rows, expected.cols]);
      const differences = actual.toTypedArray().map((value, i) => Math.abs(value - expected.data[i]));
      expect(Math.max(...differences)).toBeLessThan(1e-5 * Math.max(...expected.data.map(Math.abs)));
    });
  });
});

test.each([
  "Constant output-dim=4000 output-mean=3 output-stddev=2",
  "Convolution input-x-dim=4 input-y-dim=2 input-z-dim=3 filt-x-dim=2 filt-y-dim=2 filt-x-step=1 filt-y-step=1 num-filters=4000",
  "TimeHeightConvolution num-filters-in=20 num-filters-out=50 height-in=2 height-out=2 time-offsets=0,1 height-offsets=-1,0",
  "LstmNonlinearity cell-dim=1500",
  "GruNonlinearity cell-dim=200 recurrent-dim=20",
  "OutputGruNonlinearity cell-dim=4000",
])("%s draws its parameters as Kaldi does", (line) => {
  const config = chain([line]);
  const theirs = readModelFile(kaldi("nnet3-init", ["-", "-"], config)).network.components.get("c0").parameters;
  for (const [name, ours] of Object.entries(parseConfig(config).components.get("c0").parameters)) {
    const [a, b] = [ours, theirs[name]].map((parameter) => parameter.data ?? parameter);
    const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;
    const rms = (values) => Math.sqrt(mean(values.map((value) => value ** 2)));
    expect(Math.abs(mean(a) - mean(b))).toBeLessThanOrEqual(0.07 * rms(b));
    expect(Math.abs(rms(a) - rms(b))).toBeLessThanOrEqual(0.05 * rms(b));
  }
});
