import { expect, it } from "vitest";
import { ArgumentError, LinearAlgebraError, ShapeError, UnsupportedError } from "../../src/base/errors.js";
import * as linalg from "../../src/entries/linalg.js";
import { CPU_ENGINES, checkedEngine, expectValues, onEngines } from "../tensor/engines.js";
import { ERRORS, fromFormula, hardMatrices, relativeError } from "./hard-matrices.js";

const {
  cholesky,
  det,
  eigh,
  eigvalsh,
  inv,
  lstsq,
  matrixRank,
  pinv,
  qr,
  slogdet,
  solve,
  solveTriangular,
  svd,
  svdvals,
} = linalg;
const float64 = { dtype: "float64" };

/** LAPACK's own tests allow 30. */
const MOST_ERROR = 5;

function expectAccurate(engine, m, n, names?) {
  for (const [name, make] of Object.entries(hardMatrices(engine, m, n))) {
    for (const [call, errorsOf] of names && !names.includes(name) ? [] : Object.entries(ERRORS)) {
      const errors = engine.scope(() => errorsOf(engine, make()));
      expect(Math.max(...errors), `${call} of ${name} ${m} × ${n}`).toBeLessThan(MOST_ERROR);
    }
  }
}

onEngines(CPU_ENGINES, (engineOf) => {
  const matrix = (rows) => engineOf().tensor(rows, float64);

  it("factors hard matrices to rounding", () => {
    expectAccurate(engineOf(), 7, 7);
    expectAccurate(engineOf(), 3, 6);
  });

  it("names the matrix that it refuses, and changes nothing", async () => {
    const engine = engineOf();
    const batch = engine.eye(3, float64).expand([2, 3, 3, 3]).clone();
    const [b, out] = [engine.ones([3], float64), engine.full([2, 3, 3], 7, float64)];
    const refuses = (element, pattern, ...calls) => {
      batch.set(1, 1, 2, 2, element);
      const { liveBytes } = engine.memory();
      for (const call of calls) {
        expect(() => call(batch)).toThrow(LinearAlgebraError);
        expect(() => call(batch)).toThrow(
          expect.objectContaining({ index: 4, message: expect.stringMatching(pattern) }),
        );
      }
      expect(engine.memory().liveBytes).toBe(liveBytes);
    };
    refuses(
      0,
      /^Matrix 4 of the batch of 6 is singular/,
      inv,
      ...[solve, solveTriangular].map((f) => (a) => f(a, b, { out })),
    );
    refuses(-1, /is not positive definite/, cholesky);
    for (const bad of [Number.NaN, Infinity]) {
      refuses(bad, /NaN or an infinity/, cholesky, eigh, eigvalsh, svd, svdvals, pinv, matrixRank, (a) => lstsq(a, b));
    }
    await expectValues(out.equal(7).sum(), 18);
  });

  it("refuses a singular matrix whose last pivot is only rounding, but not one that is badly scaled", async () => {
    expect(() => inv(fromFormula(engineOf(), 3, 3, (i, j) => (3 * i + j + 1) / 10))).toThrow(/^The matrix is singular/);
    await expectValues(
      solve(
        matrix([
          [1e200, 1e200],
          [1e-100, 2e-100],
        ]),
        matrix([3e200, 5e-100]),
      ),
      [1, 2],
      1e-15,
    );
  });

  it("gives NaN for a matrix that is not finite, and leaves its neighbours alone", async () => {
    const nan = Number.NaN;
    for (const bad of [nan, -Infinity]) {
      const a = matrix([
        [
          [1, bad],
          [0, 1],
        ],
        [
          [2, 0],
          [0, 4],
        ],
      ]);
      await expectValues(solve(a, matrix([2, 2])), [
        [nan, nan],
        [1, 0.5],
      ]);
      await expectValues(det(a), [nan, 8]);
      await expectValues(slogdet(a).sign, [nan, 1]);
      await expectValues(qr(a).r, [
        [
          [nan, nan],
          [0, nan],
        ],
        [
          [2, 0],
          [0, 4],
        ],
      ]);
    }
  });

  it("reads only the triangle that is named", async () => {
    const a = matrix([
      [4, Number.NaN],
      [2, 10],
    ]);
    await expectValues(cholesky(a), [
      [2, 0],
      [1, 3],
    ]);
    await expectValues(solveTriangular(a.t(), matrix([8, 20]), { upper: true }), [1, 2]);
    await expectValues(eigvalsh(a).sum(), 14, 1e-15);
  });

  it("works at the ends of float64's range", async () => {
    for (const size of [1.5e308, 2 ** -1060]) {
      const a = matrix([
        [size, size],
        [-size, size],
      ]);
      await expectValues(solve(a, matrix([size, 0])), [0.5, 0.5]);
      await expectValues(lstsq(a, matrix([size, 0])).x, [0.5, 0.5], 1e-15);
      await expectValues(matrixRank(a), 2);
      await expectValues(qr(a).q.abs().sum(), 4 * Math.SQRT1_2, 1e-15);
      await expectValues(slogdet(a).logAbsDet, 2 * Math.log(size) + Math.LN2, 1e-15);
    }
    await expectValues(
      det(fromFormula(engineOf(), 4, 4, (i, j) => (i === j ? (i < 2 ? 1e200 : 1e-200) : 0))),
      1,
      1e-15,
    );
    await expectValues(
      slogdet(
        matrix([
          [1, 2],
          [2, 4],
        ]),
      ).logAbsDet,
      -Infinity,
    );
  });

  it("keeps the small values of a graded matrix", async () => {
    const a = fromFormula(engineOf(), 3, 3, (i, j) => (i === j ? 1 : 0.1) * 1e-10 ** (i + j));
    for (const values of [eigvalsh(a), svdvals(a)]) await expectValues(values.log().sum(), Math.log(0.972e-60), 1e-14);
  });

  it("keeps small columns in a float32 regression", async () => {
    const a = engineOf()
      .uniform([50, 3], { seed: 1 })
      .mul(engineOf().tensor([1e6, 1, 0.05]));
    const b = a.matmul(engineOf().tensor([1e-6, 2, 30]));
    for (const x of [lstsq(a, b).x, pinv(a).matmul(b)]) await expectValues(x, [1e-6, 2, 30], 1e-5);
  });

  it("has NumPy's default tolerance for the rank, and takes one for each matrix", async () => {
    const tall = engineOf()
      .eye(100, 3)
      .mul(engineOf().tensor([1, 2e-5, 1e-5]));
    await expectValues(matrixRank(tall), 2);
    await expectValues(matrixRank(tall.cast("float64")), 3);
    await expectValues(
      matrixRank(
        matrix([
          [1, 0],
          [0, 0.1],
        ]).expand([2, 2, 2]),
        { rtol: matrix([0.01, 0.5]) },
      ),
      [2, 1],
    );
  });

  it("compiles, and refuses a matrix there too", async () => {
    const engine = engineOf();
    const whole = (a) => [inv(a), cholesky(a), det(a), qr(a).r, eigh(a).vectors, lstsq(a, a.t()).x];
    const compiled = engine.compile(whole);
    for (const corner of [10, 3]) {
      const a = matrix([
        [4, 2],
        [2, corner],
      ]);
      for (const [i, result] of compiled(a).entries()) await expectValues(result, whole(a)[i].toArray(), 1e-15);
      expect(() => compiled(a.neg())).toThrow(/not positive definite/);
    }
  });

  it("writes to an out that is its input", async () => {
    const a = matrix([
      [0, 2],
      [4, 0],
    ]);
    expect(inv(a, { out: a })).toBe(a);
    await expectValues(a, [
      [0, 0.25],
      [0.5, 0],
    ]);
  });
});

onEngines({ wasm: CPU_ENGINES.wasm }, (engineOf) => {
  it("is as accurate where it works in blocks", () => {
    expectAccurate(engineOf(), 41, 41, ["random", "tied", "rankTwo", "gradedUp"]);
    expectAccurate(engineOf(), 45, 270, ["random"]);
    const engine = engineOf();
    const [a, b] = [hardMatrices(engine, 301, 301).random(), hardMatrices(engine, 301, 7).random()];
    const definite = a.matmul(a.t()).add(engine.eye(301, float64));
    const l = cholesky(definite);
    expect(relativeError(l.matmul(l.t()), definite)).toBeLessThan(1);
    expect(relativeError(l.t().matmul(solveTriangular(l.t(), b, { upper: true })), b)).toBeLessThan(1);
    const shifted = a.add(engine.eye(301, float64).slice(0, undefined, undefined, -1).mul(30));
    expect(relativeError(shifted.matmul(solve(shifted, b)), b)).toBeLessThan(1);
  });

  it("checks its arguments", () => {
    const ones = (...shape) => engineOf().ones(shape);
    expect(() => inv([[1]])).toThrow(ArgumentError);
    expect(() => qr(ones(2, 2), { mode: "r" })).toThrow(ArgumentError);
    expect(() => pinv(ones(2, 2), { rtol: -1 })).toThrow(ArgumentError);
    expect(() => linalg.matrixNorm(ones(2, 2), { ord: 3 })).toThrow(ArgumentError);
    expect(() => linalg.matrixPower(ones(2, 2), 0.5)).toThrow(ArgumentError);
    expect(() => det(ones(2, 3))).toThrow(/det needs a square matrix/);
    expect(() => solve(ones(5, 2, 2), ones(5, 2))).toThrow(/b.unsqueeze\(-1\)/);
    expect(() => solve(ones(5, 2, 2), ones(3, 2, 1))).toThrow(ShapeError);
    expect(() => lstsq(ones(3, 2), ones(2))).toThrow(ShapeError);
    expect(() => linalg.cross(ones(3), ones(1))).toThrow(ShapeError);
    expect(() => linalg.vecdot(ones(3), ones(1))).toThrow(ShapeError);
    expect(() => linalg.outer(ones(3, 1), ones(3))).toThrow(ShapeError);
  });
});

it("a batch of solves is one op", async () => {
  const kinds = [];
  const engine = await checkedEngine({ backend: "js" }, { run: ({ kind }) => kinds.push(kind) });
  solve(engine.empty([100, 3, 3]), engine.empty([100, 3, 1]));
  expect(kinds).toEqual(["solve"]);
});

it("an engine with threads goes on after it refuses a matrix", async () => {
  const engine = await checkedEngine({ backend: "wasm", threads: 2 });
  expect(() => inv(engine.zeros([4, 2, 2]))).toThrow(LinearAlgebraError);
  await expectValues(det(engine.eye(2)), 1);
  engine.dispose();
});

it("WebGPU says that it has no factorisations", async () => {
  const a = (await checkedEngine({ backend: "js" }, { info: { backend: "webgpu" } })).eye(2);
  for (const call of [
    inv,
    det,
    cholesky,
    qr,
    eigh,
    svd,
    pinv,
    () => lstsq(a, a),
    () => linalg.matrixNorm(a, { ord: 2 }),
  ]) {
    expect(() => call(a)).toThrow(UnsupportedError);
  }
});
