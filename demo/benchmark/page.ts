import { bar, find, html, onSubmit, tableRow } from "../shell/dom.js";
import { formatEngine, formatRatio, formatTime } from "../shell/format.js";
import { Job } from "../shell/job.js";
import {
  CONTESTANT_NAMES,
  CONTESTANTS,
  type ContestantName,
  EVENTS,
  WORKLOAD_NAMES,
  type WorkloadName,
} from "./lineup.js";
import type { News } from "./task.js";

const COLUMNS = ["Backend", "Speed", "Time", "Against JS"];

const sizes = find("size", HTMLSelectElement);

let size = Number(sizes.value);
let news: News[] = [];

const job = new Job("benchmark", {
  status: find("status", HTMLElement),
  running: "Timing each backend in turn…",
  onProgress(item) {
    news.push(item);
    show();
  },
  onResult: () => "Done. All the answers agree.",
});

/** The worker's first report on a backend, which says whether this browser has it. */
const entryOf = (contestant: ContestantName) => news.find((item) => item.contestant === contestant);

function show(): void {
  find("contestants", HTMLElement).replaceChildren(...CONTESTANT_NAMES.map(describeContestant));
  find("results", HTMLElement).replaceChildren(...WORKLOAD_NAMES.map(describeWorkload));
}

function describeContestant(contestant: ContestantName): HTMLElement {
  const { title, tone, about } = CONTESTANTS[contestant];
  const entry = entryOf(contestant);
  let note = about;
  if (entry?.kind === "absent") note = entry.reason;
  else if (entry?.kind === "entered" && contestant === "webgpu") note = entry.engine.reasons.join(" ");
  else if (entry?.kind === "entered" && contestant !== "js") note = `${formatEngine(entry.engine)}.`;
  return html("li", { class: tone }, title, html("p", { class: "note" }, note));
}

function describeWorkload(workload: WorkloadName): HTMLElement {
  const timed = news.filter((item) => item.kind === "timed").filter((item) => item.workload === workload);
  const times = new Map(timed.map(({ contestant, ms }) => [contestant, ms]));
  const rows = CONTESTANT_NAMES.map((contestant) => {
    const entry = entryOf(contestant);
    const { tone } = CONTESTANTS[contestant];
    const software = entry?.kind === "entered" && entry.engine.adapter?.isSoftware;
    const title = software ? "WebGPU, software" : CONTESTANTS[contestant].title;
    const ms = times.get(contestant);
    const isUnsupported = news.some(
      (it) => it.kind === "unsupported" && it.workload === workload && it.contestant === contestant,
    );
    if (ms === undefined) return tableRow(title, "", entry?.kind === "absent" || isUnsupported ? "n/a" : "–", "");
    const speedUp = formatRatio((times.get("js") ?? ms) / ms);
    return tableRow(title, bar(Math.min(...times.values()) / ms, tone), formatTime(ms), speedUp);
  });
  const { title, shapes } = EVENTS[workload];
  const headings = html("tr", {}, ...COLUMNS.map((name) => html("th", { scope: "col" }, name)));
  return html(
    "section",
    { class: "panel", id: workload },
    html("header", {}, html("h2", {}, title), html("p", { class: "note" }, shapes(size))),
    html("table", { "aria-label": title }, html("thead", {}, headings), html("tbody", {}, ...rows)),
  );
}

function clear(): void {
  size = Number(sizes.value);
  news = [];
  show();
}

onSubmit(find("form", HTMLFormElement), () => {
  clear();
  job.start({ size });
});
sizes.addEventListener("change", () => {
  clear();
  job.stop("cancelled", "These sizes have not been run yet.");
});

show();
