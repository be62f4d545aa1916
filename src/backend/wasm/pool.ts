/**
 * The host's side of threads: starting workers, noticing that one has failed, and stopping them.
 * Work itself is handed out inside the kernels, in assembly/kernels/threads.ts.
 *
 * The calling thread gets no events while it runs kernels. So a worker that traps sets a flag in shared memory,
 * and one that is killed or stuck is noticed by a deadline.
 */

import { ArgumentError, BackendError, LinearAlgebraError } from "../../base/errors.js";
import type { Executor } from "./backend.js";
import { workspaceOf } from "./heap.js";
import { instantiateKernels, type Kernels } from "./module.js";
import { Control } from "./protocol.js";

/** What a worker is sent, once. */
export interface WorkerSetup {
  readonly module: WebAssembly.Module;
  readonly memory: WebAssembly.Memory;
  readonly workspace: number;
  /** The address of the word to set on failure. */
  readonly failed: number;
}

export interface RunningWorker {
  terminate(): void;
}

/** Resolves once the worker is serving. If it ends later, for any reason, `onEnd` is told. */
export type StartWorker = (setup: WorkerSetup, onEnd: (cause: unknown) => void) => Promise<RunningWorker>;

/** How long the caller waits for a range of items, which normally takes milliseconds. */
const DEADLINE_MS = 60_000;

/** A longer gap between two checks means that the process was suspended, its workers with it. */
const LONGEST_GAP_MS = 100;

const NAP_MS = 0.05;

export class ThreadPool implements Executor {
  readonly #control: Int32Array;
  readonly #deadlineMs: number;
  readonly #workers: RunningWorker[] = [];
  readonly #maySleep: boolean;
  readonly #kernels: Kernels;
  #failure: BackendError | undefined;
  #waitedMs = 0;
  #lastCheck = 0;

  private constructor(module: WebAssembly.Module, memory: WebAssembly.Memory, deadlineMs: number) {
    this.#control = new Int32Array(memory.buffer, 0, Control.Failed / 4 + 1);
    this.#kernels = instantiateKernels(module, memory, (round) => this.#checkWorkers(round));
    this.#deadlineMs = deadlineMs;
    this.#maySleep = maySleep(this.#control);
  }

  /** `threads` counts the caller. */
  static async start(
    module: WebAssembly.Module,
    memory: WebAssembly.Memory,
    threads: number,
    startWorker: StartWorker,
    deadlineMs = DEADLINE_MS,
  ): Promise<ThreadPool> {
    const pool = new ThreadPool(module, memory, deadlineMs);
    const starts = Array.from({ length: threads - 1 }, async (_, i) => {
      const setup = { module, memory, workspace: workspaceOf(i + 1), failed: Control.Failed };
      pool.#workers.push(await startWorker(setup, (cause) => pool.#fail(`A worker ended: ${cause}`, cause)));
    });
    for (const start of await Promise.allSettled(starts)) {
      if (start.status === "rejected") throw pool.#fail(`A worker did not start: ${start.reason}`, start.reason);
    }
    return pool;
  }

  run(address: number, bytes: number): void {
    // A worker that missed its deadline may still be writing, so it is not safe to go on, even on one thread.
    if (this.#failure) throw this.#failure;
    try {
      this.#kernels.run(address, bytes);
    } catch (cause) {
      // This is a kernel refusing an index or a matrix. No worker is busy then, so the pool is unharmed.
      if (cause instanceof ArgumentError || cause instanceof LinearAlgebraError) throw cause;
      throw this.#fail(`A kernel failed: ${cause}`, cause);
    }
  }

  stop(): void {
    Atomics.store(this.#control, Control.Unclaimed / 4, -1);
    Atomics.notify(this.#control, Control.Unclaimed / 4);
    for (const worker of this.#workers.splice(0)) worker.terminate();
  }

  /** Returns the first failure, which is the one that explains the others. */
  #fail(message: string, cause?: unknown): BackendError {
    this.#failure ??= new BackendError(message, { cause });
    this.stop();
    return this.#failure;
  }

  #checkWorkers(round: number): void {
    if (Atomics.load(this.#control, Control.Failed / 4) !== 0) throw this.#fail("A worker failed inside a kernel");
    const now = performance.now();
    this.#waitedMs = round === 0 ? 0 : this.#waitedMs + Math.min(now - this.#lastCheck, LONGEST_GAP_MS);
    this.#lastCheck = now;
    if (this.#waitedMs > this.#deadlineMs) throw this.#fail(`A worker has not answered for ${this.#deadlineMs} ms`);
    // On a busy machine, the worker may be waiting for this very core.
    if (this.#maySleep && round > 0) Atomics.wait(this.#control, Control.Failed / 4, 0, NAP_MS);
  }
}

/** False on a browser's main thread. */
function maySleep(control: Int32Array): boolean {
  try {
    return Atomics.wait(control, Control.Failed / 4, 1, 0) === "not-equal";
  } catch {
    return false;
  }
}
