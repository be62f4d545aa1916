import { writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { parseConfig } from "../../src/nnet/model/config.js";
import { writeModelFile } from "../../src/nnet/model/model-file.js";
import { bash } from "../support/cli.js";
import { scratchFolder } from "../support/files.js";

function plan(flags: string) {
  const path = scratchFolder()("model.raw");
  const network = parseConfig(`input-node name=input dim=16
    component name=c type=TdnnComponent input-dim=16 output-dim=32 time-offsets=-2,1
    component-node name=c component=c input=input
    output-node name=output input=c`);
  writeFileSync(path, writeModelFile({ network }));
  return bash(`stridewise plan ${flags} model.raw`, dirname(path));
}

test("plan prints the computation for the frames and the context asked for", () => {
  const { status, stdout } = plan("--frames=8 --frame-subsampling-factor=3 --extra-left-context=4 --sequences=4");
  expect(status).toBe(0);
  expect(stdout).toMatch(/^m0: 56×16 input n=0:4 t=-6:8\nm1: .*\nc0: m0 = accept input\n.*\n# \d+ commands/s);
  expect(stdout).toContain("12×32 c n=0:4 t=0:7:3");
});

test("plan --json gives the figures, which optimising lowers", () => {
  const [optimised, plain] = ["", "--optimize=false"].map((flag) => JSON.parse(plan(`--json --train ${flag}`).stdout));
  expect(Object.keys(optimised)).toEqual(["commands", "matrices", "arenaBytes", "scratchBytes", "compileMs"]);
  expect(optimised.arenaBytes).toBe(4 * (53 * 16 + 50 * 32));
  expect(plain.commands).toBeGreaterThan(optimised.commands);
});
