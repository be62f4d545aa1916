// Runs and times one of the hand-written loops, in a worker of Node or of a browser.

import * as loops from "../contestants/loops.js";

const port = typeof process === "object" ? (await import("node:worker_threads")).parentPort : self;
const byName = new Map(Object.entries(loops));

let run;
let output;

const REQUESTS = {
  load({ loop, args }) {
    run = byName.get(loop).bind(undefined, ...args);
  },
  time({ repeats }) {
    const start = performance.now();
    for (let i = 0; i < repeats; i++) output = run();
    return (performance.now() - start) / repeats;
  },
  read: () => output,
};

port.addEventListener("message", ({ data }) => port.postMessage(REQUESTS[data.kind](data)));
