import * as fs from "node:fs";
import { promisify } from "node:util";
import { ioError, type Sink } from "./access.js";

/** Smaller writes are gathered to this size. */
const BUFFER_BYTES = 2 ** 16;

/** A durable file starts a background fsync after this many bytes, so that the last one is short. */
const FLUSH_BYTES = 2 ** 23;

const fsync = promisify(fs.fsync);

/**
 * Writes to a regular file or the null device, and owns its descriptor. Copying to the system's cache takes less time
 * than handing the bytes to another thread. So writes are synchronous, and keep no reference to the bytes.
 */
export class FileSink implements Sink {
  readonly #fd: number;
  readonly #name: string;
  readonly #durable: boolean;
  readonly #buffer = new Uint8Array(BUFFER_BYTES);
  #buffered = 0;
  #unflushed = 0;
  #flushing: Promise<void> | undefined;
  #failure: unknown;
  #closed: Promise<void> | undefined;

  /** A `durable` file is on the disk when it closes, and not only in the system's cache. */
  constructor(fd: number, name: string, { durable }: { durable: boolean }) {
    this.#durable = durable;
    this.#fd = fd;
    this.#name = name;
  }

  async write(bytes: Uint8Array): Promise<void> {
    if (this.#buffered + bytes.length > BUFFER_BYTES) this.#drain();
    if (bytes.length > BUFFER_BYTES) this.#send(bytes);
    else {
      this.#buffer.set(bytes, this.#buffered);
      this.#buffered += bytes.length;
    }
    this.#check();
    if (this.#durable && this.#unflushed >= FLUSH_BYTES) this.#flushing ??= this.#flush();
  }

  async close(): Promise<void> {
    this.#drain();
    await this.#flushing;
    this.#check();
    if (this.#durable) this.#flushing = this.#flush();
    await this.#release();
    this.#check();
  }

  abort(): void {
    this.#fail(new Error("it was abandoned"));
    void this.#release();
  }

  #drain(): void {
    this.#send(this.#buffer.subarray(0, this.#buffered));
    this.#buffered = 0;
  }

  #send(bytes: Uint8Array): void {
    if (this.#failure) return;
    try {
      fs.writeFileSync(this.#fd, bytes);
      this.#unflushed += bytes.length;
    } catch (error) {
      this.#fail(error);
    }
  }

  async #flush(): Promise<void> {
    this.#unflushed = 0;
    await fsync(this.#fd).catch((error) => this.#fail(error));
    this.#flushing = undefined;
  }

  /** A descriptor must not be closed twice, nor during a flush: its number may by then be another file's. */
  #release(): Promise<void> {
    const close = async () => fs.closeSync(this.#fd);
    this.#closed ??= (this.#flushing?.then(close) ?? close()).catch((error) => this.#fail(error));
    return this.#closed;
  }

  #fail(error: unknown): void {
    this.#failure ??= error;
  }

  #check(): void {
    if (this.#failure) throw ioError(`write ${this.#name}`, this.#failure);
  }
}
