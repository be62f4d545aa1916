// The engine is never disposed: its idle worker must not keep the process alive.

import { readFile } from "node:fs/promises";
import { exercise } from "./exercise.js";

console.log(JSON.stringify(await exercise((name) => readFile(`data/${name}`))));
