import { find, html } from "./shell/dom.js";
import { formatEngine } from "./shell/format.js";
import { Job } from "./shell/job.js";

const [ROWS, COLS] = [8, 12];

find("memory", HTMLElement).append(
  ...Array.from({ length: ROWS * COLS }, (_, i) => html(i % (COLS + 1) === 0 ? "b" : "span", {}, `${i}`)),
);

new Job("probe", {
  status: find("status", HTMLElement),
  running: "Starting an engine…",
  onResult: (info) =>
    `This browser runs it on ${formatEngine(info)}.${crossOriginIsolated ? "" : " Threads need a cross-origin isolated page."}`,
}).start(undefined);
