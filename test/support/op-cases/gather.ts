import type { OpFixture } from "../op-fixture.js";
import { type Cases, matrixCases } from "./shared.js";

/** A row number, which now and then names no row. */
function anyRow(make: OpFixture, rows: number): number {
  const wild = [-1, -1, -2, rows, 2 ** 30, 2 ** 31 - 1, -(2 ** 31)];
  return make.random.uniform() < 0.2 ? make.pick(wild) : make.random.integer(rows);
}

export const copyRows: Cases = function* (make) {
  for (const [rows, cols, outward, inward] of matrixCases(make)) {
    const source = make.view([make.pick([0, 1, 9, 9, 41, 41]), cols], inward);
    const indexes = make.integers(Array.from({ length: rows }, () => anyRow(make, source.shape[0])));
    yield { op: { kind: "copyRows", out: make.output([rows, cols], outward), source, indexes } };
  }
  // Rows of one to two KiB are copied in another way.
  for (const cols of [129, 256, 301, 513]) {
    const [out, source] = [make.output([3, cols], "narrowed"), make.view([4, cols], "narrowed")];
    yield { op: { kind: "copyRows", out, source, indexes: make.integers([3, -1, 0]) } };
  }
};

export const addRowsMulti: Cases = function* (make) {
  const integers = make.dtype === "int32";
  for (const [rows, cols, outward, inward] of matrixCases(make)) {
    const sources = [9, 0, 4].slice(0, make.pick([0, 1, 3, 3, 3])).map((height) => make.view([height, cols], inward));
    const starts = [0];
    for (let row = 0; row < rows; row++) starts.push(starts[row] + make.pick([0, 1, 1, 1, 2, 5]));
    const count = starts[rows];
    const entries = Array.from({ length: count }, () => [anyRow(make, sources.length), anyRow(make, 9)]).flat();
    if (rows < 10) starts[make.random.integer(rows + 1)] = anyRow(make, count + 2);
    const [alpha, beta] = [make.pick([1, integers ? -3 : 0.3]), make.pick([0, 1, integers ? 2 : -0.5])];
    const out = make.output([rows, cols], outward, beta);
    const tables = { starts: make.integers(starts), entries: make.integers(entries, [count, 2]) };
    yield { op: { kind: "addRowsMulti", out, sources, ...tables, alpha, beta }, ulps: 4, scale: 4 };
  }
};

export const scatterRows: Cases = function* (make) {
  for (const [rows, cols, outward, inward] of [...matrixCases(make), [5000, 1, "dense", "dense"] as const]) {
    const out = make.output([make.pick([0, 1, 9, 9, 41, 41]), cols], outward, 1);
    const indexes = make.integers(Array.from({ length: rows }, () => anyRow(make, out.shape[0])));
    const source = make.view([rows, cols], inward);
    yield { op: { kind: "scatterRows", out, source, indexes, add: make.pick([false, true, true]) } };
  }
};

export const checkIndexes: Cases = function* (make) {
  for (const length of [0, 1, 300]) {
    for (const arrangement of ["dense", "reversed", "stepped"] as const) {
      for (const lowest of [-1, -7]) {
        const indexes = make.view([length], arrangement, () => make.random.integer(7 - lowest) + lowest);
        const range = { lowest, limit: 7, fromEnd: lowest < -1 };
        yield { op: { kind: "checkIndexes", out: make.output([length]), indexes, ...range } };
      }
    }
  }
};
