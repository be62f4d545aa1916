import { type OptimizeOptions, passNames } from "stridewise/nnet";
import { find, html } from "../shell/dom.js";
import { formatNumber, formatTime, plural } from "../shell/format.js";
import { Job } from "../shell/job.js";
import { Plot } from "../shell/plot.js";
import { Source } from "./source.js";
import type { Settings } from "./task.js";
import { showComputation } from "./view.js";

const FRAMES = 8;

const PURPOSES: Readonly<Record<keyof OptimizeOptions, string>> = {
  consolidateUpdates: "one gradient product for a recurrent weight",
  splitRows: "a command for each source of rows",
  snipRows: "cuts off idle rows",
  blockCopies: "moves consecutive rows as a block",
  convertAdditions: "assigns in place of adding to zeros",
  trimZeroing: "sets only the zeros that are read",
  mergeVariables: "lets matrices share memory",
  shortenLifetimes: "allocates late and frees early",
  reuseMatrices: "uses a matrix again for the next of its size",
  renumber: "drops no-ops and unused matrices",
};

const source = new Source(compile);
const standIns = find("stand-ins", HTMLElement);
const sequences = find("sequences", HTMLInputElement);
const switches = passNames.map((name) => {
  const purpose = PURPOSES[name];
  const input = html("input", {
    type: "checkbox",
    name,
    checked: "",
    autocomplete: "off",
    "aria-description": purpose,
  });
  const label = html("label", { class: "check" }, input, name);
  const explain = () => find("purpose", HTMLElement).replaceChildren(`${name}: ${purpose}.`);
  label.addEventListener("pointerenter", explain);
  input.addEventListener("focus", explain);
  find("passes", HTMLElement).append(label);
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

/** Timing a recipe's network takes many seconds, so it waits until its panel is on the screen. */
let untimed: Settings | undefined;
let isRaceSeen = false;

function raceIfSeen(): void {
  if (!untimed || !isRaceSeen) return;
  racing.start(untimed);
  untimed = undefined;
}

const compiling = new Job("compile", {
  status: find("status", HTMLElement),
  results: find("results", HTMLElement),
  running: "Compiling…",
  onResult(compiled) {
    source.editor.clearError();
    standIns.textContent = compiled.remark;
    showComputation(compiled);
    untimed = settings();
    raceIfSeen();
    return `Compiled to ${plural(compiled.commands.length, "command")}.`;
  },
  onStop(message, line) {
    untimed = undefined;
    standIns.textContent = "";
    if (line) source.editor.markError(line, message);
    else source.editor.clearError();
  },
});

function settings(): Settings {
  return {
    config: source.editor.text,
    files: source.files,
    sequences: sequences.valueAsNumber,
    frames: FRAMES,
    train: find("backward", HTMLInputElement).checked,
    passes: Object.fromEntries(switches.map(({ name, checked }) => [name, checked])),
  };
}

function compile(): void {
  find("batch", HTMLElement).textContent = sequences.value;
  compiling.update(settings());
}

function switchAll(on: boolean): void {
  for (const input of switches) input.checked = on;
  compile();
}

new IntersectionObserver((changes) => {
  isRaceSeen = changes[changes.length - 1].isIntersecting;
  raceIfSeen();
}).observe(find("race-panel", HTMLElement));
find("frames", HTMLElement).textContent = `${FRAMES}`;
for (const id of ["backward", "passes", "sequences"]) find(id, HTMLElement).addEventListener("input", compile);
find("all-on", HTMLElement).addEventListener("click", () => switchAll(true));
find("all-off", HTMLElement).addEventListener("click", () => switchAll(false));

compile();
