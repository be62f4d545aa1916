/** Hands each job to the next free transcriber, and keeps its results until they are asked for. */

import { Readable } from "node:stream";
import { quote } from "../../base/describe.js";
import { FormatError } from "../../base/errors.js";
import type { WaveFormat } from "../../speech/audio/wave/wave-header.js";
import type { Utterance } from "../../speech/recognizer/transcript.js";
import type { Session } from "../session.js";
import { readAudio } from "./audio.js";
import type { Job } from "./jobs.js";
import { Progress } from "./progress.js";
import { SegmentCutter } from "./segments.js";
import type { Transcriber } from "./transcriber.js";
import { type Piece, secondsIn } from "./wave-stream.js";

/** Warnings and errors wait their turn with the words, so that all that is printed is the same on any number of threads. */
export type Result = { utterance: Utterance } | { warning: string } | { error: unknown };

/** Starts the work. Gives a function to call once for each job, in order, whose results come as they are made. */
export function runJobs(
  jobs: readonly Job[],
  transcribers: readonly Promise<Transcriber | undefined>[],
  raw: WaveFormat | undefined,
  session: Session,
): (job: Job) => AsyncIterable<Result> {
  const cutters = cuttersFor(jobs);
  const progress = new Progress(jobs.length);
  const queues = new Map<Job, Readable>();
  const waiting = jobs.values();
  let isStopped = false;
  session.defer(() => (isStopped = true));

  function queueOf(job: Job): Readable {
    const queue = queues.get(job) ?? new Readable({ objectMode: true, read() {} }).on("end", () => queues.delete(job));
    queues.set(job, queue);
    return queue;
  }

  function piecesOf(job: Job, warn: (message: string) => void): AsyncIterable<Piece> {
    const { source, segment } = job;
    if (!source) throw new FormatError(`Its recording ${quote(segment?.recording ?? "")} is not among the inputs`);
    const recording = readAudio(source, { access: session.access, raw, warn });
    return (segment && cutters.get(job)?.read(segment, recording, warn)) ?? recording;
  }

  async function transcribe(job: Job, transcriber: Transcriber, report: (result: Result) => void): Promise<void> {
    const reportAll = (utterances: readonly Utterance[]) => {
      for (const utterance of utterances) report({ utterance: shifted(utterance, job.segment?.start ?? 0) });
    };
    let isEmpty = true;
    try {
      for await (const piece of piecesOf(job, (warning) => report({ warning }))) {
        if (isStopped) return;
        isEmpty = false;
        reportAll(await transcriber.push(piece, job.segment?.channel));
        progress.advance(job, secondsIn(piece.bytes.length, piece.format), piece.totalSeconds);
        session.progress(String(progress));
        await session.yieldIfDue();
      }
      if (isEmpty) report({ warning: "it has no samples" });
      reportAll(await transcriber.end());
    } catch (error) {
      // The words before the fault are kept, unless the recogniser has failed too.
      await transcriber.end().then(reportAll, () => {});
      report({ error });
    }
  }

  async function work(transcriber: Transcriber | undefined): Promise<void> {
    if (!transcriber) return;
    for (const job of waiting) {
      if (isStopped) return;
      const queue = queueOf(job);
      await transcribe(job, transcriber, (result) => queue.push(result));
      queue.push(null);
      progress.finish(job);
    }
  }

  for (const transcriber of transcribers) void transcriber.then(work);
  return queueOf;
}

/** Segments of one recording that follow each other share a cutter, and so one reading of it. */
function cuttersFor(jobs: readonly Job[]): Map<Job, SegmentCutter> {
  const cutters = new Map<Job, SegmentCutter>();
  jobs.forEach((job, index) => {
    if (!job.segment) return;
    const previous = jobs[index - 1];
    const cutter = (previous?.source === job.source && cutters.get(previous)) || new SegmentCutter();
    cutter.expect(job.segment);
    cutters.set(job, cutter);
  });
  return cutters;
}

/** Times become those of the recording. Rounding drops the error of the sum. */
function shifted(utterance: Utterance, seconds: number): Utterance {
  if (seconds === 0) return utterance;
  const later = (time: number) => Math.round((time + seconds) * 1e6) / 1e6;
  const shift = <Span extends { start: number; end: number }>(span: Span) => ({
    ...span,
    start: later(span.start),
    end: later(span.end),
  });
  return { ...shift(utterance), words: utterance.words.map(shift) };
}
