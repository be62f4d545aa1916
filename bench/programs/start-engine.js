// Prints how long the package takes to load, and its first engine to start.

import { setFlagsFromString } from "node:v8";

// Not through stridewise/node, which would load part of the package before the clock starts.
if (process.argv.includes("--relaxed") && process.versions.node.startsWith("20.")) {
  setFlagsFromString("--experimental-wasm-relaxed-simd");
}
const start = performance.now();
const { createEngine } = await import("stridewise");
const imported = performance.now();
const engine = await createEngine();
const created = performance.now();
if (engine.info.backend !== "wasm") throw new Error(engine.info.reasons.join(" "));
console.log(JSON.stringify({ importMs: imported - start, createMs: created - imported }));
