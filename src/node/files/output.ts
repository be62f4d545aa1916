/**
 * Opens outputs. Files appear whole or not at all, and those of one run appear together. Pipes and devices cannot be
 * replaced, so they are written as the bytes come.
 */

import * as fs from "node:fs";
import { devNull } from "node:os";
import { checkOptions } from "../../base/checks.js";
import { ArgumentError, IoError } from "../../base/errors.js";
import { ByteQueue } from "../../io/bytes/byte-queue.js";
import { isGzip } from "../../io/bytes/gzip.js";
import { type FileContents, toBytes } from "../../io/bytes/source.js";
import { ACCESS_OPTIONS, type AccessOptions, GUARD, ioError, isClosedPipe, type Sink, shellFor } from "./access.js";
import { checkExtension, isGzipName } from "./extension.js";
import { FileGuard, fileIdentity, STDOUT } from "./file-guard.js";
import { FileSink } from "./file-sink.js";
import { gzipSink } from "./gzip-sink.js";
import { type OutputTarget, parseOutputName } from "./specifier.js";
import { discardFile, publishFiles, type StagedFile, stageFile } from "./staged-file.js";
import { stdoutSink, streamSink } from "./stream-sink.js";

/** Names for descriptors that are already open. Even if a file lies behind one, it is not ours to replace. */
const DESCRIPTOR_PATH = /^\/(?:dev\/(?:stderr|fd\/\d+)|proc\/[^/]+\/fd\/\d+)$/;

/** Node refuses a single write of 2 GiB. */
const MAX_WRITE_BYTES = 2 ** 26;

/**
 * Writes a file whole or not at all, or writes to standard output (`-`) or to a command (`| gzip > a.gz`).
 * A string is written as UTF-8. If the name ends in `.gz` the contents are gzipped, unless they already are.
 */
export async function writeOutput(name: string, contents: FileContents, options?: AccessOptions): Promise<void> {
  await writeAll(parseOutputName(name), toBytes(contents), checkOptions("writeOutput", options, ACCESS_OPTIONS));
}

export function writeAll(target: OutputTarget, bytes: Uint8Array, options: AccessOptions): Promise<void> {
  return writeTogether(options, (outputs) => outputs.open(target, { isGzipped: isGzip(bytes) }).write(bytes));
}

/** Puts in place all the files that `write` opens, or if anything fails, none of them. */
export async function writeTogether(
  options: AccessOptions,
  write: (outputs: OutputSet) => Promise<void>,
): Promise<void> {
  const outputs = new OutputSet(options);
  await outputs.attempt(async () => {
    await write(outputs);
    await outputs.commit();
  });
}

/** Throws now if `target` could not be written later, or is misnamed for `contents`. It changes no file. */
export function checkWritable(target: OutputTarget, contents: string, options: AccessOptions): void {
  checkExtension(target, contents);
  const outputs = new OutputSet(options);
  try {
    outputs.open(target);
  } finally {
    outputs.abort();
  }
}

export interface OpenOptions {
  /** The bytes are gzip data already, so a .gz name needs nothing more. */
  readonly isGzipped?: boolean;
  /** The bytes point into the set's other files, as a script does, so nobody may see them before those are in place. */
  readonly pointsIntoFiles?: boolean;
}

/** Outputs that change together, such as an archive, its script and a table of its lengths. */
export class OutputSet {
  readonly options: AccessOptions & { readonly [GUARD]: FileGuard };
  readonly #open = new Set<Sink>();
  readonly #files: StagedFile[] = [];
  /** Scripts that go to pipes or devices, with the bytes that are held back until the files are in place. */
  readonly #held = new Map<Sink, ByteQueue>();
  /** The full paths and identities of the files, and "-" for standard output. */
  readonly #taken = new Set<string>();
  #isAborted = false;

  constructor(options: AccessOptions) {
    this.options = { [GUARD]: new FileGuard(), ...options };
  }

  /** The sink keeps no bytes that it is given. Closing it before `commit` only frees its descriptor. */
  open(target: OutputTarget, { isGzipped = false, pointsIntoFiles = false }: OpenOptions = {}): Sink {
    this.options.signal?.throwIfAborted();
    this.options.signal?.addEventListener("abort", this.abort);
    this.options[GUARD].writing(target);
    const { sink: plain, file } = this.#openSink(target);
    if (file) this.#files.push(file);
    const gzips = target.kind === "file" && isGzipName(target.path) && !isGzipped;
    const inner = gzips ? gzipSink(plain, target.path) : plain;
    const sink: Sink = {
      write: async (bytes) => {
        const held = this.#held.get(sink);
        if (held) return held.append(bytes);
        if (bytes.length > MAX_WRITE_BYTES) {
          await Promise.all([
            sink.write(bytes.subarray(0, MAX_WRITE_BYTES)),
            sink.write(bytes.subarray(MAX_WRITE_BYTES)),
          ]);
        }
        // A stream holds on to what it cannot pass on yet, so it gets a copy.
        else await inner.write(inner instanceof FileSink ? bytes : new Uint8Array(bytes));
      },
      close: async () => {
        await inner.close();
        this.#open.delete(sink);
        // A script may send one value after another to standard output.
        if (!file) for (const key of taken) this.#taken.delete(key);
      },
      abort: () => inner.abort(),
    };
    this.#open.add(sink);
    const taken = this.#take(target, file?.destination);
    if (pointsIntoFiles && !file) this.#held.set(sink, new ByteQueue());
    return sink;
  }

  /** Finishes every file, and only then renames them into place, in the order in which they were opened. */
  async commit(): Promise<void> {
    for (const sink of this.#open) if (!this.#held.has(sink)) await sink.close();
    if (this.#isAborted) throw new IoError("Cannot finish the output: it was aborted");
    publishFiles(this.#files);
    // The files stay even if a pipe now fails, since its reader may have begun to use them.
    this.#files.length = 0;
    for (const [sink, { bytes }] of this.#held) {
      this.#held.delete(sink);
      await sink.write(bytes);
      await sink.close();
    }
    this.options.signal?.removeEventListener("abort", this.abort);
  }

  readonly abort = (): void => {
    this.#isAborted = true;
    this.options.signal?.removeEventListener("abort", this.abort);
    for (const sink of this.#open) sink.abort();
    this.#open.clear();
    for (const file of this.#files.splice(0)) discardFile(file);
  };

  /** Runs `action`, and aborts if it fails. */
  async attempt<Result>(action: () => Promise<Result>): Promise<Result> {
    try {
      return await action();
    } catch (error) {
      const lost = this.#files.map(({ name }) => name);
      this.abort();
      // The command line takes a closed pipe for success, which it is not if a file is lost with it.
      if (!isClosedPipe(error) || lost.length === 0) throw error;
      const names = lost.length > 3 ? `${lost.length} files` : lost.join(" and ");
      throw new IoError(`${(error as Error).message}, which left ${names} unwritten`, { cause: error });
    }
  }

  #openSink(target: OutputTarget): { sink: Sink; file?: StagedFile } {
    if (target.kind === "command") return { sink: shellFor(target.command, this.options).write(target.command) };
    if (target.kind === "stdout") return { sink: stdoutSink() };
    const { path } = target;
    try {
      const existing = fs.statSync(path, { throwIfNoEntry: false });
      if (existing?.isDirectory()) throw new Error("it is a folder");
      if (path === devNull) return { sink: new FileSink(fs.openSync(path, "w"), path, { durable: false }) };
      if (DESCRIPTOR_PATH.test(path) || (existing && !existing.isFile())) {
        return { sink: streamSink(fs.createWriteStream(path, { flags: "a" }), path) };
      }
      return stageFile(path, existing?.mode);
    } catch (cause) {
      throw ioError(`write ${path}`, cause);
    }
  }

  /** Refuses a file that another output already writes to. Returns the keys that it adds to `#taken`. */
  #take(target: OutputTarget, destination: string | undefined): string[] {
    if (target.kind === "command") return [];
    const [name, keys] =
      target.kind === "file"
        ? [target.path, [destination, fileIdentity(target.path)]]
        : ["standard output", ["-", fileIdentity(STDOUT)]];
    const known = keys.filter((key) => key !== undefined);
    if (known.some((key) => this.#taken.has(key)))
      throw new ArgumentError(`Two outputs cannot both be written to ${name}`);
    for (const key of known) this.#taken.add(key);
    return known;
  }
}
