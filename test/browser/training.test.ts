import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { IMPORT_MAP_PAGE, launchChromium, serve, WEBGPU_FLAGS } from "../support/browser.js";

it("trains in a page that still repaints, and takes the same steps on WebGPU", { timeout: 180_000 }, async () => {
  using server = await serve(join(import.meta.dirname, "../.."), { pages: { "/": IMPORT_MAP_PAGE } });
  const browser = await launchChromium(WEBGPU_FLAGS);
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  await page.goto(server.url);
  const call = (expression) => page.evaluate(`import("/test/browser/run-training.js").then((it) => it.${expression})`);

  expect(await call("stopOnRepaint()")).toBe("painted");
  const losses = await call('losses("wasm")');
  expect(losses[5]).toBeLessThan(losses[0]);
  expect(await call('losses("webgpu")')).toEqual(losses.map((loss) => expect.closeTo(loss, 3)));
});
