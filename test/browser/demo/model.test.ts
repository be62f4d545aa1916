import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { createFbank, parseFbankConfig, readWave, writeWave } from "../../../src/entries/audio.js";
import { createEngine } from "../../../src/entries/index-node.js";
import { codecs, readArchive, readNpz, writeArchive } from "../../../src/entries/io.js";
import { parseConfig, writeModelFile } from "../../../src/entries/nnet.js";
import { casesIn, relativeDifference, TOLERANCE } from "../../support/cases.js";
import {
  CASES,
  download,
  drop,
  example,
  figure,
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

const modelOf = (config, options) => writeModelFile({ network: parseConfig(config) }, options);
const passThrough = (dim, options) =>
  modelOf(`input-node name=input dim=${dim}\noutput-node name=output input=input`, options);
const outputs = async () => new Map(readArchive(await download("Download .ark"), codecs.matrix));
const remarks = () => page.textContent("#remarks");

async function setFlag(name, value) {
  await page.getByLabel(name, { exact: true }).fill(value);
  await page.keyboard.press("Tab");
}

const [[key, kaldi]] = readArchive(readFileSync(example("tdnnf/output.ark")), codecs.matrix);

function expectKaldis({ data }) {
  expect(data).toHaveLength(kaldi.data.length);
  expect(Math.max(...kaldi.data.map((value, i) => Math.abs(value - data[i])))).toBeLessThan(1e-4);
}

it("gives Kaldi's output from the bundled files and from dropped ones, and recovers from a wrong file", async () => {
  await visit("model/");
  await settled();
  expect(await figure("Parameters")).toBe("38,564");
  expect(Number(await figure("Against Kaldi"))).toBeLessThan(1e-4);
  expect(await page.locator("#diagram rect").count()).toBe(Number(await figure("Nodes")));
  expect(await page.getByRole("img", { name: `${kaldi.rows} frames across` }).count()).toBe(1);
  expectKaldis(readNpz(await download("Download .npz")).get(key));

  const [[, features]] = readArchive(readFileSync(example("tdnnf/input.ark")), codecs.matrix);
  const archive = writeArchive(
    [key, MARKUP].map((name) => [name, features]),
    codecs.matrix,
  );
  await setFlag("frame-subsampling-factor", "3");
  const speakers = ["utt2spk", `${key} ${key}\n${MARKUP} ${key}\n`];
  await drop(example("tdnnf/final.mdl"), example("tdnnf/ivector.ark"), ["feats.ark", archive], speakers);
  expect(await settled()).toContain("2 utterances");
  expect(await page.locator("#utterance option").allTextContents()).toEqual([key, MARKUP]);
  expectKaldis(new Map(readArchive(await download("Download .ark"), codecs.matrix)).get(MARKUP));

  await drop([`${MARKUP}.mdl`, "<!doctype html><title>404</title>"]);
  expect(await settled("failed")).toContain(`${MARKUP}.mdl: Expected an nnet3 model, but this is an HTML page`);
  expect(await page.locator("#results.stale").count()).toBe(1);
  expect(await page.isDisabled("#save-ark")).toBe(true);
  await press("Use the bundled files");
  await settled();
  expect(await page.locator(".stale").count()).toBe(0);
});

it("runs a model that is dropped by itself, on noise", async () => {
  await visit("model/");
  await drop(["final.raw", passThrough(3)]);
  await settled();
  expect(await figure("Nodes")).toBe("2");
  expect(await page.textContent("#remarks")).toContain("takes 3 features a frame, and none were given");
});

it.skipIf(!existsSync(CASES))("gives Kaldi's output from the folder of each recorded case", async () => {
  await visit("model/");
  const matched = [];
  for (const { name, command, options, archive } of casesIn(CASES)) {
    const isVector = command.startsWith("nnet3-xvector");
    // All at once, since each field that is changed by hand starts a run.
    await page.locator("#form").evaluate(
      (form, values) => {
        form.reset();
        for (const [name, value] of Object.entries(values)) {
          form.elements[name][typeof value === "boolean" ? "checked" : "value"] = value;
        }
      },
      { ...options, program: isVector ? "xvector" : "compute" },
    );
    await page.setInputFiles("#folder", join(CASES, name));
    await page.locator("#status", { hasText: `${name}/` }).waitFor();
    await settled();
    const codec = isVector ? codecs.vector : codecs.matrix;
    const [actual, expected] = [
      new Map(readArchive(await download("Download .ark"), codec)),
      archive("output.ark", codec),
    ];
    expect([...actual.keys()], name).toEqual([...expected.keys()]);
    const pairs = [...expected].map(([key, golden]) => [actual.get(key), golden].map((value) => value.data ?? value));
    expect(relativeDifference(pairs), name).toBeLessThan(TOLERANCE);
    expect(Number(await figure("Against Kaldi")), name).toBeLessThan(TOLERANCE);
    matched.push(name);
  }
  expect(matched).toHaveLength(35);

  // The last case is an x-vector model.
  await page.selectOption("#program", "compute");
  expect(await settled("failed")).toContain("choose nnet3-xvector-compute");
});

it("uses every file of a dropped folder, or names it, and lets a slot be changed or cleared", async () => {
  const folder = mkdtempSync(join(tmpdir(), "stridewise-drop-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  mkdirSync(join(folder, "job/am"), { recursive: true });
  const files = {
    "am/model.txt": passThrough(2, { binary: false }),
    "am/old/final.raw": modelOf("input-node name=input dim=2\noutput-node name=output input=Scale(2, input)"),
    "feats.1.ark": "a [ 1 2 ]\n",
    "feats.2.txt": "b [ 3 4 ]\nempty [ ]\n",
    "feats.1.copy.ark": "a [ 9 9 ]\n",
    "ivectors.ark": "a [ 1 ]\n",
    "mfcc.conf": "--dither=0\n",
    "notes.md": "# Notes\n",
  };
  mkdirSync(join(folder, "job/am/old"));
  for (const [path, contents] of Object.entries(files)) writeFileSync(join(folder, "job", path), contents);

  await visit("model/");
  await settled();
  const browser = await page.context().newCDPSession(page);
  const data = { items: [], files: [join(folder, "job")], dragOperationsMask: 1 };
  for (const type of ["dragEnter", "dragOver", "drop"])
    await browser.send("Input.dispatchDragEvent", { type, x: 9, y: 99, data });
  await page.locator("#status", { hasText: "2 utterances with job/am/model.txt" }).waitFor();
  const values = async () => [...(await outputs()).values()].flatMap(({ data }) => [...data]);
  expect(await values()).toEqual([1, 2, 3, 4]);
  expect(await remarks()).toMatch(
    /mfcc\.conf is not used.*from job\/feats\.1\.copy\.ark.*no frames: empty.*ivectors\.ark is not used/,
  );
  expect(await page.textContent("#unused summary")).toBe("Not used (2): job/am/old/final.raw, job/notes.md");

  await page.click("#unused summary");
  await press("Use job/am/old/final.raw");
  await settled();
  expect(await values()).toEqual([2, 4, 6, 8]);
  await press("Clear i-vectors");
  expect(await settled()).toContain("2 utterances with job/am/old/final.raw");
  expect(await remarks()).not.toContain("ivectors.ark");
});

it("guesses no i-vector, and shows each error in view with its file and utterance", async () => {
  await visit("model/", PHONE);
  const model = modelOf(`input-node name=input dim=1
    input-node name=ivector dim=1
    output-node name=output input=Sum(input, ReplaceIndex(ivector, t, 0))`);
  await drop(["final.raw", model], ["feats.ark", "a [ 1\n 2 ]\nb [ 3 ]\n"]);
  expect(await settled("failed")).toContain("There is no i-vector for a, b");
  await drop(["ivectors.ark", "a [ 10 ]\n"]);
  await settled();
  expect([...(await outputs())].map(([key, { data }]) => [key, ...data])).toEqual([["a", 11, 12]]);
  expect(await remarks()).toContain("ivectors.ark has no i-vector for b, which are left out");
  await page.getByLabel("Zeros for missing i-vectors").check();
  expect(await settled()).toContain("2 utterances");

  await drop(["ivectors.ark", "a [ 10 ]\nb [ 1 2 ]\n"]);
  expect(await settled("failed")).toMatch(/^ivectors\.ark: key "b": It has 2 values/);
  await drop(["ivector_online.ark", "a [\n 10\n 11 ]\nb [\n 20 ]\n"]);
  expect(await settled("failed")).toMatch(/^ivector_online\.ark: .*set online-ivector-period/);
  await setFlag("online-ivector-period", "10");
  await settled();
  expect([...(await outputs()).get("b").data]).toEqual([23]);

  await page.locator("#save-npz").scrollIntoViewIfNeeded();
  await drop(["wide.ark", "a [ 1 ]\nb [ 1 2 ]\n"]);
  expect(await page.isDisabled("#save-npz")).toBe(true);
  expect(await settled("failed")).toMatch(/^wide\.ark, utterance “b”: /);
  expect([await isInView("#status"), await page.isDisabled("#save-npz")]).toEqual([true, true]);
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(320);
});

it("takes several recordings, asks for their config, and tells its kind by what fits the model", async () => {
  await visit("model/");
  const waves = [1, 2, 3].map((pitch) => {
    const samples = Int16Array.from({ length: 1600 }, (_, i) => 9000 * Math.sin(0.1 * pitch * i));
    return [`take ${pitch}.wav`, writeWave({ channels: [samples], sampleRate: 16000, sampleScale: "int16" })];
  });
  await drop(...waves);
  expect(await settled()).toContain("3 utterances with the bundled model");
  await drop(["final.raw", passThrough(30)]);
  expect(await settled("failed")).toContain("Audio needs the feature config");
  await drop(["feats.conf", "--num-mel-bins=40\n"]);
  expect(await settled("failed")).toMatch(/^feats\.conf: As mfcc, it gives 13 .* As fbank, it gives 40 .* takes 30/);
  const config = "--num-mel-bins=30\n--dither=0\n";
  await drop(["feats.conf", config]);
  await settled();
  expect(await remarks()).toContain("30 filterbank energies");
  using engine = await createEngine();
  const expected = await createFbank(engine, parseFbankConfig(config)).compute(readWave(waves[2][1])).read();
  expect(relativeDifference([[(await outputs()).get("take_3").data, expected]])).toBeLessThan(TOLERANCE);
});

it("shows the controls of the result after Back", async () => {
  await visit("model/");
  await page.selectOption("#backend", "js");
  await setFlag("frame-subsampling-factor", "1");
  await leaveAndReturn();
  expect(await settled()).toContain("WebAssembly");
  expect([await page.inputValue("#backend"), await page.inputValue("[name=frameSubsamplingFactor]")]).toEqual([
    "wasm",
    "",
  ]);
});
