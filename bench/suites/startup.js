// What a user pays before the first op: time in a new process, and bytes over a network.

import { figure } from "../harness/figure.js";
import { execute, programPath } from "../harness/processes.js";
import { entrySizes } from "../harness/size.js";

export const startup = [
  {
    name: "startup/time",
    async measure({ quick, relaxed }) {
      const command = [process.execPath, programPath("start-engine.js"), ...(relaxed ? ["--relaxed"] : [])];
      const runs = [];
      while (runs.length < (quick ? 3 : 15)) runs.push(JSON.parse((await execute(command)).stdout));
      const timesOf = (step) => runs.map((run) => run[step]);
      return [
        figure('import "stridewise"', timesOf("importMs"), { unit: "ms" }),
        figure("createEngine()", timesOf("createMs"), { unit: "ms", atMost: 30 }),
      ];
    },
  },
  {
    name: "startup/size",
    async measure() {
      const { loaded, whole } = await entrySizes();
      return [
        figure("tensor entry and its wasm, minified and gzipped", [loaded], { unit: "KB", atMost: 100 }),
        figure("the same with every build and backend", [whole], { unit: "KB" }),
      ];
    },
  },
];
