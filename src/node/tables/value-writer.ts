/** Encodes values into a sink, without holding the whole encoding of a large one. */

import { writeEntry } from "../../io/kaldi/archive.js";
import type { Codec, WriteOptions } from "../../io/kaldi/codec.js";
import { MatrixInPieces } from "../../io/kaldi/matrix-pieces.js";
import { KaldiWriter } from "../../io/kaldi/writer.js";
import type { Sink } from "../files/access.js";

/** Writes the entries of an archive, or the one value of a file. */
export class ValueWriter<Value> {
  readonly #sink: Sink;
  readonly #codec: Codec<Value>;
  readonly #format: WriteOptions;
  readonly #writer: KaldiWriter;
  readonly #pending: Promise<void>[] = [];
  #sent = 0;

  constructor(sink: Sink, codec: Codec<Value>, format: WriteOptions & { binary: boolean }) {
    this.#sink = sink;
    this.#codec = codec;
    this.#format = format;
    this.#writer = new KaldiWriter(format.binary, (bytes) => this.#send(bytes));
  }

  /** How many bytes have been written. */
  get length(): number {
    return this.#sent;
  }

  /** Writes the key, if there is one, and the value. The value is read before this returns, unless it is in pieces. */
  async write(value: Value, key?: string): Promise<void> {
    const writer = this.#writer;
    try {
      if (value instanceof MatrixInPieces) {
        if (key !== undefined) writer.writeToken(key);
        await value.writeTo(writer, () => this.#flush());
      } else if (key === undefined) this.#codec.write(writer, value, this.#format);
      else writeEntry(writer, [key, value], this.#codec, this.#format);
      await this.#flush();
    } catch (error) {
      // The first error says enough, and later ones must not go unhandled.
      void Promise.allSettled(this.#pending.splice(0));
      throw error;
    }
  }

  #send(bytes: Uint8Array): void {
    this.#sent += bytes.length;
    this.#pending.push(this.#sink.write(bytes));
  }

  #flush(): Promise<unknown> {
    this.#send(this.#writer.drain());
    const pending = this.#pending.splice(0);
    return pending.length === 1 ? pending[0] : Promise.all(pending);
  }
}
