import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import * as stridewise from "../../src/entries/index-node.js";

test("the examples of the tensor guide give the values in their comments", async () => {
  const guide = readFileSync(new URL("../../docs/tensors.md", import.meta.url), "utf8");
  const code = Array.from(guide.matchAll(/```js\n(.*?)```/gs), ([, block]) => block)
    .join("")
    .replace(/import (.*) from "stridewise"/, "const $1 = stridewise")
    .replace(/^(.*); \/\/ (.*)$/gm, "expect($1).toEqual($2);");
  expect.hasAssertions();
  await new Function("stridewise", "expect", `return (async () => {${code}})()`)(stridewise, expect);
});
