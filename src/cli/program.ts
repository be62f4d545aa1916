import packageJson from "../../package.json" with { type: "json" };
import { dashedName } from "../io/kaldi/options-file.js";
import { writeOutput } from "../node/files/output.js";
import { FlagSet } from "./arguments.js";
import { Commander } from "./commander.js";
import { Session } from "./session.js";
import type { Subcommand } from "./subcommand.js";
import { GROUPS, SUBCOMMANDS } from "./subcommands.js";
import type { Terminal } from "./terminal.js";

/** Parses the words after the program's name, and runs the subcommand. Commander's errors are thrown, not printed. */
export async function runProgram(words: readonly string[], terminal: Terminal, signal: AbortSignal): Promise<void> {
  let help = "";
  const program = new Commander("stridewise")
    .description("Kaldi's nnet3 networks and files, on WebAssembly. Flags and specifiers are Kaldi's own.")
    .version(packageJson.version)
    .enablePositionalOptions()
    .configureOutput({ outputError() {}, writeOut: (text) => (help += text) })
    .exitOverride();
  const named = words.filter((word) => word !== "help");
  let respelled = words;

  for (const [name, summary, load] of SUBCOMMANDS) {
    const path = name.split(" ");
    const commander = path.reduce(childNamed, program).description(summary);
    if (!path.every((word, index) => word === named[index])) continue;
    terminal.name = `stridewise ${name}`;
    const { subcommand } = await load();
    const flagSet = new FlagSet(subcommand);
    flagSet.declareIn(commander);
    respelled = [...words.slice(0, path.length), ...flagSet.respell(words.slice(path.length))];

    const readArguments = declareArguments(commander, subcommand);
    const examples = subcommand.examples.map((example) => `  stridewise ${name} ${example}`);
    commander.addHelpText("after", `\nExamples:\n${examples.join("\n")}`);
    commander.action(async () => {
      const args = readArguments();
      const more = commander.args.slice(Object.keys(args).length);
      const flags = await flagSet.values();
      if (flags.printArgs) terminal.say(words.slice(path.length).map(shellQuote).join(" "));
      terminal.showsStacks ||= flags.stackTrace;
      const session = new Session(terminal, flags, signal);
      for (const config of flagSet.configs) session.guard.reading({ kind: "file", path: config });
      await session.run(() => subcommand.run(args, flags, session, more));
    });
  }
  try {
    await program.parseAsync(respelled, { from: "user" });
  } finally {
    // Commander would print help and the version without checking that they were written.
    if (help) await writeOutput("-", help);
  }
}

/** Gives a function that reads the arguments after parsing. Commander itself allows only the last to be optional. */
function declareArguments(commander: Commander, { arguments: help, optional, repeatsLast }: Subcommand) {
  const keys = Object.keys(help);
  const nameOf = (key: string) => dashedName(key) + (repeatsLast && key === keys.at(-1) ? "..." : "");
  const usage = keys.map((key) => (key === optional ? `[${nameOf(key)}]` : `<${nameOf(key)}>`));
  commander.usage(`[options] ${usage.join(" ")}`);
  for (const key of keys) commander.argument(`[${nameOf(key)}]`, help[key]);
  return (): Record<string, string> => {
    const given = commander.args.length < keys.length ? keys.filter((key) => key !== optional) : keys;
    const missing = given[commander.args.length];
    if (missing) commander.error(`error: missing required argument '${dashedName(missing)}'`);
    return Object.fromEntries(keys.map((key) => [key, commander.args[given.indexOf(key)] ?? ""]));
  };
}

function childNamed(parent: Commander, word: string): Commander {
  return parent.commands.find((it) => it.name() === word) ?? parent.command(word).description(GROUPS.get(word) ?? "");
}

function shellQuote(word: string): string {
  return /^[\w=:,./+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
