import { existsSync, realpathSync } from "node:fs";
import { ArgumentError } from "../../base/errors.js";
import { parseInput } from "../../node/input.js";
import { checkWritable, writeAll } from "../../node/output.js";
import { parseOutputName } from "../../node/specifier.js";
import { readCheckpoint, writeCheckpoint } from "../../train/checkpoint.js";
import { LanguageModel } from "../../train/lm/model.js";
import { DEFAULT_EPOCHS, DEFAULT_SETTINGS as DEFAULTS, withDefaults } from "../../train/lm/settings.js";
import { type LanguageModelProgress, trainLanguageModel } from "../../train/lm/train.js";
import { TEXT_UNITS } from "../../train/lm/vocabulary.js";
import { ENGINE_FLAGS, startEngine } from "../engine.js";
import { booleanFlag, choiceFlag, integerFlag, numberFlag, stringFlag } from "../flags.js";
import { progressBar, readCorpus } from "../lm.js";
import { defineSubcommand } from "../subcommand.js";

const POSITIVE = { min: 1 };

export const subcommand = defineSubcommand({
  arguments: { text: "the text to learn from; each line end is the token <eos>" },
  flags: {
    out: stringFlag("the model to write, which is also the checkpoint (required)", "file"),
    valid: stringFlag("a text whose perplexity is reported after each epoch", "file"),
    resume: booleanFlag("go on from --out if it exists; the text and the settings must be the same"),
    checkpointEvery: integerFlag("steps between checkpoints, besides one after each epoch", 500, POSITIVE),
    epochs: integerFlag("passes over the text", DEFAULT_EPOCHS, POSITIVE),
    unit: choiceFlag("what a token is", TEXT_UNITS, DEFAULTS.unit),
    layers: integerFlag("LSTM layers", DEFAULTS.layers, POSITIVE),
    dim: integerFlag("the size of the embedding and of each layer", DEFAULTS.dim, POSITIVE),
    dropout: numberFlag("the proportion dropped between layers", DEFAULTS.dropout),
    initRange: numberFlag("weights start uniform within plus or minus this", DEFAULTS.initRange),
    batchSize: integerFlag("sequences in a batch", DEFAULTS.batchSize, POSITIVE),
    frames: integerFlag("time steps in a batch", DEFAULTS.frames, POSITIVE),
    learningRate: numberFlag("the first learning rate", DEFAULTS.learningRate),
    decayAfter: integerFlag("epochs at that rate", DEFAULTS.decayAfter, { min: 0 }),
    decay: numberFlag("what each later epoch multiplies it by", DEFAULTS.decay),
    maxGradientNorm: numberFlag("longer gradients are scaled down to this", DEFAULTS.maxGradientNorm),
    seed: integerFlag("for the first weights and for dropout", DEFAULTS.seed),
    ...ENGINE_FLAGS,
  },
  examples: [
    "ptb.train.txt --out ptb.lm --valid ptb.valid.txt",
    "plays.txt --out plays.lm --unit=character --epochs=5 --resume",
  ],

  async run(args, flags, session) {
    const { out, epochs, checkpointEvery } = flags;
    const { access } = session;
    const target = out === "" ? undefined : parseOutputName(out);
    if (target?.kind !== "file") throw new ArgumentError("--out must name a file, for the model and its checkpoints");
    const clash = [args.text, flags.valid].find((input) => isSameFile(input, out));
    if (clash) throw new ArgumentError(`--out is the same file as ${clash}, which it would replace`);
    // A path that cannot be written is found now, and not at the first checkpoint.
    checkWritable(target, "a language model", access);
    const text = await readCorpus(args.text, session);
    const valid = flags.valid && (await readCorpus(flags.valid, session));
    const resume = flags.resume && existsSync(out) ? await parseInput(target, {}, readCheckpoint) : undefined;
    if (resume) session.say(`Resuming after step ${resume.steps}`);
    const engine = await startEngine(flags, session);

    const started = performance.now();
    const seconds = () => (performance.now() - started) / 1000;
    const onProgress = async (progress: LanguageModelProgress) => {
      const { epoch, steps, stepsPerEpoch, perplexity, learningRate } = progress;
      const heading = `epoch ${epoch}/${epochs}`;
      const left = ((epochs * stepsPerEpoch - steps) * seconds()) / (steps - (resume?.steps ?? 0));
      const bar = progressBar(steps / stepsPerEpoch - (epoch - 1));
      session.progress(`${heading} ${bar} perplexity ${perplexity.toFixed(1)}, ${clock(left)} left`);
      const endsEpoch = steps === epoch * stepsPerEpoch;
      if (!endsEpoch && steps % checkpointEvery !== 0) return;

      const checkpoint = await progress.checkpoint();
      await writeAll(target, writeCheckpoint(checkpoint), access);
      const facts = [`learning rate ${learningRate}`, `training perplexity ${perplexity.toFixed(2)}`];
      if (endsEpoch && valid) {
        const result = await new LanguageModel(engine, checkpoint).evaluate(valid, {
          onProgress: ({ fraction }) => session.progress(`${heading} ${progressBar(fraction)} validating`),
        });
        facts.push(`validation perplexity ${result.perplexity.toFixed(2)}`);
      }
      const { user, system } = process.cpuUsage();
      const times = `${clock(seconds())} elapsed, ${clock((user + system) / 1e6)} of CPU`;
      if (endsEpoch) session.say(`${heading}: ${facts.join(", ")}; ${times}`);
      else session.note(`${heading}, step ${steps}: ${facts.join(", ")}; ${times}`);
    };
    await trainLanguageModel(engine, text, { ...withDefaults(DEFAULTS, flags), epochs, resume, onProgress });
  },
});

function isSameFile(a: string, b: string): boolean {
  return existsSync(a) && existsSync(b) && realpathSync(a) === realpathSync(b);
}

/** As 1:02:03. */
function clock(seconds: number): string {
  const [hours, ...rest] = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  return [hours, ...rest.map((part) => String(part).padStart(2, "0"))].join(":");
}
