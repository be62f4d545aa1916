/** Starts the transcribers: one on this thread, or as many on workers as the cores and the memory allow. */

import { freemem, totalmem } from "node:os";
import { Worker } from "node:worker_threads";
import { ArgumentError } from "../../base/errors.js";
import { freeAddressSpace } from "../../node/limits.js";
import { enableRelaxedSimd } from "../../node/relaxed-simd.js";
import type { Session } from "../session.js";
import { keepYoungHeapSmall } from "../v8-flags.js";
import type { LoadedTranscriber, Transcriber, TranscriberSetup } from "./transcriber.js";
import type { Reply, Request } from "./worker.js";

/** A search takes memory as it runs, beyond what loading took. */
const MEMORY_MARGIN = 2;

/** More than a worker is ever likely to need: this much, and so many times the size of a model that may be compressed. */
const AMPLE = { bytes: 2 ** 28, perModelByte: 16 };

/** Resolves when the first is ready. The others may still be loading, and one that fails gives undefined. */
export async function startTranscribers(
  setup: TranscriberSetup,
  threads: number,
  modelBytes: number,
  session: Session,
): Promise<Promise<Transcriber | undefined>[]> {
  enableRelaxedSimd();
  keepYoungHeapSmall();
  const start = () => startWorker(setup, session);
  const [usedBefore, spaceBefore] = [process.memoryUsage.rss(), freeAddressSpace()];
  const isAmple =
    spaceBefore === Infinity && freeMemory(usedBefore) > threads * (AMPLE.bytes + AMPLE.perModelByte * modelBytes);
  const loading = threads === 1 ? (await import("./transcriber.js")).loadTranscriber(setup) : start();
  let others = isAmple ? Array.from({ length: threads - 1 }, start) : [];
  // If the model is at fault, the first one's error says it all.
  void Promise.allSettled(others);
  const first = await loading;
  for (const warning of first.warnings) session.warn(warning);
  if (threads === 1) return [Promise.resolve(first)];

  if (!isAmple) others = Array.from({ length: Math.min(threads - 1, roomForMore(usedBefore, spaceBefore)) }, start);
  const count = 1 + others.length;
  if (count < threads)
    session.warn(`There is memory for only ${count} of ${threads} threads, since each holds the model`);
  session.note(`Worker threads: ${count}`);
  const goOnWithout = (error: Error) => void session.warn(`Going on with one thread fewer: ${error.message}`);
  return [Promise.resolve(first), ...others.map((other) => other.catch(goOnWithout))];
}

/** How many more workers fit, judging by what the first has taken of the memory and the address space. */
function roomForMore(usedBefore: number, spaceBefore: number): number {
  const [used, space] = [process.memoryUsage.rss(), freeAddressSpace()];
  const room = Math.min(
    freeMemory(used) / Math.max(1, used - usedBefore),
    space === Infinity ? Infinity : space / Math.max(1, spaceBefore - space),
  );
  return Math.floor(room / MEMORY_MARGIN);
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
