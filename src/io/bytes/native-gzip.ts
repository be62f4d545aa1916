/** Gzip through the platform's `DecompressionStream`, which is several times as fast as `GzipInflater` on a first use. */

import type { Bytes } from "./bytes.js";

/** A browser inflates each write whole, and deflate expands at most 1032 times, so this gives at most 68 MB. */
const SLICE_BYTES = 2 ** 16;

/** The data is damaged, or has joined members or padding, which browsers refuse. Only `GzipInflater` can tell which. */
export class NativeGzipRefusal extends Error {}

/** It takes a chunk only when the one before is used up, so the source's errors and its progress come in order. */
export async function* inflateNatively(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
  const { readable, writable } = new DecompressionStream("gzip");
  const [reader, writer] = [readable.getReader(), writable.getWriter()];
  let reading = reader.read();
  /** Gives the output until `written` is done, or else to the end. Returns whether there may be more. */
  async function* outputUntil(...written: Promise<void>[]): AsyncGenerator<Uint8Array, boolean> {
    for (; ; reading = reader.read()) {
      const next = await Promise.race([reading, ...written]).catch((cause) => {
        throw new NativeGzipRefusal(undefined, { cause });
      });
      if (!next || next.done) return !next;
      yield next.value;
    }
  }

  try {
    for await (const chunk of chunks) {
      for (let at = 0; at < chunk.length; at += SLICE_BYTES) {
        if (!(yield* outputUntil(writer.write(chunk.subarray(at, at + SLICE_BYTES) as Bytes)))) return;
      }
    }
    // A failure reaches the reader too.
    writer.close().catch(() => {});
    yield* outputUntil();
  } finally {
    reader.cancel().catch(() => {});
  }
}
