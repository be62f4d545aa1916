// Whole processes against native Kaldi's: starting, loading the model, reading and writing archives all count.

import { readFile, rm, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { codecs, readArchive, writeArchive } from "stridewise/io";
import { figure } from "../harness/figure.js";
import { NO_MODELS, SUBSAMPLING } from "../harness/models.js";
import {
  blasKernel,
  CLI,
  execute,
  kaldiProgram,
  MEASURED_NODE,
  peakMegabytes,
  programPath,
  scratchFolder,
} from "../harness/processes.js";
import { Skip } from "../harness/row.js";
import { syntheticWave } from "../harness/waves.js";

/** A TDNN-F's output does not depend on Kaldi's chunk size, but its speed does, and the best varies with the machine. */
const CHUNK_SIZES = [150, 300, 510, 750, 1500];

/** The features of most chain models. Dither would slow Kaldi, and make the outputs differ. */
const MFCC_FLAGS = "--dither=0 --use-energy=false --num-mel-bins=40 --num-ceps=40 --high-freq=-400".split(" ");

const cli = (command, threads) => [...MEASURED_NODE, CLI, command, `--threads=${threads}`];

async function valuesIn(path, codec) {
  const parts = Array.from(readArchive(await readFile(path), codec), ([, value]) => value.data ?? value);
  return new Float32Array(await new Blob(parts).arrayBuffer());
}

/** Gives a maker of contestants that each run a command, with `args` and then an archive to write. */
function entrants(folder, args, codec = codecs.matrix) {
  const path = join(folder, "out.ark");
  // No one pays for discarding another's output, or for its being written to disk.
  const tidy = () => rm(path);
  return (name, command) => {
    const logs = [];
    const run = async () => void logs.push(await execute([...command, ...args, `ark:${path}`]));
    return {
      get name() {
        return command[0] === process.execPath || logs.length === 0 ? name : `${name} (BLAS: ${blasKernel(logs[0])})`;
      },
      logs,
      run,
      tidy,
      read: () => valuesIn(path, codec).finally(tidy),
    };
  };
}

/** The files of a model, read once so that no contestant waits for the disk. */
async function filesOf({ models }, name) {
  if (!models) throw new Skip(NO_MODELS);
  const [model, input, ivectors] = ["model.raw", "input.ark", "ivector.ark"].map((file) => join(models, name, file));
  await Promise.all([readFile(model), readFile(input)]);
  return { model, input, ivectors };
}

const computeArgs = ({ model, input, ivectors }) => [
  `--frame-subsampling-factor=${SUBSAMPLING}`,
  `--ivectors=ark:${ivectors}`,
  model,
  `ark:${input}`,
];

/** The contestant that is fastest in a trial, which takes the shorter of two runs of each. */
async function fastestOf(contestants, { quick }) {
  let best = { ms: Infinity };
  for (const contestant of quick ? contestants : [...contestants, ...contestants]) {
    const start = performance.now();
    await contestant.run();
    const ms = performance.now() - start;
    await contestant.tidy();
    if (ms < best.ms) best = { ms, contestant };
  }
  return best.contestant;
}

/** The four contestants of a TDNN-F. */
async function tdnnf(context, name) {
  const kaldi = [kaldiProgram("nnet3-compute"), "--use-gpu=no"];
  const files = await filesOf(context, name);
  const enter = entrants(await scratchFolder(context), computeArgs(files));
  const chunked = CHUNK_SIZES.map((size) => enter(`chunks of ${size}`, [...kaldi, `--frames-per-chunk=${size}`]));
  const field = {
    usual: enter("nnet3-compute", kaldi),
    best: await fastestOf(chunked, context),
    one: enter("1 thread", cli("compute", 1)),
    two: enter("2 threads", cli("compute", 2)),
  };
  return { files, enter, field };
}

async function oneAgainstKaldi(context, enter, [program, ...flags], command, target) {
  const [theirs, ours] = [enter(program, [kaldiProgram(program), ...flags]), enter("1 thread", cli(command, 1))];
  return [(await context.race([theirs, ours], { processes: true })).speed(ours, theirs, target)];
}

/** These networks' weights are random, so they amplify any rounding. The tolerance only shows that the work is the same. */
const int8AgainstKaldi = (name) => ({
  name: `kaldi/int8-${name}`,
  async measure(context) {
    const [files, folder] = [await filesOf(context, name), await scratchFolder(context)];
    const model = join(folder, "int8.raw");
    await execute([process.execPath, CLI, "quantize", files.model, model]);
    const saved = entrants(folder, computeArgs({ ...files, model }))("saved as int8", cli("compute", 1));
    const enter = entrants(folder, computeArgs(files));
    const theirs = enter("chunks of 510", [kaldiProgram("nnet3-compute"), "--use-gpu=no", "--frames-per-chunk=510"]);
    const ours = enter("int8", [...cli("compute", 1), "--precision=int8"]);
    const standings = await context.race([theirs, ours, saved], { processes: true, tolerance: 0.5 });
    return [
      standings.speed(ours, theirs, context.runtime === "node" ? 1.1 : undefined),
      standings.speed(saved, theirs),
      ...[ours, saved].map(({ name, logs }) => figure(`peak memory, ${name}`, logs.map(peakMegabytes), { unit: "MB" })),
    ];
  },
});

/** 3,000 waves as in a corpus of spoken digits, with a script that lists each `times` times. `seconds` is their sum. */
async function shortFiles(context, times) {
  const folder = await scratchFolder(context);
  const lengths = Array.from({ length: 3000 }, (_, i) => 0.25 + (i % 40) / 100);
  for (const [i, length] of lengths.entries()) await writeFile(join(folder, `${i}.wav`), syntheticWave(length, 8000));
  const lineOf = (i) => `digit${i} ${join(folder, `${i % lengths.length}.wav`)}\n`;
  const script = join(folder, "wav.scp");
  await writeFile(script, Array.from({ length: times * lengths.length }, (_, i) => lineOf(i)).join(""));
  return { folder, args: ["--sample-frequency=8000", `scp:${script}`], seconds: lengths.reduce((a, b) => a + b) };
}

export const kaldi = [
  ...["tdnnf-vosk", "tdnnf-librispeech"].map(int8AgainstKaldi),
  {
    name: "kaldi/tdnnf-vosk",
    async measure(context) {
      const { usual, best, one, two } = (await tdnnf(context, "tdnnf-vosk")).field;
      const standings = await context.race([usual, best, one, two], { processes: true });
      return [standings.speed(one, usual, 1.3), standings.speed(one, best), standings.speed(two, best)];
    },
  },
  {
    name: "kaldi/tdnnf-librispeech",
    async measure(context) {
      const { files, enter, field } = await tdnnf(context, "tdnnf-librispeech");
      const { usual, best, one, two } = field;
      const streamed = enter("21-frame pushes", [process.execPath, programPath("stream.js")]);
      const standings = await context.race([usual, best, one, two, streamed], { processes: true });
      const idle = peakMegabytes(await execute([...MEASURED_NODE, "--eval", "0"]));
      const atMost = idle + (3 * (await stat(files.model)).size) / 1e6;
      return [
        standings.speed(one, usual, 1.8),
        standings.speed(one, best),
        standings.speed(two, best, 1.2),
        standings.speed(two, one),
        standings.time(streamed, usual, 0.6),
        ...[one, two].map(({ name, logs }) =>
          figure(`peak memory, ${name}`, logs.map(peakMegabytes), { unit: "MB", atMost }),
        ),
      ];
    },
  },
  {
    name: "kaldi/tdnn-lstm",
    async measure(context) {
      const [files, folder] = [await filesOf(context, "tdnn-lstm"), await scratchFolder(context)];
      const [first] = readArchive(await readFile(files.input), codecs.matrix);
      const input = join(folder, "first.ark");
      await writeFile(input, writeArchive([first], codecs.matrix));
      const enter = entrants(folder, computeArgs({ ...files, input }));
      return oneAgainstKaldi(context, enter, ["nnet3-compute", "--use-gpu=no"], "compute", 3);
    },
  },
  {
    name: "kaldi/xvector-voxceleb",
    async measure(context) {
      const { model, input } = await filesOf(context, "xvector-voxceleb");
      const enter = entrants(await scratchFolder(context), [model, `ark:${input}`], codecs.vector);
      return oneAgainstKaldi(context, enter, ["nnet3-xvector-compute", "--use-gpu=no"], "xvector", 1.5);
    },
  },
  {
    name: "kaldi/mfcc",
    async measure(context) {
      const folder = await scratchFolder(context);
      const [wave, script] = [join(folder, "long.wav"), join(folder, "wav.scp")];
      await writeFile(wave, syntheticWave(600));
      await writeFile(script, `long ${wave}\n`);
      const enter = entrants(folder, [...MFCC_FLAGS, `scp:${script}`]);
      return oneAgainstKaldi(context, enter, ["compute-mfcc-feats"], "mfcc", 1);
    },
  },
  {
    name: "kaldi/mfcc-short-files",
    async measure(context) {
      const { folder, args, seconds } = await shortFiles(context, 1);
      const plain = entrants(folder, ["--dither=0", ...args]);
      const theirs = plain("compute-mfcc-feats", [kaldiProgram("compute-mfcc-feats")]);
      const ours = plain("1 thread", cli("mfcc", 1));
      // The same audio as one file costs only starting and the kernels.
      const joined = join(folder, "joined.wav");
      await writeFile(joined, syntheticWave(seconds, 8000));
      const floor = entrants(folder, ["--dither=0", args[0], joined])("as one file", cli("mfcc", 1));
      floor.read = undefined;
      const standings = await context.race([theirs, ours, floor], { processes: true });
      // The two programs' noises differ, so with dither there is nothing to agree on.
      const dithered = (name, command) =>
        Object.assign(entrants(folder, args)(`${name}, dither`, command), { read: undefined });
      return [
        standings.speed(ours, theirs, 1),
        standings.speed(floor, theirs),
        ...(await oneAgainstKaldi(context, dithered, ["compute-mfcc-feats"], "mfcc", 1)),
      ];
    },
  },
  {
    name: "kaldi/mfcc-short-files-ten-times",
    async measure(context) {
      const { folder, args } = await shortFiles(context, 10);
      return oneAgainstKaldi(context, entrants(folder, ["--dither=0", ...args]), ["compute-mfcc-feats"], "mfcc");
    },
  },
];
