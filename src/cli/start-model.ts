import { Model } from "../nnet/runtime/model.js";
import type { ModelOptions } from "../nnet/runtime/options.js";
import type { Engine } from "../tensor/engine.js";
import { type ENGINE_FLAGS, startEngine } from "./engine.js";
import type { FlagValues } from "./flags.js";
import { readModel } from "./model.js";
import type { Session } from "./session.js";

/** Reads the model while the engine starts. Nothing else holds the file, so in int8 its floats are freed. */
export async function startModel(
  name: string,
  flags: FlagValues<typeof ENGINE_FLAGS> & ModelOptions,
  session: Session,
): Promise<{ engine: Engine; model: Model }> {
  const [engine, file] = await Promise.all([startEngine(flags, session), readModel(name, session)]);
  return { engine, model: new Model(engine, file, { precision: flags.precision }) };
}
