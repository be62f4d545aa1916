/** The worker's side of a `SpeechClient`: it holds the model, and does the jobs. */

import { FormatError } from "../../base/errors.js";
import type { ModelSource } from "../model/open.js";
import type { LoadOptions } from "../model/transfer.js";
import type { Recognizer } from "../recognizer/recognizer.js";
import type { SpeechModel } from "../recognizer/speech-model.js";
import type { SpeakerModel } from "../speaker/extractor.js";
import { Inbox } from "./inbox.js";
import type { Heard } from "./listening.js";
import { ModelCache } from "./model-cache.js";
import { type Job, sendError } from "./protocol.js";

/** These load onto one engine. */
export interface Loaders {
  speech(source: ModelSource, options: LoadOptions): Promise<SpeechModel>;
  speaker(source: ModelSource, options: Pick<LoadOptions, "signal">): Promise<SpeakerModel>;
}

interface Models {
  readonly model: SpeechModel;
  readonly speakerModel?: SpeakerModel;
}

type JobOf<Kind> = Extract<Job, { kind: Kind }>;

interface Context {
  readonly signal: AbortSignal;
  update(update: unknown): void;
}

/** Gives the worker's handler of messages. The first job loads the models, and the others wait for that, in order. */
export function serveClient(start: () => Promise<Loaders>): (event: MessageEvent<Job>) => Promise<void> {
  let models: Promise<Models>;
  const recognizers = new Map<number, Recognizer>();

  async function load(job: JobOf<"load">, { signal, update }: Context): Promise<Models> {
    const { source, speakerSource, options } = job;
    const { speech, speaker } = await start();
    const cache = job.cache ? await ModelCache.open(fetch.bind(globalThis)) : undefined;
    const model = await through(cache, () => speech(source, { ...options, signal, onProgress: update }));
    if (speakerSource === undefined) return { model };
    return { model, speakerModel: await through(cache, () => speaker(speakerSource, { signal })) };
  }

  async function run(job: Job, context: Context): Promise<unknown> {
    if (job.kind === "load") models = load(job, context);
    const { model, speakerModel } = await models;
    switch (job.kind) {
      case "load":
        return { sampleRate: model.sampleRate, warnings: model.warnings };
      case "transcribe":
        return model.transcribe(job.recording, {
          speakerModel,
          ...job.options,
          signal: context.signal,
          onProgress: (progress) => context.update({ progress }),
          onUtterance: (utterance) => context.update({ utterance }),
        });
      case "align":
        return model.align(job.recording, job.text, {
          ...job.options,
          signal: context.signal,
          onProgress: context.update,
        });
      case "listen": {
        const { id, audio, sampleRate, options } = job;
        const recognizer = model.recognizer({ speakerModel, ...options, sampleRate, sampleScale: "unit" });
        recognizers.set(id, recognizer);
        return listen(recognizer, audio, context).finally(() => recognizers.delete(id));
      }
      case "hints":
        return recognizers.get(job.id)?.setHints(job.hints);
    }
  }

  return async ({ data: job, ports: [port] }) => {
    const cancelled = new AbortController();
    port.onmessage = () => cancelled.abort();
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
async function through<Model>(cache: ModelCache | undefined, load: () => Promise<Model>): Promise<Model> {
  if (!cache) return load();
  globalThis.fetch = (url, init) => cache.fetch(String(url), init);
  try {
    return await load();
  } catch (error) {
    if (error instanceof FormatError) await cache.discard();
    throw error;
  } finally {
    await cache.keep();
  }
}

/** The audio waits in its port until this starts, so words that were spoken while the model loaded are heard. */
async function listen(recognizer: Recognizer, audio: MessagePort, { signal, update }: Context): Promise<void> {
  const pieces = new Inbox<Float32Array | null>();
  audio.onmessage = ({ data }) => pieces.put(data);
  signal.addEventListener("abort", () => pieces.put(null));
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
    audio.close();
  }
}

/** Takes back a partial result that came to nothing. */
const NOTHING = { text: "", start: 0, end: 0, words: [] };
