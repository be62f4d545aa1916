import type { Command } from "./command.js";

/** The commands in the order of --help: a name, a summary, and the module, which is loaded only if it is to run. */
export const COMMANDS: readonly (readonly [string, string, () => Promise<{ command: Command }>])[] = [
  ["copy", "copy matrices or vectors between Kaldi's formats, npy and npz", () => import("./commands/copy.js")],
];
