import { expect, it } from "vitest";
import {
  Compiler,
  ComputationAnalysis,
  formatComputation,
  frameIndexes,
  measureMemory,
  parseConfig,
  wholeMatrix,
} from "../../../src/entries/nnet.js";
import { page, press, settled, useBrowser, visit } from "./visitor.js";

useBrowser();

it("follows the network, the passes, the batch and the chosen matrix", async () => {
  await visit("compiler/");
  await page.selectOption("#example", { label: "One layer" });
  const network = parseConfig(await page.inputValue("#config"));
  const commands = () => page.locator("#commands li").allTextContents();

  /** The page must show what the library gives here in Node. */
  async function expectShown(sequences, optimize) {
    const computation = new Compiler(network, { optimize }).compile({
      inputs: [{ node: "input", indexes: frameIndexes({ start: -1, end: 9, sequences }) }],
      outputs: [{ node: "output", indexes: frameIndexes({ end: 8, sequences }) }],
    });
    await settled();
    expect(await commands()).toEqual(formatComputation(computation).match(/(?<=^c\d+: ).*/gm));
    const names = measureMemory(computation).placements.map(({ matrix }) => `m${matrix}`);
    expect(await page.locator("#arena button").allTextContents()).toEqual(names);
    return computation;
  }

  const computation = await expectShown(128, true);
  await page.locator("#arena button", { hasText: "m1" }).click();
  const [analysis, m1] = [new ComputationAnalysis(computation), wholeMatrix(computation.matrices, 1)];
  expect(await page.locator("#queries tr").allTextContents()).toEqual(
    expect.arrayContaining([`firstAccessc${analysis.firstAccess(m1)}`, `lastAccessc${analysis.lastAccess(m1)}`]),
  );

  await page.getByRole("slider").press("Home");
  await expectShown(8, true);
  expect(await settled("done", "race-status")).toMatch(/^8 sequences take .+ directly and .+ by expansion/);

  await page.getByLabel("mergeVariables").press("Space");
  await expectShown(8, { mergeVariables: false });
  await press("All off");
  await expectShown(8, false);
  await page.getByLabel("Add the backward pass").press("Space");
  await settled();
  expect((await commands()).join()).toContain("gradient = affine'");

  // A new batch-norm has no statistics, which compiling must not need.
  await page.getByLabel("Add the backward pass").press("Space");
  const config = await page.inputValue("#config");
  await page.fill("#config", config.replace("RectifiedLinearComponent", "BatchNormComponent"));
  await settled();

  await page.fill("#config", "input-node name=input dim=4\noutput-node name=output input=Offset(nowhere, 1)");
  expect(await settled("failed")).toContain("nowhere");
});
