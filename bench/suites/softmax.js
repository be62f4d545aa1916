// Softmax and log-softmax along rows, into a new tensor.

import { stridewise } from "../contestants/stridewise.js";
import { randomMatrix } from "../harness/inputs.js";

const [ROWS, COLS] = [256, 4096];

export const softmax = Object.entries({ plain: "softmax", log: "logSoftmax" }).map(([name, method]) => ({
  name: `softmax/${name}-${ROWS}x${COLS}`,
  async measure(context) {
    const input = randomMatrix(ROWS, COLS, 1, 8);
    const engine = await context.engine();
    const ours = stridewise(engine)[method](input);
    const js = stridewise(await context.engine({ backend: "js" }), "js backend")[method](input);
    const rivals = await Promise.all((await context.peers()).map((peer) => peer[method](input)));
    const standings = await context.race([ours, js, ...rivals], { work: (ROWS * COLS) / 1e9, unit: "Gelem" });
    const target = engine.info.kernels.startsWith("relaxed") ? 1.6 : 1.4;
    return [...standings.speeds(ours, rivals, target), standings.speed(ours, js)];
  },
}));
