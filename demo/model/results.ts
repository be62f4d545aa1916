/** The output, its downloads, the timing and the network. */

import { codecs, writeArchive, writeNpz } from "stridewise/io";
import { type Figure, find, html, showFigures, tableRow } from "../shell/dom.js";
import { download } from "../shell/files.js";
import { formatCount, formatRatio, formatTime, plural } from "../shell/format.js";
import { showHeatMap } from "../shell/heat-map.js";
import { drawNetwork } from "./diagram.js";
import type { ModelResult } from "./task.js";

const utterance = find("utterance", HTMLSelectElement);
const remarks = find("remarks", HTMLElement);
const [saveArk, saveNpz] = ["save-ark", "save-npz"].map((id) => find(id, HTMLButtonElement));

export function showResult(result: ModelResult): void {
  const { outputs } = result;
  utterance.replaceChildren();
  for (const [key] of outputs) utterance.append(html("option", {}, key));
  utterance.hidden = outputs.length === 1;
  const showOutput = () => showHeatMap(find("output", HTMLElement), outputs[utterance.selectedIndex][1], "output");
  utterance.onchange = showOutput;
  showOutput();
  showTiming(result);
  showNetwork(result);
  remarks.replaceChildren(...result.remarks.map((sentence) => html("p", {}, sentence)));
  remarks.classList.remove("stale");
  saveArk.onclick = () => download("output.ark", toArchive(result));
  saveNpz.onclick = () => download("output.npz", toNpz(result));
  saveArk.disabled = saveNpz.disabled = false;
}

/** For when the files or options on show are no longer those of the result. */
export function withdrawResult(): void {
  saveArk.disabled = saveNpz.disabled = true;
  // Not removed, which would move the form under the pointer.
  remarks.classList.add("stale");
}

function toArchive({ outputs, areVectors }: ModelResult) {
  if (!areVectors) return writeArchive(outputs, codecs.matrix);
  const vectors = outputs.map(([key, { data }]) => [key, data] as const);
  return writeArchive(vectors, codecs.vector);
}

function toNpz({ outputs, areVectors }: ModelResult) {
  return writeNpz(
    outputs.map(([key, { rows, cols, data }]) => [key, { shape: areVectors ? [cols] : [rows, cols], data }]),
  );
}

function showTiming({ frames, loadMs, firstMs, warmMs, differenceFromKaldi }: ModelResult): void {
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
