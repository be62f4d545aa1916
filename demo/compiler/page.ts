import type { OptimizeOptions } from "stridewise/nnet";
import { find, html } from "../shell/dom.js";
import { formatNumber, formatTime, plural } from "../shell/format.js";
import { Job } from "../shell/job.js";
import { Plot } from "../shell/plot.js";
import { EXAMPLES } from "./examples.js";
import type { Settings } from "./task.js";
import { showComputation } from "./view.js";

const FRAMES = 8;

const PASSES: Readonly<Record<keyof OptimizeOptions, string>> = {
  consolidateUpdates: "One gradient product for a recurrent weight",
  splitRows: "A command for each source of rows",
  snipRows: "Cuts off idle rows",
  blockCopies: "Moves consecutive rows as a block",
  convertAdditions: "Assigns in place of adding to zeros",
  trimZeroing: "Sets only the zeros that are read",
  mergeVariables: "Lets matrices share memory",
  shortenLifetimes: "Allocates late and frees early",
  reuseMatrices: "Uses a matrix again for the next of its size",
  renumber: "Drops no-ops and unused matrices",
};

const example = find("example", HTMLSelectElement);
const config = find("config", HTMLTextAreaElement);
const sequences = find("sequences", HTMLInputElement);
const switches = Object.entries(PASSES).map(([name, purpose]) => {
  const input = html("input", { type: "checkbox", name, checked: "" });
  const text = html("span", {}, html("code", {}, name), html("span", { class: "note" }, purpose));
  find("passes", HTMLElement).append(html("label", { class: "check" }, input, text));
  return input;
});

const plot = new Plot(find("race", HTMLElement), {
  xLabel: "Sequences in the batch",
  tones: ["violet", "accent"],
  formatY: (ms) => `${formatNumber(ms)} ms`,
  points: true,
});

const racing = new Job("race", {
  status: find("race-status", HTMLElement),
  results: find("race", HTMLElement),
  running: "Timing both…",
  onResult(laps) {
    plot.show(laps.map((lap) => [lap.sequences, lap.directMs, lap.expandedMs]));
    const { sequences, directMs, expandedMs } = laps[laps.length - 1];
    const times = `${formatTime(directMs)} directly and ${formatTime(expandedMs)} by expansion`;
    return `${plural(sequences, "sequence")} take ${times}, which is ${formatNumber(directMs / expandedMs)} times as fast.`;
  },
});

const compiling = new Job("compile", {
  status: find("status", HTMLElement),
  results: find("results", HTMLElement),
  running: "Compiling…",
  onResult(compiled) {
    showComputation(compiled);
    racing.update(settings());
    return `Compiled to ${plural(compiled.commands.length, "command")}.`;
  },
});

function settings(): Settings {
  return {
    config: config.value,
    sequences: sequences.valueAsNumber,
    frames: FRAMES,
    backward: find("backward", HTMLInputElement).checked,
    passes: Object.fromEntries(switches.map(({ name, checked }) => [name, checked])),
  };
}

function compile(): void {
  find("batch", HTMLElement).textContent = sequences.value;
  compiling.update(settings());
}

function loadExample(): void {
  config.value = EXAMPLES.get(example.value) ?? "";
}

function switchAll(on: boolean): void {
  for (const input of switches) input.checked = on;
  compile();
}

example.append(...Array.from(EXAMPLES.keys(), (name) => html("option", {}, name)));
example.addEventListener("input", loadExample);
find("frames", HTMLElement).textContent = `${FRAMES}`;
find("form", HTMLFormElement).addEventListener("input", compile);
find("all-on", HTMLElement).addEventListener("click", () => switchAll(true));
find("all-off", HTMLElement).addEventListener("click", () => switchAll(false));

loadExample();
compile();
