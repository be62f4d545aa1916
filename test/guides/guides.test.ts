/**
 * Runs the code of the README and the guides against the built package, each page in a folder of its own.
 * Every fenced block is run (js, ts, sh), or found in what the page printed (text), or exempted in pages.ts.
 * A block that needs a file gets it there too, and one that needs a name in free-names.mjs.
 */

import { spawnSync } from "node:child_process";
import { cpSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, dirname, resolve } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../support/files.js";
import { type Block, readBlocks } from "./blocks.js";
import { PROGRAMS } from "./furniture.js";
import { PAGES, type Page } from "./pages.js";
import { scriptOf } from "./script.js";

const guides = readdirSync("docs").filter((name) => name.endsWith(".md"));
const pages = ["README.md", ...guides.map((name) => `docs/${name}`)];

/** These install things or work on a checkout, which is for CI to try. */
const NPM_COMMAND = /^npm /;
const USES_STRIDEWISE = /(?<![\w/.-])stridewise [a-z-]/;

for (const page of pages) {
  const settings = PAGES.get(page) ?? {};
  const all = readBlocks(page, readFileSync(page, "utf8"));
  if (settings.skip || all.length === 0) continue;

  test(`the examples of ${page} do what it says`, () => {
    const keys = Object.keys({ ...settings.exempt, ...settings.before, ...settings.after });
    const stale = keys.filter((key) => !all.some(({ code }) => code.includes(key)));
    expect(stale, "pages.ts names code that the page no longer has").toEqual([]);

    const blocks = all.flatMap((block) => prepared(block, settings));
    const ofKind = (kind) => blocks.filter((block) => block.kind === kind);
    const unrunnable = [...ofKind("other"), ...ofKind("shell").filter(({ code }) => !USES_STRIDEWISE.test(code))];
    expect(unrunnable, "These blocks cannot be run: give pages.ts the reason").toEqual([]);

    const run = furnishedFolder(settings);
    let printed = "";
    if (ofKind("script").length > 0) {
      printed += run(page, process.execPath, ["--input-type=module"], scriptOf(page, ofKind("script")));
    }
    for (const { place, code } of ofKind("shell")) printed += run(place, "bash", ["-eo", "pipefail", "-c", code]);

    const lines = printed.split("\n").map((line) => line.trim());
    const missing = blocks.flatMap(shownBy).filter((shown) => !lines.some((line) => fits(line, shown)));
    expect(missing, "The page shows output that was not printed").toEqual([]);
  });
}

/** The block without what is exempt, and with what goes before and after it; or nothing, if all of it is exempt. */
function prepared(block: Block, { exempt = {}, before = {}, after = {} }: Page): Block[] {
  const isExempt = (code) => Object.keys(exempt).some((key) => code.includes(key));
  const commands = block.code.split(/(?<!\\)\n/).filter((command) => !/^\s*(#|$)/.test(command));
  const parts = block.kind === "shell" ? commands.filter((command) => !NPM_COMMAND.test(command)) : [block.code];
  const kept = parts.filter((part) => !isExempt(part));
  const added = (additions) =>
    Object.keys(additions).flatMap((key) => (block.code.includes(key) ? additions[key] : []));
  return kept.length > 0 ? [{ ...block, code: [...added(before), ...kept, ...added(after)].join("\n") }] : [];
}

/** The lines of an output block, which may stand in columns, and the JSON in a shell block's comments. */
function shownBy({ kind, code }: Block): string[] {
  if (kind === "shell") return code.match(/(?<= # )\{.*/g) ?? [];
  return kind === "output" ? code.trim().split(/\s*\n\s*| {3,}/) : [];
}

/** An ellipsis stands for any text. */
function fits(line: string, shown: string): boolean {
  const pattern = shown.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&").replaceAll("…", ".*");
  return new RegExp(`^${pattern}$`).test(line);
}

/** Gives a function that runs a program in the folder, expects it to succeed, and returns what it printed. */
function furnishedFolder({ files }: Page) {
  const at = scratchFolder();
  const write = (name, contents, mode?) => {
    mkdirSync(dirname(at(name)), { recursive: true });
    writeFileSync(at(name), contents, { mode });
  };
  for (const [name, contents] of Object.entries(files?.() ?? {})) write(name, contents);
  for (const [name, script] of Object.entries(PROGRAMS))
    write(`node_modules/.bin/${name}`, `#!/bin/sh\n${script}\n`, 0o755);
  symlinkSync(resolve("."), at("node_modules/stridewise"));
  cpSync("examples/data", at("examples/data"), { recursive: true });

  const env = { PATH: at("node_modules/.bin") + delimiter + process.env.PATH, HOME: at(), NO_COLOR: "1" };
  return (place, program, args, input = "") => {
    const options = { cwd: at(), env, input, encoding: "utf8", timeout: 50_000, maxBuffer: 2 ** 26 } as const;
    const { status, stdout, stderr } = spawnSync(program, args, options);
    expect(status, `${place}\n${stderr}`).toBe(0);
    return stdout;
  };
}
