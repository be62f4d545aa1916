// Trains a recogniser of spoken digits, and saves it as a Kaldi model.
//
//     node examples/spoken-digits.mjs RECORDINGS [MODEL] [--steps=N] [--validate]
//
// RECORDINGS is that folder of the Free Spoken Digit Dataset (github.com/Jakobovski/free-spoken-digit-dataset), with
// files named digit_speaker_take.wav. Takes 0 to 4 are its test set, and the rest are for training. To try out
// changes use --validate, which scores takes 5 to 9 instead and leaves the test set unread.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { createEngine } from "stridewise";
import { createMfcc, parseMfccConfig, readWave } from "stridewise/audio";
import { loadModel, writeModelFile } from "stridewise/nnet";
import { enableRelaxedSimd, writeOutput } from "stridewise/node";
import { cosineDecay, NetworkBuilder, Trainer } from "stridewise/train";

const BATCH_SIZE = 32;
/** Batches come in a few lengths, since each is compiled once. */
const BATCH_FRAMES = [28, 36, 44, 52, 64, 80];
/** Shorter recordings are padded to this many frames when they are recognised. */
const MIN_CHUNK_SIZE = 28;

const { values: flags, positionals } = parseArgs({
  allowPositionals: true,
  options: { steps: { type: "string", default: "2000" }, validate: { type: "boolean" } },
});
const [folder, modelPath = "spoken-digits.raw"] = positionals;
if (!folder) fail("Usage: node examples/spoken-digits.mjs RECORDINGS [MODEL] [--steps=N] [--validate]");

enableRelaxedSimd();
const engine = await createEngine();
const config = parseMfccConfig(readFileSync(new URL("data/spoken-digits/mfcc.conf", import.meta.url)));
const mfcc = createMfcc(engine, config);
const dim = config.numCeps;

const firstScored = flags.validate ? 5 : 0;
const training = readTakes(firstScored + 5, Infinity);
const scored = readTakes(firstScored, firstScored + 5);

const net = new NetworkBuilder();
const activate = (layer) => net.batchNorm(net.relu(layer));
let layer = net.batchNorm(net.input(dim));
for (const offsets of [
  [-2, -1, 0, 1, 2],
  [-2, 0, 2],
  [-3, 0, 3],
]) {
  layer = activate(net.tdnn(layer, { dim: 96, offsets }));
}
layer = net.statisticsPooling(activate(net.affine(layer, { dim: 192 })));
layer = net.dropout(activate(net.affine(layer, { dim: 96 })), { proportion: 0.2 });
net.output(net.logSoftmax(net.affine(layer, { dim: 10 })));

const steps = Number(flags.steps);
const trainer = new Trainer(engine, net.build(), {
  optimizer: { kind: "adam" },
  learningRate: cosineDecay({ rate: 0.003, steps, warmupSteps: Math.floor(steps / 20) }),
});
let seed = 1;
let loss = 0;
await trainer.run(drawBatch, {
  steps,
  onProgress(result) {
    loss += result.loss;
    if (result.steps % 500 !== 0) return;
    console.log(`Step ${result.steps} of ${steps}: loss ${(loss / 500).toFixed(4)}`);
    loss = 0;
  },
});

const bytes = writeModelFile({ network: await trainer.network() });
await writeOutput(modelPath, bytes);
console.log(`Wrote ${modelPath}, ${bytes.length} bytes, from ${training.length} recordings`);

const model = loadModel(engine, bytes);
const recognise = ({ features }) => model.xvector(features, { minChunkSize: MIN_CHUNK_SIZE }).argmax().item();
const right = scored.filter((recording) => engine.scope(() => recognise(recording)) === recording.digit).length;
const percent = ((100 * right) / scored.length).toFixed(1);
console.log(`${flags.validate ? "Validation" : "Test"} accuracy: ${percent}% (${right} of ${scored.length})`);

function readTakes(first, end) {
  const recordings = readdirSync(folder)
    .sort()
    .flatMap((name) => {
      const [, digit, take] = (/^(\d)_.+_(\d+)\.wav$/.exec(name) ?? []).map(Number);
      if (!(take >= first && take < end)) return [];
      const features = mfcc.compute(readWave(readFileSync(join(folder, name))));
      return { digit, features, values: features.toTypedArray(), length: features.shape[0] };
    });
  if (recordings.length === 0) fail(`${folder} has no files such as 7_jackson_${first}.wav`);
  return recordings;
}

/** Random recordings, each cut or extended a little at both ends, stretched to one length, and shifted in timbre. */
function drawBatch(step) {
  const frames = BATCH_FRAMES[step % BATCH_FRAMES.length];
  const input = new Float32Array(frames * BATCH_SIZE * dim);
  const target = new Int32Array(BATCH_SIZE);
  for (let n = 0; n < BATCH_SIZE; n++) {
    const { digit, values, length } = training[Math.floor(between(0, training.length))];
    const start = between(-0.25, 0.1) * length;
    const end = between(0.9, 1.25) * length;
    const shift = Array.from({ length: dim }, () => between(-5, 5));
    for (let t = 0; t < frames; t++) {
      const source = Math.max(0, Math.min(length - 1, Math.floor(start + ((end - start) * t) / frames)));
      for (let i = 0; i < dim; i++) input[(t * BATCH_SIZE + n) * dim + i] = values[source * dim + i] + shift[i];
    }
    target[n] = digit;
  }
  return { sequences: BATCH_SIZE, input, target };
}

/** Park and Miller's generator, so that every run is the same. */
function between(low, high) {
  seed = (seed * 48271) % 2147483647;
  return low + ((high - low) * seed) / 2147483647;
}

function fail(message) {
  console.error(message);
  process.exit(1);
}
