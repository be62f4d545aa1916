import { expect, it } from "vitest";
import { page, settled, useBrowser, visit } from "./visitor.js";

useBrowser();

it("leads to each page by keyboard, fits a phone, and says when threads are missing", async () => {
  await visit("", { viewport: { width: 360, height: 740 } });
  expect(await settled()).toMatch(/1 thread\).*cross-origin isolated/);
  for (const name of ["Run your model", "Inside the compiler", "Benchmark", "Transcribe", "Playground", "Train"]) {
    await page.getByRole("navigation").getByRole("link", { name }).press("Enter");
    await page.getByRole("heading", { level: 1, name, exact: true }).waitFor();
    await page.locator(".figures dd, #words, #output pre, #network").first().waitFor();
    expect(await page.locator("[aria-current=page]").textContent()).toBe(name);
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(360);
  }
});
