import { describe } from "../base/describe.js";
import { ArgumentError } from "../base/errors.js";

/** How long a loop may keep the thread before timers, input and painting get a turn. */
const SLICE_MS = 30;

/** Gives a function to await between the steps of a long loop. It throws the signal's reason once that is aborted. */
export function pacer(signal: AbortSignal | undefined): () => Promise<void> {
  if (signal !== undefined && typeof signal?.throwIfAborted !== "function") {
    throw new ArgumentError(`signal must be an AbortSignal, not ${describe(signal)}`);
  }
  let sliceStart = performance.now();
  return async () => {
    if (performance.now() - sliceStart >= SLICE_MS) {
      await nextTask();
      sliceStart = performance.now();
    }
    signal?.throwIfAborted();
  };
}

/** By a message, because a page in the background gets only one timer a second. */
function nextTask(): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.addEventListener("message", () => {
      port1.close();
      resolve();
    });
    port1.start();
    port2.postMessage(undefined);
  });
}
