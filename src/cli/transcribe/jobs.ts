/** Turns the arguments into jobs, and checks them all before any audio is read. */

import { existsSync } from "node:fs";
import { parse } from "node:path";
import { quote } from "../../base/describe.js";
import { ArgumentError, FormatError } from "../../base/errors.js";
import type { InputSource } from "../../io/kaldi/script.js";
import { describeSource, parseInput } from "../../node/files/input.js";
import { isSpecifier, parseInputName, parseReadSpecifier } from "../../node/files/specifier.js";
import { ScriptCopy } from "../../node/tables/script-copy.js";
import type { Session } from "../session.js";
import { readSegments, type Segment } from "./segments.js";

/** What one recogniser hears: a recording, or a segment of one. */
export interface Job {
  /** The key of the segment or the recording. One made from a file's name may hold spaces. */
  readonly key: string;
  /** Absent for a segment whose recording is not among the inputs. */
  readonly source?: InputSource;
  readonly segment?: Segment;
  readonly isFromTable: boolean;
  /** Its table has the "p" option, so a failure is only a warning. */
  readonly permissive: boolean;
}

export async function listJobs(names: readonly string[], segmentsName: string, session: Session): Promise<Job[]> {
  const lists: Job[][] = [];
  for (const name of names) lists.push(await recordingsIn(name, session));
  const recordings = withDistinctKeys(lists.flat());
  if (recordings.filter(({ source }) => source?.kind === "stdin").length > 1) {
    throw new ArgumentError("Standard input can be read only once");
  }
  const jobs = segmentsName ? await segmentsOf(recordings, segmentsName, session) : recordings;
  if (jobs.length === 0) throw new ArgumentError("The input has no entries, so nothing was written");
  return jobs;
}

async function recordingsIn(name: string, { access, guard }: Session): Promise<Job[]> {
  // The name may come from a shell's wildcard. If a file has it, it is no command, table or offset.
  const isFile = name !== "-" && existsSync(name);
  if (!name.endsWith(".scp") && (isFile || !isSpecifier(name))) {
    const source: InputSource = isFile ? { kind: "file", path: name } : parseInputName(name);
    guard.reading(source);
    const key = source.kind === "file" ? parse(source.path).name : source.kind;
    return [{ key, source, isFromTable: false, permissive: false }];
  }
  const table = isFile
    ? ({ kind: "scp", source: { kind: "file", path: name }, permissive: false } as const)
    : parseReadSpecifier(isSpecifier(name) ? name : `scp:${name}`);
  if (table.kind === "ark") {
    throw new ArgumentError(`${quote(name)} is an archive: give its script, as "wav-copy" writes with ark,scp:`);
  }
  const script = await ScriptCopy.read(table.source, access);
  try {
    return Array.from(script.entries(), ({ key, source, range, line }) => {
      if (!range) return { key, source, isFromTable: true, permissive: table.permissive };
      const file = describeSource(table.source);
      throw new FormatError("A range cannot be taken of a recording: use --segments", { file, key, line });
    });
  } finally {
    script.close();
  }
}

/** Files of one name, such as a/talk.wav and b/talk.wav, get their whole paths as keys. */
function withDistinctKeys(recordings: readonly Job[]): Job[] {
  const clashing = repeatedIn(recordings.map(({ key }) => key));
  const distinct = recordings.map((job) =>
    clashing.has(job.key) && !job.isFromTable && job.source ? { ...job, key: describeSource(job.source) } : job,
  );
  const [repeated] = repeatedIn(distinct.map(({ key }) => key));
  if (repeated !== undefined) throw new ArgumentError(`${quote(repeated)} is among the inputs twice`);
  return distinct;
}

export function repeatedIn(texts: readonly string[]): Set<string> {
  const seen = new Set<string>();
  return new Set(texts.filter((text) => seen.size === seen.add(text).size));
}

async function segmentsOf(recordings: readonly Job[], name: string, { access }: Session): Promise<Job[]> {
  const byKey = new Map(recordings.map((job) => [job.key, job]));
  const permissive = recordings.every((job) => job.permissive);
  const segments = await parseInput(parseInputName(name), access, readSegments);
  return segments.map((segment) => ({
    permissive,
    ...byKey.get(segment.recording),
    key: segment.key,
    segment,
    isFromTable: true,
  }));
}
