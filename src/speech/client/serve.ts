/** The worker's side of a `SpeechClient`: it holds the model, and does the jobs. */

import { StridewiseError } from "../../base/errors.js";
import type { ModelSource } from "../model/open.js";
import type { LoadOptions } from "../model/transfer.js";
import type { SpeechModel } from "../recognizer/speech-model.js";
import { Inbox } from "./inbox.js";
import type { Heard } from "./listening.js";
import { ModelCache } from "./model-cache.js";
import { type Control, type Job, sendError } from "./protocol.js";

type Load = (source: ModelSource, options: LoadOptions) => Promise<SpeechModel>;
type JobOf<Kind> = Extract<Job, { kind: Kind }>;

interface Context {
  readonly signal: AbortSignal;
  update(update: unknown): void;
}

/** Gives the worker's handler of messages. The first job loads the model, and the others wait for that. */
export function serveClient(load: Load): (event: MessageEvent<Job>) => Promise<void> {
  let model: Promise<SpeechModel>;

  async function run(job: Job, context: Context): Promise<unknown> {
    if (job.kind === "listen") return listen(await model, job, context);
    const options = { ...job.options, signal: context.signal, onProgress: context.update };
    if (job.kind === "transcribe") return (await model).transcribe(job.recording, options);
    if (job.kind === "align") return (await model).align(job.recording, job.text, options);
    model = job.cache ? withCache(() => load(job.source, options)) : load(job.source, options);
    return { sampleRate: (await model).sampleRate };
  }

  return async ({ data: job, ports: [port] }) => {
    const cancelled = new AbortController();
    port.onmessage = (_: MessageEvent<Control>) => cancelled.abort();
    const context = { signal: cancelled.signal, update: (update: unknown) => port.postMessage({ update }) };
    port.postMessage(
      await run(job, context).then(
        (result) => ({ result }),
        (error) => ({ error: sendError(error) }),
      ),
    );
  };
}

/** Nothing else runs in this worker, so its `fetch` can be replaced. */
async function withCache(load: () => Promise<SpeechModel>): Promise<SpeechModel> {
  const cache = await ModelCache.open(fetch.bind(globalThis));
  if (!cache) return load();
  globalThis.fetch = (url, init) => cache.fetch(String(url), init);
  try {
    const model = await load();
    await cache.keep();
    return model;
  } catch (error) {
    if (error instanceof StridewiseError) await cache.discard();
    throw error;
  }
}

/** The audio waits in its port until this starts, so words that were spoken while the model loaded are heard. */
async function listen(model: SpeechModel, job: JobOf<"listen">, { signal, update }: Context): Promise<void> {
  const pieces = new Inbox<Float32Array | null>();
  job.audio.onmessage = ({ data }) => pieces.put(data);
  signal.addEventListener("abort", () => pieces.put(null));
  const recognizer = model.recognizer({ ...job.options, sampleRate: job.sampleRate, sampleScale: "unit" });
  let shown = "";
  const tell = (heard: Heard) => {
    shown = heard.isFinal ? "" : heard.text;
    update(heard);
  };
  try {
    for (let ended = false; !ended && !signal.aborted; ) {
      const samples = await pieces.take();
      ended = samples === null;
      for (const utterance of samples ? recognizer.push(samples) : recognizer.end())
        tell({ ...utterance, isFinal: true });
      const partial = recognizer.partial() ?? NOTHING;
      if (partial.text !== shown) tell({ ...partial, isFinal: false });
    }
  } finally {
    recognizer.dispose();
    job.audio.close();
  }
}

/** Takes back a partial result that came to nothing. */
const NOTHING = { text: "", start: 0, end: 0, words: [] };
