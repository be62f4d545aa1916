import { expect, it } from "vitest";
import { createJsBackend } from "../../src/backend/js/backend.js";
import { loadProgram } from "../../src/backend/placement.js";
import { createWasmBackend } from "../../src/backend/wasm/create.js";
import { narrow, select } from "../../src/base/layout.js";
import { Random } from "../../src/base/random.js";
import { ProgramBuilder } from "../../src/ops/builder.js";
import { replaceViews } from "../../src/ops/operands.js";
import { optimize } from "../../src/ops/plan/optimize.js";
import { formatProgram } from "../../src/ops/print.js";
import { denseView } from "../../src/ops/view.js";

it("makes one pass of a chain that ends in a reduction", () => {
  const ops = new ProgramBuilder();
  const [x, total] = [denseView({ bytes: 16 }, [4]), denseView({ bytes: 4 }, [])];
  const shifted = ops.map("sub", ops.scratch([4]), x, 1);
  ops.reduce("sum", total, [ops.map("exp", shifted, shifted)]);
  expect(formatProgram(optimize(ops.program))).toBe("0: b0:f32[] = reduce.sum inputs=(exp(sub(b1:f32[4], 1)))");
});

it("keeps a result that an op reads again when it is repeated", () => {
  const ops = new ProgramBuilder();
  const [x, total] = [denseView({ bytes: 16 }, [4]), denseView({ bytes: 16 }, [4])];
  ops.accumulate(total, ops.map("exp", ops.scratch([4]), x));
  ops.emit(ops.program[1]);
  expect(optimize(ops.program)[0]).toEqual(ops.program[0]);
});

it("changes no result of a random program", async () => {
  const random = new Random(1);
  const pick = (choices) => choices[random.integer(choices.length)];
  const [wasm, js] = [await createWasmBackend(), createJsBackend()];
  let saved = 0;
  for (let round = 0; round < 300; round++) {
    const ops = new ProgramBuilder();
    const state = denseView({ bytes: 64 }, [2, 8]);
    const rows = [select(state, 0, 0), select(state, 0, 1)];
    const views = [...rows, ...[0, 1].map(() => ops.map("copy", ops.scratch([8]), 1))];
    const whole = ops.map("copy", ops.scratch([8], "int32"), rows[0]);
    let last = rows[0];
    for (let i = 0; i < 8; i++) {
      const out = pick([...views, last, ops.scratch([8])]);
      const other = pick([2, ...views]);
      const reversed = narrow(last, 0, 7, 8, -1);
      const kind = random.integer(8);
      if (kind === 0) last = ops.map("copy", out, ops.map("copy", whole, last));
      else if (kind === 1 && out.block !== last.block) last = ops.map("neg", out, reversed);
      else if (kind === 2 && last.block !== state.block) ops.reduce("max", select(rows[1], 0, 3), [last]);
      else last = ops.map(pick(["add", "sub", "max"]), out, last, other);
    }
    ops.map("add", rows[0], rows[0], last);
    saved += ops.program.length - optimize(ops.program).length;

    const run = (backend, execute) => {
      const blocks = new Map([[state.block, backend.allocate(64)]]);
      backend.write(
        blocks.get(state.block),
        0,
        Float32Array.from({ length: 16 }, (_, i) => 1.5 * i - 7),
      );
      execute(blocks);
      return [...backend.borrow(blocks.get(state.block), "float32")];
    };
    const bound = (place) =>
      ops.program.map((op) => replaceViews(op, (view) => ({ ...view, block: place(view.block) })));
    const expected = run(js, (blocks) => {
      const place = (block) => blocks.get(block) ?? blocks.set(block, js.allocate(block.bytes)).get(block);
      js.prepare(bound(place)).run();
    });
    expect(
      run(wasm, (blocks) =>
        loadProgram(
          wasm,
          bound((block) => blocks.get(block) ?? block),
        ).run(),
      ),
    ).toEqual(expected);
  }
  expect(saved).toBeGreaterThan(300);
  wasm.dispose();
});
