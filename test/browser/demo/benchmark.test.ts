import { expect, it } from "vitest";
import { WEBGPU_FLAGS } from "../../support/browser.js";
import { leaveAndReturn, PHONE, page, press, settled, useBrowser, visit } from "./visitor.js";

useBrowser(() => WEBGPU_FLAGS);

it("times every backend on an isolated page, and labels a software adapter", async () => {
  await visit("benchmark/", { isolated: true, ...PHONE });
  // Plain JavaScript and a software GPU are slow on a busy machine.
  page.setDefaultTimeout(240_000);
  await page.getByLabel("Sizes").selectOption("128");
  await press("Run the benchmark");
  expect(await settled()).toContain("All the answers agree");
  const times = await page.locator("#results td:nth-child(3)").allTextContents();
  expect(times.filter((time) => /\d\s[µm]?s$/.test(time))).toHaveLength(32);
  for (const workload of ["speech", "int8", "solve", "svd"]) {
    expect(await page.locator(`#${workload} td:nth-child(3)`).last().textContent()).toBe("n/a");
  }
  expect((await page.locator("#results td:last-child").allTextContents()).join(" ")).not.toMatch(/\b0\.0+×/);
  expect(await page.locator("#matmul").getByRole("columnheader").allTextContents()).toEqual([
    "Backend",
    "Speed",
    "Time",
    "Against JS",
  ]);
  for (const width of [320, 700, 1280]) {
    await page.setViewportSize({ width, height: 640 });
    expect((await page.locator("#softmax .bar").first().boundingBox()).width).toBeGreaterThan(100);
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(width);
  }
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

  await leaveAndReturn();
  expect(await page.textContent("#matmul header")).toContain("512×512");
  expect(await page.inputValue("#size")).toBe("256");
});
