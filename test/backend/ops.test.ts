import { afterAll, beforeAll, describe, expect, it } from "vitest";
import type { Backend } from "../../src/backend/backend.js";
import { createWasmBackend } from "../../src/backend/wasm/create.js";
import { caseGroups } from "../support/op-cases.js";
import { checkCase } from "../support/op-check.js";

describe("the wasm backend computes what the js backend does", () => {
  let backend: Backend;
  beforeAll(async () => {
    backend = await createWasmBackend();
  });
  afterAll(() => backend.dispose());

  it.each(caseGroups())("$name", async (group) => {
    let count = 0;
    for (const opCase of group.cases()) await checkCase(backend, opCase, count++ % 2 ? "prepare" : "run");
    expect(count).toBeGreaterThan(0);
  });
});
