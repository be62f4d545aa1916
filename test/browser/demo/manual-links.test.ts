/** The reading of the manual, which the site's build stops at if it throws. */

import { expect, it } from "vitest";
import { readBook } from "../../../demo/manual/book.js";
import { scratchFolder } from "../../support/files.js";
import { writeFolder } from "../../support/graphs.js";

function read(guide) {
  const files = {
    "README.md": "# Start\n## `a.b()`, twice\n## `a.b()`, twice",
    "docs/guide.md": guide,
    "run.js": "a < b",
  };
  return readBook(writeFolder(scratchFolder()(), Object.entries(files)), (file) => file);
}

it("follows a forge's links and anchors, and leaves markup as text", () => {
  const book = read("# Guide\n[a](../README.md#ab-twice-1) [b](../run.js) <b>");
  expect(book.get("docs/guide.md").html).toContain(
    '<a href="index.html#ab-twice-1">a</a> <a href="run.js.html">b</a> &lt;b&gt;',
  );
  expect(book.get("run.js").html).toContain("a &lt; b");
});

it("names every dead link", () => {
  expect(() => read("# Guide\n[a](gone.md) ![b](gone.png) [c](../README.md#gone) [d](#lost)")).toThrow(
    /guide.md: there is no file gone.md\n.*gone.png\n.*no heading ..\/README.md#gone\n.*no heading #lost$/,
  );
});
