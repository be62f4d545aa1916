/** Clipping and the update, as the last ops of a step. What changes with time reaches them as scalars in memory. */

import { checkOptions } from "../base/checks.js";
import { describe } from "../base/describe.js";
import { ArgumentError } from "../base/errors.js";
import { select } from "../base/layout.js";
import type { ProgramBuilder } from "../ops/builder.js";
import type { View } from "../ops/view.js";
import type { Memory } from "../runtime/memory.js";
import { checkFraction, checkPositive } from "./checks.js";
import type { Variables } from "./variables.js";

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
  /** Present if `values` has only some of the parameter's rows: the gather that takes them to their places. */
  readonly spread?: { readonly starts: View; readonly entries: View };
}

export interface Update extends Gradient {
  readonly name: string;
  readonly parameter: View;
  /** Multiplies the learning rate. */
  readonly factor: number;
}

/** Added to decaying averages, so that those which get no gradient stop short of the slow subnormal numbers. */
const TINY = 1e-30;

export class Optimizer {
  readonly #memory: Memory;
  readonly #variables: Variables;
  readonly #options: Required<OptimizerOptions>;
  readonly #maxNorm: number | undefined;
  /** Minus the step size, and Adam's epsilon. */
  readonly #scalars = new Float32Array(2);
  readonly #scalarsView: View;

  constructor(memory: Memory, variables: Variables, options: OptimizerOptions, maxNorm: number | undefined) {
    this.#memory = memory;
    this.#variables = variables;
    this.#options = withDefaults(options);
    this.#maxNorm = maxNorm === undefined ? undefined : checkPositive("maxGradientNorm", maxNorm);
    this.#scalarsView = memory.upload(this.#scalars);
  }

  /** Readies the step that follows `steps` others. */
  setRate(rate: number, steps: number): void {
    const options = this.#options;
    this.#scalars[0] = -rate;
    if (options.kind === "adam") {
      const correction = Math.sqrt(1 - options.beta2 ** (steps + 1));
      this.#scalars[0] = (-rate * correction) / (1 - options.beta1 ** (steps + 1));
      this.#scalars[1] = options.epsilon * correction;
    }
    this.#memory.backend.write(this.#scalarsView.block, 0, this.#scalars);
  }

  /** The scalar `norm` gets the length of all the gradients together, before clipping. */
  emit(ops: ProgramBuilder, updates: readonly Update[], norm: View): void {
    ops.map("copy", norm, 0);
    for (const { values } of updates) ops.reduce("dot", norm, [values, values], { beta: 1 });
    ops.map("sqrt", norm, norm);
    const clip = ops.scratch([]);
    if (this.#maxNorm === undefined) ops.map("copy", clip, 1);
    else ops.map("div", clip, this.#maxNorm, ops.map("max", clip, norm, this.#maxNorm));
    for (const update of updates) this.#emitUpdate(ops, update, clip);
  }

  #emitUpdate(ops: ProgramBuilder, { name, parameter, factor, values, spread }: Update, clip: View): void {
    const options = this.#options;
    const rate = ops.map("mul", ops.scratch([]), select(this.#scalarsView, 0, 0), factor);
    const spreadInto = (out: View, beta: number) => {
      if (spread) ops.emit({ kind: "addRowsMulti", out, sources: [values], ...spread, alpha: 1, beta });
      return out;
    };
    if (options.kind === "sgd" && options.momentum === 0) {
      ops.map("mul", rate, rate, clip);
      if (spread) ops.map("mul", values, values, rate);
      else ops.map("mulAdd", parameter, values, rate, parameter);
      spreadInto(parameter, 1);
      return;
    }

    const gradient = spread ? spreadInto(ops.scratch(parameter.shape), 0) : values;
    const decayed = (part: string, decay: number) => {
      const average = this.#variables.slot(`${part} of ${name}`, parameter.shape);
      return ops.map("mulAdd", average, average, decay, TINY);
    };
    if (options.kind === "sgd") {
      const velocity = decayed("velocity", options.momentum);
      ops.map("mulAdd", parameter, ops.map("mulAdd", velocity, gradient, clip, velocity), rate, parameter);
      return;
    }
    ops.map("mul", gradient, gradient, clip);
    const mean = ops.accumulate(decayed("mean", options.beta1), gradient, 1 - options.beta1);
    ops.map("mul", gradient, gradient, gradient);
    const square = ops.accumulate(decayed("square", options.beta2), gradient, 1 - options.beta2);
    ops.map("add", gradient, ops.map("sqrt", gradient, square), select(this.#scalarsView, 0, 1));
    ops.map("mulAdd", parameter, ops.map("div", gradient, mean, gradient), rate, parameter);
  }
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
