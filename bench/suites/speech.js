// `stridewise transcribe` against native Vosk, as whole processes: starting and loading the model count.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { figure } from "../harness/figure.js";
import { blasKernel, CLI, execute, MEASURED_NODE, peakMegabytes } from "../harness/processes.js";
import { Skip } from "../harness/row.js";
import { compareWords, wordsByKey } from "../harness/words.js";
import { installVosk, ROOT } from "../prepare.js";

const MODEL = "stock-size";

/** The most words in a hundred that may differ from Vosk's. */
const MAX_DIFFERENCE = 2;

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

const peakMemory = ({ name, logs }) => figure(`peak memory, ${name}`, logs.map(peakMegabytes), { unit: "MB" });

export const speech = [
  {
    name: "speech/vosk",
    async measure(context) {
      const args = argumentsFor(context);
      installVosk();
      const vosk = entrant("Vosk", [join(ROOT, "bench", "vosk", "transcribe.cjs"), ...args], { native: true });
      const one = ours("1 thread", 1, args);
      const standings = await context.race([vosk, one], { processes: true });
      const difference = 100 * compareWords(...[vosk, one].map(({ logs }) => wordsByKey(logs[0].stdout))).rate;
      if (!context.quick && !(difference <= MAX_DIFFERENCE))
        throw new Error(`${difference}% of the words are not Vosk's`);
      return [
        standings.speed(one, vosk, 1),
        ...[one, vosk].map(peakMemory),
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
      const standings = await context.race([one, two], { processes: true });
      if (two.logs.some(({ stdout }) => stdout !== one.logs[0].stdout)) throw new Error("The threads' output differs");
      return [standings.speed(two, one), peakMemory(two)];
    },
  },
];
