import { checkCallbacks } from "../../base/checks.js";
import { ArgumentError, FormatError, IoError } from "../../base/errors.js";
import type { Recording } from "../audio/samples.js";
import { filesOfDrop } from "../model/dropped.js";
import type { ModelSource } from "../model/open.js";
import type { LoadOptions } from "../model/transfer.js";
import type { RecognizerOptions } from "../recognizer/recognizer.js";
import type { AlignOptions, SpeechModel, TranscribeOptions } from "../recognizer/speech-model.js";
import type { Transcript } from "../recognizer/transcript.js";
import { Connection } from "./connection.js";
import type { Heard, Listening } from "./listening.js";
import { capture } from "./microphone.js";
import type { TranscribeUpdate } from "./protocol.js";

/** How a client loads its model. */
export interface SpeechClientOptions extends LoadOptions {
  /** Whether a model from a URL is kept in the browser's storage, and used again while it is current. Default true. */
  readonly cache?: boolean;
  /** One of Vosk's speaker models, which is loaded second. Each utterance with enough speech then gets a `speaker`. */
  readonly speakerModel?: ModelSource;
}

/** What to listen to, and the options of its recogniser. */
export interface ListenOptions
  extends Omit<RecognizerOptions, "sampleRate" | "sampleScale" | "channels" | "speakerModel"> {
  /** Sound to recognise in place of the default microphone. */
  readonly stream?: MediaStream;
}

/** A speech model in a Worker, so that the page never waits for it. Its methods can be called while it still loads. */
export class SpeechClient implements Disposable {
  /** Resolves once the model has loaded. If that fails, so does every other call, with the same error. */
  readonly ready: Promise<Pick<SpeechModel, "sampleRate" | "warnings">>;
  readonly #connection: Connection;
  readonly #worklet: URL;
  /** Resolves once the worker has been told what to load, which comes before any other job. */
  readonly #started: Promise<unknown>;
  #listenings = 0;

  /** `createSpeechClient` makes one. */
  constructor(worker: never);
  /** @internal */
  constructor(worker: Worker, worklet: URL, source: ModelSource, options?: SpeechClientOptions);
  constructor(worker: Worker, worklet?: URL, source?: ModelSource, settings: SpeechClientOptions = {}) {
    const { cache = true, speakerModel, onProgress, signal, ...options } = settings;
    const connection = new Connection(worker);
    const sent = Promise.all([sendable(source as ModelSource), speakerModel && sendable(speakerModel)]);
    this.#connection = connection;
    this.#worklet = worklet as URL;
    this.ready = sent.then(([source, speakerSource]) =>
      connection.finish({ kind: "load", source, speakerSource, cache, options }, signal, onProgress),
    );
    this.ready.catch((error) => connection.close(error));
    this.#started = sent;
  }

  /** Opens the microphone, and recognises what it hears. Rejects with an `IoError` that says why, if it cannot be opened. */
  async listen({ stream, ...options }: ListenOptions = {}): Promise<Listening> {
    const { closed } = this.#connection;
    await this.#started;
    closed.throwIfAborted();
    if (stream !== undefined && !stream?.getAudioTracks?.().length) {
      throw new ArgumentError("stream must be a MediaStream that has sound");
    }
    const captured = await capture(this.#worklet, stream);
    const { audio, sampleRate, stop } = captured;
    try {
      const id = this.#listenings++;
      const replies = this.#connection.start<Heard, void>({ kind: "listen", id, audio, sampleRate, options });
      closed.addEventListener("abort", stop);
      return {
        stop,
        setHints: (hints) => this.#connection.finish({ kind: "hints", id, hints }),
        async *[Symbol.asyncIterator]() {
          try {
            yield* replies;
            if (captured.isDisconnected) throw new IoError("The microphone was disconnected");
          } finally {
            closed.removeEventListener("abort", stop);
            stop();
          }
        },
      };
    } catch (error) {
      stop();
      throw error;
    }
  }

  /** The words of a recording, or of a file in any format that the browser can decode. */
  async transcribe(
    audio: Recording | Blob,
    settings: Omit<TranscribeOptions, "speakerModel"> = {},
  ): Promise<Transcript> {
    const { onProgress, onUtterance, signal, ...options } = settings;
    checkCallbacks({ onProgress, onUtterance });
    const recording = await this.#recordingOf(audio);
    return this.#connection.finish({ kind: "transcribe", recording, options }, signal, (update: TranscribeUpdate) =>
      "progress" in update ? onProgress?.(update.progress) : onUtterance?.(update.utterance),
    );
  }

  /** Times for each word of a text that a recording or a file says. */
  async align(audio: Recording | Blob, text: string, settings: AlignOptions = {}): Promise<Transcript> {
    const { onProgress, signal, ...options } = settings;
    const recording = await this.#recordingOf(audio);
    return this.#connection.finish({ kind: "align", recording, text, options }, signal, onProgress);
  }

  /** Stops the worker and any microphone. Calls that are under way reject with a `DisposedError`. */
  dispose(): void {
    this.#connection.close();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  /** A file is decoded at the model's rate, which takes the least memory. A Worker cannot do that. */
  async #recordingOf(audio: Recording | Blob): Promise<Recording> {
    await this.#started;
    if (!(audio instanceof Blob)) return audio;
    const [bytes, { sampleRate }] = await Promise.all([audio.arrayBuffer(), this.ready]);
    const decoded = await new OfflineAudioContext(1, 1, sampleRate).decodeAudioData(bytes).catch((cause) => {
      throw new FormatError("The browser cannot decode this file as audio", { file: (audio as File).name }, { cause });
    });
    const channels = Array.from({ length: decoded.numberOfChannels }, (_, channel) => decoded.getChannelData(channel));
    return { channels, sampleRate, sampleScale: "unit" };
  }
}

/** A worker can be sent neither a drop nor a `URL`, and would resolve a relative one against its own script. */
async function sendable(source: ModelSource): Promise<ModelSource> {
  if (typeof source === "string" || source instanceof URL) return new URL(source, document.baseURI).href;
  if (source instanceof DataTransfer) return filesOfDrop(source);
  return source instanceof FileList ? [...source] : source;
}
