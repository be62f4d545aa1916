/** Encodes values into a sink, without holding the whole encoding of a large one. */

import { writeEntry } from "../../io/kaldi/archive.js";
import type { Codec, WriteOptions } from "../../io/kaldi/codec.js";
import { MatrixInPieces } from "../../io/kaldi/matrix-pieces.js";
import { KaldiWriter } from "../../io/kaldi/writer.js";
import type { Sink } from "../files/access.js";

/** Text goes to the sink once there is this much. */
const TEXT_BYTES = 2 ** 20;

/** Passes large data straight to `send`, and long text a line at a time. */
class SendingWriter extends KaldiWriter {
  readonly #send: (bytes: Uint8Array) => void;

  constructor(binary: boolean, send: (bytes: Uint8Array) => void) {
    super(binary, send);
    this.#send = send;
  }

  override writeText(text: string): void {
    if (this.length >= TEXT_BYTES) this.#send(this.drain());
    super.writeText(text);
  }
}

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
    this.#writer = new SendingWriter(format.binary, (bytes) => this.#send(bytes));
  }

  /**
   * Writes the key, if there is one, and the value. Resolves to the value's offset, which is where a script points.
   * The value is read before this returns, unless it is in pieces.
   */
  async write(value: Value, key?: string): Promise<number> {
    const writer = this.#writer;
    let offset = this.#sent;
    try {
      if (value instanceof MatrixInPieces) {
        if (key !== undefined) writer.writeToken(key);
        offset += writer.length;
        await value.writeTo(writer, () => this.#flush());
      } else if (key === undefined) this.#codec.write(writer, value, this.#format);
      else offset += writeEntry(writer, [key, value], this.#codec, this.#format);
      await this.#flush();
      return offset;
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
    return Promise.all(this.#pending.splice(0));
  }
}
