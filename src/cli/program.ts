import packageJson from "../../package.json" with { type: "json" };
import { dashedName } from "../io/options-file.js";
import { FlagSet } from "./arguments.js";
import { Commander } from "./commander.js";
import { Session } from "./session.js";
import { GROUPS, SUBCOMMANDS } from "./subcommands.js";
import type { Terminal } from "./terminal.js";

/** Parses the words after the program's name, and runs the subcommand. Commander's refusals are thrown, not printed. */
export async function runProgram(words: readonly string[], terminal: Terminal, signal: AbortSignal): Promise<void> {
  const program = new Commander("stridewise")
    .description("Kaldi's nnet3 networks and files, on WebAssembly. Flags and specifiers are Kaldi's own.")
    .version(packageJson.version)
    .enablePositionalOptions()
    .configureOutput({ outputError() {} })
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

    const argumentKeys = Object.keys(subcommand.arguments);
    for (const key of argumentKeys) commander.argument(`<${dashedName(key)}>`, subcommand.arguments[key]);
    const examples = subcommand.examples.map((example) => `  stridewise ${name} ${example}`);
    commander.addHelpText("after", `\nExamples:\n${examples.join("\n")}`);
    commander.action(async () => {
      const flags = await flagSet.values();
      if (flags.printArgs) terminal.say(words.slice(path.length).map(shellQuote).join(" "));
      terminal.showsStacks ||= flags.stackTrace;
      const args = Object.fromEntries(argumentKeys.map((key, index) => [key, commander.args[index]]));
      const session = new Session(terminal, flags, signal);
      await session.run(() => subcommand.run(args, flags, session));
    });
  }
  await program.parseAsync(respelled, { from: "user" });
}

function childNamed(parent: Commander, word: string): Commander {
  return parent.commands.find((it) => it.name() === word) ?? parent.command(word).description(GROUPS.get(word) ?? "");
}

function shellQuote(word: string): string {
  return /^[\w=:,./+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
