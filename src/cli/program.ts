import { Command as Commander } from "commander";
import packageJson from "../../package.json" with { type: "json" };
import { FlagSet } from "./arguments.js";
import { COMMANDS } from "./commands.js";
import { flagName } from "./flags.js";
import { Session } from "./session.js";
import type { Terminal } from "./terminal.js";

/** Parses the words after the program's name, and runs the command. Commander's refusals are thrown, not printed. */
export async function runProgram(words: readonly string[], terminal: Terminal, signal: AbortSignal): Promise<void> {
  const program = new Commander("stridewise")
    .description("Kaldi's nnet3 networks and files, on WebAssembly. Flags and specifiers are Kaldi's own.")
    .version(packageJson.version)
    .enablePositionalOptions()
    .configureOutput({ outputError() {} })
    .exitOverride();
  let respelled = words;

  for (const [name, summary, load] of COMMANDS) {
    const commander = program.command(name).description(summary);
    if (name !== words[words[0] === "help" ? 1 : 0]) continue;
    terminal.name = `stridewise ${name}`;
    const { command } = await load();
    const flagSet = new FlagSet(command);
    flagSet.declareIn(commander);
    respelled = [words[0], ...flagSet.respell(words.slice(1))];

    const argumentKeys = Object.keys(command.arguments);
    for (const key of argumentKeys) commander.argument(`<${flagName(key)}>`, command.arguments[key]);
    const examples = command.examples.map((example) => `  stridewise ${name} ${example}`);
    commander.addHelpText("after", `\nExamples:\n${examples.join("\n")}`);
    commander.action(async () => {
      const flags = await flagSet.values();
      if (flags.printArgs) terminal.say(words.slice(1).map(shellQuote).join(" "));
      terminal.showsStacks ||= flags.stackTrace;
      const args = Object.fromEntries(argumentKeys.map((key, index) => [key, commander.args[index]]));
      const session = new Session(terminal, flags, signal);
      await session.run(() => command.run(args, flags, session));
    });
  }
  await program.parseAsync(respelled, { from: "user" });
}

function shellQuote(word: string): string {
  return /^[\w=:,./+-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
