import { checkInteger, checkOptions } from "../base/checks.js";
import { checkPositive } from "./optimizer.js";

/** The learning rate of the step that follows `steps` others. */
export type Schedule = (steps: number) => number;

export interface StepDecayOptions {
  readonly rate: number;
  readonly factor: number;
  /** The steps between one change and the next. */
  readonly every: number;
  /** The steps before the first change; `every` by default. */
  readonly after?: number;
}

/** `rate` at first, and then multiplied by `factor` at regular intervals. */
export function stepDecay(options: StepDecayOptions): Schedule {
  checkOptions("stepDecay", options, ["rate", "factor", "every", "after"]);
  const rate = checkPositive("stepDecay: rate", options?.rate);
  const factor = checkPositive("stepDecay: factor", options.factor);
  const every = checkInteger("stepDecay: every", options.every, 1);
  const after = checkInteger("stepDecay: after", options.after ?? every, 0);
  return (steps) => (steps < after ? rate : rate * factor ** (1 + Math.floor((steps - after) / every)));
}

export interface CosineDecayOptions {
  readonly rate: number;
  /** The length of the whole run. */
  readonly steps: number;
  /** The steps of the rise; none by default. */
  readonly warmup?: number;
}

/** A straight rise to `rate`, and then half a cosine down to 0. */
export function cosineDecay(options: CosineDecayOptions): Schedule {
  checkOptions("cosineDecay", options, ["rate", "steps", "warmup"]);
  const rate = checkPositive("cosineDecay: rate", options?.rate);
  const total = checkInteger("cosineDecay: steps", options.steps, 1);
  const warmup = checkInteger("cosineDecay: warmup", options.warmup ?? 0, 0, total - 1);
  return (steps) =>
    steps < warmup
      ? (rate * (steps + 1)) / warmup
      : (rate * (1 + Math.cos(Math.PI * Math.min(1, (steps - warmup) / (total - warmup))))) / 2;
}
