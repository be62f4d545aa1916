import { readText } from "stridewise/io";
import licence from "../../LICENSE?raw";
import { find, onSubmit, showFigures } from "../shell/dom.js";
import { onDrop, onPick } from "../shell/files.js";
import { formatBytes, formatCount, formatNames, formatNumber, formatTime, messageOf } from "../shell/format.js";
import { Job } from "../shell/job.js";
import { Plot } from "../shell/plot.js";
import { errorIn, read } from "../worker/read.js";
import type { TextProgress } from "./text-task.js";

/** The longest training run reads no more than this, and a text box holds little more. */
const MAX_BYTES = 2_000_000;

const text = find("text", HTMLTextAreaElement);
const refusal = find("text-refusal", HTMLElement);
const plot = new Plot(find("text-loss", HTMLElement), { xLabel: "Step", tones: ["accent"], formatY: formatNumber });

const job = new Job("trainText", {
  status: find("text-status", HTMLElement),
  results: find("text-results", HTMLElement),
  running: "Training…",
  onProgress(progress) {
    plot.add([progress.steps, progress.loss]);
    show(progress);
  },
  onResult: ({ loss, ms }) => `Done in ${formatTime(ms)}, with a loss of ${loss.toFixed(2)}.`,
});

function show(progress?: TextProgress): void {
  showFigures(find("text-figures", HTMLElement), [
    ["Step", formatCount(progress?.steps ?? 0)],
    ["Loss", progress?.loss.toFixed(3) ?? "–", "nats a character"],
    ["Speed", progress ? formatNumber(progress.charactersPerSecond) : "–", "characters a second"],
  ]);
  if (progress && progress.sample === undefined) return;
  find("sample", HTMLElement).textContent = progress?.sample?.trim() ?? "";
  find("sample-title", HTMLElement).textContent =
    `What it writes${progress ? ` after ${formatCount(progress.steps)} steps` : ""}`;
}

function train(): void {
  refusal.textContent = "";
  plot.show([]);
  show();
  job.start({ text: text.value, steps: Number(find("steps", HTMLSelectElement).value) });
}

/** Trains on the files, one after another. If any is refused, the text and any run under way stay as they are. */
async function open(files: File[]): Promise<void> {
  try {
    if (files.reduce((sum, { size }) => sum + size, 0) > MAX_BYTES) throw tooLong(files);
    const joined = (await Promise.all(files.map((file) => read(file, readLines)))).join("");
    // A gzipped file is longer than its size.
    if (joined.length > MAX_BYTES) throw tooLong(files);
    text.value = joined;
    train();
  } catch (error) {
    refusal.textContent = messageOf(error);
    refusal.scrollIntoView({ block: "nearest" });
  }
}

function readLines(bytes: Uint8Array): string {
  const lines = readText(bytes);
  if (lines.trim() === "") throw new Error("The file has no text");
  return lines.endsWith("\n") ? lines : `${lines}\n`;
}

function tooLong(files: File[]): Error {
  return errorIn(formatNames(files.map(({ name }) => name)), `This page takes at most ${formatBytes(MAX_BYTES)}`);
}

onSubmit(find("text-form", HTMLFormElement), train);
onPick(find("text-file", HTMLInputElement), open);
onDrop(open);

// A paragraph to a line. As the default, it gives way to a text that the browser restores.
text.defaultValue = licence
  .trim()
  .split(/\n\s*\n/)
  .map((paragraph) => paragraph.trim().replace(/\s+/g, " "))
  .join("\n");
show();
