import { finished, type Writable } from "node:stream";
import { ioError, type Sink } from "./access.js";

/** Writes to a Node stream, at its pace. A stream that is `borrowed`, such as standard output, is left open. */
export function streamSink(stream: Writable, name: string, { borrowed = false } = {}): Sink {
  let failure: unknown;
  const remember = (error: unknown) => {
    failure ??= error;
  };
  stream.on("error", remember);

  /** `start` calls back once the stream has dealt with what it was given. */
  function settle(start: (done: (error?: unknown) => void) => void): Promise<void> {
    return new Promise((resolve, reject) => {
      const done = (error?: unknown) => {
        if (error) remember(error);
        if (failure) reject(ioError(`write ${name}`, failure));
        else resolve();
      };
      if (failure) done();
      else start(done);
    });
  }

  return {
    write: (bytes) => settle((done) => stream.write(bytes, done) && done()),
    async close() {
      if (!borrowed) return settle((done) => finished(stream.end(), { readable: false }, done));
      await settle((done) => stream.write("", done));
      stream.off("error", remember);
    },
    abort() {
      // Writes still under way may yet fail, so the listener goes only after them.
      if (borrowed) stream.write("", () => setImmediate(() => stream.off("error", remember)));
      else stream.destroy();
    },
  };
}
