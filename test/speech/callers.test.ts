/** Recognisers that wait together, and advance as one batch. */

import { afterAll, expect, test, vi } from "vitest";
import {
  ArgumentError,
  ComputationError,
  createEngine,
  DisposedError,
  OutOfMemoryError,
} from "../../src/entries/index-node.js";
import { Stream } from "../../src/entries/nnet.js";
import { loadSpeakerModel, loadSpeechModel } from "../../src/entries/speech-node.js";
import { Runner } from "../../src/nnet/runtime/runner/runner.js";
import { tinySpeakerModel } from "../support/graphs.js";
import { sampleSpeech, TALKATIVE_MODEL } from "../support/talkative.js";

const engine = await createEngine();
afterAll(() => engine.dispose());
const [model, otherModel] = await Promise.all([1, 2].map(() => loadSpeechModel(engine, TALKATIVE_MODEL)));

const FORMAT = { sampleRate: 16000, sampleScale: "int16" } as const;
const OPTIONS = { endpointDelays: { maxUtterance: 0.5 } };
const open = (from = model, more = {}) => from.recognizer({ ...FORMAT, ...OPTIONS, ...more });
const samples = sampleSpeech(0.5, 1.5);
const alone = async (samples) => (await model.transcribe({ ...FORMAT, channels: [samples] }, OPTIONS)).utterances;
const expected = await alone(samples);

async function hear(recognizer, samples, size = samples.length) {
  const utterances = [];
  for (let at = 0; at < samples.length; at += size) {
    utterances.push(...(await recognizer.pushAsync(samples.subarray(at, at + size))));
  }
  return [...utterances, ...recognizer.end()];
}

test("each caller gets what it would alone, from batches of a few sizes", async () => {
  const recordings = Array.from({ length: 11 }, (_, i) => sampleSpeech(0.5 + i / 8, 1 + i / 5));
  const wanted = await Promise.all(recordings.map(alone));
  expect(new Set(wanted.map((it) => JSON.stringify(it))).size).toBe(11);
  using run = vi.spyOn(Runner.prototype, "run");
  const heard = recordings.map((samples, i) => hear(open(i === 3 ? otherModel : model), samples, 3000 + 500 * i));
  expect(await Promise.all(heard)).toEqual(wanted);
  const sizes = new Set(run.mock.calls.map(([{ key }]) => Number(key.split(" ").at(-1))));
  expect([...sizes].filter((size) => size !== 8).sort()).toEqual([1, 2, 4]);
});

test("a caller's bad samples, error or disposal harms no other", async () => {
  const speakerModel = await loadSpeakerModel(engine, tinySpeakerModel());
  const [refused, failing, leaving, bystander] = [open(), open(model, { speakerModel }), open(), open()];
  const calls = Promise.allSettled([
    refused.pushAsync(Float32Array.of(1, NaN)),
    failing.pushAsync(samples),
    failing.pushAsync(samples),
    leaving.pushAsync(samples),
  ]);
  const heard = Promise.all([hear(refused, samples), hear(bystander, samples)]);
  await open().pushAsync(samples.subarray(0, 6400));
  speakerModel.dispose();
  leaving.dispose();
  const reasons = (await calls).map(({ reason }) => reason.constructor);
  expect(reasons).toEqual([ArgumentError, DisposedError, ComputationError, DisposedError]);
  expect(await heard).toEqual([expected, expected]);
});

test("a batch that does not fit is run one by one", async () => {
  const { pushAll } = Stream;
  using push = vi.spyOn(Stream, "pushAll").mockImplementation((streams, frames) => {
    if (streams.length > 1) throw new OutOfMemoryError("No room");
    return pushAll(streams, frames);
  });
  expect(await Promise.all([hear(open(), samples), hear(open(), samples)])).toEqual([expected, expected]);
  expect(push.mock.results.map(({ type }) => type)).toContain("throw");
});

test("short pieces keep pace with a long push, and empty ones do not hold it up", async () => {
  const order = [];
  const long = hear(open(), sampleSpeech(0, 3)).then(() => order.push("long"));
  const short = hear(open(), samples, 320).then(() => order.push("short"));
  using idler = open();
  while (order.length < 2) await idler.pushAsync(new Int16Array(0));
  await Promise.all([long, short]);
  expect(order).toEqual(["short", "long"]);
});

test("samples are copied, and calls take effect in order", async () => {
  using recognizer = open();
  const copy = samples.slice();
  const pending = [copy.subarray(0, 5000), copy.subarray(5000, 9000)].map((it) => recognizer.pushAsync(it));
  copy.fill(0);
  expect(recognizer.partial()).toBeUndefined();
  const middle = recognizer.push(samples.subarray(9000, 12000));
  const last = recognizer.pushAsync(samples.subarray(12000));
  const end = recognizer.end();
  expect((await Promise.all([...pending, middle, last, end])).flat()).toEqual(expected);
});

test("pushes that are waiting when their model is disposed say so", async () => {
  const pending = Promise.allSettled([1, 2].map(() => open(otherModel).pushAsync(samples)));
  await open().pushAsync(samples.subarray(0, 3200));
  otherModel.dispose();
  expect((await pending).map(({ reason }) => reason.constructor)).toEqual([DisposedError, DisposedError]);
});
