// Whole commands on a large input and on ten times that. The cost of a tiny input is taken off both, so a ratio near 10
// means linear growth, and one near 100 quadratic.

import { mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { codecs, writeArchive } from "stridewise/io";
import { parseConfig, writeModelFile } from "stridewise/nnet";
import { writeTable } from "stridewise/node";
import { NetworkBuilder } from "stridewise/train";
import { figure, median } from "../harness/figure.js";
import { randomMatrix } from "../harness/inputs.js";
import { CLI, execute, MEASURED_NODE, peakMegabytes, scratchFolder } from "../harness/processes.js";
import { syntheticWave } from "../harness/waves.js";

const DIM = 40;

const keyed = (length, value) => Array.from({ length }, (_, i) => [`utterance-${i}`, value]);

/** So many nodes, each of which adds two earlier ones. */
function chainConfig(nodes) {
  const name = (i) => (i < 0 ? "input" : `n${i}`);
  const node = (_, i) =>
    `component name=c${i} type=AffineComponent input-dim=4 output-dim=4\n` +
    `component-node name=n${i} component=c${i} input=Sum(${name(i - 1)}, ${name(i - 2)})`;
  const output = `output-node name=output input=${name(nodes - 1)}`;
  return ["input-node name=input dim=4", ...Array.from({ length: nodes }, node), output].join("\n");
}

/** One utterance through a small network that `layers` builds. */
const utteranceThrough = (command, layers) => async (frames, write) => {
  const builder = new NetworkBuilder();
  builder.output(layers(builder, builder.input(DIM)));
  const model = await write("model", writeModelFile({ network: builder.build() }));
  const input = await write("in", writeArchive(keyed(1, randomMatrix(frames, DIM, 1)), codecs.matrix));
  return [...command, "--threads=1", model, `ark:${input}`];
};

const tdnn = (builder, input) => builder.relu(builder.tdnn(input, { dim: 256, offsets: [-1, 0, 1] }));

/** Each has its large size, and a function that writes the input of any size and gives the words before the output's. */
const WORKLOADS = {
  "text-archive-utterances": [
    50,
    async (count, write) => {
      const archive = writeArchive(keyed(count, randomMatrix(500, DIM, 1)), codecs.matrix, { binary: false });
      return ["copy", `ark:${await write("in", archive)}`];
    },
  ],
  "text-matrix-rows": [
    25_000,
    async (rows, write) => {
      const archive = writeArchive(keyed(1, randomMatrix(rows, DIM, 1)), codecs.matrix, { binary: false });
      return ["copy", `ark:${await write("in", archive)}`];
    },
  ],
  "script-lines": [
    5000,
    async (count, write) => {
      const [archive, script] = [await write("in", ""), await write("scp", "")];
      await writeTable(`ark,scp:${archive},${script}`, keyed(count, randomMatrix(2, DIM, 1)), codecs.matrix);
      return ["copy", `scp:${script}`];
    },
  ],
  "config-nodes": [3000, async (nodes, write) => ["init", await write("in", chainConfig(nodes))]],
  "text-model-nodes": [
    3000,
    async (nodes, write) => {
      const model = writeModelFile({ network: parseConfig(chainConfig(nodes)) }, { binary: false });
      return ["info", await write("in", model)];
    },
  ],
  "wave-seconds": [
    600,
    async (seconds, write) => ["mfcc", "--dither=0", await write("in.wav", syntheticWave(seconds))],
  ],
  "tdnn-frames": [
    30_000,
    utteranceThrough(["compute"], (builder, input) => builder.affine(tdnn(builder, input), { dim: DIM })),
  ],
  "lstm-frames": [30_000, utteranceThrough(["compute"], (builder, input) => builder.lstm(input, { dim: 64 }))],
  "xvector-frames": [
    30_000,
    utteranceThrough(["xvector", "--chunk-size=1000"], (builder, input) =>
      builder.statisticsPooling(tdnn(builder, input)),
    ),
  ],
};

async function contestant(parent, size, prepare) {
  const folder = join(parent, `${size}`);
  await mkdir(folder);
  const words = await prepare(size, async (name, contents) => {
    await writeFile(join(folder, name), contents);
    return join(folder, name);
  });
  const out = join(folder, "out");
  const output = { info: [], init: [out] }[words[0]] ?? [`ark:${out}`];
  const costs = { ms: [], MB: [] };
  async function run() {
    const start = performance.now();
    const log = await execute([...MEASURED_NODE, CLI, ...words, ...output]);
    costs.ms.push(performance.now() - start);
    costs.MB.push(peakMegabytes(log));
  }
  return { name: `${size}`, costs, run, tidy: () => rm(out, { force: true }) };
}

export const scaling = Object.entries(WORKLOADS).map(([name, [size, prepare]]) => ({
  name: `scaling/${name}`,
  async measure(context) {
    const folder = await scratchFolder(context);
    const field = [];
    for (const each of [1, size, 10 * size]) field.push(await contestant(folder, each, prepare));
    await context.race(field, { processes: true });
    const [tiny, large, larger] = field.map(({ costs }) => costs);
    return Object.entries({ ms: "× time", MB: "× memory" }).map(([cost, unit]) => {
      const beyondTiny = (costs) => costs[cost].map((value) => value - median(tiny[cost]));
      const ratios = beyondTiny(larger).map((value) => value / median(beyondTiny(large)));
      const sides = [larger, large].map((costs) => ({ value: median(beyondTiny(costs)), unit: cost }));
      return { ...figure(`${10 * size} : ${size}`, ratios, { unit }), sides };
    });
  },
}));
