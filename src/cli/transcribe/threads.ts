/** Starts the transcribers: one on this thread, or as many on workers as the cores and the memory allow. */

import { freemem, totalmem } from "node:os";
import { Worker } from "node:worker_threads";
import { ArgumentError } from "../../base/errors.js";
import { freeAddressSpace } from "../../node/limits.js";
import { enableRelaxedSimd } from "../../node/relaxed-simd.js";
import type { Session } from "../session.js";
import { type LoadedTranscriber, loadTranscriber, type Transcriber, type TranscriberSetup } from "./transcriber.js";
import type { Reply, Request } from "./worker.js";

/** A search takes memory as it runs, beyond what loading took. */
const MEMORY_MARGIN = 2;

/** Resolves when the first is ready. The others are still loading, and one that fails gives undefined. */
export async function startTranscribers(
  setup: TranscriberSetup,
  threads: number,
  session: Session,
): Promise<Promise<Transcriber | undefined>[]> {
  enableRelaxedSimd();
  // Each worker holds the model, so the first shows how many more there is room for.
  const [usedBefore, spaceBefore] = [process.memoryUsage.rss(), freeAddressSpace()];
  const first = await (threads === 1 ? loadTranscriber(setup) : startWorker(setup, session));
  for (const warning of first.warnings) session.warn(warning);
  if (threads === 1) return [Promise.resolve(first)];
  const [used, space] = [process.memoryUsage.rss(), freeAddressSpace()];
  const room = Math.min(
    freeMemory(used) / Math.max(1, used - usedBefore),
    space === Infinity ? Infinity : space / Math.max(1, spaceBefore - space),
  );
  const count = Math.min(threads, 1 + Math.floor(room / MEMORY_MARGIN));
  if (count < threads)
    session.warn(`There is memory for only ${count} of ${threads} threads, since each holds the model`);
  session.note(`Worker threads: ${count}`);
  const goOnWithout = (error: Error) => void session.warn(`Going on with one thread fewer: ${error.message}`);
  const others = Array.from({ length: count - 1 }, () => startWorker(setup, session).catch(goOnWithout));
  return [Promise.resolve(first), ...others];
}

/** Within the limit of a container or a cluster job, if there is one. */
function freeMemory(used: number): number {
  // macOS does not count its caches as free.
  const free = process.platform === "darwin" ? totalmem() / 2 : freemem();
  return Math.max(0, Math.min(free, (process.constrainedMemory() || Infinity) - used));
}

async function startWorker(setup: TranscriberSetup, session: Session): Promise<LoadedTranscriber> {
  const worker = new Worker(new URL("./transcribe-worker.js", import.meta.url), { workerData: setup, execArgv: [] });
  session.defer(() => worker.terminate());
  let settle: (reply: Reply | Error) => void = () => {};
  let crash: Error | undefined;
  worker.on("message", (reply) => settle(reply));
  worker.on("error", (error) => {
    crash = error;
    settle(error);
  });
  async function ask<Value>(request: Request): Promise<Value> {
    if (crash) throw crash;
    worker.postMessage(request);
    const reply = await new Promise<Reply | Error>((resolve) => (settle = resolve));
    if ("value" in reply) return reply.value as Value;
    throw "failure" in reply ? new ArgumentError(reply.failure) : reply;
  }
  return {
    warnings: await ask({ kind: "load" }),
    push: (piece, channel) => ask({ kind: "push", piece, channel }),
    end: () => ask({ kind: "end" }),
  };
}
