import { expect, it } from "vitest";
import { drop, figure, leaveAndReturn, page, press, settled, useBrowser, visit } from "./visitor.js";

useBrowser();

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

it("learns a short dropped text by heart, and refuses an empty one", async () => {
  await visit("train/");
  await page.locator("#moons-status").getByRole("button", { name: "Cancel" }).press("Enter");
  await page.fill("#text", "");
  await press("Train the LSTM");
  expect(await settled("failed", "text-status")).toContain("The text is empty");
  await page.selectOption("#steps", "200");
  await drop(["lines.txt", "a <b>quick</b> brown fox\n".repeat(3)]);
  await page.locator("#text-status[data-state=running]").waitFor();
  await settled("done", "text-status");
  expect(await page.textContent("#sample")).toContain("a <b>quick</b> brown fox\na <b>quick");
});

it("refuses a wrong file with its cause while the run goes on, and writes Arabic from the right", async () => {
  await visit("train/");
  await page.locator("#moons-status").getByRole("button", { name: "Cancel" }).press("Enter");
  await page.selectOption("#steps", "5000");
  const lines = ["صباح الخير يا صديقي\n", "مساء النور\n"];
  await drop(["a.txt", lines[0]], ["b.txt", Buffer.from(`\ufeff${lines[1]}`, "utf16le")]);
  await page.locator("#sample", { hasText: /\p{Script=Arabic}/u }).waitFor();
  expect(await page.locator("#text:dir(rtl), #sample:dir(rtl)").count()).toBe(2);

  for (const [name, contents, cause] of [
    ["windows-1251.txt", Buffer.from([0xcf, 0xf0, 0xe8, 0xe2, 0xe5, 0xf2]), "save it as UTF-8"],
    ["empty.txt", "", "no text"],
    ["long.txt", "a".repeat(2_000_001), "at most 2"],
  ]) {
    await drop([name, contents]);
    expect(await page.locator("#text-refusal", { hasText: name }).textContent()).toContain(cause);
  }
  expect(await page.inputValue("#text")).toBe(lines.join(""));
  expect(await page.getAttribute("#text-status", "data-state")).toMatch(/running|done/);
});

it("shows the controls of the moons on show after Back, and keeps the text", async () => {
  await visit("train/");
  await page.selectOption("#units", "2");
  await page.fill("#text", "My own text");
  await leaveAndReturn();
  await page.locator("#moons-status progress:visible").waitFor();
  expect([await page.inputValue("#units"), await page.inputValue("#text")]).toEqual(["16", "My own text"]);
});
