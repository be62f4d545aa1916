// Takes the arguments of nnet3-compute, and gets its output by pushing each utterance to a stream in small pieces.

import { readFile } from "node:fs/promises";
import { parseArgs } from "node:util";
import { createEngine } from "stridewise";
import { codecs } from "stridewise/io";
import { loadModel } from "stridewise/nnet";
import { enableRelaxedSimd, openTableWriter, readTable } from "stridewise/node";
import { streamUtterance } from "../contestants/networks.js";

const { values: flags, positionals } = parseArgs({ strict: false });
const [modelPath, input, output] = positionals;

enableRelaxedSimd();
const engine = await createEngine();
const model = loadModel(engine, await readFile(modelPath), { consume: true });
const ivectors = new Map();
for await (const [key, ivector] of readTable(flags.ivectors, codecs.vector)) ivectors.set(key, ivector);
const writer = await openTableWriter(output, codecs.matrix);
for await (const [key, frames] of readTable(input, codecs.matrix)) {
  const scores = streamUtterance(engine, model, { frames, ivector: ivectors.get(key) });
  await writer.write(key, { rows: scores.shape[0], cols: scores.shape[1], data: scores.borrow() });
  scores.dispose();
}
await writer.close();
