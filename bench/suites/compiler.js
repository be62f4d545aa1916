// Compiling and optimising a TDNN-F. Each run has a new `Compiler`, so no computation comes from a cache.

import { join } from "node:path";
import { Compiler, frameRequest, measureMemory } from "stridewise/nnet";
import { figure } from "../harness/figure.js";
import { NO_MODELS, readTdnnf, SUBSAMPLING } from "../harness/models.js";
import { execute, programPath } from "../harness/processes.js";
import { Skip } from "../harness/row.js";

/** A usual chunk of a chain model. */
const FRAMES = 150;

const requestFor = (network, frames, sequences) =>
  frameRequest(network, { frames, sequences, frameSubsamplingFactor: SUBSAMPLING });

const compiling = (name, network, request, options) => ({
  name,
  run: () => new Compiler(network, options).compile(request),
});

/** The tests show that the two ways compute the same; this, that they made the same plan. */
const sizesOf = (computation) => [
  computation.commands.length,
  measureMemory(computation).arenaBytes,
  ...computation.matrices.flatMap(({ rows, cols }) => [rows, cols]),
];

export const compiler = [
  {
    name: "compiler/128-sequences",
    async measure(context) {
      const { name, file } = await readTdnnf(context);
      const request = requestFor(file.network, FRAMES, 128);
      const expanded = { ...compiling(`${name}, expanded`, file.network, request, { expand: true }), read: sizesOf };
      const direct = { ...compiling("direct", file.network, request, { expand: false }), read: sizesOf };
      return [(await context.race([expanded, direct], { tolerance: 0 })).speed(expanded, direct, 20)];
    },
  },
  {
    name: "compiler/10x-frames",
    async measure(context) {
      const { name, file } = await readTdnnf(context);
      const figures = [];
      // One sequence of a plain network is walked a layer at a time, and two are walked a row at a time.
      for (const [sequences, walk] of [
        [1, "by layers"],
        [2, "by rows"],
      ]) {
        const [long, usual] = [10 * FRAMES, FRAMES].map((frames) =>
          compiling(`${name}, ${frames} frames, ${walk}`, file.network, requestFor(file.network, frames, sequences)),
        );
        figures.push((await context.race([long, usual])).time(long, usual, 10));
      }
      return figures;
    },
  },
  {
    name: "compiler/cold",
    async measure({ models, quick }) {
      if (!models) throw new Skip(NO_MODELS);
      const command = [process.execPath, programPath("first-compute.js"), join(models, "tdnnf-vosk", "model.raw")];
      // A chunk is 24 frames. Fourteen need a plan for the first, and for runs of 9, 3 and 1 after it.
      const millisecondsFor = async (chunks) => Number((await execute([...command, `${24 * chunks}`])).stdout);
      const [four, one] = [[], []];
      while (four.length < (quick ? 2 : 15)) {
        four.push(await millisecondsFor(14));
        one.push(await millisecondsFor(1));
      }
      return [
        figure("tdnnf-vosk in a new process: packing and four plans", four, { unit: "ms", atMost: 100 }),
        figure("packing and one plan", one, { unit: "ms" }),
      ];
    },
  },
];
