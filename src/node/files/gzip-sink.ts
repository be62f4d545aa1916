import { finished } from "node:stream/promises";
import { createGzip } from "node:zlib";
import type { Sink } from "./access.js";
import { streamSink } from "./stream-sink.js";

/** Gzips what is written, and passes it on to `sink`. */
export function gzipSink(sink: Sink, name: string): Sink {
  const gzip = createGzip({ chunkSize: 2 ** 16 });
  const input = streamSink(gzip, name);
  // A sink that has failed fails every later write, so it is enough to wait for the latest.
  let latest = Promise.resolve();
  gzip.on("data", (chunk) => {
    latest = sink.write(chunk);
    latest.catch(() => {});
  });
  return {
    write: (bytes) => input.write(bytes).then(() => latest),
    async close() {
      await input.close();
      await finished(gzip);
      await sink.close();
    },
    abort() {
      input.abort();
      sink.abort();
    },
  };
}
