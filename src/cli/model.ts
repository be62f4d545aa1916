/** What the subcommands that run a network share. */

import { type ModelFile, readModelFile } from "../nnet/model/model-file.js";
import { parseInput } from "../node/files/input.js";
import { parseInputName } from "../node/files/specifier.js";
import type { Engine } from "../tensor/engine.js";
import { backendOf } from "../tensor/internal.js";
import type { Tensor } from "../tensor/tensor.js";
import { stringFlag } from "./flags.js";
import type { Session } from "./session.js";

export const MODEL_ARGUMENT =
  'an nnet3 model, raw or acoustic: a file, "-", or a command such as "nnet3-copy a.raw - |"';

export const OUTPUT_NODE_FLAG = stringFlag("the node whose values are wanted", "name", "output");

const OPTIMIZATIONS = [
  "allocate-from-other",
  "allow-left-merge",
  "allow-right-merge",
  "backprop-in-place",
  "consolidate-model-update",
  "convert-addition",
  "extend-matrices",
  "initialize-undefined",
  "max-deriv-time",
  "max-deriv-time-relative",
  "memory-compression-level",
  "min-deriv-time",
  "move-sizing-commands",
  "optimize",
  "optimize-row-ops",
  "propagate-in-place",
  "remove-assignments",
  "snip-row-ops",
  "split-row-ops",
];

/** Kaldi's flags for tuning and debugging its own compiler. They do not change results. */
export const KALDI_COMPILER_FLAGS = [
  "debug-computation",
  "computation.debug",
  ...OPTIMIZATIONS.map((name) => `optimization.${name}`),
];

export function readModel(name: string, { access }: Session): Promise<ModelFile> {
  return parseInput(parseInputName(name), access, (bytes) => readModelFile(bytes, { consume: true }));
}

/** A float32 tensor's values, which are not copied if the backend can lend them. Use them before the engine's next call. */
export async function valuesOf(engine: Engine, tensor: Tensor): Promise<Float32Array> {
  return (backendOf(engine).borrow ? tensor.borrow() : await tensor.read()) as Float32Array;
}

/** Gives a function that runs `compute` and reads its result, which is valid until the function is called again. */
export function createEvaluator(engine: Engine) {
  let result: Tensor | undefined;
  return async (compute: () => Tensor): Promise<{ data: Float32Array }> => {
    result?.dispose();
    result = engine.scope(compute);
    return { data: await valuesOf(engine, result) };
  };
}
