import { spawnSync } from "node:child_process";
import { resolve } from "node:path";

/** The built command line. `npm test` builds it first. */
export const CLI = resolve(process.env.STRIDEWISE_CLI ?? "dist/cli.js");

/** Runs a bash script in which `stridewise` is the command line, and is also $STRIDEWISE for other programs to run. */
export function bash(script: string, cwd: string) {
  const program = `"${process.execPath}" "${CLI}"`;
  const { status, stdout, stderr } = spawnSync(
    "bash",
    ["--norc", "-o", "pipefail", "-c", `stridewise() { ${program} "$@"; }\n${script}`],
    {
      cwd,
      env: { ...process.env, STRIDEWISE: program, STRIDEWISE_STACK_TRACE: "" },
      timeout: 50_000,
      maxBuffer: 2 ** 28,
    },
  );
  return { status, bytes: new Uint8Array(stdout), stdout: stdout.toString(), stderr: stderr.toString() };
}
