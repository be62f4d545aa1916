import { checkInteger, checkOptions } from "../../base/checks.js";
import { describe } from "../../base/describe.js";
import { ArgumentError, FormatError } from "../../base/errors.js";
import { crc32 } from "../../io/crc32.js";
import type { FileContents } from "../../io/source.js";
import type { Engine } from "../../tensor/engine.js";
import { replicate } from "../../tensor/replicate.js";
import type { Batch } from "../batch.js";
import type { Checkpoint } from "../checkpoint.js";
import { checkPositive } from "../optimizer.js";
import { stepDecay } from "../schedule.js";
import { type StepResult, Trainer } from "../trainer.js";
import { type VocabularyMetadata, vocabularyOf } from "./model.js";
import {
  LANGUAGE_TASK,
  type LanguageModelNetworkOptions,
  languageModelNetwork,
  NETWORK_DEFAULTS,
  withDefaults,
} from "./network.js";
import { TEXT_UNITS, type TextUnit, tokenize, Vocabulary } from "./vocabulary.js";

/** What decides the course of a run. The defaults are the small setting of Zaremba, Sutskever and Vinyals. */
export interface LanguageModelSettings extends LanguageModelNetworkOptions {
  /** "word". */
  readonly unit?: TextUnit;
  /** Sequences in a batch; 20. */
  readonly batchSize?: number;
  /** Tokens of each sequence in a batch, and so how far back derivatives go; 20. */
  readonly frames?: number;
  /** 1. */
  readonly learningRate?: number;
  /** The epochs at the full learning rate; 4. */
  readonly decayAfter?: number;
  /** What each later epoch multiplies it by; 0.5. */
  readonly decay?: number;
  /** 5. */
  readonly maxGradientNorm?: number;
}

export interface LanguageModelProgress extends StepResult {
  /** Counts from 1. */
  readonly epoch: number;
  readonly stepsPerEpoch: number;
  /** Of this epoch's batches so far. */
  readonly perplexity: number;
  /** The run as it is now, for `writeCheckpoint`, `resume` or a `LanguageModel`. */
  checkpoint(): Promise<Checkpoint>;
}

export interface LanguageModelTrainingOptions extends LanguageModelSettings {
  /** 13 by default. */
  readonly epochs?: number;
  /** A checkpoint of a run with the same text and settings, to go on from. */
  readonly resume?: Checkpoint;
  readonly signal?: AbortSignal;
  /** Called, and awaited, after each step. */
  readonly onProgress?: (progress: LanguageModelProgress) => void | Promise<void>;
}

export const DEFAULT_SETTINGS: Required<LanguageModelSettings> = {
  ...NETWORK_DEFAULTS,
  unit: "word",
  batchSize: 20,
  frames: 20,
  learningRate: 1,
  decayAfter: 4,
  decay: 0.5,
  maxGradientNorm: 5,
};

export const DEFAULT_EPOCHS = 13;

interface RunMetadata extends VocabularyMetadata {
  readonly settings: Required<LanguageModelSettings>;
  /** Of the text as token numbers. */
  readonly textChecksum: number;
  /** The sum of the losses of the last epoch's steps. */
  readonly epochLoss: number;
}

/** Trains an LSTM language model by truncated backpropagation, and gives the last checkpoint. */
export async function trainLanguageModel(
  engine: Engine,
  text: FileContents,
  options?: LanguageModelTrainingOptions,
): Promise<Checkpoint> {
  const settingNames = Object.keys(DEFAULT_SETTINGS) as (keyof LanguageModelSettings)[];
  const given = checkOptions("trainLanguageModel", options, [
    ...settingNames,
    "epochs",
    "resume",
    "signal",
    "onProgress",
  ]);
  const { epochs = DEFAULT_EPOCHS, resume, signal, onProgress } = given;
  const settings = withDefaults(DEFAULT_SETTINGS, given);
  const { unit, batchSize, frames, maxGradientNorm, seed } = settings;
  if (!TEXT_UNITS.includes(unit)) throw new ArgumentError(`unit must be "word" or "character", not ${describe(unit)}`);
  checkInteger("epochs", epochs, 1);

  const vocabulary = new Vocabulary(unit, tokenize(text, unit));
  const stream = vocabulary.encode(text);
  const run = { unit, tokens: vocabulary.tokens, settings, textChecksum: crc32(new Uint8Array(stream.buffer)) };
  let epochLoss = resume ? checkSameRun(resume, run).epochLoss : 0;
  const batches = await cutIntoBatches(engine, stream, batchSize, frames);
  const stepsPerEpoch = batches.length;
  const learningRate = stepDecay({
    rate: checkPositive("learningRate", settings.learningRate),
    factor: checkPositive("decay", settings.decay),
    every: stepsPerEpoch,
    after: checkInteger("decayAfter", settings.decayAfter, 0) * stepsPerEpoch,
  });

  const start = resume ?? languageModelNetwork(run.tokens.length, withDefaults(NETWORK_DEFAULTS, settings));
  const trainer = new Trainer(engine, start, { ...LANGUAGE_TASK, learningRate, maxGradientNorm, seed });
  const checkpoint = () => trainer.checkpoint({ ...run, epochLoss } satisfies RunMetadata);
  const batchAt = (step: number) => {
    if (step % stepsPerEpoch === 0) {
      trainer.resetState();
      epochLoss = 0;
    }
    return batches[step % stepsPerEpoch];
  };
  const report = (result: StepResult) => {
    const epoch = Math.ceil(result.steps / stepsPerEpoch);
    epochLoss += result.loss;
    const perplexity = Math.exp(epochLoss / (result.steps - (epoch - 1) * stepsPerEpoch));
    return onProgress?.({ ...result, epoch, stepsPerEpoch, perplexity, checkpoint });
  };
  try {
    await trainer.run(batchAt, { steps: epochs * stepsPerEpoch, signal, onProgress: report });
    return await checkpoint();
  } finally {
    trainer.dispose();
  }
}

/** Each token's target is the next. What does not fill a last batch is left out. */
async function cutIntoBatches(engine: Engine, stream: Int32Array, sequences: number, frames: number): Promise<Batch[]> {
  const size = checkInteger("batchSize", sequences, 1) * checkInteger("frames", frames, 1);
  if (stream.length < size + sequences) {
    throw new ArgumentError(
      `The text has ${stream.length} tokens, but one batch of ${sequences} sequences and ${frames} frames needs ${size + sequences}`,
    );
  }
  const columns = engine.scope(() => replicate(engine.tensor(stream), sequences));
  const tokens = (await columns.read().finally(() => columns.dispose())) as Int32Array;
  return Array.from({ length: Math.floor((tokens.length - sequences) / size) }, (_, step) => ({
    sequences,
    input: tokens.subarray(step * size, (step + 1) * size),
    target: tokens.subarray(step * size + sequences, (step + 1) * size + sequences),
  }));
}

function checkSameRun(checkpoint: Checkpoint, run: Omit<RunMetadata, "epochLoss">): RunMetadata {
  const { tokens } = vocabularyOf(checkpoint);
  const saved = checkpoint.metadata as RunMetadata;
  if (!saved.settings || !Number.isFinite(saved.epochLoss)) throw new FormatError("The checkpoint records no run");
  for (const [name, value] of Object.entries(run.settings)) {
    const before = saved.settings[name as keyof LanguageModelSettings];
    if (before === value) continue;
    throw new ArgumentError(`The run to resume has ${name} ${describe(before)}, not ${describe(value)}`);
  }
  if (saved.textChecksum !== run.textChecksum || tokens.some((token, i) => token !== run.tokens[i])) {
    throw new ArgumentError("The run to resume was on another text");
  }
  return saved;
}
