import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parseConfig } from "../../src/nnet/model/config.js";
import { readModelFile, writeModelFile } from "../../src/nnet/model/model-file.js";
import { bash } from "../support/cli.js";
import { scratchFolder } from "../support/files.js";
import { acousticModelText, SMALL_CONFIG } from "../support/sample-networks.js";

test("info describes an acoustic model", () => {
  const path = scratchFolder();
  writeFileSync(path("final.mdl"), acousticModelText(true));
  expect(bash("stridewise info final.mdl", path()).stdout.split("\n")).toEqual([
    "left-context: 0",
    "right-context: 1",
    "num-parameters: 6",
    "modulus: 1",
    "input-dim: 2",
    "ivector-dim: -1",
    "num-pdfs: 2",
    "prior-dimension: 2",
    "prior-sum: 1",
    "prior-min: 0.25",
    "prior-max: 0.75",
    "input-node name=input dim=2",
    "component-node name=a component=a input=Offset(input, 1) input-dim=2 output-dim=2",
    "output-node name=output input=a dim=2 objective=linear",
    "component name=a type=AffineComponent, input-dim=2, output-dim=2, learning-rate=0.001, linear-params-rms=2.926, bias-params-rms=5.523",
    "",
  ]);
});

test("info still describes a network whose output cannot be computed", () => {
  const path = scratchFolder();
  const text = Buffer.from(writeModelFile({ network: parseConfig(SMALL_CONFIG) }, { binary: false })).toString();
  writeFileSync(path("loop.raw"), text.replace("input=tdnn", "input=relu"));
  const { status, stdout, stderr } = bash("stridewise info loop.raw", path());
  expect(status).toBe(0);
  expect(stdout).toMatch(/^num-parameters: 41\n/);
  expect(stderr).toMatch(/warning: The context is unknown/);
});

test("init takes a seed, adds to a base and reads the files that a config names", () => {
  const path = scratchFolder();
  writeFileSync(path("a.config"), SMALL_CONFIG);
  writeFileSync(path("b.config"), "component name=final type=FixedAffineComponent matrix=lda.mat");
  writeFileSync(path("lda.mat"), "[ 1 2 3 4 5 6 7 ]");
  const script =
    "stridewise init --srand=7 - a.raw <a.config && stridewise init --binary=false --base=a.raw b.config -";
  const { stdout } = bash(script, path());
  const first = parseConfig(SMALL_CONFIG, { seed: 7 });
  expect(new Uint8Array(readFileSync(path("a.raw")))).toEqual(writeModelFile({ network: first }));
  expect(stdout).toMatch(/<FixedAffineComponent> <LinearParams> +\[\s+1 2 3 4 5 6 \]/);
  expect(readModelFile(stdout).network.components.get("tdnn").parameters).toEqual(
    first.components.get("tdnn").parameters,
  );
});

test.each([
  ["component name=c type=TanhComponent dim=x", /a\.config, component "c", line 11: dim must be an integer/],
  ["component name=c type=TahnComponent dim=1", /a\.config: line 11: Unknown component types: "TahnComponent"/],
  ["component-node name=c component=relu input=c", /a\.config: line 11: Node "c" depends on itself/],
  ["component name=c type=LinearComponent matrix='touch ran |'", /Cannot read touch ran \|, which the config names/],
])("init refuses %j in one line, and writes nothing", (line, message) => {
  const path = scratchFolder();
  writeFileSync(path("a.config"), SMALL_CONFIG + line);
  const { status, stderr } = bash("stridewise init a.config a.raw", path());
  expect(status).toBe(1);
  expect(stderr.trimEnd().split("\n")).toEqual([expect.stringMatching(message)]);
  expect(["a.raw", "ran"].filter((name) => existsSync(path(name)))).toEqual([]);
});
