import { checkFinite, checkFlag } from "../../base/checks.js";
import { ArgumentError, ShapeError } from "../../base/errors.js";
import type { View } from "../../ops/view.js";
import { ComponentEmitter } from "../compiler/computation/emitter.js";
import type { ScoreOptions } from "./options.js";
import type { Runner } from "./runner/runner.js";

/** Turns rows of network output into the scores that were asked for, in place. */
export type Scorer = (rows: View) => void;

/** `priors` is absent for a raw model. It is empty for a chain model, whose output needs none, as in Kaldi. */
export function createScorer(
  runner: Runner,
  priors: Float32Array | undefined,
  dim: number,
  options: ScoreOptions,
): Scorer {
  const usePriors = checkFlag("usePriors", options.usePriors);
  const scale = checkFinite("acousticScale", options.acousticScale ?? 1);
  const applyExp = checkFlag("applyExp", options.applyExp);
  if (usePriors && !priors) throw new ArgumentError("Priors were asked for, but a raw model has none: use a .mdl file");
  const divisors = usePriors && priors?.length ? priors : undefined;
  if (divisors && divisors.length !== dim) {
    throw new ShapeError(`The model has ${divisors.length} priors, but the output has ${dim} columns`);
  }

  return (rows) => {
    const ops = new ComponentEmitter();
    if (divisors) {
      const logs = ops.derived(divisors, "log", [dim], (inner, out) =>
        inner.map("log", out, inner.parameter(divisors)),
      );
      ops.map("sub", rows, rows, logs);
    }
    if (scale !== 1) ops.map("mul", rows, rows, scale);
    if (applyExp) ops.map("exp", rows, rows);
    for (const op of runner.weights.bind(ops.program)) runner.memory.backend.run(op);
  };
}
