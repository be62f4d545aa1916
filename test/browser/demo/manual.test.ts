import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, inject, it } from "vitest";
import { MARKUP, PHONE, page, ROOT, settled, useBrowser, visit } from "./visitor.js";

useBrowser();

it("is linked from every page, and every link of the site leads to a page and a heading below its folder", async () => {
  await visit("");
  const { pages, dead, unlinked } = await page.evaluate(async (site) => {
    const [links, pages] = [new Set([site]), new Map()];
    const [dead, unlinked] = [[], []];
    for (const link of links) {
      const [url, anchor] = link.split("#");
      if (!pages.has(url)) {
        const html = new DOMParser().parseFromString(await (await fetch(url)).text(), "text/html");
        pages.set(url, html);
        const found = Array.from(
          html.querySelectorAll("a, img"),
          (it) => it.getAttribute("href") ?? it.getAttribute("src"),
        );
        const own = found.map((href) => new URL(href, url).href).filter((href) => href.startsWith(location.origin));
        for (const href of own) links.add(href);
        if (html.querySelector("h1") && !own.includes(`${site}manual/`)) unlinked.push(url);
      }
      if (!url.startsWith(site) || (anchor && !pages.get(url).getElementById(decodeURIComponent(anchor))))
        dead.push(link);
    }
    return { pages: [...pages.keys()], dead, unlinked };
  }, inject("site").plain);
  expect({ dead, unlinked }).toEqual({ dead: [], unlinked: [] });
  const guides = readdirSync(join(ROOT, "docs")).filter((name) => name.endsWith(".md"));
  const addresses = [...guides, "api/index.md"].map(
    (name) => `${inject("site").plain}manual/${name.replace(/md$/, "html")}`,
  );
  expect(pages).toEqual(expect.arrayContaining(addresses));
});

it("searches from any depth, on a phone, and leads to the section", async () => {
  await visit("manual/api/speech.html", PHONE);
  const query = page.getByRole("searchbox");
  await query.fill(MARKUP);
  await page.getByText("0 sections found").waitFor();
  await query.fill("etag offline");
  expect(await page.locator("#search-hits mark").first().textContent()).toMatch(/etag|offline/i);
  await query.press("Enter");
  await page.waitForURL("**/site/manual/browser.html#the-cache");
  expect(await page.title()).toBe("Speech in a page · stridewise");
  expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(320);

  await query.fill("Vosklet");
  await page.getByRole("link", { name: "Speech in a page › From vosk-browser" }).click();
  await page.waitForFunction('scrollY > 500 && query.value === ""');
  await page.goBack();
  await page.goBack();
  expect([await query.inputValue(), await page.isVisible("article")]).toEqual(["", true]);
});

it("the home page shows how to install, and code that runs", async () => {
  await visit("");
  expect(await page.textContent("#install")).toContain("npm ci && npm pack");
  const code = await page.textContent("#first-tensors pre");
  await page.getByRole("navigation").getByRole("link", { name: "Playground" }).click();
  await page.getByRole("textbox").press("ControlOrMeta+a");
  await page.keyboard.insertText(code);
  await page.keyboard.press("ControlOrMeta+Enter");
  await settled();
  expect(await page.textContent("#output")).toBe("[[5, 11], [11, 25]]");
});
