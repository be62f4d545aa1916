// Long jobs, on the built package: fails unless memory stays flat. Run it with `npm run soak`.

import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { program } from "commander";

program
  .name("npm run soak --")
  .option("--utterances <n>", "how many go from audio to an archive of scores", Number, 10_000)
  .option("--steps <n>", "how many calls a compiled function gets, and a compiled training step", Number, 100_000)
  .option("--engines <n>", "how many engines start with threads", Number, 1000)
  .option("--hours <n>", "how much speech a recogniser is given", Number, 3)
  .option("--minutes <n>", "how much silence, noise and speech with no pause it is given", Number, 10)
  .option("--dist <folder>", "the build to test", "dist")
  .parse();

const options = program.opts();
const load = (entry) => import(pathToFileURL(resolve(options.dist, `${entry}.js`)));
const [{ createEngine }, { createMfcc, readWave }, { codecs }, { loadModel }, { readTable, writeTable }] =
  await Promise.all(["index-node", "audio", "io", "nnet", "node"].map(load));
const [{ loadSpeechModel }, { crossEntropy, linear }, { cosineDecay, Optimizer }] = await Promise.all(
  ["speech-node", "nn", "train"].map(load),
);

const MEGABYTE = 2 ** 20;
const SAMPLES = 10;

/** How much each figure may rise, from its highest in the first half of a job to its lowest at the end. */
const SLACK = {
  "resident MB": 16,
  "heap MB": 1,
  "buffers MB": 1,
  "engine MB": 0.1,
  threads: 0,
  descriptors: 0,
};

const MODEL = readFileSync("test/fixtures/cases/tdnnf-lda/model.raw");
const SPEECH = readWave(readFileSync("test/fixtures/features/speech8k.wav"));

/** Measures a job at even steps. */
class Gauge {
  #samples = [];

  constructor(name, steps) {
    this.name = name;
    this.every = Math.ceil(steps / SAMPLES);
  }

  async after(step, engine) {
    if ((step + 1) % this.every !== 0) return;
    // Finalisers and workers need a moment, after which more can be collected.
    globalThis.gc();
    await setTimeout(200);
    globalThis.gc();
    const { rss, heapUsed, arrayBuffers } = process.memoryUsage();
    const count = (folder) => (process.platform === "linux" ? readdirSync(`/proc/self/${folder}`).length : 0);
    const megabytes = (bytes) => Number((bytes / MEGABYTE).toFixed(2));
    this.#samples.push({
      done: step + 1,
      "resident MB": megabytes(rss),
      "heap MB": megabytes(heapUsed),
      "buffers MB": megabytes(arrayBuffers),
      ...(engine && { "engine MB": megabytes(engine.memory().reservedBytes) }),
      threads: count("task"),
      descriptors: count("fd"),
    });
  }

  judge() {
    console.log(this.name);
    console.table(this.#samples);
    for (const [figure, slack] of Object.entries(SLACK)) {
      const values = this.#samples.map((sample) => sample[figure] ?? 0);
      const rise = Math.min(...values.slice(-2)) - Math.max(...values.slice(0, SAMPLES / 2));
      if (rise <= slack) continue;
      console.error(`Not flat: ${figure} rose by ${rise.toFixed(2)}`);
      process.exitCode = 1;
    }
  }
}

/** Whole, in chunks and as a stream, in turn. */
function score(engine, model, features, turn) {
  const shared = { frameSubsamplingFactor: 3, ...ivectorFor(engine, model, turn % 3 === 1 && features.shape[0]) };
  if (turn % 3 < 2) return model.compute(features, shared);
  const stream = model.stream(shared);
  const scores = engine.concat([stream.push(features), stream.end()]);
  stream.dispose();
  return scores;
}

/** I-vectors that change over `frames` make a model compute in chunks. */
function ivectorFor(engine, { ivectorDim }, frames) {
  if (!frames) return { ivector: engine.ones([ivectorDim]) };
  return { onlineIvectors: engine.ones([Math.ceil(frames / 10), ivectorDim]), onlineIvectorPeriod: 10 };
}

async function soakUtterances(count, folder) {
  const engine = await createEngine({ threads: 2 });
  const model = loadModel(engine, MODEL);
  const mfcc = createMfcc(engine, { sampleFrequency: SPEECH.sampleRate, numCeps: model.inputDim });
  const [speech] = SPEECH.channels;
  const oneFrame = 200;

  async function* features() {
    const gauge = new Gauge(`${count} recordings to features`, count);
    for (let i = 0; i < count; i++) {
      const samples = speech.subarray(0, oneFrame + ((i * 7919) % (speech.length - oneFrame)));
      yield [`utterance-${i}`, toMatrix(mfcc.compute({ ...SPEECH, channels: [samples] }))];
      await gauge.after(i, engine);
    }
    gauge.judge();
  }
  async function* scores(table) {
    const gauge = new Gauge(`${count} utterances to scores`, count);
    let i = 0;
    for await (const [key, { rows, cols, data }] of table) {
      yield [key, toMatrix(engine.scope(() => score(engine, model, engine.tensor(data, { shape: [rows, cols] }), i)))];
      await gauge.after(i++, engine);
    }
    if (i !== count) throw new Error(`${i} of ${count} utterances came back`);
    gauge.judge();
  }

  const [archive, script, output] = ["feats.ark", "feats.scp", "scores.ark"].map((name) => join(folder, name));
  await writeTable(`ark,scp:${archive},${script}`, features(), codecs.matrix);
  await writeTable(`ark:${output}`, scores(readTable(`scp:${script}`, codecs.matrix)), codecs.matrix);
  engine.dispose();
}

function toMatrix(tensor) {
  const matrix = { rows: tensor.shape[0], cols: tensor.shape[1], data: tensor.toTypedArray() };
  tensor.dispose();
  return matrix;
}

async function soakEngines(count) {
  const gauge = new Gauge(`${count} engines`, count);
  for (let i = 0; i < count; i++) {
    const engine = await createEngine({ threads: 2 });
    if (engine.info.threads !== 2) throw new Error(engine.info.reasons.join(" "));
    const ones = engine.ones([256, 256]);
    if (ones.matmul(ones).sum().item() !== 256 ** 3) throw new Error(`Engine ${i} computed a wrong product`);
    engine.dispose();
    await gauge.after(i);
  }
  gauge.judge();
}

/** Fits a line in place, with a step count, random noise, and more batch sizes than programs are kept for. */
async function soakCompiled(count) {
  const engine = await createEngine({ threads: 2 });
  const [inputs, truth] = [engine.normal([1024, 16], { seed: 1 }), engine.normal([16], { seed: 2 })];
  const weights = engine.zeros([16]);
  const step = engine.compile((x) => {
    const errors = x.matmul(weights.sub(truth)).add(engine.normal([x.shape[0]], { std: 0.01 }));
    weights.sub(errors.matmul(x).mul(0.1 / x.shape[0]), { out: weights });
    return errors.mul(errors).mean();
  });
  const weighted = engine.compile((loss, i) => loss.mul(i));
  const gauge = new Gauge(`${count} compiled steps`, count);
  for (let i = 0; i < count; i++) {
    engine.scope(() => void weighted(step(inputs.narrow(0, i % 900, 16 + (Math.floor(i / 100) % 50))), i));
    await gauge.after(i, engine);
  }
  if (!(await truth.approxEqual(weights, 0.01))) throw new Error("The compiled steps did not fit the line");
  engine.dispose();
  gauge.judge();
}

/** Trains a classifier on new random points at each step. One step in a hundred is not compiled. */
async function soakTraining(count) {
  const engine = await createEngine({ threads: 2 });
  const truth = engine.normal([4, 16], { seed: 1 });
  const weights = [engine.normal([32, 16], { seed: 2, std: 0.25 }), engine.zeros([4, 32])];
  const optimizer = new Optimizer(engine, weights, {
    kind: "adam",
    learningRate: cosineDecay({ rate: 0.01, steps: count }),
  });
  const lossAndGradient = engine.valueAndGrad(([first, second], x) =>
    crossEntropy(linear(linear(x, first).tanh(), second), linear(x, truth).argmax({ axis: 1 })),
  );
  const step = () => {
    const { value, grad } = lossAndGradient(weights, engine.normal([32, 16]));
    optimizer.step(grad);
    return value;
  };
  const compiled = engine.compile(step);
  const gauge = new Gauge(`${count} training steps`, count);
  let average = 0;
  for (let i = 0; i < count; i++) {
    average += (engine.scope(() => (i % 100 ? compiled : step)().item()) - average) / 20;
    await gauge.after(i, engine);
  }
  if (!(average < 0.5)) throw new Error(`The training ended with a loss of ${average}`);
  engine.dispose();
  gauge.judge();
}

/** A word may lie this many seconds from its place in the first round: its context and its i-vector differ. */
const TIME_SLACK = 0.1;

/** Pushes `samples` over and over for `seconds`, as a microphone would, and gives each utterance to `check`. */
async function soakRecognizer(name, { engine, model }, samples, seconds, check) {
  const sampleRate = model.sampleRate;
  const recognizer = model.recognizer({ sampleRate, sampleScale: "int16" });
  const rounds = Math.ceil((seconds * sampleRate) / samples.length);
  const gauge = new Gauge(`${seconds / 60} minutes of ${name}`, rounds);
  for (let round = 0; round < rounds; round++) {
    for (let at = 0; at < samples.length; at += 4096) recognizer.push(samples.subarray(at, at + 4096)).forEach(check);
    recognizer.partial();
    await gauge.after(round, engine);
  }
  recognizer.end().forEach(check);
  recognizer.dispose();
  gauge.judge();
  return rounds;
}

async function soakSpeech(hours, minutes) {
  const engine = await createEngine();
  const loaded = { engine, model: await loadSpeechModel(engine, "examples/data/english.tar.gz") };
  const recording = readWave(readFileSync("examples/data/sample.wav"));
  const { sampleRate } = recording;
  const [sentence] = recording.channels;
  const [{ start, end, words }] = (await loaded.model.transcribe(recording)).utterances;

  if (hours > 0) {
    // Its length is no multiple of a frame or a piece, so that any rounding of times would add up.
    const withPause = new Float32Array(sentence.length + sampleRate + 7);
    withPause.set(sentence);
    const period = withPause.length / sampleRate;
    const marker = words.find(({ word }) => word === "machine");
    let heard = 0;
    const rounds = await soakRecognizer("speech", loaded, withPause, 3600 * hours, (utterance) => {
      for (const { word, start } of utterance.words.filter(({ word }) => word === marker.word)) {
        const drift = start - heard++ * period - marker.start;
        if (Math.abs(drift) > TIME_SLACK) throw new Error(`"${word}" at ${start} s is ${drift} s from its place`);
      }
    });
    if (heard !== rounds) throw new Error(`${heard} of ${rounds} sentences were heard`);
  }
  if (minutes > 0) {
    await soakRecognizer("silence", loaded, new Int16Array(sampleRate), 60 * minutes, ({ text }) => {
      throw new Error(`"${text}" was heard in silence`);
    });
    const noise = engine.scope(() =>
      engine
        .normal([3 * sampleRate], { seed: 1 })
        .mul(3000)
        .toTypedArray(),
    );
    await soakRecognizer("noise", loaded, noise, 60 * minutes, () => {});
    let heard = 0;
    const unbroken = sentence.subarray(start * sampleRate, end * sampleRate);
    const rounds = await soakRecognizer("speech with no pause", loaded, unbroken, 60 * minutes, (utterance) => {
      heard += utterance.words.length;
    });
    if (heard < 0.95 * rounds * words.length) throw new Error(`${heard} of ${rounds * words.length} words were heard`);
  }
  engine.dispose();
}

const folder = mkdtempSync(join(tmpdir(), "stridewise-soak-"));
try {
  if (options.utterances > 0) await soakUtterances(options.utterances, folder);
  if (options.steps > 0) await soakCompiled(options.steps);
  if (options.steps > 0) await soakTraining(options.steps);
  if (options.engines > 0) await soakEngines(options.engines);
  if (options.hours > 0 || options.minutes > 0) await soakSpeech(options.hours, options.minutes);
} finally {
  rmSync(folder, { recursive: true });
}
console.log(process.exitCode ? "Memory is not flat." : "Memory is flat.");
