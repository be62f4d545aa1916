import { readFileSync } from "node:fs";
import { expect, it } from "vitest";
import { codecs, readArchive, readNpz, writeArchive } from "../../../src/entries/io.js";
import { parseConfig, writeModelFile } from "../../../src/entries/nnet.js";
import { download, drop, example, figure, MARKUP, page, press, settled, useBrowser, visit } from "./visitor.js";

useBrowser();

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
  await drop(example("tdnnf/final.mdl"), example("tdnnf/ivector.ark"), ["feats.ark", archive]);
  expect(await settled()).toContain("2 utterances");
  expect(await page.locator("#utterance option").allTextContents()).toEqual([key, MARKUP]);
  expectKaldis(new Map(readArchive(await download("Download .ark"), codecs.matrix)).get(MARKUP));

  await drop([`${MARKUP}.mdl`, "<!doctype html><title>404</title>"]);
  expect(await settled("failed")).toContain(`${MARKUP}.mdl: Expected an nnet3 model, but this is an HTML page`);
  expect(await page.locator("#results.stale").count()).toBe(1);
  await press("Use the bundled files");
  await settled();
  expect(await page.locator(".stale").count()).toBe(0);
});

it("runs a model that is dropped by itself, on noise if the bundled features do not fit", async () => {
  await visit("model/");
  const network = parseConfig("input-node name=input dim=3\noutput-node name=output input=input");
  await drop(["final.raw", writeModelFile({ network })]);
  await settled();
  expect(await figure("Nodes")).toBe("2");
  expect(await page.textContent("#remarks")).toContain("takes 3 features a frame, and none were given");
});
