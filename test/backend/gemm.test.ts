/** What the table of all ops does not reach: every level of gemm's blocking, and its promise of identical bits. */

import { afterAll, describe, expect, it } from "vitest";
import { createJsBackend } from "../../src/backend/js/backend.js";
import { createWasmBackend } from "../../src/backend/wasm/create.js";
import { narrow } from "../../src/base/layout.js";
import { packedLength } from "../../src/ops/packed.js";
import { firstDifference } from "../support/bits.js";
import { OpFixture, runOp } from "../support/op-fixture.js";

const reference = createJsBackend();
const wasm = await createWasmBackend();
afterAll(() => wasm.dispose());

const product = (out, a, b, parts = {}) => ({ kind: "gemm", out, a, b, alpha: 1, beta: 0, ...parts });

async function packed(make, source) {
  const [format, shape] = [make.dtype, source.shape];
  const out = make.output([packedLength(format, shape)]);
  return {
    format,
    shape,
    data: make.view(out.shape, "dense", await runOp(wasm, { kind: "pack", out, source, format })),
  };
}

describe.each(["float32", "float64"])("%s", (dtype) => {
  const make = new OpFixture(dtype);

  // Small integers make every order of summing exact, so nothing can hide in a tolerance.
  const integers = (shape, arrangement) => make.view(shape, arrangement, () => make.random.integer(7) - 3);

  // biome-ignore format: a table
  it.each([
    ["several tiles of rows", 1031, [3, 2], 250, "dense", "dense", "dense"],
    ["several tiles of columns", 35, [9], 1100, "narrowed", "dense", "narrowed"],
    ["several slabs and taps", 23, [1100, 0, 1, 513], 19, "dense", "narrowed", "transposed"],
    ["streamed panels", 9, [2100, 3], 43, "narrowed", "dense", "dense"],
    ["streamed panels with many strips", 127, [801, 3], 43, "dense", "dense", "narrowed"],
    ["copied bands of a", 37, [1100], 21, "transposed", "transposed", "stepped"],
    ["b packed by the first strip", 50, [601, 2], 270, "transposed", "upsideDown", "dense"],
    ["b read in place", 3, [37, 20], 4200, "reversed", "upsideDown", "dense"],
    ["taps without unit stride", 7, [300], 45, "sameColumns", "stepped", "reversed"],
    ["one row by a transposed b", 1, [1031], 134, "dense", "transposed", "dense"],
    ["two rows by a transposed b", 2, [1031, 6], 134, "narrowed", "transposed", "dense"],
    ["chains that are carried", 45, [8500, 1, 300], 9, "dense", "dense", "dense"],
    ["chains that are carried, in few rows", 7, [9000, 77], 70, "dense", "narrowed", "dense"],
    ["no k", 5, [0, 0], 300, "dense", "dense", "narrowed"],
  ])("is exact over %s", async (_, m, ks, n, aIs, bIs, outIs) => {
    const a = ks.map((k) => integers([m, k], aIs));
    const b = ks.map((k) => integers([k, n], bIs));
    const op = product(integers([m, n], outIs), a, b, {
      ...{ alpha: 2, beta: -1, relu: true, residual: integers([m, n], outIs), residualScale: 0.5 },
      ...{ bias: integers([n]), scale: integers([n]), offset: integers([n]) },
    });
    const expected = (await runOp(reference, op)).map((value) => value + 0);
    const withPacked = { ...op, b: await Promise.all(b.map((tap) => packed(make, tap))) };
    for (const variant of [op, withPacked]) {
      const actual = (await runOp(wasm, variant)).map((value) => value + 0);
      expect(firstDifference(actual, expected)).toBeUndefined();
    }
  });

  it.each([
    [8, [300, 5], 40],
    [39, [300], 64],
    [39, [3], 40],
    [5, [300], 1024],
  ])("sums a plain product of %i rows in place, and touches nothing beside it", async (m, ks, n) => {
    const [a, b] = [ks.map((k) => integers([m, k])), ks.map((k) => integers([k, n]))];
    for (const outIs of ["dense", "narrowed"]) {
      const op = product(integers([m, n], outIs), a, b);
      const expected = (await runOp(reference, op)).map((value) => value + 0);
      const withPacked = { ...op, b: await Promise.all(b.map((tap) => packed(make, tap))) };
      for (const variant of [op, withPacked]) {
        expect(
          firstDifference(
            (await runOp(wasm, variant)).map((value) => value + 0),
            expected,
          ),
        ).toBeUndefined();
      }
    }
  });

  it.each([
    [600, 7, 72],
    [8300, 300, 16],
  ])("gives a row of k = %i + %i the same bits beside any rows, and with b packed or not", async (k0, k1, n) => {
    const m = 41;
    const a = [make.view([m, k0]), make.view([m, k1], "transposed")];
    const b = [make.view([k0, n]), make.view([k1, n], "transposed")];
    const panels = await Promise.all(b.map((tap) => packed(make, tap)));
    const parts = { alpha: 0.3, bias: make.view([n]), scale: make.view([n]), offset: make.view([n]) };
    const whole = await runOp(wasm, product(make.output([m, n]), a, b, parts));
    for (const rows of [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 20]) {
      const some = a.map((tap) => narrow(tap, 0, rows, rows));
      const op = product(make.output([rows, n]), some, b, parts);
      for (const variant of [op, { ...op, b: panels }]) {
        expect(firstDifference(await runOp(wasm, variant), whole.subarray(rows * n, 2 * rows * n))).toBeUndefined();
      }
    }
  });

  it.each(["dense", "transposed"])("gives a %s matrix times a vector the bits of a wider product", async (aIs) => {
    const [m, k, n] = [72, 333, 9];
    const [a, b, residual] = [make.view([m, k], aIs), make.view([k, n]), make.view([m, n])];
    const whole = await runOp(wasm, product(make.output([m, n]), [a], [b], { residual }));
    const column = product(make.output([m, 1]), [a], [narrow(b, 1, 4, 1)], { residual: narrow(residual, 1, 4, 1) });
    const expected = whole.filter((_, index) => index % n === 4);
    expect(firstDifference(await runOp(wasm, column), expected)).toBeUndefined();
  });

  it.each(["dense", "transposed", "reversed"])(
    "gives a small product by a %s b the bits of a large one",
    async (bIs) => {
      const [a, b] = [make.view([40, 7]), make.view([7, 40], bIs)];
      const whole = await runOp(wasm, product(make.output([40, 40]), [a], [b], { alpha: 0.3 }));
      for (const [m, n] of [
        [3, 3],
        [5, 6],
        [40, 1],
        [1, 40],
        [40, 2],
      ]) {
        const op = product(make.output([m, n]), [narrow(a, 0, 0, m)], [narrow(b, 1, 0, n)], { alpha: 0.3 });
        const expected = whole.filter((_, index) => index % 40 < n && index < 40 * m);
        expect(firstDifference(await runOp(wasm, op), expected)).toBeUndefined();
      }
    },
  );

  it("keeps NaN through relu, and keeps it to its own row and column", async () => {
    const a = make.view([2, 1], "dense", [Number.NaN, -1]);
    const b = make.view([1, 3], "dense", [1, Number.NaN, -2]);
    const out = await runOp(wasm, product(make.output([2, 3]), [a], [b], { relu: true }));
    expect([...out]).toEqual([Number.NaN, Number.NaN, Number.NaN, 0, Number.NaN, 2]);
  });
});

describe("two taps that read the same rows", () => {
  const make = new OpFixture("float32");
  const integers = (shape, arrangement) => make.view(shape, arrangement, () => make.random.integer(7) - 3);

  /** Row i is frames[i]·b₀ + frames[i + lag]·b₁. */
  async function twoTaps(out, frames, lag, view, parts) {
    const [[m, n], k] = [out.shape, frames.shape[1]];
    const a = [narrow(frames, 0, 0, m), narrow(frames, 0, lag, m)];
    const b = [view([k, n]), view([k, n])];
    const plain = product(out, a, b, parts);
    return { plain, paired: { ...plain, b: await Promise.all(b.map((tap) => packed(make, tap))) } };
  }

  // biome-ignore format: a table
  it.each([
    ["one strip", 8, 1, 32, 40, "dense", "dense"],
    ["two strips with a row left over", 15, 1, 32, 40, "dense", "dense"],
    ["several slabs", 16, 1, 2052, 33, "narrowed", "narrowed"],
    ["several tiles of rows and slabs", 139, 1, 520, 35, "upsideDown", "transposed"],
    ["several tiles of columns", 23, 1, 36, 531, "dense", "stepped"],
    ["one seven, in turns", 7, 1, 100, 40, "dense", "dense"],
    ["sevens in several tiles of columns", 21, 1, 36, 531, "upsideDown", "stepped"],
    ["the most sevens, in several slabs", 42, 1, 1700, 33, "narrowed", "transposed"],
    ["sevens of several sequences", 42, 3, 32, 40, "dense", "narrowed"],
    ["a batch of sequences", 7 * 16, 16, 32, 40, "dense", "dense"],
    ["a lag that does not divide the rows", 47, 3, 32, 40, "narrowed", "upsideDown"],
    ["a k that is not paired", 16, 1, 33, 40, "dense", "dense"],
    ["frames without unit stride", 16, 1, 32, 40, "transposed", "dense"],
  ])("are exact over %s", async (_, m, lag, k, n, framesAre, outIs) => {
    const { plain, paired } = await twoTaps(integers([m, n], outIs), integers([m + lag, k], framesAre), lag, integers, {
      ...{ alpha: 2, beta: -1, relu: true, residual: integers([m, n], outIs), residualScale: 0.5 },
      ...{ bias: integers([n]), scale: integers([n]), offset: integers([n]) },
    });
    const [actual, expected] = [await runOp(wasm, paired), await runOp(reference, plain)];
    expect(firstDifference(...[actual, expected].map((values) => values.map((value) => value + 0)))).toBeUndefined();
  });

  it.each([7, 8])("give the plain sum in %i rows: to rounding, and on a strict backend exactly", async (m) => {
    const frames = make.view([m + 1, 64]);
    const { plain, paired } = await twoTaps(make.output([m, 32]), frames, 1, (shape) => make.view(shape));
    const [shortcut, chains] = [await runOp(wasm, paired), await runOp(wasm, plain)];
    for (const [i, value] of chains.entries()) expect(shortcut[i]).toBeCloseTo(value, 4);

    const strict = await createWasmBackend({ strict: true });
    expect(firstDifference(await runOp(strict, paired), await runOp(strict, plain))).toBeUndefined();
    strict.dispose();
  });

  it.each([7, 8])("keep a NaN in a frame to those of %i rows that read it", async (m) => {
    for (let frame = 0; frame <= m; frame++) {
      const frames = make.view([m + 1, 32], "dense", (index) => (index === 32 * frame + 31 ? Number.NaN : 1));
      const { paired } = await twoTaps(make.output([m, 32]), frames, 1, integers);
      const spoilt = [...(await runOp(wasm, paired))].flatMap((value, i) => (Number.isNaN(value) ? i >> 5 : []));
      expect([...new Set(spoilt)]).toEqual([frame - 1, frame].filter((row) => row >= 0 && row < m));
    }
  });
});
