// Two threads against one. Their results must be equal.

import { Model } from "stridewise/nnet";
import { wholeUtterance } from "../contestants/networks.js";
import { stridewise } from "../contestants/stridewise.js";
import { product } from "./gemm.js";
import { librispeech } from "./networks.js";

async function twoAgainstOne(context, contestantOn, size) {
  const two = contestantOn(await context.engine({ threads: 2 }), "2 threads");
  const one = contestantOn(await context.engine(), "1 thread");
  return [(await context.race([two, one], { ...size, tolerance: 0 })).speed(two, one, 1.7)];
}

export const threads = [
  {
    name: "threads/gemm-1024x1024x1024",
    async measure(context) {
      const { a, b, size } = product(1024, 1024, 1024);
      return twoAgainstOne(context, (engine, name) => stridewise(engine, name).matmul(a, b), size);
    },
  },
  {
    name: "threads/tdnnf-librispeech",
    async measure(context) {
      const { file, utterance, size } = await librispeech(context);
      const contestantOn = (engine, name) => wholeUtterance(name, engine, new Model(engine, file), utterance);
      return twoAgainstOne(context, contestantOn, size);
    },
  },
];
