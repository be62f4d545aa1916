/** A worker thread with an engine and a model of its own. It answers each request with one reply. */

import { parentPort, workerData } from "node:worker_threads";
import { StridewiseError } from "../../base/errors.js";
import type { Utterance } from "../../speech/recognizer/transcript.js";
import { type LoadedTranscriber, loadTranscriber } from "./transcriber.js";
import type { Piece } from "./wave-stream.js";

export type Request = { kind: "load" } | { kind: "push"; piece: Piece; channel?: number } | { kind: "end" };

/** The warnings of the model for "load", and otherwise utterances. */
type Answer = { value: readonly string[] | readonly Utterance[] };

/** An error loses its class between threads, so one of ours travels as its message. Any other ends the worker. */
export type Reply = Answer | { failure: string };

let transcriber: LoadedTranscriber;

async function answer(request: Request): Promise<Answer["value"]> {
  if (request.kind === "push") return transcriber.push(request.piece, request.channel);
  if (request.kind === "end") return transcriber.end();
  transcriber = await loadTranscriber(workerData);
  return transcriber.warnings;
}

parentPort?.on("message", async (request: Request) => {
  const reply: Reply = await answer(request).then(
    (value) => ({ value }),
    (error) => (error instanceof StridewiseError ? { failure: error.message } : Promise.reject(error)),
  );
  parentPort?.postMessage(reply);
});
