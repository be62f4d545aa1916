import { ByteQueue } from "../../io/bytes/byte-queue.js";

/** Bytes that arrive in chunks, and can be looked at before they are taken. */
export class ByteStream {
  /** How many bytes have been taken. */
  position = 0;
  readonly #chunks: AsyncGenerator<Uint8Array>;
  readonly #queue = new ByteQueue();

  constructor(chunks: AsyncGenerator<Uint8Array>) {
    this.#chunks = chunks;
  }

  /** The bytes that come next: at least `count`, unless the stream ends first. They are valid until the next call. */
  async peek(count: number): Promise<Uint8Array> {
    while (this.#queue.length < count) {
      const next = await this.#chunks.next();
      if (next.done) break;
      this.#queue.append(next.value);
    }
    return this.#queue.bytes;
  }

  /** Takes bytes that `peek` has shown. */
  drop(count: number): void {
    this.#queue.drop(count);
    this.position += count;
  }

  /** Takes the bytes before position `end` as soon as they arrive, as copies of 1 to `maxUnits` whole units. */
  async *take(end = Infinity, unit = 1, maxUnits = 2 ** 16): AsyncGenerator<Uint8Array> {
    while (end - this.position >= unit) {
      const bytes = await this.peek(unit);
      const count = unit * Math.min(maxUnits, Math.floor(Math.min(bytes.length, end - this.position) / unit));
      if (count === 0) return;
      this.drop(count);
      yield bytes.slice(0, count);
    }
  }

  /** Does not wait, since a read of an idle pipe may still be under way. */
  close(): void {
    this.#chunks.return(undefined).catch(() => {});
  }
}
