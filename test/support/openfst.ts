import { execFileSync } from "node:child_process";
import { existsSync, realpathSync } from "node:fs";
import { delimiter, join } from "node:path";

/** OpenFst loads its `ngram` and lookahead types from beside its programs. */
const programs = process.env.PATH.split(delimiter).find((folder) => existsSync(join(folder, "fstprint"))) ?? ".";
const env = { ...process.env, LD_LIBRARY_PATH: join(realpathSync(programs), "../lib/fst") };
export const run = (program, args, input) =>
  execFileSync(program, args, { input, env, stdio: "pipe", maxBuffer: 2 ** 30 });
