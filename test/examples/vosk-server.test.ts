import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import WebSocket from "ws";
import { Model, Recognizer } from "../../src/entries/vosk.js";
import { writeFolder } from "../support/graphs.js";
import { sampleSpeech, TALKATIVE_MODEL } from "../support/talkative.js";

const folder = writeFolder(mkdtempSync(join(tmpdir(), "stridewise-")), TALKATIVE_MODEL);
const flags = ["--port=0", "--max-callers=3", "--idle-seconds=1", "--origin=https://friend.example"];
const server = spawn(process.execPath, ["examples/vosk-server.mjs", folder, ...flags]);
afterAll(() => {
  server.kill();
  rmSync(folder, { recursive: true });
});
const [, host, port] = /on (\S+) port (\d+)/.exec((await once(server.stdout, "data"))[0]);

async function connect(options = {}) {
  const socket = new WebSocket(`ws://127.0.0.1:${port}`, options);
  await once(socket, "open");
  return socket;
}

/** Sends everything at once, and waits for the server to hang up. */
async function call(messages, options = {}) {
  const socket = await connect(options);
  const replies = [];
  socket.on("message", (data) => replies.push(JSON.parse(data)));
  for (const message of messages) socket.send(message);
  return { code: (await once(socket, "close"))[0], replies };
}

const EOF = '{"eof" : 1}';
const configure = (config) => JSON.stringify({ config });
const pcm = Buffer.from(sampleSpeech(0.5, 1.5).buffer);
const pieces = Array.from({ length: 8 }, (_, i) => pcm.subarray(4000 * i, 4000 * (i + 1)));

/** The server and this process may have different kernels, which round differently. */
const roughly = (value) =>
  JSON.parse(JSON.stringify(value), (_, it) => (typeof it === "number" ? expect.closeTo(it, 2) : it));

test("callers get the replies of a recogniser, in order, whatever another sends", async () => {
  const model = new Model(folder);
  const expected = ({ sample_rate = 8000, words = true, max_alternatives = 0, phrase_list = [] }) => {
    const recognizer = new Recognizer({ model, sampleRate: sample_rate, grammar: phrase_list });
    recognizer.setWords(words);
    recognizer.setMaxAlternatives(max_alternatives);
    const hear = (piece) => (recognizer.acceptWaveform(piece) ? recognizer.result() : recognizer.partialResult());
    return { code: 1000, replies: [1, 2].flatMap(() => [...pieces.map(hear), recognizer.finalResult()]) };
  };
  const configs = [{ sample_rate: 16000, words: false, max_alternatives: 2 }, { phrase_list: ["be"] }];
  const calls = configs.map((config) => call([configure(config), ...pieces, '{"reset" : 1}', ...pieces, EOF]));
  const [first, second, bad] = await Promise.all([...calls, call([pieces[0], "hello"])]);
  expect([first, second]).toEqual(roughly(configs.map(expected)));
  expect(second.replies.at(-1).result[0].word).toBe("be");
  expect(bad).toMatchObject({ code: 1008, replies: [{}, { error: expect.stringContaining("JSON") }] });
});

test.each([
  [["null"], /config, eof or reset/],
  [[configure({ sample_rate: "fast" }), pcm], /sampleRate/],
  [[pieces[0], configure({ sample_rate: 16000 })], /before the audio/],
])("a mistake gets its reason %#", async (messages, reason) => {
  expect((await call(messages)).replies.at(-1).error).toMatch(reason);
});

test("it is on loopback, and refuses other pages, long messages, too many callers and idle ones", async () => {
  expect(host).toBe("127.0.0.1");
  for (const origin of ["https://stranger.example", "null"]) await expect(connect({ origin })).rejects.toThrow("403");
  for (const origin of ["https://friend.example", `http://localhost:${port}`]) {
    expect(await call([EOF], { origin })).toEqual({ code: 1000, replies: [{ text: "" }] });
  }
  expect((await call([Buffer.alloc(2 ** 20 + 1)])).code).toBe(1009);
  const idlers = await Promise.allSettled([1, 2, 3, 4].map(() => connect()));
  expect(idlers.find(({ reason }) => reason).reason.message).toContain("503");
  await Promise.all(idlers.map(({ value }) => value && once(value, "close")));
  expect((await call([EOF])).code).toBe(1000);
});
