// `stridewise transcribe` against native Vosk, as whole processes: starting and loading the model count.

import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { readWave, writeWave } from "stridewise/audio";
import { figure, median } from "../harness/figure.js";
import { blasKernel, CLI, execute, MEASURED_NODE, peakMegabytes, scratchFolder } from "../harness/processes.js";
import { Skip } from "../harness/row.js";
import { compareWords, wordsByKey } from "../harness/words.js";
import { installVosk, ROOT } from "../prepare.js";

const MODEL = "stock-size";

/** The most words in a hundred that may differ from Vosk's. */
const MAX_DIFFERENCE = 2;

/** How much of the first recording is heard to get the first words. */
const OPENING_SECONDS = 2;

/** The model and the recordings, read once so that no contestant waits for the disk. */
export function argumentsFor({ models, recordings, quick }, name = MODEL) {
  const model = join(models ?? "", name);
  if (!models || !existsSync(model)) throw new Skip(`It needs ${name} in --models=DIR (bench/README.md says how).`);
  if (!recordings) throw new Skip("It needs --recordings=DIR, a folder of 16-bit mono waves of English speech.");
  const all = readdirSync(recordings).filter((name) => name.endsWith(".wav"));
  const waves = all
    .sort()
    .slice(0, quick ? 4 : undefined)
    .map((name) => join(recordings, name));
  const parts = readdirSync(model, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  for (const path of [...waves, ...parts.map(({ parentPath, name }) => join(parentPath, name))]) readFileSync(path);
  return [model, ...waves];
}

function entrant(name, command, { native = false } = {}) {
  const logs = [];
  return {
    get name() {
      return native && logs.length > 0 ? `${name} (BLAS: ${blasKernel(logs[0])})` : name;
    },
    logs,
    run: async () => void logs.push(await execute([...MEASURED_NODE, ...command], { native })),
  };
}

const ours = (name, threads, args) =>
  entrant(name, [CLI, "transcribe", "--format=json", `--threads=${threads}`, ...args]);

function nativeVosk(args) {
  installVosk();
  return entrant("Vosk", [join(ROOT, "bench", "vosk", "transcribe.cjs"), ...args], { native: true });
}

/** Vosk runs in Node too, so an idle Node's memory is in both. */
const peakMemory = ({ name, logs }, rival) =>
  figure(`peak memory, ${name}`, logs.map(peakMegabytes), {
    unit: "MB",
    atMost: rival && Math.round(median(rival.logs.map(peakMegabytes))),
  });

const raceLong = (context, contestants, usualRounds) =>
  context.race(contestants, { processes: true, processRounds: Number(context.rounds ?? usualRounds) });

export const speech = [
  {
    name: "speech/first-words",
    async measure(context) {
      const [model, first] = argumentsFor(context);
      const [wave, opening] = [readWave(readFileSync(first)), join(await scratchFolder(context), "opening.wav")];
      const channels = [wave.channels[0].subarray(0, OPENING_SECONDS * wave.sampleRate)];
      writeFileSync(opening, writeWave({ ...wave, channels }));
      const [vosk, one] = [nativeVosk([model, opening]), ours("1 thread", 1, [model, opening])];
      const standings = await context.race([vosk, one], { processes: true });
      const silent = [vosk, one].find(({ logs }) => JSON.parse(logs[0].stdout).utterances.length === 0);
      if (silent) throw new Error(`${silent.name} hears no word in the first ${OPENING_SECONDS} s of ${first}`);
      return [standings.time(one, vosk, 1), peakMemory(one, vosk), peakMemory(vosk)];
    },
  },
  {
    name: "speech/vosk",
    async measure(context) {
      const args = argumentsFor(context);
      const vosk = nativeVosk(args);
      const [one, int8] = [ours("1 thread", 1, args), ours("int8", 1, ["--precision=int8", ...args])];
      const standings = await raceLong(context, [vosk, one, int8], 1);
      const difference = 100 * compareWords(...[vosk, one].map(({ logs }) => wordsByKey(logs[0].stdout))).rate;
      if (!context.quick && !(difference <= MAX_DIFFERENCE))
        throw new Error(`${difference}% of the words are not Vosk's`);
      return [
        standings.speed(one, vosk, 2),
        standings.speed(int8, vosk, 2.5),
        ...[one, int8].map((contestant) => peakMemory(contestant, vosk)),
        peakMemory(vosk),
        figure("words that differ from Vosk's", [difference], { unit: "%", atMost: MAX_DIFFERENCE }),
      ];
    },
  },
  {
    name: "speech/threads",
    async measure(context) {
      const args = argumentsFor(context);
      if (availableParallelism() < 2) throw new Skip("It needs two cores.");
      const [one, two] = [ours("1 thread", 1, args), ours("2 threads", 2, args)];
      // Each does all the work and shares nothing, so these show what the second core can add.
      const pair = { name: "2 processes", work: 2, run: () => Promise.all([one.run(), one.run()]) };
      const standings = await raceLong(context, [one, two, pair], 3);
      if (two.logs.some(({ stdout }) => stdout !== one.logs[0].stdout)) throw new Error("The threads' output differs");
      return [standings.speed(two, one, 1.8), standings.speed(pair, one), peakMemory(two)];
    },
  },
];
