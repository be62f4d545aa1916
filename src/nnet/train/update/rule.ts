/**
 * Clipping and the update, as the last ops of a step. They read the rate from memory, so one plan serves every step.
 * `Trainer` and `Optimizer` both emit them.
 */

import { checkOptions } from "../../../base/checks.js";
import { describe } from "../../../base/describe.js";
import { ArgumentError } from "../../../base/errors.js";
import { select } from "../../../base/layout.js";
import type { ProgramBuilder } from "../../../ops/builder.js";
import type { View } from "../../../ops/view.js";
import { checkFraction, checkPositive } from "../checks.js";
import { MAX_FLOAT } from "./divergence.js";
import type { UpdateSettings } from "./settings.js";

/** Stochastic gradient descent: velocity = momentum·velocity + gradient, and weights −= rate·velocity. */
export interface SgdOptions {
  /** Chooses this optimiser. */
  readonly kind: "sgd";
  /** At least 0 and below 1. 0 by default. */
  readonly momentum?: number;
}

/** Kingma and Ba's Adam, with their defaults. */
export interface AdamOptions {
  /** Chooses this optimiser. */
  readonly kind: "adam";
  /** The decay of the average gradient. 0.9 by default. */
  readonly beta1?: number;
  /** The decay of the average squared gradient. 0.999 by default. */
  readonly beta2?: number;
  /** Added to the root of that average before dividing by it. 1e-8 by default. */
  readonly epsilon?: number;
}

/** How gradients become updates. */
export type OptimizerOptions = SgdOptions | AdamOptions;

export interface Gradient {
  /** Scratch, which the update overwrites. */
  readonly values: View;
  /** Present if `values` has only some of the parameter's rows: the `addRowsMulti` tables that say which. */
  readonly spread?: { readonly starts: View; readonly entries: View };
}

export interface Update extends Gradient {
  readonly name: string;
  readonly parameter: View;
}

/** A component's parameters, which share its settings and its `max-change`. */
export interface ComponentUpdate {
  readonly settings: UpdateSettings;
  readonly parameters: readonly Update[];
}

/** The scalars of one step. If it is not accepted, they are such that nothing changes. */
interface Gate {
  readonly accepted: View;
  readonly clip: View;
  readonly rate: View;
  readonly epsilon: View;
  readonly tiny: View;
  /** Of the average gradient, and of Adam's average square. */
  readonly decays: readonly View[];
}

/** A vector shorter than this has a finite float32 sum of squares. */
const MAX_LENGTH = 1e19;

/** Adding less than this to a finite float32 gives a finite one. */
const MAX_CHANGE = 1e30;

/** Added to decaying averages, so that those which get no gradient stop short of the slow subnormal numbers. */
const TINY = 1e-30;

export class UpdateRule {
  /** The names of the averages that it keeps of each parameter's gradient. */
  readonly averages: readonly string[];
  readonly #options: Required<OptimizerOptions>;
  readonly #maxNorm: number | undefined;
  readonly #memoryOf: (name: string, parameter: View) => View;

  /** `memoryOf` gives the lasting memory of an average, such as "mean of layer1.bias", which starts as zeros. */
  constructor(
    options: OptimizerOptions,
    maxNorm: number | undefined,
    memoryOf: (name: string, parameter: View) => View,
  ) {
    const chosen = withDefaults(options);
    this.#options = chosen;
    this.#maxNorm = maxNorm === undefined ? undefined : checkPositive("maxGradientNorm", maxNorm);
    this.#memoryOf = memoryOf;
    this.averages = chosen.kind === "adam" ? ["mean", "square"] : chosen.momentum > 0 ? ["velocity"] : [];
  }

  /**
   * The scalars of the step after `steps`: minus the step size; Adam's epsilon; and the most that a weight can move for
   * each unit of average gradient.
   */
  scalars(rate: number, steps: number): number[] {
    const options = this.#options;
    if (options.kind === "sgd") return [-rate, 0, rate];
    const correction = Math.sqrt(1 - options.beta2 ** (steps + 1));
    const size = (rate * correction) / (1 - options.beta1 ** (steps + 1));
    const epsilon = Math.max(options.epsilon * correction, TINY);
    return [-size, epsilon, size * Math.max(1, 1 / (epsilon + Math.sqrt(TINY)))];
  }

  /**
   * The scalar `norm` gets the length of all the gradients together, before clipping. The scalar `accepted` is set to 0
   * if the update could overflow. If it is 0, for that reason or from the start, no weight or average changes.
   */
  emit(ops: ProgramBuilder, updates: readonly ComponentUpdate[], scalars: View, norm: View, accepted: View): void {
    ops.map("copy", norm, 0);
    for (const { values } of updates.flatMap(({ parameters }) => parameters)) {
      ops.reduce("dot", norm, [values, values], { beta: 1 });
    }
    ops.map("sqrt", norm, norm);
    const clip = ops.scratch([], scalars.dtype);
    if (this.#maxNorm === undefined) ops.map("copy", clip, 1);
    else ops.map("div", clip, this.#maxNorm, ops.map("max", clip, norm, this.#maxNorm));
    this.#refuseOverflow(ops, updates, scalars, ops.map("mul", ops.scratch([], scalars.dtype), norm, clip), accepted);

    const options = this.#options;
    const gated = (value: View | number, neutral: number) =>
      ops.map("where", ops.scratch([], scalars.dtype), accepted, value, neutral);
    const gate: Gate = {
      accepted,
      clip: gated(clip, 0),
      rate: gated(select(scalars, 0, 0), 0),
      epsilon: select(scalars, 0, 1),
      tiny: gated(TINY, 0),
      decays: (options.kind === "sgd" ? [options.momentum] : [options.beta1, options.beta2]).map((it) => gated(it, 1)),
    };
    for (const update of updates) this.#updateComponent(ops, update, gate);
  }

  /** Tests an upper bound on the update. Computing the update itself would already have changed the averages. */
  #refuseOverflow(
    ops: ProgramBuilder,
    updates: readonly ComponentUpdate[],
    scalars: View,
    clippedNorm: View,
    accepted: View,
  ): void {
    const length = ops.map("copy", ops.scratch([], scalars.dtype), 0);
    for (const { settings, parameters } of updates) {
      const alpha = (2 * settings.l2Regularize) ** 2;
      for (const update of parameters) {
        if (alpha > 0) ops.reduce("dot", length, [update.parameter, update.parameter], { alpha, beta: 1 });
        const [average] = this.#averagesOf(update);
        if (average) ops.reduce("dot", length, [average, average], { beta: 1 });
      }
    }
    ops.map("add", length, ops.map("sqrt", length, length), clippedNorm);
    const factor = updates.reduce((most, { settings }) => Math.max(most, Math.abs(settings.learningRateFactor)), 0);
    const change = ops.map("mul", ops.scratch([], scalars.dtype), select(scalars, 0, 2), factor);
    ops.map("mul", change, change, length);
    ops.map("mul", accepted, accepted, ops.map("less", length, length, MAX_LENGTH));
    ops.map("mul", accepted, accepted, ops.map("less", change, change, MAX_CHANGE));
  }

  #updateComponent(ops: ProgramBuilder, { settings, parameters }: ComponentUpdate, gate: Gate): void {
    const { learningRateFactor, l2Regularize, maxChange } = settings;
    const rate = ops.map("mul", ops.scratch([], gate.rate.dtype), gate.rate, learningRateFactor);
    // Plain SGD clips by its rate, which saves a pass and keeps the embedding's gradient sparse.
    const isPlain = l2Regularize === 0 && this.#averagesOf(parameters[0]).length === 0;
    if (isPlain) ops.map("mul", rate, rate, gate.clip);
    const directions = parameters.map((update): Gradient => {
      ops.map("where", update.values, gate.accepted, update.values, 0);
      return isPlain ? update : { values: this.#direction(ops, update, l2Regularize, gate) };
    });

    if (maxChange > 0) {
      const length = ops.map("copy", ops.scratch([], gate.rate.dtype), 0);
      for (const { values } of directions) ops.reduce("dot", length, [values, values], { beta: 1 });
      ops.map("sqrt", length, ops.map("min", length, length, MAX_FLOAT));
      ops.map("abs", length, ops.map("mul", length, length, rate));
      ops.map("mul", rate, rate, ops.map("div", length, maxChange, ops.map("max", length, length, maxChange)));
    }
    directions.forEach(({ values, spread }, i) => {
      const { parameter } = parameters[i];
      if (spread) spreadInto(ops, parameter, { values: ops.map("mul", values, values, rate), spread }, 1);
      else ops.map("mulAdd", parameter, values, rate, parameter);
    });
  }

  /** Updates the averages, and gives what the rate multiplies. */
  #direction(ops: ProgramBuilder, update: Update, l2Regularize: number, gate: Gate): View {
    const options = this.#options;
    const { parameter, values, spread } = update;
    const gradient = spread ? spreadInto(ops, ops.scratch(parameter.shape), { values, spread }, 0) : values;
    const [average, square] = this.#averagesOf(update).map((it, i) =>
      ops.map("mulAdd", it, it, gate.decays[i], gate.tiny),
    );
    if (options.kind === "sgd" && l2Regularize === 0) return ops.map("mulAdd", average, gradient, gate.clip, average);

    if (this.#maxNorm !== undefined) ops.map("mul", gradient, gradient, gate.clip);
    if (l2Regularize > 0) {
      ops.map(
        "mulAdd",
        gradient,
        parameter,
        ops.map("mul", ops.scratch([], gate.rate.dtype), gate.accepted, 2 * l2Regularize),
        gradient,
      );
    }
    if (options.kind === "sgd") return average ? ops.accumulate(average, gradient) : gradient;
    ops.accumulate(average, gradient, 1 - options.beta1);
    ops.accumulate(square, ops.map("mul", gradient, gradient, gradient), 1 - options.beta2);
    ops.map("add", gradient, ops.map("sqrt", gradient, square), gate.epsilon);
    return ops.map("div", gradient, average, gradient);
  }

  #averagesOf({ name, parameter }: Update): View[] {
    return this.averages.map((kind) => this.#memoryOf(`${kind} of ${name}`, parameter));
  }
}

function spreadInto(ops: ProgramBuilder, out: View, { values, spread }: Required<Gradient>, beta: number): View {
  ops.emit({ kind: "addRowsMulti", out, sources: [values], ...spread, alpha: 1, beta });
  return out;
}

function withDefaults(options: OptimizerOptions): Required<OptimizerOptions> {
  if (options?.kind === "sgd") {
    const { momentum = 0 } = checkOptions("sgd", options, ["kind", "momentum"]);
    return { kind: "sgd", momentum: checkFraction("momentum", momentum) };
  }
  if (options?.kind !== "adam") {
    throw new ArgumentError(`optimizer must be { kind: "sgd" } or { kind: "adam" }, not ${describe(options)}`);
  }
  const names = ["kind", "beta1", "beta2", "epsilon"] as const;
  const { beta1 = 0.9, beta2 = 0.999, epsilon = 1e-8 } = checkOptions("adam", options, names);
  return {
    kind: "adam",
    beta1: checkFraction("beta1", beta1),
    beta2: checkFraction("beta2", beta2),
    epsilon: checkPositive("epsilon", epsilon),
  };
}
