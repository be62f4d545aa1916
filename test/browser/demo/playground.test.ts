import { expect, it } from "vitest";
import { MARKUP, PHONE, page, press, settled, useBrowser, visit } from "./visitor.js";

useBrowser();

const START = 'import { createEngine } from "stridewise";\nconst engine = await createEngine();\n';

const editor = () => page.getByRole("textbox", { name: "Code" });
const texts = (selector) => page.locator(`#output ${selector}`).allTextContents();

async function run(code) {
  await editor().press("ControlOrMeta+a");
  await page.keyboard.insertText(code);
  await editor().press("ControlOrMeta+Enter");
}

async function choose(name) {
  await page.getByLabel("Sample").selectOption(name);
  await page.waitForFunction(`location.hash === "#${name}"`);
}

it("runs every sample, and fits a phone", async () => {
  await visit("playground/", PHONE);
  await settled();
  expect((await texts("table:first-child td")).slice(1, 5)).toEqual(["-1", "1", "2", "3"]);
  const expected = {
    linalg: ["Rank 12", "td", ["", "1", "2"]],
    fft: ["One second", "td", ["", "4", "15"]],
    nn: ["Causal attention", "h3", ["A picture", "Its edges", "Pooled by 4", "Causal attention"]],
    compile: ["The Mandelbrot set", ".axis", ["330 × 4200 to 0.988"]],
    gradients: ["Each step", "pre", [expect.stringMatching(/^The last loss: 0\.0[0-2]/)]],
  };
  expect(await page.locator("#sample option").count()).toBe(1 + Object.keys(expected).length);
  for (const [name, [heading, selector, contents]] of Object.entries(expected)) {
    await choose(name);
    await page.getByRole("heading", { name: heading }).waitFor();
    await settled();
    expect(await texts(selector)).toEqual(contents);
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(320);
  }
});

it("shows a corner of a large tensor, the pixels of an image, and text as text", async () => {
  await visit("playground/");
  await run(`${START}const label: string = "${MARKUP}";
    console.log(label, { list: [1, "a"] }, engine.tensor(0.1));
    show(engine.zeros([2, 500, 500]));
    image(label, engine.tensor([[0, 5, 10]]));
    const plot = "a name of my own";`);
  await settled();
  expect(await texts(":is(pre, h3)")).toEqual([`${MARKUP} { list: [1, "a"] } 0.1`, MARKUP]);
  expect((await texts(".axis"))[0]).toBe("float32 [2, 500, 500], of which this is [0, :20, :16]");
  const reds = (canvas) => [...canvas.getContext("2d").getImageData(0, 0, 3, 1).data].filter((_, i) => i % 4 === 0);
  expect(await page.locator("#output canvas").evaluate(reds)).toEqual([0, 128, 255]);
});

it("gives the line of each kind of error", async () => {
  await visit("playground/");
  for (const [code, message] of [
    ["engine.ones([2, 3]).matmul(engine.ones([2, 3]));", /ShapeError/],
    ["const x = ;", /SyntaxError: Unexpected token$/],
    ["const engine = 1;", /SyntaxError.*already been declared/],
    ['import { svg } from "stridewise/linalg"; svg();', /has no export "svg"/],
    ['import fs from "node:fs"; fs.open();', /cannot be imported here/],
    ['plot("Grid", engine.eye(2));', /one axis/],
    ["new Promise((resolve) => setTimeout(resolve)).then(() => nothing);", /ReferenceError: nothing/],
  ]) {
    await run(`${START}${code}\nshow("the end");`);
    await page.locator("#status[data-state=failed]").waitFor();
    expect(await settled("failed")).toMatch(new RegExp(`^Line 3: .*${message.source}`));
    expect((await page.locator(".cm-lintRange-error").allTextContents()).join("")).toBe(code);
  }
});

it("stops an endless loop, and keeps its code through a reload without running it", async () => {
  await visit("playground/#fft");
  const code = "for (let i = 0; ; i++) show(i);";
  await run(code);
  await page.getByText("Only 300 outputs are shown").waitFor();
  await press("Cancel");
  await settled("cancelled");
  await choose("nn");
  await page.getByRole("heading", { name: "Causal attention" }).waitFor();
  await choose("fft");
  await page.getByRole("link", { name: "Manual" }).click();
  await page.goBack();
  await page.reload();
  expect(await settled("cancelled")).toContain("your edited code");
  expect([await editor().textContent(), await page.inputValue("#sample"), await texts("*")]).toEqual([code, "fft", []]);
  await press("Reset");
  await settled();
  expect(await editor().textContent()).toContain("rfft");
});
