/** A recording's samples, piece by piece, whatever its format and wherever it comes from. */

import { statSync } from "node:fs";
import { FormatError, UnsupportedError, WrongFormatError } from "../../base/errors.js";
import { isGzip } from "../../io/bytes/gzip.js";
import { HEAD_BYTES, rejectOtherKinds } from "../../io/bytes/identify.js";
import { unwrapChunks } from "../../io/bytes/source.js";
import { byteString } from "../../io/bytes/text.js";
import { TruncatedError } from "../../io/kaldi/reader.js";
import type { InputSource } from "../../io/kaldi/script.js";
import { type AccessOptions, inFile } from "../../node/files/access.js";
import { describeSource, readChunks } from "../../node/files/input.js";
import { CONVERT, type WaveFormat } from "../../speech/audio/wave/wave-header.js";
import { hasWaveHeader } from "../../speech/audio/wave/wave-length.js";
import { ByteStream } from "./byte-stream.js";
import { decodeWithFfmpeg } from "./ffmpeg.js";
import { type Piece, takePieces, takeWaveHeader, takeWaveSamples } from "./wave-stream.js";

export interface AudioOptions {
  readonly access: AccessOptions;
  /** The format of input that has no wave header. Without it, such input goes to ffmpeg. */
  readonly raw?: WaveFormat;
  readonly warn: (message: string) => void;
}

export async function* readAudio(source: InputSource, { access, raw, warn }: AudioOptions): AsyncGenerator<Piece> {
  const stored = new ByteStream(readChunks(source, access));
  try {
    const stream = isGzip(await stored.peek(3)) ? new ByteStream(unwrapChunks(stored.take())) : stored;
    const isRiff = /^(?:RIF[FX]|RF64)/.test(byteString(await stream.peek(4), 0, 4));
    if (raw && !isRiff) return yield* takePieces(stream, raw);

    const header = await takeWaveHeader(stream).catch((error) => {
      if (error instanceof FormatError && !(error instanceof TruncatedError)) return error;
      throw error;
    });
    if (header instanceof FormatError) {
      const head = (await stream.peek(0)).slice(0, HEAD_BYTES);
      try {
        return yield* decodeWithFfmpeg((stream === stored && seekablePath(source)) || stream, warn, access.signal);
      } catch (error) {
        throw explain(error, header, head);
      }
    }
    yield* takeWaveSamples(stream, header, warn);
    if (source.kind === "file" && source.offset !== undefined) return;
    // Only at the end of its output does a command say whether it failed.
    for await (const bytes of stream.take()) {
      if (hasWaveHeader(bytes)) return warn("another wave file follows it, which is left out");
    }
  } catch (error) {
    throw inFile(error, describeSource(source));
  } finally {
    stored.close();
  }
}

/** Names under /dev, such as /dev/stdin, would mean another file to another process. */
function seekablePath(source: InputSource): string | undefined {
  if (source.kind !== "file" || source.offset || /^\/(?:dev\/(?:fd|stdin)|proc)\b/.test(source.path)) return undefined;
  return statSync(source.path, { throwIfNoEntry: false })?.isFile() ? source.path : undefined;
}

/** For input that neither our reader nor ffmpeg has read. */
function explain(ffmpegError: unknown, waveError: FormatError, head: Uint8Array): unknown {
  if (!(ffmpegError instanceof UnsupportedError || ffmpegError instanceof FormatError)) return ffmpegError;
  rejectOtherKinds(head, "audio", ["wave", "zeros", "wideText"]);
  const isKnown = waveError.reason.endsWith(CONVERT) || !(waveError instanceof WrongFormatError);
  const reason = isKnown ? waveError.reason.replace(`. ${CONVERT}`, "") : "This is not a wave file";
  const hint = isKnown ? "" : ". If it is raw PCM, give --raw-rate";
  const advice = ffmpegError instanceof UnsupportedError ? " (install it to read other formats)" : "";
  return new WrongFormatError(`${reason}, and ${ffmpegError.message}${advice}${hint}`);
}
