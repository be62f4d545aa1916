import { expect, it } from "vitest";
import { drop, figure, page, press, settled, useBrowser, visit } from "./visitor.js";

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
