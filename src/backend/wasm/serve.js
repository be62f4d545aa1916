// What a worker runs. This file and the two worker entries are plain JavaScript, because a worker is
// loaded by the platform itself, also when everything else runs from its TypeScript sources.

/**
 * Computes a share of each launch that the calling thread hands out, until the pool stops.
 *
 * @param {import("./pool.js").WorkerSetup} setup
 * @param {() => void} reportReady
 */
export function serve({ module, memory, workspace, failed }, reportReady) {
  const { exports } = new WebAssembly.Instance(module, {
    env: { memory },
    host: { checkWorkers() {}, refuseIndex() {}, refuseMatrix() {} },
  });
  const help = /** @type {(workspace: number) => number} */ (exports.help);
  reportReady();
  try {
    while (help(workspace));
  } catch (error) {
    Atomics.store(new Int32Array(memory.buffer, failed, 1), 0, 1);
    throw error;
  }
}
