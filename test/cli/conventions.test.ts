import { writeFileSync } from "node:fs";
import { Command as Commander } from "commander";
import { expect, onTestFinished, test, vi } from "vitest";
import { FlagSet } from "../../src/cli/arguments.js";
import { booleanFlag, integerFlag, numberFlag, stringFlag } from "../../src/cli/flags.js";
import { SUBCOMMANDS } from "../../src/cli/subcommands.js";
import { printable } from "../../src/cli/terminal.js";
import { scratchFolder } from "../support/files.js";

const COMMAND = {
  flags: {
    applyExp: booleanFlag(""),
    padInput: booleanFlag("", true),
    chunkSize: integerFlag("", -1, { min: -1 }),
    scale: numberFlag("", 1),
    utt2spk: stringFlag("", "rspecifier"),
  },
  ignored: ["optimization.optimize"],
};

async function parse(words, config) {
  const path = scratchFolder()("a.conf");
  if (config !== undefined) writeFileSync(path, config);
  const flagSet = new FlagSet(COMMAND);
  const commander = new Commander()
    .argument("[rest...]")
    .exitOverride()
    .configureOutput({ outputError() {} });
  flagSet.declareIn(commander);
  commander.parse(flagSet.respell(config === undefined ? words : [...words, `--config=${path}`]), { from: "user" });
  return { ...(await flagSet.values()), rest: commander.args };
}

test("flags are spelled in any of Kaldi's ways, and a bare boolean takes no word", async () => {
  const words =
    "--Pad_Input=F --use-gpu=wait --optimization.optimize --utt2spk= --config= --scale 0.5 --apply-exp false - -- --a_b";
  expect(await parse(words.split(" "))).toMatchObject({
    applyExp: true,
    padInput: false,
    chunkSize: -1,
    scale: 0.5,
    utt2spk: "",
    rest: ["false", "-", "--a_b"],
  });
});

test("the command line wins over a config file, wherever it is named", async () => {
  const flags = await parse(["--chunk-size=1", "--chunk-size=2"], "--chunk_size=3\n--scale=4 # four\n--apply-exp\n");
  expect(flags).toMatchObject({ chunkSize: 2, scale: 4, applyExp: true });
});

test.each([
  ["--apply-exp=yes", "must be true or false"],
  ["--apply-exp=", "must be true or false"],
  ["--chunk-size=1.5", "a whole number from -1 up"],
  ["--chunk-size=-2", "a whole number from -1 up"],
  ["--scale=0,5", "decimal comma"],
  ["--scale=nan", "must be a number"],
  ["--constructor=1", "--constructor"],
])("%s is refused, on the command line and in a file", async (word, message) => {
  await expect(parse([word])).rejects.toThrow(message);
  await expect(parse([], `\n${word}`)).rejects.toThrow(new RegExp(`a.conf, line 2: .*${message}`));
});

test("a config file can neither hold a command nor allow one, without permission", async () => {
  const config = "--utt2spk=ark:cat utt2spk |";
  await expect(parse([], config)).rejects.toThrow("only with --allow-commands");
  await expect(parse([], `--allow-commands\n${config}`)).rejects.toThrow("only for the command line");
  expect((await parse(["--allow-commands"], config)).utt2spk).toBe("ark:cat utt2spk |");
});

test("the environment can allow commands, and the command line wins", async () => {
  onTestFinished(() => vi.unstubAllEnvs());
  vi.stubEnv("STRIDEWISE_ALLOW_COMMANDS", "1");
  expect(await parse([], "--utt2spk=ark:cat utt2spk |")).toMatchObject({ allowCommands: true });
  expect(await parse(["--allow-commands=false"])).toMatchObject({ allowCommands: false });
  vi.stubEnv("STRIDEWISE_ALLOW_COMMANDS", "0");
  expect(await parse([])).toMatchObject({ allowCommands: false });
});

test.each(SUBCOMMANDS)("the flags of %s are all documented", async (_, __, load) => {
  const { subcommand } = await load();
  const commander = new Commander();
  new FlagSet(subcommand).declareIn(commander);
  expect(commander.options.filter(({ hidden, description }) => !hidden && description === "")).toEqual([]);
  expect(subcommand.examples).not.toEqual([]);
});

test("nothing that a terminal would obey gets through", () => {
  expect(printable("é話\x1b[2J\n\x9b\u202e")).toBe("é話\\u001b[2J\\u000a\\u009b\\u202e");
});

test("a config may have more lines than a call has arguments", async () => {
  expect(await parse([], `${"--scale=2\n".repeat(150_000)}--scale=3`)).toMatchObject({ scale: 3 });
});
