/** Uses the demo site as a visitor would. A test file calls `useBrowser` once, and each of its tests calls `visit`. */

import { readFileSync } from "node:fs";
import { basename, join } from "node:path";
import type { Browser, Page } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect, inject } from "vitest";
import { launchChromium } from "../../support/browser.js";

export const ROOT = join(import.meta.dirname, "../../..");
export const CASES = join(ROOT, "../shared/kaldi-cases");
export const MARKUP = "<img/src=x/onerror=alert(1)>";
export const PHONE = { viewport: { width: 320, height: 640 } };

export const example = (path) => join(ROOT, "examples/data", path);

/** The page that `visit` last opened. */
export let page: Page;
let browser: Browser;
let faults: string[];

/** `flags` gives Chromium's, and is called when the file's tests start. */
export function useBrowser(flags = () => []) {
  beforeAll(async () => {
    browser = await launchChromium(flags());
  });
  afterEach(async () => {
    await page.context().close();
    expect(faults).toEqual([]);
  });
  afterAll(() => browser?.close());
}

/** Any uncaught error, missing file or request to another site fails the test. */
export async function visit(path, { isolated = false, ...options } = {}) {
  const site = inject("site")[isolated ? "isolated" : "plain"];
  const context = await browser.newContext({ reducedMotion: "reduce", ...options });
  faults = [];
  context.on("weberror", (error) => faults.push(error.error().message));
  context.on("request", (request) => request.url().includes(new URL(site).origin) || faults.push(request.url()));
  context.on("response", (response) => response.ok() || faults.push(response.url()));
  page = await context.newPage();
  page.setDefaultTimeout(60_000);
  await page.goto(site + path);
}

/** Waits for a job to end, checks how it did, and gives its message. */
export async function settled(state = "done", id = "status") {
  const status = page.locator(`#${id}:not([data-state=running], [data-state=idle])`);
  const message = await status.getByRole("status").textContent();
  expect(await status.getAttribute("data-state"), message).toBe(state);
  return message;
}

export const figure = (label) => page.locator(`dt:text-is("${label}") + dd span`).textContent();
export const press = (name) => page.getByRole("button", { name, exact: true }).press("Enter");

export async function download(name) {
  const [file] = await Promise.all([page.waitForEvent("download"), press(name)]);
  return readFileSync(await file.path());
}

/** Each file is a path, or a name and contents. */
export async function drop(...files) {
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

/** Leaves the page and comes Back. Playwright turns off the back-forward cache, so the page is loaded again. */
export async function leaveAndReturn() {
  await page.locator(".brand").click();
  await page.waitForURL(/site\/$/);
  await page.goBack();
}

/** Whether all of an element's height is on the screen. */
export async function isInView(selector) {
  const { y, height } = await page.locator(selector).boundingBox();
  return y >= -1 && y + height <= page.viewportSize().height + 1;
}
