import { fstatSync, writeFileSync } from "node:fs";
import { finished, type Writable } from "node:stream";
import { ioError, type Sink } from "./access.js";
import { STDOUT } from "./file-guard.js";

/** Writes to standard output, and leaves it open. */
export function stdoutSink(): Sink {
  const name = "standard output";
  if (!fstatSync(STDOUT).isFile()) return streamSink(process.stdout, name, { borrowed: true });
  // When a full disk takes only part of a write, process.stdout drops the rest with no error. writeFileSync does not.
  return {
    async write(bytes) {
      try {
        writeFileSync(STDOUT, bytes);
      } catch (cause) {
        throw ioError(`write ${name}`, cause);
      }
    },
    async close() {},
    abort() {},
  };
}

/** Writes to a Node stream, as fast as the stream takes the bytes. A stream that is `borrowed`, such as standard output, is left open. */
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
