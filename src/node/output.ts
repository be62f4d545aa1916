/**
 * Output that appears whole or not at all. A file is written under a temporary name in its own folder, flushed
 * to the disk, and renamed. Pipes and devices cannot be replaced, so they are written as the bytes come.
 */

import * as fs from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { toBytes } from "../io/source.js";
import { type AccessOptions, ioError, type Sink, shellFor } from "./access.js";
import { FileSink } from "./file-sink.js";
import { type OutputTarget, parseOutputName } from "./specifier.js";
import { streamSink } from "./stream-sink.js";

/** Names for descriptors that are already open. Even if a file lies behind one, it is not ours to replace. */
const DESCRIPTOR_PATH = /^\/(?:dev\/(?:stderr|fd\/\d+)|proc\/[^/]+\/fd\/\d+)$/;

/** A sink whose bytes, if it is a file, are seen only after `close` and then `publish`. It keeps none that it is given. */
export interface Output extends Sink {
  publish(): void;
}

/** Writes a file whole or not at all; or writes to standard output ("-") or a command ("| gzip > a.gz"). */
export async function writeOutput(name: string, bytes: Uint8Array, options: AccessOptions = {}): Promise<void> {
  await writeAll(parseOutputName(name), toBytes(bytes), options);
}

export async function writeAll(target: OutputTarget, bytes: Uint8Array, options: AccessOptions): Promise<void> {
  const output = openOutput(target, options);
  try {
    await output.write(bytes);
    await commit([output]);
  } catch (error) {
    output.abort();
    throw error;
  }
}

/** Nothing is published until all are safely written, so an archive and its script change together. */
export async function commit(outputs: readonly Output[]): Promise<void> {
  for (const output of outputs) await output.close();
  for (const output of outputs) output.publish();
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
function replaceFile(path: string, mode: number | undefined, { signal, onDiscard }: AccessOptions): Output {
  const destination = followLinks(path);
  const tag = Math.random().toString(36).slice(2);
  const temporary = join(dirname(destination), `.${basename(destination).slice(0, 40)}.${tag}.partial`);
  // Waiting for the disk is slow, and worth it only where a power cut could otherwise take an earlier file too.
  const sink = new FileSink(fs.openSync(temporary, "wx", mode), path, { durable: mode !== undefined });

  function abort(): void {
    signal?.removeEventListener("abort", abort);
    sink.abort();
    fs.rmSync(temporary, { force: true });
    onDiscard?.(path);
  }
  signal?.addEventListener("abort", abort);

  return {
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

/** The file that a link leads to, even if it does not exist yet: Kaldi's recipes spread their output that way. */
function followLinks(path: string): string {
  if (!fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) return path;
  return followLinks(resolve(fs.realpathSync(dirname(path)), fs.readlinkSync(path)));
}
