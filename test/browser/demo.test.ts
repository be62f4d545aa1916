/** The demo site, built as for publishing and used as a visitor would. */

import { execFileSync, execSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import type { Browser, Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, describe, expect, it } from "vitest";
import { readWave, writeWave } from "../../src/entries/audio.js";
import { codecs, readArchive, readNpz, writeArchive } from "../../src/entries/io.js";
import {
  Compiler,
  ComputationAnalysis,
  formatComputation,
  frameIndexes,
  measureMemory,
  parseConfig,
  wholeMatrix,
  writeModelFile,
} from "../../src/entries/nnet.js";
import { ISOLATION_HEADERS, launchChromium, serve } from "../support/browser.js";

const ROOT = join(import.meta.dirname, "../..");
const DIGITS = join(ROOT, "../shared/outside/speech/spoken-digits.tar.gz");
const HAS_DIGITS = existsSync(DIGITS);
const MARKUP = "<img/src=x/onerror=alert(1)>";

const example = (path) => join(ROOT, "examples/data", path);

let folder: string;
let browser: Browser;
let servers: Record<string, Awaited<ReturnType<typeof serve>>>;
let page: Page;
let faults: string[];

beforeAll(async () => {
  folder = mkdtempSync(join(tmpdir(), "stridewise-demo-"));
  execSync("npm run demo:install", { cwd: ROOT });
  // Below the server's root, as on a project's web page.
  execSync(`npm run build -- --emptyOutDir --outDir "${join(folder, "site")}"`, { cwd: join(ROOT, "demo") });
  servers = { plain: await serve(folder), isolated: await serve(folder, { headers: ISOLATION_HEADERS }) };
  const flags = ["--enable-unsafe-webgpu", "--use-fake-device-for-media-stream"];
  if (HAS_DIGITS) flags.push(`--use-file-for-fake-audio-capture=${prepareDigits()}`);
  browser = await launchChromium(flags);
});

afterEach(async () => {
  await page.context().close();
  expect(faults).toEqual([]);
});

afterAll(async () => {
  await browser?.close();
  for (const server of Object.values(servers ?? {})) server[Symbol.dispose]();
  rmSync(folder, { recursive: true });
});

/** Unpacks two recordings of the test set, and gives the path of one with silence round it, for the microphone. */
function prepareDigits() {
  execFileSync("tar", ["-xzf", DIGITS, "-C", folder, "recordings/7_jackson_0.wav", "recordings/4_george_1.wav"]);
  const wave = readWave(readFileSync(join(folder, "recordings/4_george_1.wav")));
  const samples = new Float32Array(2.5 * wave.sampleRate);
  samples.set(wave.channels[0], wave.sampleRate);
  writeFileSync(join(folder, "microphone.wav"), writeWave({ ...wave, channels: [samples] }));
  return join(folder, "microphone.wav");
}

/** Any uncaught error, missing file or request to another site fails the test. */
async function visit(path, { isolated = false, ...options } = {}) {
  const { url } = isolated ? servers.isolated : servers.plain;
  const context = await browser.newContext({ reducedMotion: "reduce", ...options });
  faults = [];
  context.on("weberror", (error) => faults.push(error.error().message));
  context.on("request", (request) => request.url().includes(url) || faults.push(request.url()));
  context.on("response", (response) => response.ok() || faults.push(response.url()));
  page = await context.newPage();
  page.setDefaultTimeout(120_000);
  await page.goto(`${url}site/${path}`);
}

/** Waits for a job to end, checks how it did, and gives its message. */
async function settled(state = "done", id = "status") {
  const status = page.locator(`#${id}:not([data-state=running], [data-state=idle])`);
  const message = await status.getByRole("status").textContent();
  expect(await status.getAttribute("data-state"), message).toBe(state);
  return message;
}

const figure = (label) => page.locator(`dt:text-is("${label}") + dd span`).textContent();
const press = (name) => page.getByRole("button", { name, exact: true }).press("Enter");

async function download(name) {
  const [file] = await Promise.all([page.waitForEvent("download"), press(name)]);
  return readFileSync(await file.path());
}

/** Each file is a path, or a name and contents. */
async function drop(...files) {
  const named = files.map((file) => (typeof file === "string" ? [basename(file), readFileSync(file)] : file));
  const dataTransfer = await page.evaluateHandle(
    (encoded) => {
      const transfer = new DataTransfer();
      for (const [name, text] of encoded) {
        transfer.items.add(new File([Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0))], name));
      }
      return transfer;
    },
    named.map(([name, contents]) => [name, Buffer.from(contents).toString("base64")]),
  );
  await page.dispatchEvent("h1", "drop", { dataTransfer });
}

describe("the site", () => {
  it("leads to each page by keyboard, fits a phone, and says when threads are missing", async () => {
    await visit("", { viewport: { width: 360, height: 740 } });
    expect(await settled()).toMatch(/1 thread\).*cross-origin isolated/);
    for (const name of ["Run your model", "Inside the compiler", "Benchmark", "Listen", "Train"]) {
      await page.getByRole("navigation").getByRole("link", { name }).press("Enter");
      await page.getByRole("heading", { level: 1, name, exact: true }).waitFor();
      await page.locator(".figures dd, #scores li, #network").first().waitFor();
      expect(await page.locator("[aria-current=page]").textContent()).toBe(name);
      expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(360);
    }
  });
});

describe("Run your model", () => {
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

  it.skipIf(!HAS_DIGITS)("takes audio and a feature config", async () => {
    await visit("model/");
    await page.getByLabel("Output").and(page.locator("select")).selectOption("xvector");
    const audio = join(folder, "recordings/7_jackson_0.wav");
    await drop(example("spoken-digits/final.raw"), example("spoken-digits/mfcc.conf"), audio);
    await settled();
    const [[name, scores]] = readArchive(await download("Download .ark"), codecs.vector);
    expect([name, scores.indexOf(Math.max(...scores))]).toEqual(["7_jackson_0", 7]);
  });
});

describe("Inside the compiler", () => {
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
});

describe("Train", () => {
  it("separates the moons, and can be cancelled first", async () => {
    await visit("train/");
    await page.locator("#moons-status").getByRole("button", { name: "Cancel" }).press("Enter");
    await settled("cancelled", "moons-status");
    expect(await page.locator("#moons-status :focus").count()).toBe(1);
    await press("Train the classifier");
    await settled("done", "moons-status");
    expect(Number.parseFloat(await figure("Accuracy"))).toBeGreaterThan(98);
    // Above the middle of the picture the field is teal, and below it red.
    const isRed = await page.locator("#boundary").evaluate((canvas) =>
      [20, 680].map((y) => {
        const [red, green] = canvas.getContext("2d").getImageData(500, y, 1, 1).data;
        return red > green;
      }),
    );
    expect(isRed).toEqual([false, true]);
  });

  it("learns a dropped text by heart, and refuses an empty one", async () => {
    await visit("train/");
    await page.locator("#moons-status").getByRole("button", { name: "Cancel" }).press("Enter");
    await page.fill("#text", "");
    await press("Train the LSTM");
    expect(await settled("failed", "text-status")).toContain("The text is empty");
    await page.selectOption("#steps", "200");
    await drop(["lines.txt", "a <b>quick</b> brown fox\n".repeat(150)]);
    await page.locator("#text-status[data-state=running]").waitFor();
    await settled("done", "text-status");
    expect(await page.textContent("#sample")).toContain("a <b>quick</b> brown fox\na <b>quick");
  });
});

describe("Benchmark", () => {
  it("times every backend on an isolated page, and labels a software adapter", async () => {
    await visit("benchmark/", { isolated: true });
    await page.getByLabel("Sizes").selectOption("128");
    await press("Run the benchmark");
    expect(await settled()).toContain("All the answers agree");
    const times = await page.locator("#results td:nth-child(3)").allTextContents();
    expect(times.filter((time) => /\d\s[µm]?s$/.test(time))).toHaveLength(20);
    expect((await page.locator("#results td:last-child").allTextContents()).join(" ")).not.toMatch(/\b0\.0+×/);
    const contestants = await page.textContent("#contestants");
    expect(contestants).toMatch(/[2-8] threads/);
    const label = await page.locator("#matmul th").last().textContent();
    expect(label).toBe(/swiftshader/i.test(contestants) ? "WebGPU, software" : "WebGPU");
  });

  it("says why there are no threads on a plain page, and can be cancelled", async () => {
    await visit("benchmark/");
    await page.getByLabel("Sizes").selectOption("128");
    await press("Run the benchmark");
    await page.getByText("not cross-origin isolated").waitFor();
    await press("Cancel");
    await settled("cancelled");
    expect(await page.locator("#matmul tr", { hasText: "Threads" }).textContent()).toContain("n/a");
  });
});

describe("Listen", () => {
  it.skipIf(!HAS_DIGITS)("names a dropped digit and a spoken one, and stops recording by itself", async () => {
    await visit("listen/", { permissions: ["microphone"] });
    await drop(join(folder, "recordings/7_jackson_0.wav"));
    expect(await settled()).toContain("Heard “7”");
    expect(await page.getByRole("img", { name: /\d\d frames across, 20 MFCCs/ }).count()).toBe(1);
    await press("Record a digit");
    expect(await settled()).toContain("Heard “4”");
    expect(await page.textContent("#digit")).toBe("4");
    expect(await page.textContent("#record")).toBe("Record a digit");
  });

  it("explains silence, a file that is no wave and a refused microphone, and credits the data", async () => {
    await visit("listen/", { permissions: [] });
    expect(await page.getByRole("link", { name: "Free Spoken Digit Dataset" }).count()).toBe(1);
    for (const length of [8000, 0]) {
      await drop([
        "quiet.wav",
        writeWave({ channels: [new Int16Array(length)], sampleRate: 8000, sampleScale: "int16" }),
      ]);
      expect(await settled()).toContain("silence");
    }
    await drop(["song.flac", `fLaC${"\0".repeat(64)}`]);
    expect(await settled("failed")).toMatch(/^song\.flac: .*FLAC/);
    await press("Record a digit");
    expect(await settled("failed")).toContain("The microphone cannot be used");
    expect(await page.textContent("#record")).toBe("Record a digit");
  });
});
