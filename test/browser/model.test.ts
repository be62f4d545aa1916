import { join } from "node:path";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, it } from "vitest";
import { IMPORT_MAP_PAGE, ISOLATION_HEADERS, launchChromium, serve } from "../support/browser.js";
import { TOLERANCE } from "../support/cases.js";

let browser: Browser;
beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(() => browser.close());

async function runModel(options, headers = {}) {
  using server = await serve(join(import.meta.dirname, "../.."), { headers, pages: { "/": IMPORT_MAP_PAGE } });
  const page = await browser.newPage();
  await page.goto(server.url);
  const result = await page.evaluate(
    `import("/test/browser/run-model.js").then(({ runModel }) => runModel(${JSON.stringify(options)}))`,
  );
  await page.close();
  expect(result.differences).toHaveLength(2);
  for (const difference of result.differences) expect(difference).toBeLessThan(TOLERANCE);
  return result;
}

it.each([
  [{}, { backend: "wasm", kernels: "relaxed-simd" }],
  [{ strict: true }, { backend: "wasm", kernels: "simd" }],
  [{ backend: "js" }, { backend: "js" }],
])("gives Kaldi's numbers in Chromium with %j", async (options, info) => {
  expect((await runModel(options)).info).toMatchObject(info);
});

it("uses threads only on an isolated page, says so, and gets the same bits", async () => {
  const plain = await runModel({ threads: 2 });
  expect(plain.info.threads).toBe(1);
  expect(plain.info.reasons.join()).toContain("cross-origin isolated");
  const isolated = await runModel({ threads: 2 }, ISOLATION_HEADERS);
  expect(isolated.info.threads).toBe(2);
  expect(isolated.product).toEqual(plain.product);
  expect(isolated.differences).toEqual(plain.differences);
});
