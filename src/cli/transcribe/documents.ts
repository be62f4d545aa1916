/** What is written for the jobs, in each format. A document is the text for one key. */

import type { Utterance } from "../../speech/recognizer/transcript.js";
import { asPlainText } from "../../speech/subtitles/cues.js";
import {
  asField,
  createSrtFormatter,
  createVttFormatter,
  ctmLines,
  VTT_HEADER,
} from "../../speech/subtitles/formats.js";
import type { Job } from "./jobs.js";

export const FORMATS = ["text", "json", "jsonl", "srt", "vtt", "ctm"] as const;
export type Format = (typeof FORMATS)[number];

export interface Document {
  readonly key: string;
  readonly jobs: readonly Job[];
}

/** Gives a document's text bit by bit, as its utterances come. */
export interface Formatter {
  readonly header?: string;
  /** With `next`, subtitles make way for it in time. */
  utterance(utterance: Utterance, next?: Utterance): string;
  /** `failure` says why the utterances so far are not all. */
  end?(failure?: string): string;
}

export function isSubtitles(format: Format): boolean {
  return format === "srt" || format === "vtt";
}

/** Each job is a document, except that subtitles are for a whole recording, and in order of time. */
export function listDocuments(jobs: readonly Job[], format: Format): Document[] {
  const groups = new Map<string, Job[]>();
  for (const job of jobs) {
    const key = isSubtitles(format) ? recordingOf(job) : job.key;
    if (!groups.get(key)?.push(job)) groups.set(key, [job]);
  }
  const startOf = ({ segment }: Job) => segment?.start ?? 0;
  return Array.from(groups, ([key, group]) => ({ key, jobs: group.sort((a, b) => startOf(a) - startOf(b)) }));
}

export function createFormatter(
  { key, jobs: [job] }: Document,
  { format, withKeys, lineLength }: { format: Format; withKeys: boolean; lineLength: number },
): Formatter {
  const names = { key, recording: job.segment?.recording };
  const texts: string[] = [];
  switch (format) {
    case "text":
      if (!withKeys) return { utterance: (utterance) => `${lineOf(utterance, asPlainText)}\n` };
      return {
        utterance(utterance) {
          texts.push(lineOf(utterance, asField));
          return "";
        },
        // Half a line would be scored as if it were whole.
        end: (failure) => (failure ? "" : `${[asField(key), ...texts].join(" ")}\n`),
      };
    case "json":
      return {
        header: `${JSON.stringify(names).slice(0, -1)},"utterances":[`,
        utterance: (utterance) => (texts.push(utterance.text) > 1 ? "," : "") + JSON.stringify(utterance),
        end: (error) => `],${JSON.stringify({ text: texts.join(" "), error }).slice(1)}\n`,
      };
    case "jsonl":
      return { utterance: (utterance) => `${JSON.stringify({ ...names, ...utterance })}\n` };
    case "srt":
      return { utterance: createSrtFormatter({ lineLength }) };
    case "vtt":
      return { header: VTT_HEADER, utterance: createVttFormatter({ lineLength }) };
    case "ctm":
      return { utterance: (utterance) => ctmLines(utterance, recordingOf(job), (job.segment?.channel ?? 0) + 1) };
  }
}

/** A key can name no other folder. Two keys never get one name, since the "%" of an escape is itself escaped. */
export function fileNameOf({ key }: Document, format: Format): string {
  const escaped = key.replace(/[/\\\p{Cc}]|%(?=[\dA-F]{2})/gu, encodeURIComponent);
  return `${escaped}.${format === "text" ? "txt" : format}`;
}

function lineOf({ words }: Utterance, write: (word: string) => string): string {
  return words.map(({ word }) => write(word)).join(" ");
}

function recordingOf({ key, segment }: Job): string {
  return segment?.recording ?? key;
}
