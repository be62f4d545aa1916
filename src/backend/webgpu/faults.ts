import { BackendError, OutOfMemoryError, type StridewiseError } from "../../base/errors.js";

const FILTERS = ["validation", "internal", "out-of-memory"] as const;

/**
 * WebGPU reports a failure late, and meanwhile drops the whole submission that it touched. No tensor can be trusted
 * after that, so the first fault is kept, and thrown by every later call.
 */
export class Faults {
  readonly #device: GPUDevice;
  #fault: StridewiseError | undefined;
  #reports: Promise<void> = Promise.resolve();

  constructor(device: GPUDevice) {
    this.#device = device;
    device.lost.then(({ reason, message }) => {
      this.#fault ??= new BackendError(`The WebGPU device was lost (${message || reason}). Create a new engine`);
    });
  }

  check(): void {
    if (this.#fault) throw this.#fault;
  }

  /** Makes calls on the device inside error scopes, which leave the errors of its other users alone. */
  watch<Result>(calls: () => Result): Result {
    for (const filter of FILTERS) this.#device.pushErrorScope(filter);
    try {
      return calls();
    } finally {
      // Lack of memory comes first, since it is the cause of any validation errors that come with it.
      const reports = FILTERS.toReversed().map((filter) =>
        this.#device.popErrorScope().then(
          (error) => error && faultOf(filter, error),
          (cause) => faultOf("internal", cause),
        ),
      );
      this.#reports = Promise.all([this.#reports, ...reports]).then(([, ...faults]) => {
        this.#fault ??= faults.find((fault) => fault !== null);
      });
    }
  }

  /** Waits for `work` and for the reports on all calls so far. Rejects if anything has failed. */
  async confirm(work: Promise<unknown>): Promise<void> {
    const [outcome] = await Promise.allSettled([work, this.#reports]);
    this.check();
    if (outcome.status === "fulfilled") return;
    // A loss can fail the work before it is announced.
    throw new BackendError("The WebGPU device was lost, or could not be read. Create a new engine", {
      cause: outcome.reason,
    });
  }
}

function faultOf(filter: GPUErrorFilter, cause: { readonly message: string }): StridewiseError {
  const details = `so the engine's contents are lost. Create a new engine. The device said: ${cause.message.trim()}`;
  return filter === "out-of-memory"
    ? new OutOfMemoryError(`The WebGPU device ran out of memory, ${details}`, { cause })
    : new BackendError(`A WebGPU call failed, ${details}`, { cause });
}
