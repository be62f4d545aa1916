/** `stridewise/vosk`, and the recogniser's options that came from Vosk, on a tiny model. test/vosk judges their numbers. */

import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import { afterAll, describe, expect, test, vi } from "vitest";
import {
  ArgumentError,
  createEngine,
  DisposedError,
  FormatError,
  IoError,
  ShapeError,
} from "../../src/entries/index-node.js";
import { Stream } from "../../src/entries/nnet.js";
import { loadSpeakerModel, loadSpeechModel } from "../../src/entries/speech-node.js";
import vosk, { Model, Recognizer, SpeakerModel } from "../../src/entries/vosk.js";
import { readDecodingOptions } from "../../src/speech/model/options.js";
import { withDelays } from "../../src/speech/recognizer/options.js";
import { tar, tinyModel, tinySpeakerModel, writeFolder } from "../support/graphs.js";
import { sampleSpeech, TALKATIVE_MODEL, TALKATIVE_OPTIONS } from "../support/talkative.js";

const RATE = 16000;
const wave = readFileSync("examples/data/sample.wav");
const samples = sampleSpeech(0.5, 2);
const pcm = Buffer.from(samples.buffer);
const FORMAT = { sampleRate: RATE, sampleScale: "int16" } as const;
const recording = { ...FORMAT, channels: [samples] };

const engine = await createEngine();
afterAll(() => engine.dispose());
const speechModel = await loadSpeechModel(engine, TALKATIVE_MODEL);
const speakerModel = await loadSpeakerModel(engine, tar(tinySpeakerModel()));
const [utterance] = (await speechModel.transcribe(recording, { alternatives: 1000, speakerModel })).utterances;

describe("stridewise/speech", () => {
  test("lists different sentences, the likeliest first, whose confidences add up to 1", async () => {
    const confidences = utterance.alternatives.map(({ confidence }) => confidence);
    expect(confidences.length).toBeGreaterThan(2);
    expect(confidences).toEqual(confidences.toSorted((a, b) => b - a));
    expect(confidences.reduce((a, b) => a + b)).toBeCloseTo(1, 6);
    const [two] = (await speechModel.transcribe(recording, { alternatives: 2 })).utterances;
    expect(two).toEqual({ ...utterance, speaker: undefined, alternatives: utterance.alternatives.slice(0, 2) });
  });

  test("gives a speaker vector for half a second of speech, however it is sliced", async () => {
    expect(Math.hypot(...utterance.speaker.vector)).toBeCloseTo(Math.sqrt(speakerModel.dim), 6);
    using recognizer = speechModel.recognizer({ ...FORMAT, speakerModel });
    for (let at = 0; at < samples.length; at += 999) recognizer.push(samples.subarray(at, at + 999));
    expect(recognizer.end()[0].speaker).toEqual(utterance.speaker);
    const short = await speechModel.transcribe({ ...FORMAT, channels: [samples.subarray(0, 7000)] }, { speakerModel });
    expect(Object.keys(short.utterances[0])).not.toContain("speaker");
  });

  test("gives the best sentence so far, or on request its confidences", () => {
    using recognizer = speechModel.recognizer(FORMAT);
    recognizer.push(samples);
    const least = (options?) => Math.min(...recognizer.partial(options).words.map(({ confidence }) => confidence));
    expect(least()).toBe(1);
    expect(least({ confidences: true })).toBeLessThan(1);
  });

  test("changes hints from the next utterance, and keeps them through a reset", () => {
    using recognizer = speechModel.recognizer(FORMAT);
    recognizer.push(samples);
    recognizer.setHints([{ word: "summer", soundsLike: "été" }]);
    expect(recognizer.end()[0].text).toBe(utterance.text);
    recognizer.reset();
    recognizer.push(samples);
    expect(recognizer.end()[0].text).toContain("summer");
  });

  test("sets the endpoint rules from delays", async () => {
    const { utterances } = await speechModel.transcribe(recording, { endpointDelays: { maxUtterance: 0.4 } });
    expect(utterances.length).toBeGreaterThan(2);
    const { rules } = readDecodingOptions(TALKATIVE_OPTIONS).endpoint;
    expect(withDelays(rules, {})).toEqual(rules);
    expect(withDelays(rules, { pause: 7 }).map((rule) => rule.minTrailingSilence)).toEqual([8, 7, 7.5, 8, 0]);
  });

  test.each([
    [{ alternatives: 1.5 }, /alternatives must be an integer from 0 to 1000/],
    [{ endpointDelays: { pause: 500 } }, /pause must be above 0 and at most 120 seconds/],
    [{ endpointDelays: { silence: 1 } }, /no option "silence"/],
    [{ speakerModel: "speaker" }, /must come from loadSpeakerModel/],
    [{ phrases: ["a"], hints: ["be"] }, /both phrases and hints/],
  ])("refuses %j", async (options, message) => {
    expect(() => speechModel.recognizer({ ...FORMAT, ...options })).toThrow(message);
    await expect(speechModel.transcribe(recording, options)).rejects.toThrow(message);
  });

  test.each([
    ["mean.vec", undefined, FormatError],
    ["mean.vec", "[ 1 2 ]", ShapeError],
    ["transform.mat", "[ 1 1 1 1 1 nan ]", FormatError],
    ["mfcc.conf", "--num-ceps=4", ShapeError],
    ["final.ext.raw", undefined, /Expected a speaker model/],
  ])("refuses a speaker model by its %s %#", async (name, contents, type) => {
    const loading = loadSpeakerModel(engine, tinySpeakerModel({ [name]: contents }));
    for (const expected of [type, name]) await expect(loading).rejects.toThrow(expected);
  });
});

describe("stridewise/vosk", () => {
  const folder = mkdtempSync(join(tmpdir(), "stridewise-"));
  afterAll(() => rmSync(folder, { recursive: true }));
  const path = (name) => join(folder, name);
  writeFolder(path("model"), TALKATIVE_MODEL);
  writeFolder(path("speaker"), tinySpeakerModel());
  const model = new Model(path("model"));
  const open = (more = {}) => new Recognizer({ model, sampleRate: RATE, ...more });
  const hear = (recognizer, bytes = pcm) => {
    recognizer.acceptWaveform(bytes);
    return recognizer.finalResult();
  };
  const { text } = utterance;
  const near = (value) => expect.closeTo(value, 5);

  test("gives the results of stridewise/speech in Vosk's shapes", () => {
    const recognizer = open({ speakerModel: new SpeakerModel(path("speaker")) });
    expect([recognizer.result(), recognizer.partialResult()]).toEqual([{ text: "" }, { text: "" }]);
    recognizer.setWords(true);
    const resultAt = (offset) => ({
      result: utterance.words.map(({ word, start, end, confidence }) => {
        return { word, start: near(offset + start), end: near(offset + end), conf: near(confidence) };
      }),
      spk: utterance.speaker.vector.map(near),
      spk_frames: utterance.speaker.frames,
      text,
    });
    expect([hear(recognizer), hear(recognizer)]).toEqual([resultAt(0), resultAt(1.5)]);
    expect(recognizer.resultString()).toBe('{\n  "text" : ""\n}');
    recognizer.setMaxAlternatives(2);
    expect(recognizer.result()).toEqual({ alternatives: [{ text: "", confidence: 1 }] });
    const [first, second] = hear(recognizer).alternatives;
    const [best, next] = utterance.alternatives;
    expect([first.text, second.text]).toEqual([best.text, next.text]);
    expect(first.confidence - second.confidence).toBeCloseTo(Math.log(best.confidence / next.confidence), 4);
  });

  test("tests for an endpoint once for each call, and goes on until it is asked for the result", () => {
    const recognizer = open();
    recognizer.setEndpointerDelays(5, 5, 0.5);
    expect([0, 1, 2].map((i) => recognizer.acceptWaveform(pcm.subarray(i * 12800, (i + 1) * 12800)))).toEqual([
      false,
      true,
      true,
    ]);
    expect(hear(recognizer, pcm.subarray(3 * 12800))).toEqual({ text });
  });

  test("passes over a wave header, refuses one of another format, and joins split samples", () => {
    const header = wave.subarray(0, 44);
    const recognizer = open();
    expect(() => recognizer.acceptWaveform(samples)).toThrow(/must be a Buffer/);
    recognizer.acceptWaveform(Buffer.concat([header, pcm.subarray(0, 6401)]));
    expect(hear(recognizer, pcm.subarray(6401))).toEqual({ text });
    expect(() => open({ sampleRate: 8000 }).acceptWaveform(header)).toThrow(/at 8000 Hz, but .* at 16000 Hz/);
  });

  test("refuses floats in a Buffer, and keeps no half of a sample past the final result", () => {
    const recognizer = open();
    const floats = Float32Array.from(samples, (sample) => sample / 32768);
    expect(() => recognizer.acceptWaveform(Buffer.from(floats.buffer))).toThrow(/32-bit floats/);
    recognizer.setWords(true);
    hear(recognizer, Buffer.of(1));
    const fresh = open();
    fresh.setWords(true);
    expect(hear(recognizer)).toEqual(hear(fresh));
  });

  test("lets the event loop turn, copies its bytes, and keeps calls in order", async () => {
    const recognizer = open();
    const bytes = Buffer.from(pcm);
    let turns = 0;
    let timer = setImmediate(function count() {
      turns++;
      timer = setImmediate(count);
    });
    const accepted = recognizer.acceptWaveformAsync(bytes);
    bytes.fill(0);
    expect(await accepted).toBe(false);
    clearImmediate(timer);
    expect(turns).toBeGreaterThanOrEqual(7);
    expect(recognizer.finalResult()).toEqual({ text });

    const pending = [pcm.subarray(0, 12800), pcm.subarray(12800)].map((it) => recognizer.acceptWaveformAsync(it));
    expect(recognizer.finalResult()).toEqual({ text });
    pending.push(recognizer.acceptWaveformAsync(pcm));
    recognizer.free();
    expect(await Promise.all(pending)).toEqual([false, false, false]);
    await expect(recognizer.acceptWaveformAsync(pcm)).rejects.toThrow(DisposedError);
  });

  test("scores the calls that are waiting as one batch", async () => {
    using pushAll = vi.spyOn(Stream, "pushAll");
    const recognizers = [open(), open(), open()];
    await Promise.all(recognizers.map((recognizer) => recognizer.acceptWaveformAsync(pcm)));
    expect(pushAll.mock.calls.map(([streams]) => streams.length)).toEqual(Array(8).fill(3));
    for (const recognizer of recognizers) expect(recognizer.finalResult()).toEqual({ text });
  });

  test("frees in any order, and twice", () => {
    const property = fc.property(fc.shuffledSubarray([0, 0, 1, 1, 2, 2], { minLength: 6 }), (order) => {
      const [model, speakerModel] = [new Model(path("model")), new SpeakerModel(path("speaker"))];
      const parts = [open({ model, speakerModel }), model, speakerModel];
      for (const [step, part] of order.entries()) {
        parts[part].free();
        const use = () => parts[0].acceptWaveform(pcm.subarray(0, 1000));
        if (order.indexOf(0) <= step) expect(use).toThrow(DisposedError);
        else expect(use()).toBe(false);
      }
      for (const freed of [{ model }, { speakerModel }]) expect(() => open(freed)).toThrow(DisposedError);
    });
    fc.assert(property, { seed: 1, numRuns: 4 });
  });

  test("keeps to a grammar, and warns of what it leaves out unless it is told not to", () => {
    using warn = vi.spyOn(console, "warn").mockImplementation(() => {});
    expect(hear(open({ grammar: ["be", "be zebra"] })).text).toMatch(/^be( be)*$/);
    new Model(writeFolder(path("rnnlm"), tinyModel({ "rnnlm/final.raw": "" }))).free();
    vosk.setLogLevel(-1);
    open({ grammar: ["be zebra"] });
    expect(warn.mock.calls).toEqual([/"zebra"/, /rnnlm\/ is not used/].map((it) => [expect.stringMatching(it)]));
  });

  test("says what is wrong with a path or a parameter", () => {
    expect(() => new Model(path("nowhere"))).toThrow(IoError);
    expect(() => new Model("examples/data/english.tar.gz")).toThrow(/not a folder: unpack/);
    expect(() => new Model(path("speaker"))).toThrow(/Expected a speech model/);
    for (const bad of [{ model: "model" }, { sampleRate: undefined }, { speakerModel: model }, { grammar: "a" }]) {
      expect(() => open(bad)).toThrow(ArgumentError);
    }
  });
});
