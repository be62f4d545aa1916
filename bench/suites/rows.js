// Kaldi's row gathers, at random rows. Our side checks and uploads its index table in every call.

import { handWritten } from "../contestants/hand-written.js";
import { inPlace } from "../contestants/stridewise.js";
import { randomIntegers, randomMatrix } from "../harness/inputs.js";

const [ROWS, COLS] = [4096, 256];

/** `prepare(engine, out)` gives the call on our tensors. The target is against the first loop. */
async function againstLoops(context, prepare, [loop, ...others], target) {
  const on = async (backend, name) => {
    const engine = await context.engine({ backend });
    return inPlace(name, prepare(engine, engine.zeros([ROWS, COLS])));
  };
  const [ours, js] = [await on("wasm", "stridewise"), await on("js", "js backend")];
  const standings = await context.race([ours, js, loop, ...others], { work: (4 * ROWS * COLS) / 1e9, unit: "GB" });
  return [standings.speed(ours, loop, target), ...[...others, js].map((rival) => standings.speed(ours, rival))];
}

export const rows = [
  {
    name: `rows/copyRows-${ROWS}x${COLS}`,
    async measure(context) {
      const [source, indexes] = [randomMatrix(ROWS, COLS, 1), randomIntegers(ROWS, ROWS, 2)];
      const result = new Float32Array(ROWS * COLS);
      const loop = await handWritten(context, "TypedArray.set loop", "copyRows", result, source.data, COLS, indexes);
      const prepare = (engine, out) => {
        const from = engine.tensor(source);
        return () => out.copyRows(from, indexes);
      };
      return againstLoops(context, prepare, [loop], 1.5);
    },
  },
  {
    name: `rows/addRowsMulti-${ROWS}x${COLS}`,
    async measure(context) {
      const sources = [1, 2, 3, 4].map((seed) => randomMatrix(ROWS / 4, COLS, seed));
      const pairs = randomIntegers(2 * ROWS, ROWS / 4, 5).map((value, i) => (i % 2 ? value : value % sources.length));
      const args = [new Float32Array(ROWS * COLS), sources.map(({ data }) => data), COLS, pairs];
      const plain = await handWritten(context, "plain loop", "addRowsMulti", ...args);
      const unrolled = await handWritten(context, "unrolled loop", "addRowsMultiUnrolled", ...args);
      const prepare = (engine, out) => {
        const from = sources.map((source) => engine.tensor(source));
        return () => out.addRowsMulti(from, pairs);
      };
      return againstLoops(context, prepare, [plain, unrolled], 3);
    },
  },
];
