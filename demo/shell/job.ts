/**
 * The one way in which pages compute. A job runs a task in a worker of its own, and shows its status.
 * Tasks keep nothing that they cannot make again, so to cancel one is simply to end its worker. That is
 * immediate, even in the middle of a long call into WebAssembly.
 */

import type { Call, InputOf, ProgressOf, Reply, ResultOf, TaskName } from "../worker/protocol.js";
import { type State, Status } from "./status.js";

export interface JobOptions<Name extends TaskName> {
  /** Becomes the status line. */
  readonly status: HTMLElement;
  /** Shown by the first result, and greyed after a run that gave none. */
  readonly results?: HTMLElement;
  /** The status while it runs. */
  readonly running: string;
  /** Whether each run gets a new worker, as code that may leave anything behind needs. */
  readonly freshWorker?: boolean;
  readonly onProgress?: (progress: ProgressOf<Name>) => void;
  /** Shows the result. Gives the final status, or nothing if more input is on its way. */
  readonly onResult: (result: ResultOf<Name>) => string | undefined;
  /** Called when a run is cancelled or fails. `line` is that of the fault, if it is in a text. */
  readonly onStop?: (message: string, line?: number) => void;
}

export class Job<Name extends TaskName> {
  readonly #task: Name;
  readonly #options: JobOptions<Name>;
  readonly #status: Status;
  #worker: Worker | undefined;
  #running = false;
  #waiting: Call<Name> | undefined;
  /** Whether this run has shown any result. */
  #fresh = false;

  constructor(task: Name, options: JobOptions<Name>) {
    this.#task = task;
    this.#options = options;
    this.#status = new Status(options.status, () => this.stop("cancelled", "Cancelled."));
  }

  /** Cancels any run that is under way, and starts this one. */
  start(input: InputOf<Name>): void {
    this.#abandon();
    this.#send({ task: this.#task, input });
  }

  /** For short tasks whose input keeps changing: lets any run finish, and then takes the newest input. */
  update(input: InputOf<Name>): void {
    const call = { task: this.#task, input };
    if (this.#running) this.#waiting = call;
    else this.#send(call);
  }

  /** Cancels any run, and shows as running while the page gathers the input for the next. */
  wait(message: string): void {
    this.#abandon();
    this.#status.show("running", message);
  }

  /** Cancels any run, and says why. */
  stop(state: "cancelled" | "failed", message: string): void {
    this.#fresh &&= this.#running;
    this.#abandon();
    this.#settle(state, message);
  }

  #send(call: Call<Name>): void {
    this.#running = true;
    this.#waiting = undefined;
    this.#fresh = false;
    this.#status.show("running", this.#options.running);
    this.#worker ??= this.#startWorker();
    this.#worker.postMessage(call);
  }

  #startWorker(): Worker {
    const worker = new Worker(new URL("../worker/main.ts", import.meta.url), { type: "module" });
    worker.onmessage = ({ data }) => worker === this.#worker && this.#receive(data);
    worker.onerror = ({ message }) => {
      if (worker === this.#worker) this.stop("failed", `The worker stopped: ${message ?? "it did not load"}`);
    };
    return worker;
  }

  #receive(reply: Reply<ProgressOf<Name>, ResultOf<Name>>): void {
    if (reply.kind === "error") {
      this.#settle("failed", reply.message, reply.line);
      return;
    }
    const { results, onProgress, onResult } = this.#options;
    this.#fresh = true;
    results?.removeAttribute("hidden");
    results?.classList.remove("stale");
    if (reply.kind === "result") {
      this.#settle("done", onResult(reply.result));
    } else {
      this.#status.showProgress(reply.part);
      onProgress?.(reply.progress);
    }
  }

  #settle(state: State, message: string | undefined, line?: number): void {
    this.#running = false;
    if (this.#waiting) {
      this.#send(this.#waiting);
    } else if (message !== undefined) {
      if (state !== "done") this.#options.onStop?.(message, line);
      this.#status.show(state, message);
      this.#options.results?.classList.toggle("stale", !this.#fresh);
    }
  }

  #abandon(): void {
    this.#waiting = undefined;
    if (!this.#running && !this.#options.freshWorker) return;
    this.#worker?.terminate();
    this.#worker = undefined;
    this.#running = false;
  }
}
