/** The cases of the other routines. Each export is named after its op. */

import { floatBitsOf } from "../../../src/ops/defs/search-sorted.js";
import { spareLength } from "../../../src/ops/defs/sort.js";
import type { Op } from "../../../src/ops/op.js";
import { compare } from "../../../src/ops/reference/order.js";
import type { View } from "../../../src/ops/view.js";
import type { OpCase } from "../op-check.js";
import { ARRANGEMENTS, WRITABLE } from "../op-fixture.js";
import { type Cases, INTEGER_EDGES, matrixCases, NON_FINITE, sprinkled } from "./shared.js";

export const softmax: Cases = function* (make, { specialValues }) {
  const caseOf = (out: View, input: View, log = make.pick([false, true])): OpCase => ({
    op: { kind: "softmax", out, input, log },
    ulps: 8,
    scale: log ? 1 : 0,
  });
  for (const [rows, cols, outward, inward] of matrixCases(make)) {
    yield caseOf(make.output([rows, cols], outward), make.view([rows, cols], inward));
    const both = make.view([rows, cols], outward, () => make.ordinary() + 1000);
    yield caseOf(both, both);
  }
  const special = specialValues ? [...NON_FINITE, -Infinity, -1e30, 1e30] : [-2000, 2000];
  for (const log of [false, true]) {
    for (const arrangement of ["dense", "transposed"] as const) {
      const input = make.view([40, 21], arrangement, sprinkled(make, special, 0.05));
      yield caseOf(make.output([40, 21], arrangement), input, log);
    }
    if (specialValues)
      yield caseOf(
        make.output([1, 5]),
        make.view([1, 5], "dense", () => -Infinity),
        log,
      );
  }
};

export const topk: Cases = function* (make, { specialValues }) {
  const special = make.dtype === "int32" ? INTEGER_EDGES : specialValues ? [...NON_FINITE, 0, -0] : [0, 1];
  for (const [rows, cols, outward, inward] of matrixCases(make)) {
    // On a GPU a row must fit one binding, which some tests make tiny.
    if (rows * cols > 1000 && !specialValues) continue;
    const shape = [rows, make.pick([cols, Math.min(cols, 1), make.random.integer(cols + 1)])];
    const input = make.view([rows, cols], inward, sprinkled(make, special, 0.2));
    const [out, indexes] = [make.output(shape, outward), make.output(shape, make.pick(WRITABLE), 0, "int32")];
    yield { op: { kind: "topk", out, indexes, input, largest: make.pick([true, false]) } };
  }
};

export const sort: Cases = function* (make, { specialValues }) {
  const special = make.dtype === "int32" ? INTEGER_EDGES : [...NON_FINITE, 0, -0];
  const mixed = sprinkled(make, special, 0.2);
  // Each method of the wasm kernel, and digits that it can skip. On a GPU a row must fit one binding, which may be tiny.
  const lengths = [0, 1, 2, 5, 32, 33, 300, ...(specialValues ? [2048] : [])];
  const cases = lengths.flatMap((length) => [mixed, () => 3, (i) => 1 + (i % 3)].map((values) => [length, values]));
  if (specialValues && make.dtype === "float64") cases.push([2 ** 16 + 1, mixed]);
  for (const [i, [length, values]] of cases.entries()) {
    const shape = [length > 300 ? 1 : 3, length];
    const indexes = i % 4 === 1 ? undefined : make.output(shape, "narrowed", 0, "int32");
    const outputs = { out: make.output(shape, "narrowed"), indexes };
    const spare = spareLength(outputs) ? make.output([1, spareLength(outputs)], "dense", 0, "int32") : undefined;
    const input = make.view(shape, values === mixed ? make.pick(WRITABLE) : make.pick(ARRANGEMENTS), values);
    yield { op: { kind: "sort", ...outputs, input, spare, descending: make.pick([true, false]) } };
  }
};

export const searchSorted: Cases = function* (make, { dtypes }) {
  for (const dtype of dtypes) {
    const draw = sprinkled(make, dtype === "int32" ? INTEGER_EDGES : [...NON_FINITE, 0, -0, 0.5], 0.3);
    for (const length of [0, 1, 2, 7, 64, 5000]) {
      const sorted = make.view([length], make.pick(WRITABLE), Array.from({ length }, draw).sort(compare), dtype);
      const values = make.view([40], make.pick(WRITABLE), draw, dtype);
      const floatBits = floatBitsOf(values);
      for (const right of [false, true]) {
        yield { op: { kind: "searchSorted", out: make.output([40]), sorted, values, right, floatBits } };
      }
    }
  }
};

export const scan: Cases = function* (make, { specialValues }) {
  const nearOne = () => 1 + make.ordinary() / 16;
  for (const [rows, cols, outward, inward] of [...matrixCases(make), [2, 4099, "dense", "dense"]]) {
    // On a GPU each level of the tree is a map, and maps have their own cases of every layout.
    if (!specialValues && (outward !== "dense" || rows > 100)) continue;
    // Only a GPU takes the terms in another order, and there the roundings of a product add up.
    const multiplies = make.pick([false, true]) && (specialValues || cols < 100);
    const both = make.view([rows, cols], outward, nearOne);
    const input = make.pick([
      both,
      make.view([rows, cols], inward, specialValues ? sprinkled(make, NON_FINITE, 0.001) : nearOne),
    ]);
    yield { op: { kind: "scan", out: both, input, multiplies }, ulps: specialValues ? 0 : 8 };
  }
};

export const normal: Cases = function* (make) {
  // The wider margin leaves some values in doubt.
  for (const [length, margin] of [
    [0, 0],
    [1, 4e-12],
    [6, 4e-12],
    [1301, 1e-8],
  ]) {
    const moments = make.view([3], "dense", [0.5, 2, margin], "float64");
    yield { op: { kind: "normal", out: make.output([length]), moments, seed: length - 6 } };
  }
};

const cellCases = (kind: "lstm" | "lstmGradient"): Cases =>
  function* (make, { specialValues }) {
    for (const [rows, cells] of [
      [1, 1],
      [2, 3],
      [3, 4],
      [5, 7],
      [0, 4],
      [3, 0],
      [2, 301],
      [70, 129],
    ]) {
      for (const variant of ["bare", "peepholes", "masks", "saturated"]) {
        const rowsOf = (cols: number, values = make.ordinary) => make.view([rows, cols], "narrowed", values);
        const extremes = sprinkled(make, specialValues ? [200, -200, ...NON_FINITE] : [200, -200], 0.1);
        const inputs = {
          out: make.output([rows, (kind === "lstm" ? 2 : 5) * cells], "narrowed"),
          gates: rowsOf(4 * cells, variant === "saturated" ? extremes : make.ordinary),
          previous: rowsOf(cells),
          peepholes: variant === "bare" ? undefined : make.view([3, cells], "narrowed"),
          masks: variant === "masks" ? rowsOf(3, () => make.pick([0, 1, 1.25])) : undefined,
        };
        const op: Op = kind === "lstm" ? { kind, ...inputs } : { kind, ...inputs, outputDeriv: rowsOf(2 * cells) };
        yield { op, ulps: 8, scale: kind === "lstm" ? 1 : 4 };
      }
    }
  };

export const lstm = cellCases("lstm");
export const lstmGradient = cellCases("lstmGradient");

export const uniform: Cases = function* (make) {
  for (const shape of [[], [0], [3], [5, 7], [70001]]) {
    for (const state of [
      [0, 0],
      [-7, 2 ** 31 - 2],
      [2 ** 31 - 1, -2],
    ]) {
      yield { op: { kind: "uniform", out: make.output(shape), state: make.integers(state) } };
    }
  }
};

export const fft: Cases = function* (make, { specialValues }) {
  // On a GPU a row must fit one binding, which some tests make tiny.
  const long = specialValues
    ? [
        [41, 256],
        [2, 385],
        [1, 2048],
      ]
    : [];
  for (const [rows, points] of [[0, 4], [1, 1], [3, 2], [5, 3], [4, 8], [6, 23], [7, 30], ...long]) {
    for (const result of ["complex", "real", "power"]) {
      const [n, bins] = result === "complex" ? [points, points] : [2 * points, points + 1];
      const arrangement = () => (points > 8 ? "narrowed" : make.pick(WRITABLE));
      const [out, outIm] = [0, 1].map(() => make.output([rows, bins], arrangement()));
      const [re, im] = [0, 1].map(() => make.view([rows, n], arrangement()));
      const parts = {
        out,
        re,
        outIm: result === "power" ? undefined : outIm,
        im: result === "complex" ? im : undefined,
      };
      const op: Op = { kind: "fft", ...parts, ...make.fourierTables(n, points) };
      yield { op, ulps: 16, scale: result === "power" ? n : Math.sqrt(n) };
    }
  }
};

export const depthwise: Cases = function* (make, { specialValues }) {
  for (const outWidth of [1, 2, 3, 7, 10, 16, 21]) {
    for (const strideX of [1, 2, 3]) {
      const [height, kernelHeight, kernelWidth, strideY, dilationY, dilationX] = [3, 3, 3, 2, 2, 2].map(
        (most) => 1 + make.random.integer(most),
      );
      const inputWidth = (outWidth - 1) * strideX + (kernelWidth - 1) * dilationX + 1;
      const inputHeight = (height - 1) * strideY + (kernelHeight - 1) * dilationY + 1;
      // The largest is shared between threads.
      const planes = specialValues && outWidth === 21 && strideX === 1 ? 600 : make.pick([0, 3, 6, 6]);
      const operands = {
        out: make.output([planes, height * outWidth], "narrowed"),
        input: make.view([planes, inputHeight * inputWidth], make.pick(["narrowed", "upsideDown"])),
        weights: make.view([3, kernelHeight * kernelWidth], "narrowed"),
        bias: make.pick([undefined, make.view([3, 1], "stepped")]),
      };
      const geometry = { outWidth, inputWidth, kernelWidth, strideY, strideX, dilationY, dilationX };
      yield { op: { kind: "depthwise", ...operands, ...geometry }, ulps: 4, scale: 8 };
    }
  }
};
