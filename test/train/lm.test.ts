import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { ArgumentError, FormatError, WrongFormatError } from "../../src/base/errors.js";
import { LanguageModel, readCheckpoint, trainLanguageModel, writeCheckpoint } from "../../src/entries/train.js";
import { cutIntoBatches } from "../../src/nnet/train/lm/batches.js";
import { tokenize } from "../../src/nnet/train/lm/vocabulary.js";
import { bash, CLI } from "../support/cli.js";
import { scratchFolder, TEXT_VARIANTS } from "../support/files.js";
import { testEngine, VERSE } from "../support/training.js";

const SMALL = { dim: 16, layers: 1, batchSize: 4, frames: 8, epochs: 4 };
const TEXT = VERSE.repeat(100);

test.each([
  ["word", "the dog", "lay by the door\nthe cat"],
  ["character", "the dog", " lay by"],
])("a model by %s learns a verse by heart", async (unit, prompt, sequel) => {
  const engine = await testEngine();
  const idle = engine.memory().liveBytes;
  const model = new LanguageModel(
    engine,
    await trainLanguageModel(engine, TEXT, { ...SMALL, unit, dim: 24, epochs: 8 }),
  );
  expect((await model.evaluate(VERSE.repeat(11))).perplexity).toBeLessThan(1.15);
  expect(await model.sample({ prompt, length: 7, temperature: 0.01 })).toBe(sequel);
  const [first, again, other] = await Promise.all([1, 1, 2].map((seed) => model.sample({ seed, temperature: 5 })));
  expect(again).toBe(first);
  expect(other).not.toBe(first);
  expect(engine.memory().liveBytes).toBe(idle);
});

test("a model that knows nothing has the perplexity of its vocabulary, with unknown words as <unk>", async () => {
  const engine = await testEngine();
  const settings = { ...SMALL, epochs: 1, initRange: 1e-9, learningRate: 1e-9 };
  const checkpoint = await trainLanguageModel(engine, TEXT, settings);
  expect(await new LanguageModel(engine, checkpoint).evaluate("the emu sat\n\nconstructor")).toEqual({
    perplexity: expect.closeTo(11, 4),
    tokens: 7,
    unknownTokens: 2,
  });
  expect(() => new LanguageModel(engine, { ...checkpoint, metadata: 3 })).toThrow(WrongFormatError);
  await expect(trainLanguageModel(engine, `${TEXT}more`, { ...settings, resume: checkpoint })).rejects.toThrow(
    "another text",
  );
  await expect(trainLanguageModel(engine, TEXT, { ...settings, frames: 9, resume: checkpoint })).rejects.toThrow(
    "has frames 8, not 9",
  );
  await expect(trainLanguageModel(engine, "")).rejects.toThrow(FormatError);
});

test("each epoch has every token as a target once, after the token before it", () => {
  for (const length of [1, 2, 7, 8, 23, 24, 25, 47, 48, 50, 799]) {
    const stream = Int32Array.from({ length }, (_, i) => i);
    for (const epoch of [0, 1, 2]) {
      const batches = cutIntoBatches(stream, 3, 4, epoch);
      const pairs = batches.flatMap(({ input, target, scoredRows }) =>
        Array.from(target, (token, row) => [input[row], token]).filter((_, row) => scoredRows?.[row] !== 0),
      );
      expect(pairs.sort((a, b) => a[1] - b[1])).toEqual(Array.from(stream, (i) => [(i + length - 1) % length, i]));
      expect(batches.reduce((sum, { tokens }) => sum + tokens, 0)).toBe(length);
    }
  }
});

test("padding counts for nothing, in the perplexity or in the gradient", async () => {
  const engine = await testEngine();
  // With weights so small, only the last bias matters, and one step moves it by the tokens' counts.
  const settings = { dim: 1, layers: 1, batchSize: 2, frames: 2, initRange: 1e-9, maxGradientNorm: 1e9 };
  const reports = [];
  const onProgress = ({ tokens, loss, gradientNorm, perplexity }) =>
    reports.push([tokens, loss, gradientNorm, perplexity]);
  await trainLanguageModel(engine, "a a a a", { ...settings, epochs: 1, onProgress });
  const scores = [-2 / 3, -2 / 3, 4 / 3].map(Math.exp);
  const [eos, unk, a] = scores.map((score) => score / scores.reduce((x, y) => x + y));
  const whole = Math.exp((4 * Math.log(3) - Math.log(eos)) / 5);
  expect(reports[1]).toEqual(
    [1, -Math.log(eos), Math.hypot(eos - 1, unk, a) / 2, whole].map((it) => expect.closeTo(it, 4)),
  );
});

test.each([
  ["a few words", "the cat sat on my mat\n", { unit: "word", epochs: 150 }],
  ["nearly two batches of characters", `${VERSE}and so to bed..\n`, { unit: "character", epochs: 300 }],
])("a text of %s is learnt whole, and the perplexity reported does not flatter", async (_, text, settings) => {
  const engine = await testEngine();
  let reported = 0;
  const onProgress = ({ perplexity }) => {
    reported = perplexity;
  };
  const checkpoint = await trainLanguageModel(engine, text, { ...SMALL, dim: 24, decay: 1, ...settings, onProgress });
  const { perplexity } = await new LanguageModel(engine, checkpoint).evaluate(text);
  expect(perplexity).toBeLessThan(Math.min(1.2, reported));
});

test("unknown tokens are scored only by a model whose text had <unk>", async () => {
  const engine = await testEngine();
  const perplexityAfter = async (text) => {
    const model = new LanguageModel(engine, await trainLanguageModel(engine, text, SMALL));
    return (await model.evaluate("a b emu")).perplexity;
  };
  expect(await perplexityAfter("a b c\n".repeat(200))).toBeLessThan(2);
  expect(await perplexityAfter("a b <unk>\n".repeat(200))).toBeLessThan(1.2);
  expect(await perplexityAfter(`${"a b c\n".repeat(200)}<unk>\n`)).toBeGreaterThan(2);
});

test("a run ends at the first of its limits, and goes on from there as if it had not", async () => {
  const engine = await testEngine();
  const settings = { ...SMALL, dim: 4, dropout: 0.1, epochs: undefined };
  // An epoch has three steps.
  const train = (limits) => trainLanguageModel(engine, VERSE.repeat(6), { ...settings, ...limits });
  const runs = [
    await train({ steps: 29 }),
    await train({ steps: 29, epochs: 2 }),
    await train({ steps: 4, epochs: 2 }),
  ];
  expect(runs.map(({ steps }) => steps)).toEqual([29, 6, 4]);
  const [whole, ...stopped] = runs;
  for (const resume of stopped)
    expect(writeCheckpoint(await train({ steps: 29, resume }))).toEqual(writeCheckpoint(whole));
  for (const fault of [{ steps: 0 }, { onProgress: 3 }]) await expect(train(fault)).rejects.toThrow(ArgumentError);
});

test("the learning rate halves with each epoch after the fourth", async () => {
  const rates = [];
  const onProgress = ({ epoch, learningRate }) => rates.push(`${epoch}: ${learningRate}`);
  await trainLanguageModel(await testEngine(), VERSE.repeat(6), { ...SMALL, epochs: 6, onProgress });
  expect(rates).toEqual([1, 1, 1, 1, 0.5, 0.25].flatMap((rate, i) => Array(3).fill(`${i + 1}: ${rate}`)));
});

test.each(Object.keys(TEXT_VARIANTS).filter((name) => !name.startsWith("blank")))("a text with %s", (name) => {
  const bytes = TEXT_VARIANTS[name]("a  cafe\u0301\n\n🙂\n");
  expect([...tokenize(bytes, "word")]).toEqual(["a", "café", "<eos>", "<eos>", "🙂", "<eos>"]);
  expect([...tokenize(bytes, "character")]).toEqual([..."a  café", "<eos>", "<eos>", "🙂", "<eos>"]);
});

const TRAINED = readFileSync("test/fixtures/checkpoints/v1-words.lm");
const TRAIN = "lm train text --dim=16 --layers=1 --batch-size=4 --frames=8 --dropout=0.1 --threads=1 --epochs=6";

test("lm train, killed and resumed, writes the file of an unbroken run, which eval and sample read", async () => {
  const path = scratchFolder();
  writeFileSync(path("text"), TEXT);
  const flags = ["--out=killed", "--verbose=1", "--checkpoint-every=7", "--epochs=1000"];
  const child = spawn(process.execPath, [CLI, ...TRAIN.split(" "), ...flags], { cwd: path() });
  child.stderr.on("data", (line) => String(line).includes("step") && child.kill("SIGKILL"));
  await once(child, "exit");
  const { steps } = readCheckpoint(readFileSync(path("killed")));
  // However late the signal came, there is still some way to go.
  const train = `stridewise ${TRAIN} --epochs=${4 + Math.ceil(steps / 44)}`;

  const { status, stdout, stderr } = bash(
    `set -e; ${train} --out killed --resume; ${train} --out whole --valid text; cmp killed whole
    stridewise lm eval whole text --json --threads=1
    stridewise lm sample whole --prompt="the dog" --length=4 --temperature=0.01 --threads=1`,
    path(),
  );
  expect(status, stderr).toBe(0);
  expect(stderr).toContain(`Resuming after step ${steps}`);
  const [json, sample] = stdout.split("\n");
  const { perplexity, tokens } = JSON.parse(json);
  expect(tokens).toBe(1400);
  expect(perplexity).toBeLessThan(1.2);
  expect(stderr).toContain(`validation perplexity ${perplexity.toFixed(2)}`);
  expect(sample).toBe("the dog lay by the door");
});

test.each([
  ["", /--out must name a file/],
  ["--out=missing/model", /write missing\/model/],
  ["--out=model --valid=empty", /empty: The text is empty/],
  ["--out=text", /is also an input/],
  ["--out=./text --overwrite", /is also an input/],
  ["--out=notes --overwrite", /notes exists and is not a model/],
  ["--out=trained", /already holds a model: add --resume to go on with it, or --overwrite/],
  ["--out=trained --resume --overwrite", /not both/],
  ["--out=empty --resume", /empty: Expected a checkpoint/],
])("lm train %s fails before it writes anything", (flags, message) => {
  const path = scratchFolder();
  writeFileSync(path("text"), TEXT);
  writeFileSync(path("empty"), "");
  writeFileSync(path("notes"), VERSE);
  writeFileSync(path("trained"), TRAINED);
  const { status, stderr } = bash(`stridewise ${TRAIN} ${flags}`, path());
  expect(status).toBe(1);
  expect(stderr).toMatch(message);
  expect(existsSync(path("model"))).toBe(false);
  expect(readFileSync(path("text"), "utf8")).toBe(TEXT);
  expect(readFileSync(path("notes"), "utf8")).toBe(VERSE);
  expect(readFileSync(path("trained")).equals(TRAINED)).toBe(true);
});

test("lm train --overwrite replaces a model", () => {
  const path = scratchFolder();
  writeFileSync(path("text"), "two words");
  writeFileSync(path("trained"), TRAINED);
  const { status, stderr } = bash(`stridewise ${TRAIN} --out=trained --overwrite`, path());
  expect(status, stderr).toBe(0);
  expect(readCheckpoint(readFileSync(path("trained"))).metadata.tokens).toEqual(["<eos>", "<unk>", "two", "words"]);
});
