import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ByteQueue } from "../../io/bytes/byte-queue.js";
import { ioError } from "./access.js";

const MAX_BYTES_IN_MEMORY = 2 ** 23;

/** Bytes that are kept to be read again: in memory while they are few, and then in a temporary file. */
export class Spool {
  length = 0;
  #store: ByteQueue | number = new ByteQueue();

  append(bytes: Uint8Array): void {
    this.length += bytes.length;
    try {
      if (this.#store instanceof ByteQueue && this.length > MAX_BYTES_IN_MEMORY) this.#moveToFile(this.#store.bytes);
      if (this.#store instanceof ByteQueue) this.#store.append(bytes);
      else writeFileSync(this.#store, bytes);
    } catch (cause) {
      throw ioError(`write a temporary file in ${tmpdir()} (TMPDIR chooses the folder)`, cause);
    }
  }

  readText(start: number, end: number): string {
    return this.read(start, end).toString();
  }

  /** A copy. */
  read(start: number, end: number): Buffer {
    const store = this.#store;
    if (store instanceof ByteQueue) return Buffer.from(store.bytes.subarray(start, end));
    const bytes = Buffer.allocUnsafe(end - start);
    try {
      return bytes.subarray(0, readSync(store, bytes, 0, bytes.length, start));
    } catch (cause) {
      throw ioError(`read a temporary file in ${tmpdir()}`, cause);
    }
  }

  close(): void {
    if (typeof this.#store === "number") closeSync(this.#store);
    this.#store = new ByteQueue();
  }

  /** The file loses its name at once, so that it is gone however the process ends. */
  #moveToFile(bytes: Uint8Array): void {
    const path = join(tmpdir(), `stridewise-${crypto.randomUUID()}`);
    this.#store = openSync(path, "wx+", 0o600);
    unlinkSync(path);
    writeFileSync(this.#store, bytes);
  }
}
