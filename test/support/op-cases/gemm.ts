import type { Op } from "../../../src/ops/op.js";
import { packedLength, productDType } from "../../../src/ops/packed.js";
import { ARRANGEMENTS, WRITABLE } from "../op-fixture.js";
import { type Cases, matrixCases, NON_FINITE, sprinkled } from "./shared.js";

// biome-ignore format: a table
const GEMM_SIZES = [
  [1, 1, 1], [1, 37, 19], [2, 17, 5], [3, 8, 4], [4, 8, 1], [5, 9, 7], [13, 1, 11], [17, 23, 31], [0, 3, 2], [3, 0, 2],
  [3, 5, 0], [1, 130, 300], [7, 11, 1100], [141, 35, 9], [9, 600, 6],
];

export const gemm: Cases = function* (make, { specialValues }) {
  for (const [m, n, k] of GEMM_SIZES) {
    const scale = 4 * Math.sqrt(k + 1);
    const plain = { kind: "gemm", alpha: 1, beta: 0 } as const;
    for (const left of ["dense", "transposed"] as const) {
      for (const right of ["dense", "transposed"] as const) {
        const [a, b] = [[make.view([m, k], left)], [make.view([k, n], right)]];
        yield { op: { ...plain, out: make.output([m, n]), a, b }, ulps: 8 + k / 16, scale };
      }
    }
    for (const packed of [false, true, false, true]) {
      const taps = [k, 3, 0].slice(0, 1 + make.random.integer(3));
      const maybe = <T>(part: T) => (make.random.uniform() < 0.5 ? part : undefined);
      const beta = make.pick([0, 1, -0.5]);
      const op: Op = {
        kind: "gemm",
        out: make.output([m, n], make.pick(WRITABLE), beta),
        a: taps.map((depth) => make.view([m, depth], make.pick(ARRANGEMENTS))),
        b: taps.map((depth) => (packed ? make.packed([depth, n]) : make.view([depth, n], make.pick(WRITABLE)))),
        alpha: make.pick([1, 0.75]),
        beta,
        bias: maybe(make.view([n])),
        relu: maybe(true),
        scale: maybe(make.view([n])),
        offset: maybe(make.view([n])),
        residual: maybe(make.view([m, n], make.pick(ARRANGEMENTS))),
        residualScale: maybe(0.66),
      };
      yield { op, ulps: 8 + k / 16, scale };
    }
  }
  for (const [batch, m, n, k] of [
    [3, 5, 9, 7],
    [0, 2, 2, 2],
    [4, 17, 1, 5],
    [2, 40, 70, 300],
    [70, 2, 33, 3],
    [9, 3, 3, 3],
    [2, 45, 3, 8],
    [2, 70, 1, 3],
  ]) {
    const any = (...shape) => make.view([batch, ...shape], make.pick(ARRANGEMENTS));
    for (const b of [make.view([batch, k, n]), any(k, n), make.packed([k, n])]) {
      const [beta, residual] = make.pick([
        [0, undefined],
        [0.5, any(m, n)],
      ]);
      const out = make.output([batch, m, n], make.pick(WRITABLE), beta);
      const op: Op = { kind: "gemm", out, a: [any(m, k)], b: [b], alpha: 1, beta, residual };
      yield { op, ulps: 8 + k / 16, scale: 4 * Math.sqrt(k + 1) };
    }
  }
  if (!specialValues) return;
  for (const relu of [false, true]) {
    const [a, b] = [
      [11, 6],
      [6, 13],
    ].map((shape) => [make.view(shape, "dense", sprinkled(make, NON_FINITE, 0.03))]);
    const out = make.output([11, 13]);
    yield { op: { kind: "gemm", out, a, b, alpha: 1, beta: 0, relu }, ulps: 8, scale: 10 };
  }
};

export const pack: Cases = function* (make) {
  for (const [k, n, , arrangement] of matrixCases(make)) {
    const format = make.dtype === "int32" ? "int8" : make.dtype;
    const source = make.view([k, n], arrangement, make.ordinary, productDType(format));
    yield { op: { kind: "pack", out: make.output([packedLength(format, [k, n])]), source, format } };
  }
};
