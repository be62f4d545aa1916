import { runProgram } from "../../src/cli/program.js";
import { Terminal } from "../../src/cli/terminal.js";

/** Runs a command line without the cost of a process, and gives its messages. Each @ stands for the folder. */
export async function runInProcess(line: string, folder: string): Promise<string> {
  const said: string[] = [];
  const terminal = Object.assign(new Terminal(), { say: (message: string) => said.push(message) });
  const words = line.split(" ").map((word) => word.replaceAll("@", `${folder}/`));
  await runProgram(words, terminal, new AbortController().signal);
  return said.join("\n");
}
