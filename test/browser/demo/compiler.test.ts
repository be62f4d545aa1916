import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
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
import {
  CASES,
  download,
  drop,
  isInView,
  leaveAndReturn,
  MARKUP,
  PHONE,
  page,
  press,
  settled,
  useBrowser,
  visit,
} from "./visitor.js";

useBrowser();

const editor = () => page.getByRole("textbox", { name: "Kaldi config" });
const configText = async () => (await download("Download")).toString();
const markedLine = () => page.locator(".cm-line:has(.cm-lintRange-error)").textContent();

/** As a paste does. */
async function type(text) {
  await editor().press("ControlOrMeta+a");
  await page.keyboard.insertText(text);
}

/** Drops a config with any other files, and waits until it has been read. */
async function open(name, text, ...others) {
  await drop([name, text], ...others);
  await page.waitForFunction((name) => document.querySelector("#example").value === name, name);
}

const SMALL = `input-node name=input dim=4
# ${MARKUP}
component name=a type=TanhComponent dim=4
component-node name=a component=a input=input
output-node name=output input=a`;

it("follows the network, the passes, the batch and the chosen matrix", async () => {
  await visit("compiler/");
  await page.selectOption("#example", { label: "One layer" });
  const network = parseConfig(await configText());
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

  await page.getByRole("slider").scrollIntoViewIfNeeded();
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
  const config = await configText();
  await type(config.replace("RectifiedLinearComponent", "BatchNormComponent"));
  await settled();
});

it("marks the line of each kind of fault", async () => {
  await visit("compiler/");
  for (const [from, to, line] of [
    ["Tanh", "Tahn", 3],
    ["input=a", "input=b", 5],
    ["Component dim=4", "Component dim=5", 4],
    ["input=input", "input=Sum(input, a)", 4],
    ["input=input", "input=Offset(a, -1)", 4],
    ["input-node", "inptu-node", 1],
  ]) {
    const config = SMALL.replace(from, to);
    await type(config);
    expect(await settled("failed")).toContain(`line ${line}: `);
    expect(await markedLine()).toBe(config.split("\n")[line - 1]);
  }
  expect(await page.locator(".cm-lineNumbers").textContent()).toContain("12345");
  await type(SMALL);
  await settled();
  expect(await page.locator(".cm-lintRange-error").count()).toBe(0);
});

it("plans with a stand-in for a matrix until it is given, and names files that it does not use", async () => {
  await visit("compiler/");
  await open("final.config", SMALL.replace("TanhComponent dim=4", "FixedAffineComponent matrix=exp/configs/lda.mat"));
  await settled();
  expect(await page.textContent("#stand-ins")).toContain(
    "exp/configs/lda.mat was not given, so it is taken to have 4×5",
  );
  await drop(["lda.mat", "[ 1 2 3 4 5\n 1 2 3 4 5 ]"], ["notes.txt", ""]);
  await settled();
  expect(await page.textContent("#stand-ins")).toBe("Not used by this config: notes.txt.");
  expect(await page.textContent("#matrix")).toContain("1024×2");
  await drop(["latin.config", Buffer.from("# caf\xe9\n", "latin1")]);
  await page.getByText(/^latin\.config: .*save it as UTF-8/).waitFor();
});

it.skipIf(!existsSync(CASES))("plans the config of each recorded case, with none of its files", async () => {
  await visit("compiler/");
  const names = readdirSync(CASES).filter((name) => existsSync(join(CASES, name, "nnet.config")));
  for (const name of names) {
    await open(`${name}.config`, readFileSync(join(CASES, name, "nnet.config")));
    expect(await settled(), name).toMatch(/^Compiled to \d+ commands/);
  }
  expect(names).toHaveLength(34);
});

it("keeps the visitor's configs through examples, reloads and Back, with controls that agree", async () => {
  await visit("compiler/");
  await type(SMALL);
  await page.selectOption("#example", "One layer");
  await type(`${SMALL}\n# second`);
  await page.reload();
  expect(await configText()).toBe(`${SMALL}\n# second`);
  await page.selectOption("#example", "Your config");
  const plain = await settled();
  await page.getByLabel("Add the backward pass").check();
  await press("All off");
  await page.getByRole("slider").press("Home");
  await leaveAndReturn();
  expect([await settled(), await configText()]).toEqual([plain, SMALL]);
  expect(await page.locator("#backward:checked, #passes :not(:checked):is(input)").count()).toBe(0);
  expect(await page.inputValue("#sequences")).toBe(await page.textContent("#batch"));

  page.once("dialog", (dialog) => dialog.accept());
  await press("Delete");
  await page.reload();
  expect(await page.locator("optgroup[label=Yours] option").allTextContents()).toEqual(["Your config 2"]);
});

it("brings a tapped matrix's analysis into view on a phone", async () => {
  await visit("compiler/", { ...PHONE, hasTouch: true });
  for (const [place, name] of [
    ["#arena", "m1"],
    ["#commands", "m3"],
  ]) {
    await page
      .locator(`${place} [data-matrix="${name.slice(1)}"]`)
      .last()
      .tap();
    expect(await page.inputValue("#matrix")).toContain(`${name}: `);
    expect(await isInView("#analysis")).toBe(true);
  }
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(320);
});
