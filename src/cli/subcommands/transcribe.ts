import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { ArgumentError } from "../../base/errors.js";
import { availableCores } from "../../node/limits.js";
import { ENGINE_FLAGS } from "../engine.js";
import { booleanFlag, choiceFlag, stringFlag } from "../flags.js";
import { defineSubcommand } from "../subcommand.js";
import { FORMATS, listDocuments } from "../transcribe/documents.js";
import { rawFormat, SPEECH_FLAGS } from "../transcribe/flags.js";
import { listJobs } from "../transcribe/jobs.js";
import { runJobs } from "../transcribe/run-jobs.js";
import { startTranscribers } from "../transcribe/threads.js";
import { readWordList } from "../transcribe/word-lists.js";
import { checkOutputs, writeDocuments } from "../transcribe/write-documents.js";

export const subcommand = defineSubcommand({
  arguments: {
    model: "a Vosk or Kaldi model: a folder, a .zip or a .tar.gz",
    audio: 'wave files, any other audio or video if ffmpeg is on the PATH, "-", or a table such as scp:wav.scp',
  },
  repeatsLast: true,
  flags: {
    format: choiceFlag("json has a line for each recording, and jsonl for each utterance", FORMATS, "text"),
    outputDir: stringFlag("write a file for each recording in this folder, and not to standard output", "folder"),
    segments: stringFlag("transcribe these parts of the recordings, given as in Kaldi's segments file", "file"),
    phrases: stringFlag("hear only these phrases, one on each line, and give nothing for other speech", "file"),
    hints: stringFlag(
      'favour these names and terms, one on each line; give a new word as "word = sounds like"',
      "file",
    ),
    withKeys: booleanFlag("print text as in Kaldi's text file, even for a single recording"),
    ...SPEECH_FLAGS,
    threads: {
      ...ENGINE_FLAGS.threads,
      help: "how many recordings or segments to work on at once, at most one for each core; results do not depend on it",
    },
  },
  examples: [
    "model talk.wav",
    "--format=srt --output-dir=subtitles model *.mp4",
    "--format=ctm --segments=data/segments model scp:data/wav.scp",
    "--hints=names.txt model meeting.wav",
    "--format=jsonl --raw-rate=16000 model -",
  ],

  async run({ model, audio }, flags, session, moreAudio) {
    const raw = rawFormat(flags);
    const jobs = await listJobs([audio, ...moreAudio], flags.segments, session);
    if ([flags.phrases, flags.hints].includes("-") && jobs.some(({ source }) => source?.kind === "stdin")) {
      throw new ArgumentError("Standard input can be read only once");
    }
    const wordList = await readWordList(flags.phrases, flags.hints, session);
    const documents = listDocuments(jobs, flags.format);
    const isTable = jobs.length > 1 || jobs[0].isFromTable;
    const output = { ...flags, withKeys: flags.withKeys || (isTable && !flags.outputDir) };
    const modelFiles = filesOf(model);
    for (const path of modelFiles) session.guard.reading({ kind: "file", path });
    checkOutputs(documents, output, session);

    // Each worker reads the model for itself, which a pipe would not allow.
    const threads = modelFiles.length > 0 ? Math.min(flags.threads, availableCores(), jobs.length) : 1;
    const transcribers = await startTranscribers(
      { modelName: model, backend: flags.backend, precision: flags.precision, wordList },
      threads,
      modelFiles.reduce((sum, path) => sum + sizeOf(path), 0),
      session,
    );
    const inOrder = documents.flatMap((document) => document.jobs);
    await writeDocuments(documents, runJobs(inOrder, transcribers, raw, session), output, session);
  },
});

/** Nothing if the model is not on a disk, or cannot be read, which loading it will explain. */
function filesOf(model: string): string[] {
  try {
    if (statSync(model).isFile()) return [model];
    return readdirSync(model, { recursive: true, encoding: "utf8" }).map((name) => join(model, name));
  } catch {
    return [];
  }
}

/** Zero for what cannot be read, such as a broken link. */
function sizeOf(path: string): number {
  try {
    return statSync(path).size;
  } catch {
    return 0;
  }
}
