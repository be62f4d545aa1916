import { checkCallbacks, checkInteger, checkOptions, checkString } from "../../../base/checks.js";
import { FormatError } from "../../../base/errors.js";
import { Random } from "../../../base/random.js";
import { createYield } from "../../../base/yield.js";
import type { FileContents } from "../../../io/bytes/source.js";
import type { Engine } from "../../../tensor/engine.js";
import type { Network } from "../../model/network.js";
import { Memory } from "../../runtime/machine/memory.js";
import type { Checkpoint } from "../checkpoint.js";
import { checkPositive } from "../checks.js";
import { Evaluator } from "../evaluator.js";
import { StepPlans } from "../step.js";
import { Task } from "../task/task.js";
import { cutIntoBatches } from "./batches.js";
import { type Metadata, vocabularyOf } from "./metadata.js";
import { LANGUAGE_TASK } from "./network.js";
import { END_OF_LINE_NUMBER, type TextUnit, UNKNOWN_NUMBER, type Vocabulary } from "./vocabulary.js";

/** Tokens scored at once: enough for the output layer to be a large product. */
const SCORING_FRAMES = 64;

/** The options of `LanguageModel.evaluate`. */
export interface EvaluateOptions {
  /** Stops the scoring, which then rejects with the signal's reason. */
  readonly signal?: AbortSignal;
  /** Called with the part of the text that is done, from 0 to 1. */
  readonly onProgress?: (progress: { readonly fraction: number }) => void;
}

/** How well a language model predicts a text. */
export interface Evaluation {
  /** The exponential of the mean loss of a token. If the training text had no `<unk>`, unknown tokens are left out. */
  readonly perplexity: number;
  /** How many tokens the text has, with an `<eos>` for each line. */
  readonly tokens: number;
  /** How many of them were `<unk>`, or counted as it because the model does not know them. */
  readonly unknownTokens: number;
}

/** The options of `LanguageModel.sample`. */
export interface SampleOptions {
  /** How many tokens to draw; 200 by default. */
  readonly length?: number;
  /** Below the default of 1, likely tokens become likelier. */
  readonly temperature?: number;
  /** Text to go on from, which is not repeated in the result. */
  readonly prompt?: string;
  /** The same seed gives the same text. 0 by default. */
  readonly seed?: number;
  /** Stops the drawing, which then rejects with the signal's reason. */
  readonly signal?: AbortSignal;
}

/** The language model in a checkpoint from `trainLanguageModel`. It holds engine memory only during a call. */
export class LanguageModel {
  readonly #engine: Engine;
  readonly #network: Network;
  readonly #vocabulary: Vocabulary;
  readonly #scoresUnknown: boolean;

  /** Throws `WrongFormatError` for a checkpoint of another kind, and `UnsupportedError` for one in a later format. */
  constructor(engine: Engine, checkpoint: Checkpoint) {
    this.#engine = engine;
    this.#vocabulary = vocabularyOf(checkpoint);
    this.#network = checkpoint.network;
    // A model that never saw <unk> has only learnt that it cannot occur.
    this.#scoresUnknown = (checkpoint.metadata as Metadata).learnsUnknown !== false;
  }

  /** What its tokens are. */
  get unit(): TextUnit {
    return this.#vocabulary.unit;
  }

  /** Scores the text as one unbroken sequence that starts as if after the end of a line. */
  async evaluate(text: FileContents, options?: EvaluateOptions): Promise<Evaluation> {
    const { signal, onProgress } = checkOptions("evaluate", options, ["signal", "onProgress"]);
    checkCallbacks({ onProgress });
    const targets = this.#vocabulary.encode(text);
    if (targets.length === 0) throw new FormatError("The text is empty");
    const yieldIfDue = createYield(signal);
    const evaluator = new Evaluator(this.#engine, this.#network, LANGUAGE_TASK);
    let [total, scored, done] = [0, 0, 0];
    try {
      for (const batch of cutIntoBatches(targets, 1, SCORING_FRAMES)) {
        await yieldIfDue();
        const scoredRows = Float32Array.from(batch.target, (it) =>
          Number(this.#scoresUnknown || it !== UNKNOWN_NUMBER),
        );
        const count = scoredRows.reduce((a, b) => a + b);
        total += count * (await evaluator.loss({ ...batch, scoredRows }));
        scored += count;
        done += batch.tokens;
        onProgress?.({ fraction: done / targets.length });
      }
    } finally {
      evaluator.dispose();
    }
    const unknownTokens = targets.filter((token) => token === UNKNOWN_NUMBER).length;
    return { perplexity: Math.exp(total / scored), tokens: targets.length, unknownTokens };
  }

  /** Draws text, token by token. Words are joined by spaces, and `<eos>` becomes a line end. */
  async sample(options?: SampleOptions): Promise<string> {
    const names = ["length", "temperature", "prompt", "seed", "signal"] as const;
    const { length = 200, temperature = 1, prompt = "", seed = 0, signal } = checkOptions("sample", options, names);
    checkInteger("length", length, 0);
    checkPositive("temperature", temperature);
    checkString("prompt", prompt);
    const vocabulary = this.#vocabulary;
    const random = new Random(seed);
    // Encoding ends the last line with <eos>. That one is dropped, so that the sample continues the prompt's line.
    const tokens = [END_OF_LINE_NUMBER, ...vocabulary.encode(`${prompt}\n`).subarray(0, -1)];
    const given = tokens.length;
    const memory = new Memory(this.#engine, "language model");
    try {
      const scores = new Float32Array(vocabulary.tokens.length);
      const view = memory.allocate([1, scores.length]);
      const task = new Task(memory, this.#network, LANGUAGE_TASK);
      const plans = new StepPlans(memory, task, {
        useOutput: ({ ops, output }) => ops.map("copy", view, output),
      });
      const yieldIfDue = createYield(signal);
      for (let next = 1; tokens.length < given + length; next++) {
        await yieldIfDue();
        const input = Int32Array.of(tokens[next - 1]);
        plans.run({ sequences: 1, input, target: input });
        if (next < given) continue;
        await memory.backend.read(view.block, 0, scores);
        tokens.push(draw(scores, temperature, random));
      }
    } finally {
      memory.dispose();
    }
    return vocabulary.decode(tokens.slice(given));
  }
}

/** An index, with the probabilities softmax(scores / temperature). */
function draw(scores: Float32Array, temperature: number, random: Random): number {
  const best = scores.reduce((a, b) => Math.max(a, b));
  const weights = scores.map((score) => Math.exp((score - best) / temperature));
  let rest = random.uniform() * weights.reduce((a, b) => a + b);
  let index = 0;
  for (; index < weights.length - 1 && rest >= weights[index]; index++) rest -= weights[index];
  return index;
}
