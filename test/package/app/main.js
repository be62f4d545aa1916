// Runs the exercise in the page, and then in a worker, whose threads are workers of a worker.

import { run } from "./in-browser.js";

run().then((inPage) => {
  const worker = new Worker(new URL("./in-worker.js", import.meta.url), { type: "module" });
  worker.onmessage = ({ data }) => console.log(JSON.stringify([inPage, data]));
});
