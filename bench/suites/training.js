// A training step of the small Penn Treebank LSTM: forward, backward, clipping and the update.

import { languageModelNetwork, Trainer } from "stridewise/train";
import { stridewise } from "../contestants/stridewise.js";
import { randomIntegers } from "../harness/inputs.js";
import { product } from "./gemm.js";

const [VOCABULARY, LAYERS, DIM, SEQUENCES, FRAMES] = [10_000, 2, 200, 20, 20];
const OPTIONS = { learningRate: 1, maxGradientNorm: 5 };

/** Each weight takes part in three products: forward, to the input's derivative, and to its own. */
const STEP_GFLOP = (3 * 2 * SEQUENCES * FRAMES * (LAYERS * 8 * DIM * DIM + DIM * VOCABULARY)) / 1e9;

function stepping(name, trainer) {
  let steps = 0;
  const run = () => {
    const tokens = randomIntegers(SEQUENCES * (FRAMES + 1), VOCABULARY, ++steps);
    return trainer.step({ sequences: SEQUENCES, input: tokens.slice(0, -SEQUENCES), target: tokens.slice(SEQUENCES) });
  };
  return {
    name,
    run,
    // A second step shows that the update and the carried state agree too.
    read: async (first) => [first, await run()].flatMap(({ loss, gradientNorm }) => [loss, gradientNorm]),
    work: STEP_GFLOP,
    dispose: () => trainer.dispose(),
  };
}

export const training = [
  {
    name: "training/ptb-small",
    async measure(context) {
      const { tensorflowTrainer } = await import("../contestants/tensorflow-lstm.js");
      const network = languageModelNetwork(VOCABULARY, { layers: LAYERS, dim: DIM });
      const engine = await context.engine();
      const trainerOn = (engine) => new Trainer(engine, network, { ...OPTIONS, tokens: true, carryState: true });
      const ours = stepping("stridewise", trainerOn(engine));
      const threaded = stepping("stridewise, 2 threads", trainerOn(await context.engine({ threads: 2 })));
      const theirs = stepping("TensorFlow.js", await tensorflowTrainer(network, OPTIONS));
      const { a, b, size } = product(1024, 1024, 1024);
      const gemm = { ...stridewise(engine, "our gemm at 1024x1024x1024").matmul(a, b), read: undefined };
      const standings = await context.race([ours, threaded, theirs, gemm], size);
      return [standings.speed(ours, theirs, 3), standings.speed(threaded, theirs), standings.speed(ours, gemm, 0.6)];
    },
  },
];
