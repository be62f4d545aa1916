import { type BackendInfo, createEngine } from "stridewise";

/** What to ask for. Without cross-origin isolation an engine runs on one thread, and its `info` says why. */
export const THREADS = Math.min(8, navigator.hardwareConcurrency);

/** What this browser gives an engine. */
export async function probe(_: undefined): Promise<BackendInfo> {
  using engine = await createEngine({ threads: THREADS });
  return engine.info;
}
