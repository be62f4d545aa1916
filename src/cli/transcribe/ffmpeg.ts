/** Has ffmpeg turn any other audio or video into a stream of samples. */

import { spawn } from "node:child_process";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { pipeline } from "node:stream/promises";
import { FormatError, StridewiseError, UnsupportedError } from "../../base/errors.js";
import { ioError } from "../../node/files/access.js";
import { ByteStream } from "./byte-stream.js";
import { type Piece, takePieces, takeWaveHeader } from "./wave-stream.js";

/**
 * The rate and channels stay, and floats hold any depth, so a lossless file gives the words of its wave. Gaps in the
 * timestamps become silence, so that subtitles keep in step with a video.
 */
const OUTPUT_ARGS = "-vn -sn -dn -af aresample=async=1:first_pts=0 -c:a pcm_f32le -f wav pipe:1".split(" ");

/** Give a regular file by its path, since formats such as MP4 need seeking. Throws UnsupportedError without ffmpeg. */
export async function* decodeWithFfmpeg(
  input: string | ByteStream,
  warn: (message: string) => void,
  signal?: AbortSignal,
): AsyncGenerator<Piece> {
  // With the protocol spelled out, no name is an option or a URL. Allowing no other keeps a playlist off the network.
  const [protocol, name] = typeof input === "string" ? ["file", resolve(input)] : ["pipe", "0"];
  const inputArgs = ["-protocol_whitelist", protocol, "-i", `${protocol}:${name}`];
  const args = ["-nostdin", "-hide_banner", "-nostats", "-loglevel", "level+info", ...inputArgs, ...OUTPUT_ARGS];
  const child = spawn("ffmpeg", args, { signal, env: { ...process.env, AV_LOG_FORCE_NOCOLOR: "1" } });

  let failure: unknown;
  child.on("error", (cause: NodeJS.ErrnoException) => {
    failure ??=
      cause.code === "ENOENT" ? new UnsupportedError("ffmpeg is not on the PATH") : ioError("run ffmpeg", cause);
  });
  const succeeded = new Promise<boolean>((settle) => child.on("close", (status) => settle(status === 0)));
  // A broken pipe only means that ffmpeg has ended, and its status says why.
  pipeline(typeof input === "string" ? [] : input.take(), child.stdin).catch((error) => {
    if (error instanceof StridewiseError) failure ??= error;
  });

  let totalSeconds: number | undefined;
  let complaint = "";
  createInterface(child.stderr).on("line", (line) => {
    const duration = /^\[info\] +Duration: (\d+):(\d+):([\d.]+)/.exec(line)?.slice(1);
    totalSeconds ??= duration?.reduce((seconds, field) => 60 * seconds + Number(field), 0);
    complaint ||= /^(?:\[[^\]]*\] )*\[(?:error|fatal)\] (.*?)[.!]*$/.exec(line)?.[1] ?? "";
  });

  const output = new ByteStream(child.stdout[Symbol.asyncIterator]() as AsyncGenerator<Uint8Array>);
  let isEmpty = true;
  try {
    if ((await output.peek(1)).length > 0) {
      const { format } = await takeWaveHeader(output);
      for await (const piece of takePieces(output, format)) {
        isEmpty = false;
        yield { ...piece, totalSeconds };
      }
    }
    const hasSucceeded = await succeeded;
    if (failure) throw failure;
    // With an MP4 that it cannot seek in, ffmpeg complains, gives nothing, and succeeds.
    if (!hasSucceeded || (isEmpty && complaint))
      throw new FormatError(`ffmpeg cannot read it: ${complaint || "it gave no reason"}`);
    if (complaint) warn(`some of it may be missing, since ffmpeg says: ${complaint}`);
  } finally {
    child.kill("SIGKILL");
    output.close();
  }
}
