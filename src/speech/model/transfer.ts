/** Bringing a model's files into memory, with progress, cancelling and a limit. */

import { checkCallbacks, checkFlag, checkOptions } from "../../base/checks.js";
import { IoError, LimitError, StridewiseError } from "../../base/errors.js";
import { located } from "../../base/locate.js";
import { createYield } from "../../base/yield.js";
import { ByteQueue } from "../../io/bytes/byte-queue.js";
import { MAX_OBJECT_BYTES } from "../../io/bytes/gzip.js";
import { type Chunks, iterate } from "../../io/bytes/source.js";
import type { ModelOptions } from "../../nnet/runtime/options.js";
import { blame } from "./files.js";
import {
  chooseFiles,
  type ModelFolder,
  type ModelKind,
  type ModelPath,
  RESCORING_PATHS,
  SPEECH_MODEL,
  within,
} from "./layout.js";

/** How far the reading of a model has come. */
export interface LoadProgress {
  /** The bytes that have been read: of an archive, or of those of a folder's files that are needed. */
  readonly loaded: number;
  /** How many there will be. Absent if a server does not say. */
  readonly total?: number;
}

/** The options of loading a speech model. */
export interface LoadOptions extends ModelOptions {
  /** Called as bytes arrive. */
  readonly onProgress?: (progress: LoadProgress) => void;
  /** Aborting stops the loading, which then rejects with the signal's reason. */
  readonly signal?: AbortSignal;
  /** If false, the model's `rescore/` is not read, which saves memory and costs accuracy. */
  readonly rescore?: boolean;
}

/** A file on a disk, on a server or in memory, which has not been read yet. */
export interface SourceFile {
  /** What errors call it. Bytes have no name. */
  readonly name?: string;
  readonly size?: number;
  open(): Chunks | Promise<Chunks>;
}

/** A source may hand over all its bytes at once. Progress and cancelling need them in pieces. */
export const PIECE_BYTES = 2 ** 20;

export class Transfer {
  readonly kind: ModelKind;
  readonly signal?: AbortSignal;
  /** Lets other tasks run now and then, and throws if the loading has been cancelled. */
  readonly pause: () => Promise<void>;
  readonly #onProgress: LoadOptions["onProgress"];
  #loaded = 0;
  #held = 0;

  constructor(options: LoadOptions | undefined, kind: ModelKind) {
    const {
      onProgress,
      signal,
      rescore = true,
    } = kind === SPEECH_MODEL
      ? checkOptions("loadSpeechModel", options, ["onProgress", "signal", "rescore", "precision"])
      : checkOptions("loadSpeakerModel", options, ["onProgress", "signal"]);
    checkFlag("rescore", rescore);
    this.kind = { ...kind, paths: kind.paths.filter((path) => rescore || !RESCORING_PATHS.includes(path)) };
    checkCallbacks({ onProgress });
    this.#onProgress = onProgress;
    this.pause = createYield(signal);
    this.signal = signal;
    signal?.throwIfAborted();
  }

  /** Finds the model among a folder's files, which are keyed by their paths, and reads those that it needs. */
  async readFolder(listing: ReadonlyMap<string, SourceFile>, name?: string): Promise<ModelFolder> {
    const { place, needed, warnings } = located(
      () => ({ file: name }),
      () => chooseFiles(listing, this.kind, ({ size }) => size ?? 0),
    );
    const total = [...needed.values()].reduce((sum, { size }) => sum + (size ?? Number.NaN), 0);
    const files = new Map<ModelPath, Uint8Array>();
    for (const [path, file] of needed) files.set(path, await this.hold(this.read(file, total), file.size, file.name));
    return { files, place: within(name, place), warnings };
  }

  /** A file's bytes, which count as progress towards `total`. */
  async *read(file: SourceFile, total = file.size): AsyncGenerator<Uint8Array> {
    for await (const chunk of this.#chunksOf(file)) {
      for (let at = 0; at < chunk.length; at += PIECE_BYTES) {
        const piece = chunk.subarray(at, at + PIECE_BYTES);
        yield piece;
        this.#loaded += piece.length;
        const loaded = this.#loaded;
        // A server that compresses what it sends states the size after that.
        this.#onProgress?.(total !== undefined && loaded <= total ? { loaded, total } : { loaded });
        await this.pause();
      }
    }
  }

  /** Gathers a file so that its end is aligned. A `const` FST ends with its arcs, which can then be used where they lie. */
  async hold(chunks: AsyncIterable<Uint8Array>, size = 0, name?: string): Promise<Uint8Array> {
    try {
      this.#checkRoom(size);
      const padding = -size & 3;
      const queue = new ByteQueue(padding + size);
      queue.append(new Uint8Array(padding));
      queue.drop(padding);
      for await (const chunk of chunks) {
        this.#checkRoom(chunk.length);
        this.#held += chunk.length;
        queue.append(chunk);
      }
      return queue.bytes;
    } catch (error) {
      throw blame(error, name);
    }
  }

  /** What to throw when the platform could not read something. */
  failure(cause: unknown, name = "the model"): unknown {
    if (this.signal?.aborted) return this.signal.reason;
    if (cause instanceof StridewiseError) return cause;
    const { message, cause: inner } = cause as Error;
    return new IoError(`Cannot read ${name}: ${inner instanceof Error ? inner.message : message}`, { cause });
  }

  async *#chunksOf(file: SourceFile): AsyncGenerator<Uint8Array> {
    try {
      yield* iterate(await file.open());
    } catch (cause) {
      throw this.failure(cause, file.name);
    }
  }

  #checkRoom(size: number): void {
    if (this.#held + size <= MAX_OBJECT_BYTES) return;
    throw new LimitError(`With this file, the model takes more than the limit of ${MAX_OBJECT_BYTES} bytes of memory`);
  }
}
