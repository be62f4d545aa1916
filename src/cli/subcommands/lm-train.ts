import { existsSync, statSync } from "node:fs";
import { ArgumentError } from "../../base/errors.js";
import { unwrap } from "../../io/bytes/source.js";
import { type Checkpoint, readCheckpoint, startsAsCheckpoint, writeCheckpoint } from "../../nnet/train/checkpoint.js";
import { LanguageModel } from "../../nnet/train/lm/model.js";
import { DEFAULT_EPOCHS, DEFAULT_SETTINGS as DEFAULTS, withDefaults } from "../../nnet/train/lm/settings.js";
import { type LanguageModelProgress, trainLanguageModel } from "../../nnet/train/lm/train.js";
import { TEXT_UNITS } from "../../nnet/train/lm/vocabulary.js";
import { parseInput } from "../../node/files/input.js";
import { checkWritable, writeAll } from "../../node/files/output.js";
import { parseOutputName } from "../../node/files/specifier.js";
import { formatDuration } from "../duration.js";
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
    overwrite: booleanFlag("start again, and replace the model that --out holds"),
    checkpointEvery: integerFlag("steps between checkpoints, besides one after each epoch", 500, POSITIVE),
    epochs: integerFlag("passes over the text", DEFAULT_EPOCHS, POSITIVE),
    unit: choiceFlag("what a token is", TEXT_UNITS, DEFAULTS.unit),
    layers: integerFlag("LSTM layers", DEFAULTS.layers, POSITIVE),
    dim: integerFlag("the size of the embedding and of each layer", DEFAULTS.dim, POSITIVE),
    dropout: numberFlag("the proportion dropped between layers", DEFAULTS.dropout),
    initRange: numberFlag("weights start uniform within plus or minus this", DEFAULTS.initRange),
    batchSize: integerFlag("sequences in a batch", DEFAULTS.batchSize, POSITIVE),
    frames: integerFlag("consecutive tokens of each sequence in a batch", DEFAULTS.frames, POSITIVE),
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
    // A path that cannot be written is found now, and not at the first checkpoint.
    checkWritable(target, "a language model", access);
    const text = await readCorpus(args.text, session);
    const valid = flags.valid && (await readCorpus(flags.valid, session));
    const resume = await checkpointToResume(target.path, flags);
    if (resume) session.say(`Resuming after step ${resume.steps}`);
    const engine = await startEngine(flags, session);

    const started = performance.now();
    const seconds = () => (performance.now() - started) / 1000;
    const onProgress = async (progress: LanguageModelProgress) => {
      const { epoch, steps, stepsPerEpoch, stepsInEpoch, perplexity, learningRate } = progress;
      const heading = `epoch ${epoch}/${epochs}`;
      const stepsLeft = (epochs - epoch + 1) * stepsPerEpoch - stepsInEpoch;
      const left = (stepsLeft * seconds()) / (steps - (resume?.steps ?? 0));
      const bar = progressBar(stepsInEpoch / stepsPerEpoch);
      session.progress(`${heading} ${bar} perplexity ${perplexity.toFixed(1)}, ${formatDuration(left)} left`);
      const endsEpoch = stepsInEpoch === stepsPerEpoch;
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
      const times = `${formatDuration(seconds())} elapsed, ${formatDuration((user + system) / 1e6)} of CPU`;
      if (endsEpoch) session.say(`${heading}: ${facts.join(", ")}; ${times}`);
      else session.note(`${heading}, step ${steps}: ${facts.join(", ")}; ${times}`);
    };
    await trainLanguageModel(engine, text, { ...withDefaults(DEFAULTS, flags), epochs, resume, onProgress });
  },
});

/** Refuses a run that would destroy what `path` holds. Only a checkpoint is ever replaced, so no path or link can make it overwrite a corpus. */
async function checkpointToResume(
  path: string,
  { resume, overwrite }: { resume: boolean; overwrite: boolean },
): Promise<Checkpoint | undefined> {
  if (resume && overwrite) throw new ArgumentError("Give either --resume or --overwrite, not both");
  if (!existsSync(path)) return undefined;
  const source = { kind: "file", path } as const;
  if (resume) return parseInput(source, {}, readCheckpoint);
  const stats = statSync(path);
  if (!stats.isFile() || stats.size === 0) return undefined;
  if (!(await parseInput(source, {}, (bytes) => startsAsCheckpoint(unwrap(bytes))))) {
    throw new ArgumentError(`${path} exists and is not a model from lm train: give --out another name, or remove it`);
  }
  if (overwrite) return undefined;
  throw new ArgumentError(`${path} already holds a model: add --resume to go on with it, or --overwrite to replace it`);
}
