import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { promisify } from "node:util";
import * as esbuild from "esbuild";
import * as vite8 from "vite";
import * as vite7 from "vite-7";
import { afterAll, describe, expect, it, onTestFinished } from "vitest";
import webpack from "webpack";
import { launchChromium, serve } from "../support/browser.js";
import { createProject, expectRightReport, fromManual } from "./project.js";

const project = await createProject();
const browser = await launchChromium();
afterAll(() => browser.close());

const headersIn = (text) => Object.fromEntries(Array.from(text.matchAll(/^(.+?): (.+)$/gm), (match) => match.slice(1)));
const ISOLATION = headersIn(fromManual("Cross-Origin-Opener-Policy"));
const POLICY = headersIn(fromManual("Content-Security-Policy"));

/** The first thing that the page logs, as JSON. Any error before that is a failure. */
async function visit(url) {
  const page = await browser.newPage();
  onTestFinished(() => page.close());
  const logged = new Promise<string>((resolve, reject) => {
    page.on("pageerror", reject);
    page.on("console", (message) => {
      if (message.type() === "log") resolve(message.text());
      if (message.type() === "error" && !message.location().url.endsWith("favicon.ico")) {
        reject(new Error(`${message.text()} (${message.location().url})`));
      }
    });
  });
  const [text] = await Promise.all([logged, page.goto(url)]);
  return JSON.parse(text);
}

function expectRightReports([inPage, inWorker], info?) {
  expectRightReport(inPage, info);
  expectRightReport(inWorker, info);
}

/** Serves the project, and runs app/main.js as it is in one of its folders. */
async function expectToRun(folder, { headers = { ...ISOLATION, ...POLICY }, info = undefined } = {}) {
  using server = await serve(project.folder, { headers });
  const reports = await visit(`${server.url}${folder}/`);
  expectRightReports(reports, info);
  return reports;
}

const copyPageTo = (folder) => cpSync(project.path("index.html"), project.path(folder, "index.html"));

describe("a plain page", () => {
  cpSync(project.path("node_modules/stridewise/dist"), project.path("plain/stridewise"), { recursive: true });
  copyPageTo("plain");
  for (const file of ["main.js", "in-worker.js", "in-browser.js", "exercise.js"]) {
    const code = readFileSync(project.path(file), "utf8");
    const byUrl = code.replace(/"stridewise(?:\/(\w+))?"/g, (_, entry = "index") => `"./stridewise/${entry}.js"`);
    writeFileSync(project.path("plain", file), byUrl);
  }

  it("runs the manual's example", async () => {
    const pages = {
      "/plain/example.html": '<!doctype html><script type="module" src="example.js"></script>',
      "/plain/example.js": `${fromManual("// main.js")}console.log(JSON.stringify([engine.info.threads, typeof loadModel]))`,
    };
    using server = await serve(project.folder, { headers: { ...ISOLATION, ...POLICY }, pages });
    expect(await visit(`${server.url}plain/example.html`)).toEqual([2, "function"]);
  });

  it("runs under the manual's policy", () => expectToRun("plain"));

  it("falls back on JavaScript without 'wasm-unsafe-eval', and says why", async () => {
    const policy = POLICY["Content-Security-Policy"].replace("'wasm-unsafe-eval'", "");
    const headers = { ...ISOLATION, "Content-Security-Policy": policy };
    const [{ info }] = await expectToRun("plain", { headers, info: { backend: "js", threads: 1 } });
    expect(info.reasons.join()).toMatch(/Content Security Policy/i);
  });
});

writeFileSync(project.path("vite.config.js"), fromManual("// vite.config.js"));

describe.each([
  ["8", "only headers", vite8, { configFile: false, server: { headers: ISOLATION } }],
  ["7", "the manual's config", vite7, {}],
])("Vite %s, with %s", (version, _, vite, settings) => {
  function configure(more) {
    const warnings = [];
    const warn = (message) => warnings.push(message);
    const customLogger = { ...vite.createLogger("silent"), warn, warnOnce: warn, error: warn };
    const common = { root: project.folder, cacheDir: `node_modules/.vite-${version}`, logLevel: "warn", customLogger };
    return { warnings, config: vite.mergeConfig({ ...common, ...settings }, more) };
  }

  it("builds with no warnings", async () => {
    // The app has every entry point in one chunk, which is past the size at which Vite suggests splitting.
    const build = { outDir: `vite-${version}`, chunkSizeWarningLimit: 1000 };
    const { config, warnings } = configure({ base: "./", build });
    await vite.build(config);
    expect(warnings).toEqual([]);
    await expectToRun(`vite-${version}`);
  });

  it("serves for development", async () => {
    const { config, warnings } = configure({ server: { host: "127.0.0.1" } });
    const server = await vite.createServer(config);
    onTestFinished(() => server.close());
    await server.listen();
    expectRightReports(await visit(server.resolvedUrls.local[0]));
    expect(warnings).toEqual([]);
  });
});

it("webpack builds with no warnings", async () => {
  const stats = await promisify(webpack)({
    mode: "production",
    context: project.folder,
    entry: "./main.js",
    output: { path: project.path("webpack") },
    // Minifying takes most of the time, and Vite's builds cover it. The hints are only about the app's size.
    optimization: { minimize: false },
    performance: false,
  });
  expect(stats.toString("errors-warnings")).toBe("webpack compiled successfully");
  writeFileSync(project.path("webpack/index.html"), '<!doctype html><script src="main.js"></script>');
  await expectToRun("webpack");
});

it("esbuild builds with no warnings, and needs the workers beside its output", async () => {
  // esbuild warns of a package only if it is outside node_modules, as after `npm link`.
  cpSync(project.path("node_modules/stridewise"), project.path("linked"), { recursive: true });
  const { warnings } = await esbuild.build({
    absWorkingDir: project.folder,
    entryPoints: ["main.js", "in-worker.js"],
    outdir: "esbuild",
    bundle: true,
    format: "esm",
    alias: { stridewise: "./linked/dist" },
    logLevel: "silent",
  });
  expect(warnings).toEqual([]);
  for (const file of ["worker.js", "speech-worker.js", "capture-worklet.js"]) {
    cpSync(project.path("node_modules/stridewise/dist", file), project.path("esbuild", file));
  }
  copyPageTo("esbuild");
  await expectToRun("esbuild");
});
