import { existsSync, readdirSync, readFileSync } from "node:fs";
import { describe, expect, it } from "vitest";
import { frameIndexes } from "../../src/nnet/base/indexes.js";
import { Compiler } from "../../src/nnet/compiler/compiler.js";
import { expandComputation } from "../../src/nnet/compiler/expand/expand.js";
import { readModelFile } from "../../src/nnet/model/model-file.js";
import { measureMemory } from "../../src/nnet/runtime/measure.js";
import { serialize } from "../support/run-computation.js";

const CASES = new URL("../../../shared/kaldi-cases/", import.meta.url);
const names = readdirSync(CASES).filter((name) => existsSync(new URL(`${name}/plan.json`, CASES)));

describe.each(names)("against Kaldi's plan for %s, at 128 sequences", (name) => {
  const read = (file: string) => readFileSync(new URL(`${name}/${file}`, CASES));
  const plan = JSON.parse(read("plan.json").toString());

  const { network } = readModelFile(read(JSON.parse(read("case.json").toString()).model));

  function compileDirectly(train: boolean, sequences: number, order: "t-major" | "n-major") {
    const { inputT, outputT, ivectorT } = plan.request;
    const rows = (node, { first, last, step = 1 }) => ({
      node,
      indexes: frameIndexes({ start: first, end: last + 1, step, sequences, order }),
    });
    const ivector = ivectorT === undefined ? [] : [rows("ivector", { first: ivectorT, last: ivectorT })];
    const mode = train ? "train" : "test";
    return new Compiler(network, { expand: false }).compile({
      inputs: [rows("input", inputT), ...ivector],
      outputs: [{ ...rows("output", outputT), derivative: train }],
      modelDerivative: train,
      mode: { batchNorm: mode, dropout: mode },
    });
  }

  // Expanded here, since the compiler would quietly fall back to compiling directly if it could not expand.
  const compile = (train: boolean) => expandComputation(compileDirectly(train, 2, "t-major"), 128);

  it("inference has no more commands, and an arena within 1.1 times its peak", () => {
    const computation = compile(false);
    const { commands, maxMemoryBytes } = plan.inference.n128.optimisedShortcut;
    expect(computation.commands.length).toBeLessThanOrEqual(commands);
    expect(measureMemory(computation).arenaBytes).toBeLessThanOrEqual(1.1 * maxMemoryBytes);
  });

  it("training has an arena within 1.5 times its peak", () => {
    const { maxMemoryBytes } = plan.training.n128.optimisedShortcut;
    expect(measureMemory(compile(true)).arenaBytes).toBeLessThanOrEqual(1.5 * maxMemoryBytes);
  });

  it("expanded equals directly compiled, in the other order of rows", () => {
    const expanded = expandComputation(compileDirectly(true, 2, "n-major"), 3);
    expect(serialize(expanded) === serialize(compileDirectly(true, 3, "n-major"))).toBe(true);
  });
});
