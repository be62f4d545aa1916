import { checkInteger, checkOptions } from "../../base/checks.js";
import { describe } from "../../base/describe.js";
import { ArgumentError } from "../../base/errors.js";
import type { FileContents } from "../../io/source.js";
import type { Engine } from "../../tensor/engine.js";
import { replicate } from "../../tensor/replicate.js";
import type { Batch } from "../batch.js";
import type { Checkpoint } from "../checkpoint.js";
import { checkFunction, checkPositive } from "../checks.js";
import { stepDecay } from "../schedule.js";
import { type StepResult, Trainer } from "../trainer.js";
import { checkSameRun, type Metadata, newMetadata } from "./metadata.js";
import { LANGUAGE_TASK, languageModelNetwork } from "./network.js";
import {
  DEFAULT_EPOCHS,
  DEFAULT_SETTINGS,
  type LanguageModelSettings,
  NETWORK_DEFAULTS,
  withDefaults,
} from "./settings.js";
import { TEXT_UNITS, tokenize, Vocabulary } from "./vocabulary.js";

/** How a run of `trainLanguageModel` stands after a step. */
export interface LanguageModelProgress extends StepResult {
  /** The epoch of this step, counted from 1. */
  readonly epoch: number;
  /** How many batches the text makes. */
  readonly stepsPerEpoch: number;
  /** The perplexity on this epoch's batches so far. */
  readonly perplexity: number;
  /**
   * The run as it is at the time of the call, for `writeCheckpoint`, `resume` or a `LanguageModel`. Call it before the
   * run ends.
   */
  checkpoint(): Promise<Checkpoint>;
}

/** The options of `trainLanguageModel`. */
export interface LanguageModelTrainingOptions extends LanguageModelSettings {
  /** The run ends after this many passes over the text. 13 by default, or no limit if `steps` is given. */
  readonly epochs?: number;
  /** The run ends after this many steps, with those before `resume`, even in the middle of an epoch. */
  readonly steps?: number;
  /** A checkpoint of a run with the same text and settings, to go on from. */
  readonly resume?: Checkpoint;
  /**
   * Stops the run between steps, and it then rejects with the signal's reason. To keep its work, take checkpoints in
   * `onProgress`.
   */
  readonly signal?: AbortSignal;
  /** Called, and awaited, after each step. */
  readonly onProgress?: (progress: LanguageModelProgress) => void | Promise<void>;
}

const SETTING_NAMES = Object.keys(DEFAULT_SETTINGS) as (keyof LanguageModelSettings)[];
const OPTIONS = [...SETTING_NAMES, "epochs", "steps", "resume", "signal", "onProgress"] as const;

/**
 * Trains an LSTM language model on a text by truncated backpropagation, and gives the last checkpoint.
 *
 * ```ts
 * const checkpoint = await trainLanguageModel(engine, text, { unit: "character", steps: 1000 });
 * const sequel = await new LanguageModel(engine, checkpoint).sample({ prompt: "ROMEO:" });
 * ```
 */
export async function trainLanguageModel(
  engine: Engine,
  text: FileContents,
  options?: LanguageModelTrainingOptions,
): Promise<Checkpoint> {
  const given = checkOptions("trainLanguageModel", options, OPTIONS);
  const { resume, signal, onProgress } = given;
  if (onProgress !== undefined) checkFunction("onProgress", onProgress);
  const settings = withDefaults(DEFAULT_SETTINGS, given);
  const { unit, batchSize, frames, maxGradientNorm, seed } = settings;
  if (!TEXT_UNITS.includes(unit)) throw new ArgumentError(`unit must be "word" or "character", not ${describe(unit)}`);
  const limits = limitsOf(given);

  const vocabulary = new Vocabulary(unit, tokenize(text, unit));
  const stream = vocabulary.encode(text);
  const run = newMetadata(vocabulary, settings, stream);
  let { epochLoss } = resume ? checkSameRun(resume, run) : run;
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
  const checkpoint = () => trainer.checkpoint({ ...run, epochLoss } satisfies Metadata);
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
    const steps = Math.min(limits.steps, limits.epochs * stepsPerEpoch);
    await trainer.run(batchAt, { steps, signal, onProgress: report });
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
  const tokens = await columns.read({ dtype: "int32" }).finally(() => columns.dispose());
  return Array.from({ length: Math.floor((tokens.length - sequences) / size) }, (_, step) => ({
    sequences,
    input: tokens.subarray(step * size, (step + 1) * size),
    target: tokens.subarray(step * size + sequences, (step + 1) * size + sequences),
  }));
}

/** Infinite where the other limit alone ends the run. */
function limitsOf({ epochs, steps }: LanguageModelTrainingOptions): { epochs: number; steps: number } {
  const limit = (what: string, value: number | undefined, fallback: number) =>
    value === undefined ? fallback : checkInteger(what, value, 1);
  return {
    epochs: limit("epochs", epochs, steps === undefined ? DEFAULT_EPOCHS : Infinity),
    steps: limit("steps", steps, Infinity),
  };
}
