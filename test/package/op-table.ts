/** A program for a runtime with `navigator.gpu`. It prints, for each group of the op table, its fault or "right". */

import { createWebGpuBackend } from "../../src/backend/webgpu/create.js";
import { checkCase } from "../support/op-check.js";
import { WEBGPU_GROUPS } from "../webgpu/groups.js";

/** One case in so many, since a read takes Deno some milliseconds. */
const SAMPLING = 11;

const outcomes = {};
const open = () => createWebGpuBackend({}, () => navigator.gpu);
let backend = await open();
for (const { name, cases } of WEBGPU_GROUPS) {
  try {
    let count = 0;
    for (const opCase of cases()) if (count++ % SAMPLING === 0) await checkCase(backend, opCase);
    outcomes[name] = "right";
  } catch (error) {
    outcomes[name] = error.message;
    backend = await open();
  }
}
console.log(JSON.stringify(outcomes));
