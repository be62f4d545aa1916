import { quote } from "../../base/describe.js";
import { ArgumentError, FormatError } from "../../base/errors.js";
import { located } from "../../base/locate.js";
import { createEngine } from "../../entries/index-node.js";
import { loadSpeechModel, type Transcript, type Utterance } from "../../entries/speech-node.js";
import { explainFailure } from "../../io/bytes/identify.js";
import { unwrap } from "../../io/bytes/source.js";
import { decodeText } from "../../io/bytes/text.js";
import { describeSource, parseInput } from "../../node/files/input.js";
import { parseInputName } from "../../node/files/specifier.js";
import { Aligner } from "../../speech/recognizer/aligner.js";
import type { DecodingModel } from "../../speech/recognizer/decoding.js";
import { measure, NO_LEVEL } from "../../speech/recognizer/input.js";
import type { Settings } from "../../speech/recognizer/options.js";
import { Segmenter } from "../../speech/recognizer/segmenter.js";
import type { LoadedModel } from "../../speech/recognizer/speech-model.js";
import { isUnread } from "../../speech/subtitles/cues.js";
import { mapInOrder } from "../../speech/subtitles/formats.js";
import { textOf } from "../../speech/vocabulary/word.js";
import { choiceFlag } from "../flags.js";
import type { Session } from "../session.js";
import { defineSubcommand } from "../subcommand.js";
import { readAudio } from "../transcribe/audio.js";
import { createFormatter, FORMATS, isSubtitles } from "../transcribe/documents.js";
import { rawFormat, SPEECH_FLAGS } from "../transcribe/flags.js";
import { type Job, listJobs } from "../transcribe/jobs.js";
import { Progress } from "../transcribe/progress.js";
import { samplesOf } from "../transcribe/transcriber.js";
import { type Piece, secondsIn } from "../transcribe/wave-stream.js";

export const subcommand = defineSubcommand({
  arguments: {
    model: "a Vosk or Kaldi model: a folder, a .zip or a .tar.gz",
    audio: 'a wave file, any other audio or video if ffmpeg is on the PATH, or "-"',
    text: 'a file of plain text with what is said, or "-"',
  },
  flags: {
    format: choiceFlag("json has one line, jsonl one for each sentence, and ctm one for each word", FORMATS, "srt"),
    ...SPEECH_FLAGS,
  },
  examples: ["model talk.wav talk.txt > talk.srt", "--format=ctm model chapter.mp3 chapter.txt"],

  async run(names, flags, session) {
    const raw = rawFormat(flags);
    const [job, ...others] = await listJobs([names.audio], "", session);
    if (others.length > 0 || !job.source) throw new ArgumentError("Only one recording can be aligned with a text");
    const source = parseInputName(names.text);
    if (source.kind === "stdin" && job.source.kind === "stdin") {
      throw new ArgumentError("Standard input can be read only once");
    }
    const text = await parseInput(source, session.access, readPlainText);
    session.guard.writing({ kind: "stdout" });
    const inText = () => ({ file: describeSource(source) });

    const engine = await createEngine({ backend: flags.backend });
    const loaded = await loadSpeechModel(engine, names.model, { precision: flags.precision });
    for (const warning of loaded.warnings) session.warn(warning);
    const model = (loaded as LoadedModel).shared();
    const aligner = located(inText, () => new Aligner(model, text));
    const warn = (message: string) => session.warn(`${quote(job.key)}: ${message}`);
    const pieces = readAudio(job.source, { access: session.access, raw, warn });
    const { utterances, seconds } = await recognize(model, aligner.settings, pieces, job, session);
    const transcript = located(inText, () => aligner.align(utterances, seconds));

    const formatter = createFormatter({ key: job.key, jobs: [job] }, { ...flags, withKeys: false });
    await session.print([formatter.header, ...mapInOrder(transcript, formatter.utterance), formatter.end?.()].join(""));
    reportMissing(transcript, isSubtitles(flags.format), session);
  },
});

export function readPlainText(stored: Uint8Array): string {
  const bytes = unwrap(stored);
  const text = explainFailure(bytes, "plain text", ["wideText"], () => decodeText(bytes));
  // Its numbers and times would be taken for words that the model lacks.
  if (/^[\d:]+[,.]\d{3} +--> /m.test(text)) {
    throw new FormatError("Expected plain text, but these are subtitles: take out their numbers and times");
  }
  return text;
}

/** The audio is never in memory whole. */
async function recognize(
  model: DecodingModel,
  settings: Settings,
  pieces: AsyncIterable<Piece>,
  job: Job,
  session: Session,
): Promise<{ utterances: Utterance[]; seconds: number }> {
  const progress = new Progress(1);
  const utterances: Utterance[] = [];
  let segmenter: Segmenter | undefined;
  let seconds = 0;
  for await (const piece of pieces) {
    const { sampleRate, channelCount } = piece.format;
    const samples = samplesOf(piece);
    measure(samples, "unit", NO_LEVEL, Math.round(seconds * sampleRate * channelCount));
    segmenter ??= new Segmenter(model, { sampleRate, sampleScale: "unit" }, channelCount, settings);
    utterances.push(...segmenter.push(samples));
    const length = secondsIn(piece.bytes.length, piece.format);
    seconds += length;
    progress.advance(job, length, piece.totalSeconds);
    session.progress(String(progress));
    await session.yieldIfDue();
  }
  return { utterances: [...utterances, ...(segmenter?.end() ?? [])], seconds };
}

function reportMissing({ utterances }: Transcript, isSubtitles: boolean, session: Session): void {
  const words = utterances.flatMap(({ words }) => words);
  const found = words.filter(({ confidence }) => confidence > 0).length;
  if (found < words.length) session.say(`Found ${found} of ${words.length} words; the others have estimated times`);
  const unread = utterances.filter(isUnread).flatMap(({ words }) => words);
  if (unread.length === 0) return;
  const opening = quote(textOf(unread.slice(0, 8)));
  const effect = isSubtitles ? ", and have no subtitles" : "";
  session.warn(`${unread.length} of the words seem not to be read${effect}. They start with ${opening}`);
}
