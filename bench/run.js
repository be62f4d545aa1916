// The command behind `npm run bench` and `npm run bench:browser`. It loads nothing that needs installing before `prepare`.

import { parseArgs } from "node:util";
import { formatHeader, formatRow, formatSummary } from "./harness/report.js";
import { prepare } from "./prepare.js";

const USAGE = `Usage: npm run bench -- [NAME...] [FLAG...]
       npm run bench:browser -- [NAME...] [FLAG...]

A NAME picks the rows whose names start with it, such as "gemm" or "gemm/512".

  --list            print the rows' names, and measure nothing
  --quick           take few rounds
  --json            print JSON in place of the table
  --models=DIR      the full-size Kaldi models (default: $STRIDEWISE_BENCH_MODELS)
  --recordings=DIR  wave files of English speech, for the speech rows
  --rounds=N        the rounds of the speech rows that hear all the recordings
  --relaxed         turn on relaxed SIMD in Node 20
  --webgpu          add the WebGPU rows`;

const SWITCHES = ["browser", "help", "json", "list", "quick", "relaxed", "webgpu"];

async function main() {
  const { values: flags, positionals: names } = parseArgs({
    allowPositionals: true,
    options: {
      ...Object.fromEntries(SWITCHES.map((name) => [name, { type: "boolean" }])),
      models: { type: "string" },
      recordings: { type: "string" },
      rounds: { type: "string" },
    },
  });
  if (flags.help) return console.log(USAGE);
  prepare();

  const { rowsFor, openHost } = await import(flags.browser ? "./hosts/browser.js" : "./hosts/node.js");
  const rows = pick(rowsFor(flags), names);
  if (flags.list) return console.log(rows.map(({ name }) => name).join("\n"));

  const print = flags.json ? () => {} : console.log;
  const host = await openHost({ ...flags, models: flags.models ?? process.env.STRIDEWISE_BENCH_MODELS });
  try {
    const results = [];
    print(formatHeader(host.description));
    for (const row of rows) {
      const result = await host.measure(row);
      results.push(result);
      print(formatRow(result));
    }
    console.log(flags.json ? JSON.stringify({ ...host.description, results }, null, 2) : formatSummary(results));
    if (results.some(({ failed }) => failed)) process.exitCode = 1;
  } finally {
    await host.close?.();
  }
}

function pick(rows, prefixes) {
  const unknown = prefixes.find((prefix) => !rows.some(({ name }) => name.startsWith(prefix)));
  if (unknown !== undefined) throw new Error(`No row's name starts with "${unknown}"; --list prints them`);
  return rows.filter(({ name }) => prefixes.length === 0 || prefixes.some((prefix) => name.startsWith(prefix)));
}

await main().catch((error) => {
  console.error(`bench: ${error.message}`);
  process.exitCode = 1;
});
