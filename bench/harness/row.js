// A row is `{ name, measure(context) }`, and gives a list of figures. It runs the same in Node and in a page.

import { createEngine } from "stridewise";
import { race } from "./race.js";

/** Thrown by a row that lacks something. The message says how to get it. */
export class Skip extends Error {}

/**
 * Never rejects: a row that is skipped or fails says so in its result, and the next one runs.
 *
 * @param row
 * @param {object} platform What the host adds to the row's context.
 * @param {boolean} [platform.quick]
 * @param {"node20" | "node" | "chromium"} platform.runtime Targets depend on it. "node" is any later version.
 * @param {() => Promise<object[]>} platform.peers The other WebAssembly libraries that run here.
 * @param {() => { ask(message: object): Promise<unknown>, terminate(): void }} platform.startLoopWorker
 * @param {(path: string) => Promise<Uint8Array>} [platform.readModels] Reads a file of the models' folder, if there is one.
 */
export async function measureRow({ name, measure }, platform) {
  const cleanUps = [];
  const context = {
    ...platform,
    race: (contestants, options) => race(contestants, { quick: platform.quick, ...options }),
    defer: (cleanUp) => cleanUps.push(cleanUp),
    /** An engine that lasts as long as the row. It never falls back to something else than was asked for. */
    async engine({ backend = "wasm", threads = 1 } = {}) {
      const engine = await createEngine({ backend, threads });
      cleanUps.push(() => engine.dispose());
      if (threads > engine.info.threads) throw new Skip(engine.info.reasons.join(" "));
      return engine;
    },
  };
  const start = performance.now();
  const outcome = await measure(context).then(
    (figures) => ({ figures }),
    (error) => (error instanceof Skip ? { skipped: error.message } : { failed: error.message }),
  );
  for (const cleanUp of cleanUps.reverse()) await cleanUp();
  return { name, ...outcome, seconds: (performance.now() - start) / 1000 };
}

/** Which build of the kernels an engine gets here. */
export async function kernelsInUse() {
  const engine = await createEngine({ backend: "wasm" });
  engine.dispose();
  return engine.info.kernels;
}
