/** Kaldi's `segments` file, and the cutting of recordings by it. */

import { quote } from "../../base/describe.js";
import { FormatError } from "../../base/errors.js";
import { numberHint, parseInteger, parseNumber } from "../../io/bytes/decimal.js";
import { unwrap } from "../../io/bytes/source.js";
import { textLines } from "../../io/bytes/text.js";
import { Spool } from "../../node/files/spool.js";
import type { WaveFormat } from "../../speech/audio/wave/wave-header.js";
import { blockBytes, type Piece, secondsIn } from "./wave-stream.js";

/** A segment may end this far past its recording without a warning, as in Kaldi's `extract-segments`. */
const MAX_OVERSHOOT_SECONDS = 0.5;

export interface Segment {
  readonly key: string;
  readonly recording: string;
  readonly start: number;
  /** Infinity for the end of the recording. */
  readonly end: number;
  /** Counts from 0. Without it, the channels are mixed. */
  readonly channel?: number;
}

export function readSegments(bytes: Uint8Array): Segment[] {
  const keys = new Set<string>();
  return textLines(unwrap(bytes)).map(({ line, text }) => {
    const fault = (reason: string) => new FormatError(reason, { line });
    const fields = text.split(/[ \t]+/);
    if (fields.length < 4 || fields.length > 5) {
      throw fault(`Expected a key, a recording, a start, an end and perhaps a channel, but found ${quote(text)}`);
    }
    const [key, recording, , , channelText] = fields;
    const [start, end] = fields.slice(2, 4).map((field) => {
      const seconds = parseNumber(field);
      if (seconds !== undefined && Number.isFinite(seconds)) return seconds;
      throw fault(`Expected a time in seconds, but found ${quote(field)}${numberHint(field)}`);
    });
    if (start < 0 || (end <= start && end !== -1)) throw fault(`A segment cannot go from ${start} s to ${end} s`);
    const channel = channelText === undefined ? undefined : (parseInteger(channelText) ?? -1);
    if (channel !== undefined && channel < 0)
      throw fault(`Expected a channel from 0 up, but found ${quote(channelText)}`);
    if (keys.has(key)) throw fault(`The key ${quote(key)} appears twice`);
    keys.add(key);
    return { key, recording, start, end: end === -1 ? Infinity : end, channel };
  });
}

/**
 * Serves segments of one recording. It is decoded once, into a temporary file, so that they may overlap, come in any
 * order and be read by several threads at once. The file goes when the last has been read.
 */
export class SegmentCutter {
  readonly #spool = new Spool();
  #unread = 0;
  #lastEnd = 0;
  #spooled: Promise<WaveFormat | undefined> | undefined;

  /** Call it for every segment before reading any. */
  expect({ end }: Segment): void {
    this.#unread++;
    this.#lastEnd = Math.max(this.#lastEnd, end);
  }

  /** Only the first call reads its `recording`. */
  async *read(
    { start, end, channel = 0 }: Segment,
    recording: AsyncIterable<Piece>,
    warn: (message: string) => void,
  ): AsyncGenerator<Piece> {
    try {
      this.#spooled ??= this.#fill(recording);
      const format = await this.#spooled;
      const length = format ? secondsIn(this.#spool.length, format) : 0;
      const recordingEnd = `its recording, which ends at ${length.toFixed(2)} s`;
      if (!format || start >= length) throw new FormatError(`It starts at ${start} s, after ${recordingEnd}`);
      if (channel >= format.channelCount) {
        throw new FormatError(`It is on channel ${channel}, and its recording's last is ${format.channelCount - 1}`);
      }
      if (end < Infinity && end > length + MAX_OVERSHOOT_SECONDS) warn(`it ends at ${end} s, after ${recordingEnd}`);

      const byteAt = (seconds: number) =>
        Math.round(Math.min(seconds, length) * format.sampleRate) * blockBytes(format);
      const [last, bytesPerSecond] = [byteAt(end), format.sampleRate * blockBytes(format)];
      const totalSeconds = Math.min(end, length) - start;
      for (let at = byteAt(start); at < last; at += bytesPerSecond) {
        yield { format, bytes: this.#spool.read(at, Math.min(at + bytesPerSecond, last)), totalSeconds };
      }
    } finally {
      if (--this.#unread === 0) this.#spool.close();
    }
  }

  async #fill(recording: AsyncIterable<Piece>): Promise<WaveFormat | undefined> {
    let format: WaveFormat | undefined;
    for await (const piece of recording) {
      format = piece.format;
      this.#spool.append(piece.bytes);
      if (secondsIn(this.#spool.length, format) >= this.#lastEnd) break;
    }
    return format;
  }
}
