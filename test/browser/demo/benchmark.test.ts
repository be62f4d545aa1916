import { expect, it } from "vitest";
import { page, press, settled, useBrowser, visit } from "./visitor.js";

useBrowser(() => ["--enable-unsafe-webgpu"]);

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
