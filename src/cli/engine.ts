/** The engine, for the subcommands that compute. */

import { createEngine } from "../entries/index-node.js";
import { MAX_THREADS } from "../entries/shared/options.js";
import { availableCores } from "../node/limits.js";
import { enableRelaxedSimd } from "../node/relaxed-simd.js";
import type { Engine } from "../tensor/engine.js";
import { choiceFlag, type FlagValues, integerFlag } from "./flags.js";
import type { Session } from "./session.js";
import { optimiseOnlyHotCode } from "./v8-flags.js";

export const ENGINE_FLAGS = {
  backend: choiceFlag(
    "what to compute with (default: wasm if it can run, else js)",
    ["wasm", "js", "webgpu"],
    undefined,
  ),
  threads: integerFlag(
    "threads of the wasm backend, at most one for each core; results do not depend on it",
    Math.min(availableCores(), MAX_THREADS),
    { min: 1, max: MAX_THREADS },
  ),
};

export const PRECISION_FLAG = choiceFlag(
  "int8 is faster, and changes the output a little (default: float32, unless the model was saved as int8)",
  ["float32", "int8"],
  undefined,
);

/** The engine lasts until the subcommand ends. */
export async function startEngine(
  { backend, threads }: FlagValues<typeof ENGINE_FLAGS>,
  session: Session,
): Promise<Engine> {
  enableRelaxedSimd();
  if (threads >= availableCores()) optimiseOnlyHotCode();
  const engine = await createEngine({ backend, threads });
  session.defer(() => engine.dispose());
  session.note(`Computing with ${JSON.stringify(engine.info)}`);
  return engine;
}
