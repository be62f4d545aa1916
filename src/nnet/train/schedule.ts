import { checkFinite, checkInteger, checkOptions } from "../../base/checks.js";
import { ArgumentError } from "../../base/errors.js";
import { checkPositive } from "./checks.js";

/** Gives the learning rate of the next step, from the number of steps already taken. */
export type Schedule = (steps: number) => number;

export function toSchedule(learningRate: number | Schedule | undefined): Schedule {
  if (typeof learningRate === "function") return learningRate;
  const rate = checkPositive("learningRate", learningRate);
  return () => rate;
}

export function rateAt(schedule: Schedule, steps: number): number {
  const rate = checkFinite("The learning rate", schedule(steps));
  if (rate < 0) throw new ArgumentError(`The learning rate must not be negative, as ${rate} is`);
  return rate;
}

/** The options of `stepDecay`. */
export interface StepDecayOptions {
  /** The first learning rate. */
  readonly rate: number;
  /** What each change multiplies it by. */
  readonly factor: number;
  /** The steps between one change and the next. */
  readonly every: number;
  /** The steps before the first change. The same as `every` by default. */
  readonly after?: number;
}

/** A learning rate that is `rate` at first, and is then multiplied by `factor` at regular intervals. */
export function stepDecay(options: StepDecayOptions): Schedule {
  checkOptions("stepDecay", options, ["rate", "factor", "every", "after"]);
  const rate = checkPositive("stepDecay: rate", options?.rate);
  const factor = checkPositive("stepDecay: factor", options.factor);
  const every = checkInteger("stepDecay: every", options.every, 1);
  const after = checkInteger("stepDecay: after", options.after ?? every, 0);
  return (steps) => (steps < after ? rate : rate * factor ** (1 + Math.floor((steps - after) / every)));
}

/** The options of `cosineDecay`. */
export interface CosineDecayOptions {
  /** The highest learning rate. */
  readonly rate: number;
  /** The length of the whole run, with the rise. From then on the rate is 0. */
  readonly steps: number;
  /** The steps of the rise. 0 by default. */
  readonly warmupSteps?: number;
}

/** A learning rate that rises straight to `rate`, and then follows half a cosine down to 0. */
export function cosineDecay(options: CosineDecayOptions): Schedule {
  checkOptions("cosineDecay", options, ["rate", "steps", "warmupSteps"]);
  const rate = checkPositive("cosineDecay: rate", options?.rate);
  const total = checkInteger("cosineDecay: steps", options.steps, 1);
  const warmupSteps = checkInteger("cosineDecay: warmupSteps", options.warmupSteps ?? 0, 0, total - 1);
  return (steps) =>
    steps < warmupSteps
      ? (rate * (steps + 1)) / warmupSteps
      : (rate * (1 + Math.cos(Math.PI * Math.min(1, (steps - warmupSteps) / (total - warmupSteps))))) / 2;
}
