/** Writes the documents in order as their results come: to standard output, or each to a file of its own. */

import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { quote } from "../../base/describe.js";
import { ArgumentError, StridewiseError } from "../../base/errors.js";
import { encodeText } from "../../io/bytes/text.js";
import { ioError } from "../../node/files/access.js";
import { writeAll } from "../../node/files/output.js";
import type { OutputTarget } from "../../node/files/specifier.js";
import type { Session } from "../session.js";
import { createFormatter, type Document, type Format, fileNameOf, isSubtitles } from "./documents.js";
import { type Job, repeatedIn } from "./jobs.js";
import type { Result } from "./run-jobs.js";

export interface OutputOptions {
  readonly format: Format;
  /** Empty for standard output. */
  readonly outputDir: string;
  readonly withKeys: boolean;
  readonly lineLength: number;
}

/** Refuses outputs that would clash with each other or with an input, before any work is done. */
export function checkOutputs(documents: readonly Document[], options: OutputOptions, { guard }: Session): void {
  const { format, outputDir } = options;
  if (!outputDir && isSubtitles(format) && documents.length > 1) {
    throw new ArgumentError(
      `Each of the ${documents.length} recordings needs its own subtitle file: give --output-dir`,
    );
  }
  for (const document of outputDir ? documents : documents.slice(0, 1)) guard.writing(targetOf(document, options));
  if (!outputDir) return;
  // Some file systems do not tell capitals from small letters.
  const [clash] = repeatedIn(documents.map((document) => fileNameOf(document, format).normalize().toLowerCase()));
  if (clash !== undefined) throw new ArgumentError(`Two outputs would be named ${quote(clash)}, but for their case`);
}

/** A job that fails is reported and the rest go on. Throws at the end if any failed. */
export async function writeDocuments(
  documents: readonly Document[],
  resultsOf: (job: Job) => AsyncIterable<Result>,
  options: OutputOptions,
  session: Session,
): Promise<void> {
  if (options.outputDir) makeFolder(options.outputDir);
  const failed: Job[] = [];
  let done = 0;
  for (const document of documents) {
    const formatter = createFormatter(document, options);
    const held: string[] = [];
    const write = async (text = "") => (options.outputDir ? void held.push(text) : text && session.print(text));
    const doneBefore = done;
    let header = formatter.header ?? "";
    let failure: string | undefined;
    for (const job of document.jobs) {
      for await (const result of resultsOf(job)) {
        if ("utterance" in result) {
          await write(header + formatter.utterance(result.utterance));
          header = "";
        } else if ("warning" in result) session.warn(`${quote(job.key)}: ${result.warning}`);
        else {
          if (!(result.error instanceof StridewiseError)) throw result.error;
          failure = result.error.message;
          failed.push(job);
          session.say(`${job.permissive ? "warning" : "error"}: Failed for ${quote(job.key)}: ${failure}`);
        }
      }
      if (failed.at(-1) === job) continue;
      done++;
      session.note(`Done ${quote(job.key)}`);
    }
    await write(header + (formatter.end?.(failure) ?? ""));
    // A failure leaves an earlier run's file as it was.
    if (options.outputDir && done > doneBefore) {
      await writeAll(targetOf(document, options), encodeText(held.join("")), session.access);
    }
  }
  const summary = `Done ${done}, failed for ${failed.length}`;
  if (done === 0 || failed.some(({ permissive }) => !permissive)) throw new ArgumentError(summary);
  if (done + failed.length > 1) session.say(summary);
}

function targetOf(document: Document, { outputDir, format }: OutputOptions): OutputTarget {
  return outputDir ? { kind: "file", path: join(outputDir, fileNameOf(document, format)) } : { kind: "stdout" };
}

function makeFolder(path: string): void {
  try {
    mkdirSync(path, { recursive: true });
  } catch (cause) {
    throw ioError(`make the folder ${path}`, cause);
  }
}
