// Runs the mutation tests for as long as asked. See test/support/mutate.ts.

import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { program } from "commander";

program
  .name("npm run fuzz --")
  .argument("[parser]", "a regular expression for the names of the parsers", "")
  .option("--list", "only print the names")
  .option("--seconds <n>", "how much processor time each parser gets", "60")
  .option("--seed <n>", "repeats an earlier run", `${Date.now() % 2 ** 31}`)
  .option("--hang-seconds <n>", "how long one input may take", "30")
  .option("--jobs <n>", "how many test files run at once", "1")
  .parse();

const { list, seconds, seed, hangSeconds, jobs } = program.opts();
const files = readdirSync("test", { recursive: true })
  .map((file) => `test/${file}`)
  .filter((path) => path.endsWith(".test.ts") && readFileSync(path, "utf8").includes("testMutations("));
const selection = [...files, "-t", `(?:${program.processedArgs[0]}).*(?<= survives mutation)$`, `--maxWorkers=${jobs}`];

function vitest(words, options) {
  return spawnSync(process.execPath, ["node_modules/vitest/vitest.mjs", ...words], { stdio: "inherit", ...options });
}

const found = vitest(["list", ...selection], { stdio: ["ignore", "pipe", "inherit"], encoding: "utf8" });
const parsers = found.stdout.match(/(?<=> )[^>\n]*(?= survives mutation)/g);
if (!parsers) program.error("No parser has such a name: --list shows them all");
console.log(parsers.join("\n"));
if (!list) {
  console.log(`\n${seconds} s each, with --seed=${seed}`);
  const env = { ...process.env, FUZZ_SECONDS: seconds, FUZZ_SEED: seed, FUZZ_HANG_SECONDS: hangSeconds };
  process.exitCode = vitest(["run", "--reporter=dot", "--isolate", ...selection], { env }).status ?? 1;
}
