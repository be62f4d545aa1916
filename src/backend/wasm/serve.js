// What a worker runs. This file and the two worker entries are plain JavaScript, because a worker is
// loaded by the platform itself, also when everything else runs from its TypeScript sources.

import { importsOf } from "./imports.js";

/**
 * Computes a share of each launch that the calling thread hands out, until the pool stops.
 *
 * @param {import("./pool.js").WorkerSetup} setup
 * @param {() => void} reportReady
 */
export function serve({ module, memory, workspace, failed }, reportReady) {
  const host = { checkWorkers() {}, refuseIndex() {}, refuseMatrix() {} };
  /** @type {WebAssembly.Instance} */
  const { exports } = new WebAssembly.Instance(
    module,
    importsOf(memory, host, () => exports),
  );
  const help = /** @type {(workspace: number) => number} */ (exports.help);
  reportReady();
  try {
    while (help(workspace));
  } catch (error) {
    Atomics.store(new Int32Array(memory.buffer, failed, 1), 0, 1);
    throw error;
  }
}
