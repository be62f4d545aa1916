import licence from "../../LICENSE?raw";
import { find, onSubmit, showFigures } from "../shell/dom.js";
import { onDrop, onPick } from "../shell/files.js";
import { formatBytes, formatCount, formatNumber, formatTime, messageOf } from "../shell/format.js";
import { Job } from "../shell/job.js";
import { Plot } from "../shell/plot.js";
import type { TextProgress } from "./text-task.js";

/** The longest training run reads no more than this, and a text box holds little more. */
const MAX_FILE_BYTES = 2_000_000;

const text = find("text", HTMLTextAreaElement);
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
  plot.show([]);
  show();
  job.start({ text: text.value, steps: Number(find("steps", HTMLSelectElement).value) });
}

async function open(file: File): Promise<void> {
  try {
    if (file.size > MAX_FILE_BYTES) throw new Error(`this page takes at most ${formatBytes(MAX_FILE_BYTES)}`);
    const contents = await file.text();
    if (contents.includes("\0")) throw new Error("this is not UTF-8 text");
    text.value = contents;
    train();
  } catch (error) {
    job.stop("failed", `${file.name}: ${messageOf(error)}`);
  }
}

onSubmit(find("text-form", HTMLFormElement), train);
onPick(find("text-file", HTMLInputElement), open);
onDrop(([file]) => open(file));

// A paragraph to a line.
text.value = licence
  .trim()
  .split(/\n\s*\n/)
  .map((paragraph) => paragraph.trim().replace(/\s+/g, " "))
  .join("\n");
show();
