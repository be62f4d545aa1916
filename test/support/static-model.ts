import { execFileSync } from "node:child_process";
import { cpSync } from "node:fs";

export const ENGLISH = "../shared/speech/english";

/** Makes the English model with a static graph of 10,000 words in `folder`, and gives that back. */
export function makeStaticModel(folder: string): string {
  cpSync(ENGLISH, folder, { recursive: true, filter: (path) => !/HCLr|Gr\.fst|disambig/.test(path) });
  execFileSync("chmod", ["-R", "u+w", folder]);
  execFileSync("tar", ["-xzf", "../shared/speech/parts/static.tar.gz", "-C", folder]);
  return folder;
}
