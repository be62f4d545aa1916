/**
 * Output that appears whole or not at all. A file is written under a temporary name in its own folder, flushed
 * to the disk, and renamed. Pipes and devices cannot be replaced, so they are written as the bytes come.
 */

import * as fs from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { checkOptions } from "../base/checks.js";
import { ArgumentError, IoError } from "../base/errors.js";
import { type FileContents, toBytes } from "../io/source.js";
import { ACCESS_OPTIONS, type AccessOptions, ioError, isClosedPipe, type Sink, shellFor } from "./access.js";
import { FileSink } from "./file-sink.js";
import { type OutputTarget, parseOutputName } from "./specifier.js";
import { streamSink } from "./stream-sink.js";

/** Names for descriptors that are already open. Even if a file lies behind one, it is not ours to replace. */
const DESCRIPTOR_PATH = /^\/(?:dev\/(?:stderr|fd\/\d+)|proc\/[^/]+\/fd\/\d+)$/;

/** A sink whose bytes, if it is a file, are seen only after `close` and then `publish`. It keeps none that it is given. */
export interface Output extends Sink {
  /** The file that `publish` replaces. A pipe or a device has none. */
  readonly destination?: string;
  publish(): void;
}

/**
 * Writes a file whole or not at all, or writes to standard output (`-`) or to a command (`| gzip > a.gz`).
 * A string is written as UTF-8.
 */
export async function writeOutput(name: string, contents: FileContents, options?: AccessOptions): Promise<void> {
  await writeAll(parseOutputName(name), toBytes(contents), checkOptions("writeOutput", options, ACCESS_OPTIONS));
}

export function writeAll(target: OutputTarget, bytes: Uint8Array, options: AccessOptions): Promise<void> {
  return writeTogether(options, (outputs) => outputs.open(target).write(bytes));
}

/** Publishes all that `write` opens, or if anything fails, none of it. */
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

/** Outputs that change together, such as an archive, its script and a table of its lengths. */
export class OutputSet {
  readonly options: AccessOptions;
  readonly #outputs: Output[] = [];

  constructor(options: AccessOptions) {
    this.options = options;
  }

  open(target: OutputTarget): Output {
    const output = openOutput(target, this.options);
    const isTaken = this.#files().some((file) => file === output.destination);
    this.#outputs.push(output);
    if (isTaken) throw new ArgumentError(`Two outputs cannot both be written to ${output.destination}`);
    return output;
  }

  /** Nothing is published until all are safely written. They then appear in the order in which they were opened. */
  async commit(): Promise<void> {
    const outputs = [...this.#outputs];
    for (const output of outputs) await output.close();
    for (const output of outputs) output.publish();
    this.#outputs.length = 0;
  }

  abort(): void {
    for (const output of this.#outputs.splice(0)) output.abort();
  }

  /** Runs `action`, and aborts if it fails. */
  async attempt<Result>(action: () => Promise<Result>): Promise<Result> {
    try {
      return await action();
    } catch (error) {
      const lost = this.#files();
      this.abort();
      // A closed pipe by itself is no failure to the command line, so one that costs a file must not pass for that.
      if (!isClosedPipe(error) || lost.length === 0) throw error;
      throw new IoError(`${(error as Error).message}, which left ${lost.join(" and ")} unwritten`, { cause: error });
    }
  }

  #files(): string[] {
    return this.#outputs.flatMap(({ destination }) => destination ?? []);
  }
}

export function openOutput(target: OutputTarget, options: AccessOptions): Output {
  options.signal?.throwIfAborted();
  if (target.kind === "stdout") return direct(streamSink(process.stdout, "standard output", { borrowed: true }));
  if (target.kind === "command") return direct(shellFor(target.command, options).write(target.command));
  const { path } = target;
  try {
    const existing = fs.statSync(path, { throwIfNoEntry: false });
    if (DESCRIPTOR_PATH.test(path) || (existing && !existing.isFile())) {
      return direct(streamSink(fs.createWriteStream(path, { flags: "a" }), path));
    }
    if (existing) fs.accessSync(path, fs.constants.W_OK);
    return replaceFile(path, existing?.mode, options);
  } catch (cause) {
    throw ioError(`write ${path}`, cause);
  }
}

function direct(sink: Sink): Output {
  // A copy, since a stream holds on to what it cannot pass on yet.
  return {
    write: (bytes) => sink.write(new Uint8Array(bytes)),
    close: () => sink.close(),
    abort: () => sink.abort(),
    publish() {},
  };
}

/** Opening and removing are synchronous, so that there is no moment at which an abort would miss the file. */
function replaceFile(path: string, mode: number | undefined, { signal }: AccessOptions): Output {
  const destination = followLinks(path);
  const tag = Math.random().toString(36).slice(2);
  const temporary = join(dirname(destination), `.${basename(destination).slice(0, 40)}.${tag}.partial`);
  // Waiting for the disk is slow, and worth it only where a power cut could otherwise take an earlier file too.
  const sink = new FileSink(fs.openSync(temporary, "wx", mode), path, { durable: mode !== undefined });

  function abort(): void {
    signal?.removeEventListener("abort", abort);
    sink.abort();
    fs.rmSync(temporary, { force: true });
  }
  signal?.addEventListener("abort", abort);

  return {
    destination,
    write: (bytes) => sink.write(bytes),
    close: () => sink.close(),
    publish() {
      try {
        if (mode !== undefined && fs.statSync(temporary).mode !== mode) fs.chmodSync(temporary, mode);
        fs.renameSync(temporary, destination);
      } catch (cause) {
        throw ioError(`write ${path}`, cause);
      }
      signal?.removeEventListener("abort", abort);
    },
    abort,
  };
}

/** The full path of the file that a link leads to, even if it does not exist yet: Kaldi's recipes spread their output that way. */
function followLinks(path: string): string {
  const folder = fs.realpathSync.native(dirname(path));
  if (!fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) return join(folder, basename(path));
  return followLinks(resolve(folder, fs.readlinkSync(path)));
}
