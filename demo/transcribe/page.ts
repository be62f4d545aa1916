import { DisposedError } from "stridewise";
import type { Listening, SpeechClient } from "stridewise/client";
import sampleUrl from "../../examples/data/sample.wav?url";
import { find, onSubmit } from "../shell/dom.js";
import { onDrop, onPick } from "../shell/files.js";
import { formatTime, messageOf, plural } from "../shell/format.js";
import { Status } from "../shell/status.js";
import { isPlayable, isTruncated } from "./inspect.js";
import { Models } from "./models.js";
import { formatClock, TranscriptView } from "./transcript.js";
import { readWordList, type WordList } from "./word-list.js";

const ARCHIVE = /\.(zip|tar|tgz|gz)$/i;

const button = find("record", HTMLButtonElement);
const remark = find("remark", HTMLElement);
const status = new Status(find("status", HTMLElement), cancel);
const listStatus = new Status(find("list-status", HTMLElement), () => {});
const view = new TranscriptView();
const models = new Models(async () => {
  if (client === models.client) return;
  if (microphone) await stopListening();
  else if (recording) open(recording);
});

/** The latest run, of a file or of the microphone. */
let run = { aborter: new AbortController(), ended: Promise.resolve() };
/** That of the latest run. */
let client: SpeechClient | undefined;
/** The file that a change of model or of words applies to. */
let recording: File | undefined;
/** Present while the microphone is open, or being opened. */
let microphone: { readonly listening: Promise<Listening>; readonly words: WordList } | undefined;

/** Cancels any run, and starts `work`, which gives its last status. */
function start(message: string, work: (signal: AbortSignal) => Promise<string>): void {
  run.aborter.abort();
  const aborter = new AbortController();
  const { signal } = aborter;
  remark.textContent = "";
  status.show("running", message);
  const ended = work(signal).then(
    (outcome) => signal.aborted || status.show("done", outcome),
    (error) => signal.aborted || status.show("failed", describeFailure(error)),
  );
  run = { aborter, ended: ended.then(() => {}) };
}

const describeFailure = (error: unknown) =>
  error instanceof DisposedError ? "The model’s loading was cancelled." : `${messageOf(error)}.`;

function cancel(): void {
  run.aborter.abort();
  status.show("cancelled", view.wordCount > 0 ? "Cancelled. The words so far are kept." : "Cancelled.");
}

/** The last transcript stays until the new file proves to be sound. */
async function transcribe(file: File, signal: AbortSignal): Promise<string> {
  recording = file;
  let [seconds, startedAt] = [0, 0];
  const begin = () => {
    if (startedAt) return;
    startedAt = performance.now();
    view.begin(file);
    status.show("running", `Transcribing ${file.name}…`);
  };
  client = models.client;
  await client.transcribe(file, {
    ...readWordList(),
    signal,
    onProgress({ done, total }) {
      if (signal.aborted) return;
      begin();
      seconds = total;
      status.showProgress(done / total || 0);
    },
    onUtterance(utterance) {
      if (signal.aborted) return;
      begin();
      view.add(utterance);
    },
  });
  const took = formatTime(performance.now() - startedAt);
  if ((await isTruncated(file, seconds)) && !signal.aborted) {
    remark.textContent = `${file.name} seems to be cut short: it states a greater length. These are the words of what is there.`;
  }
  return `${countWords()} in ${formatClock(seconds)} of sound, which took ${took}.`;
}

async function listen(signal: AbortSignal): Promise<string> {
  const words = readWordList();
  client = models.client;
  const opened = { listening: client.listen(words), words };
  const close = () => microphone === opened && showMicrophone(undefined);
  showMicrophone(opened);
  signal.addEventListener("abort", close);
  try {
    const listening = await opened.listening;
    if (signal.aborted) listening.stop();
    else {
      signal.addEventListener("abort", listening.stop);
      recording = undefined;
      view.begin();
      status.show("running", "Listening…");
    }
    for await (const heard of listening) {
      if (signal.aborted) break;
      view.showPartial(heard.isFinal ? "" : heard.text);
      if (heard.isFinal) view.add(heard);
    }
    return `${countWords()} heard.`;
  } finally {
    close();
    if (!microphone) view.showPartial("");
  }
}

const countWords = () => (view.wordCount === 0 ? "No words" : plural(view.wordCount, "word"));

function showMicrophone(opened: typeof microphone): void {
  microphone = opened;
  button.textContent = opened ? "Stop listening" : "Start listening";
  button.classList.toggle("recording", opened !== undefined);
}

/** Resolves after the last words. */
function stopListening(): Promise<void> {
  microphone?.listening.then(
    (listening) => listening.stop(),
    () => {},
  );
  showMicrophone(undefined);
  status.show("running", "Finishing…");
  return run.ended;
}

function open(file: File): void {
  start(`Reading ${file.name}…`, (signal) => transcribe(file, signal));
}

async function offer(file: File): Promise<void> {
  if (await isPlayable(file)) open(file);
  else remark.textContent = `${file.name} was not used: this browser cannot play it as sound.`;
}

/** A drop is a recording, a model's archive, or a model's folder or files. */
function take(files: File[]): void {
  const [{ name }] = files;
  const isModel = files.length === 1 ? ARCHIVE.test(name) : files.some((file) => file.name.endsWith(".mdl"));
  if (isModel) models.load(files, files.length === 1 || name.includes("/") ? name.split("/")[0] : "the dropped model");
  else if (files.length === 1) offer(files[0]);
  else remark.textContent = `${files.length} files were dropped, and none was used. Drop one recording, or one model.`;
}

async function applyWordList(): Promise<void> {
  const words = readWordList();
  try {
    // The model checks the list, even when there is no sound to use it on.
    await models.client.transcribe({ channels: [new Float32Array()], sampleRate: 16000, sampleScale: "unit" }, words);
    if (microphone && (words.phrases || microphone.words.phrases)) {
      listStatus.show("idle", "Phrases change when you next start listening.");
      return;
    }
    if (microphone) await (await microphone.listening).setHints(words.hints ?? []);
    else if (recording) open(recording);
    const count = words.phrases ? plural(words.phrases.length, "phrase") : plural(words.hints?.length ?? 0, "hint");
    listStatus.show("done", `Using ${count}.`);
  } catch (error) {
    listStatus.show("failed", describeFailure(error));
  }
}

button.addEventListener("click", () => (microphone ? stopListening() : start("Waiting for the microphone…", listen)));
find("sample", HTMLElement).addEventListener("click", () =>
  start("Fetching the sample…", async (signal) => {
    const response = await fetch(sampleUrl, { signal });
    return transcribe(new File([await response.blob()], "sample.wav"), signal);
  }),
);
onSubmit(find("vocabulary", HTMLFormElement), applyWordList);
find("vocabulary", HTMLElement).addEventListener("input", () =>
  listStatus.show("idle", "For the next run, or now with Apply."),
);
onPick(find("file", HTMLInputElement), ([file]) => offer(file));
onPick(find("model-file", HTMLInputElement), ([file]) => models.load(file, file.name));
onDrop(take);
// A page that is kept for Back must not hold the microphone.
addEventListener("pagehide", () => microphone && stopListening());
