import type { Recording } from "stridewise/audio";
import { find, html, svg } from "../shell/dom.js";
import { onDrop, onPick } from "../shell/files.js";
import { formatPercent, formatTime, messageOf } from "../shell/format.js";
import { showHeatMap } from "../shell/heat-map.js";
import { Job } from "../shell/job.js";
import { listen } from "./microphone.js";
import type { Recognition } from "./task.js";

const NO_FEATURES = { rows: 0, cols: 0, data: new Float32Array() };
const FILE_HINT = "One digit, at any sample rate";

const fileName = find("file-name", HTMLElement);
const button = find("record", HTMLButtonElement);

/** Present while the microphone is open. */
let recording: AbortController | undefined;

const job = new Job("recognise", {
  status: find("status", HTMLElement),
  results: find("results", HTMLElement),
  running: "Listening…",
  onStop: stopRecording,
  onResult(result) {
    const { heard } = result;
    if (heard?.finished) stopRecording();
    showSound(result);
    if (recording) return undefined;
    const digit = showAnswer(heard?.probabilities);
    if (!heard) return "There was only silence.";
    return `Heard “${digit}”, at ${formatPercent(heard.probabilities[digit])}, in ${formatTime(heard.ms)}.`;
  },
});

async function record(): Promise<void> {
  const current = new AbortController();
  recording = current;
  fileName.textContent = FILE_HINT;
  showButton();
  showAnswer(undefined);
  job.wait("Waiting for the microphone…");
  let latest: Recording | undefined;
  button.onclick = () => {
    stopRecording();
    if (latest) job.update(latest);
    else job.stop("cancelled", "Cancelled.");
  };
  try {
    await listen(current.signal, (sound) => {
      latest = sound;
      job.update(sound);
    });
  } catch (error) {
    if (recording === current) job.stop("failed", `The microphone cannot be used: ${messageOf(error)}.`);
  }
}

function stopRecording(): void {
  recording?.abort();
  recording = undefined;
  button.onclick = record;
  showButton();
}

function showButton(): void {
  button.textContent = recording ? "Stop recording" : "Record a digit";
  button.classList.toggle("recording", recording !== undefined);
}

function open(file: File): void {
  stopRecording();
  fileName.textContent = file.name;
  job.start(file);
}

/** Gives the likeliest digit. */
function showAnswer(probabilities: ArrayLike<number> | undefined): number {
  const parts = Array.from({ length: 10 }, (_, digit) => probabilities?.[digit] ?? 0);
  const best = parts.indexOf(Math.max(...parts));
  find("digit", HTMLElement).textContent = probabilities ? `${best}` : "";
  find("scores", HTMLElement).replaceChildren(
    ...parts.map((part, digit) => {
      const percent = html("small", {}, probabilities ? `${Math.round(100 * part)}%` : "–");
      return html("li", { style: `--part: ${part}` }, `${digit} `, percent);
    }),
  );
  return best;
}

function showSound({ levels, heard }: Recognition): void {
  const peak = levels.reduce((a, b) => Math.max(a, b), 0.01);
  const strokes = Array.from(levels, (level, x) => {
    const height = Math.max(0.02, level / peak);
    return `M${x + 0.5} ${-height}V${height}`;
  });
  const label = "The level of the sound over time";
  find("levels", HTMLElement).replaceChildren(
    svg(
      "svg",
      { viewBox: `0 -1.15 ${levels.length || 1} 2.3`, preserveAspectRatio: "none", role: "img", "aria-label": label },
      svg("path", {
        class: "grey",
        d: (heard ? strokes.toSpliced(heard.start, heard.end - heard.start) : strokes).join(""),
      }),
      svg("path", { class: "accent", d: heard ? strokes.slice(heard.start, heard.end).join("") : "" }),
    ),
  );
  showHeatMap(find("fbank", HTMLElement), heard?.fbank ?? NO_FEATURES, "bin");
  showHeatMap(find("mfcc", HTMLElement), heard?.mfcc ?? NO_FEATURES, "MFCC");
}

onPick(find("file", HTMLInputElement), ([file]) => open(file));
onDrop(([file]) => open(file));
fileName.textContent = FILE_HINT;
stopRecording();
showAnswer(undefined);
showSound({ levels: new Float32Array() });
