import type { BackendName } from "stridewise";
import { codecs, writeArchive, writeNpz } from "stridewise/io";
import { type Figure, find, html, onSubmit, showFigures, tableRow } from "../shell/dom.js";
import { download, onDrop, onPick } from "../shell/files.js";
import { formatBytes, formatCount, formatEngine, formatRatio, formatTime, plural } from "../shell/format.js";
import { showHeatMap } from "../shell/heat-map.js";
import { Job } from "../shell/job.js";
import { drawNetwork } from "./diagram.js";
import type { Files } from "./inputs.js";
import type { Mode, ModelResult } from "./task.js";

type Slot = keyof Files;

/** What each slot says while it is empty. */
const HINTS: Readonly<Record<Slot, string>> = {
  model: "Bundled. Or your final.mdl or final.raw",
  input: "Bundled. Or your .ark, .npy or .wav",
  ivectors: "Optional: an archive of vectors",
  config: "For audio: mfcc.conf or fbank.conf",
};
const SLOTS = Object.keys(HINTS) as Slot[];

const form = find("form", HTMLFormElement);
const mode = find("mode", HTMLSelectElement);
const backend = find("backend", HTMLSelectElement);
const utterance = find("utterance", HTMLSelectElement);
const labelOf = (slot: Slot) => find(slot, HTMLInputElement).closest("label") as HTMLLabelElement;

let files: Files = {};
let outputs: ModelResult["outputs"] = [];
let areVectors = false;

const job = new Job("runModel", {
  status: find("status", HTMLElement),
  results: find("results", HTMLElement),
  running: "Running the model…",
  onResult(result) {
    outputs = result.outputs;
    areVectors = mode.value === "xvector";
    utterance.replaceChildren();
    for (const [key] of outputs) utterance.append(html("option", {}, key));
    utterance.hidden = outputs.length === 1;
    showOutput();
    showTiming(result);
    showNetwork(result);
    return `Computed ${plural(outputs.length, "utterance")} on ${formatEngine(result.engine)}.`;
  },
});

function run(): void {
  job.start({ files, mode: mode.value as Mode, backend: backend.value as BackendName });
}

function choose(chosen: Files): void {
  files = chosen;
  for (const slot of SLOTS) {
    const file = files[slot];
    labelOf(slot).classList.toggle("chosen", file !== undefined);
    labelOf(slot).children[0].textContent = file ? `${file.name}, ${formatBytes(file.size)}` : HINTS[slot];
  }
  run();
}

function slotFor({ name }: File): Slot {
  if (/\.(mdl|raw|nnet)(\.|$)/i.test(name)) return "model";
  if (/\.conf$/i.test(name)) return "config";
  return /ivector/i.test(name) ? "ivectors" : "input";
}

function showOutput(): void {
  const [, matrix] = outputs[utterance.selectedIndex];
  showHeatMap(find("output", HTMLElement), matrix, "output");
}

function showTiming({ frames, loadMs, firstMs, warmMs, differenceFromKaldi, remarks }: ModelResult): void {
  const figures: Figure[] = [
    ["Loading", formatTime(loadMs)],
    ["First run", formatTime(firstMs), "with compiling"],
    ["Later runs", formatTime(warmMs), `for ${plural(frames, "frame")}`],
    ["Real time", formatRatio((10 * frames) / warmMs), "at 10 ms a frame"],
  ];
  if (differenceFromKaldi !== undefined) {
    figures.push(["Against Kaldi", differenceFromKaldi.toExponential(1), "relative difference"]);
  }
  showFigures(find("timing", HTMLElement), figures);
  find("remarks", HTMLElement).textContent = remarks.join(" ");
}

function showNetwork({ nodes, parameters, context }: ModelResult): void {
  find("diagram", HTMLElement).replaceChildren(drawNetwork(nodes));
  showFigures(find("facts", HTMLElement), [
    ["Nodes", formatCount(nodes.length)],
    ["Parameters", formatCount(parameters)],
    ["Left context", plural(context.left, "frame")],
    ["Right context", plural(context.right, "frame")],
  ]);
  find("nodes", HTMLElement).replaceChildren(
    ...nodes.map(({ name, kind, componentType, sources, dim, parameterCount }) =>
      tableRow(name, componentType ?? kind, sources.join(", "), formatCount(dim), formatCount(parameterCount)),
    ),
  );
}

for (const slot of SLOTS) onPick(find(slot, HTMLInputElement), (file) => choose({ ...files, [slot]: file }));
onDrop((dropped, target) => {
  const aimedAt = dropped.length === 1 ? SLOTS.find((slot) => labelOf(slot).contains(target as Node)) : undefined;
  choose({ ...files, ...Object.fromEntries(dropped.map((file) => [aimedAt ?? slotFor(file), file])) });
});
onSubmit(form, run);
for (const select of [mode, backend]) select.addEventListener("change", run);
utterance.addEventListener("change", showOutput);
find("restore", HTMLElement).addEventListener("click", () => {
  form.reset();
  choose({});
});
find("save-ark", HTMLElement).addEventListener("click", () => {
  const bytes = areVectors
    ? writeArchive(
        outputs.map(([key, { data }]) => [key, data]),
        codecs.vector,
      )
    : writeArchive(outputs, codecs.matrix);
  download("output.ark", bytes);
});
find("save-npz", HTMLElement).addEventListener("click", () => {
  const arrays = outputs.map(
    ([key, { rows, cols, data }]) => [key, { shape: areVectors ? [cols] : [rows, cols], data }] as const,
  );
  download("output.npz", writeNpz(new Map(arrays)));
});

choose({});
