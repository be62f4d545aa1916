import { checkCallbacks, checkInteger, checkOptions } from "../../../base/checks.js";
import { describe } from "../../../base/describe.js";
import { ArgumentError, FormatError } from "../../../base/errors.js";
import type { FileContents } from "../../../io/bytes/source.js";
import type { Engine } from "../../../tensor/engine.js";
import type { Checkpoint } from "../checkpoint.js";
import { checkPositive } from "../checks.js";
import { stepDecay } from "../schedule.js";
import { type StepResult, Trainer } from "../trainer.js";
import { Epochs } from "./batches.js";
import { type Metadata, newMetadata, resumeRun } from "./metadata.js";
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
  /** How many of them this epoch has had, with this one. */
  readonly stepsInEpoch: number;
  /** How many tokens this step trained on. */
  readonly tokens: number;
  /** The perplexity of this epoch's tokens so far, each as it was predicted before the model was trained on it. */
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
  checkCallbacks({ onProgress });
  const settings = withDefaults(DEFAULT_SETTINGS, given);
  const { unit, batchSize, frames, maxGradientNorm, seed } = settings;
  if (!TEXT_UNITS.includes(unit)) throw new ArgumentError(`unit must be "word" or "character", not ${describe(unit)}`);
  checkInteger("batchSize", batchSize, 1);
  checkInteger("frames", frames, 1);
  const limits = limitsOf(given);
  const rateOfEpoch = stepDecay({
    rate: checkPositive("learningRate", settings.learningRate),
    factor: checkPositive("decay", settings.decay),
    every: 1,
    after: checkInteger("decayAfter", settings.decayAfter, 0),
  });

  const vocabulary = new Vocabulary(unit, tokenize(text, unit));
  const corpus = vocabulary.encode(text);
  if (corpus.length === 0) throw new FormatError("The text is empty");
  const fresh = newMetadata(vocabulary, settings, corpus);
  const run = resume ? resumeRun(resume, fresh) : fresh;
  const epochs = new Epochs(corpus, batchSize, frames, run.version1Steps);
  const learningRate = (step: number) => rateOfEpoch(epochs.locate(step).epoch);
  let { epochLoss } = run;

  const start = resume ?? languageModelNetwork(run.tokens.length, withDefaults(NETWORK_DEFAULTS, settings));
  const trainer = new Trainer(engine, start, { ...LANGUAGE_TASK, learningRate, maxGradientNorm, seed });
  const checkpoint = () => trainer.checkpoint({ ...run, epochLoss } satisfies Metadata);
  const batchAt = (step: number) => {
    const { batches, index } = epochs.locate(step);
    if (index === 0) {
      trainer.resetState();
      epochLoss = 0;
    }
    return batches[index];
  };
  const report = (result: StepResult) => {
    const { epoch, batches, index } = epochs.locate(result.steps - 1);
    const { tokens, sequences } = batches[index];
    // Only an epoch's last batch can be short of full.
    const share = tokens / (sequences * frames);
    epochLoss += share * result.loss;
    const perplexity = Math.exp(epochLoss / (index + share));
    const position = { epoch: epoch + 1, stepsPerEpoch: batches.length, stepsInEpoch: index + 1 };
    return onProgress?.({ ...result, ...position, tokens, perplexity, checkpoint });
  };
  try {
    const steps = Math.min(limits.steps, epochs.stepsOf(limits.epochs));
    await trainer.run(batchAt, { steps, signal, onProgress: report });
    return await checkpoint();
  } finally {
    trainer.dispose();
  }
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
