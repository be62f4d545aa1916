import { test } from "vitest";
import { ALL_ENGINES, expectValues, onEngines } from "./engines.js";

const UNARY = {
  neg: (x) => -x,
  abs: Math.abs,
  reciprocal: (x) => 1 / x,
  floor: Math.floor,
  sqrt: Math.sqrt,
  exp: Math.exp,
  log: Math.log,
  sin: Math.sin,
  cos: Math.cos,
  tanh: Math.tanh,
  sigmoid: (x) => 1 / (1 + Math.exp(-x)),
  relu: (x) => Math.max(x, 0),
};

const BINARY = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  mul: (a, b) => a * b,
  div: (a, b) => a / b,
  pow: Math.pow,
  minimum: Math.min,
  maximum: Math.max,
  equal: (a, b) => +(a === b),
  notEqual: (a, b) => +(a !== b),
  less: (a, b) => +(a < b),
  lessEqual: (a, b) => +(a <= b),
  greater: (a, b) => +(a > b),
  greaterEqual: (a, b) => +(a >= b),
};

onEngines(ALL_ENGINES, (engine) => {
  test.each(Object.entries(UNARY))("%s, in place", async (name, expected) => {
    const values = name === "sqrt" || name === "log" ? [0.25, 3] : [-1.5, 0.25, 3];
    const x = engine().tensor(values);
    x[name]({ out: x });
    await expectValues(x, values.map(expected), 1e-6);
  });

  test.each(Object.entries(BINARY))(
    "%s, of int32 with a number and with a broadcast column",
    async (name, expected) => {
      const row = [1, 2, 3];
      const x = engine().tensor(row, { dtype: "int32" });
      const against = (b) => row.map((a) => expected(a, b));
      await expectValues(x[name](2), against(2), 1e-6);
      await expectValues(x[name](engine().tensor([[2], [-0.5]])), [against(2), against(-0.5)], 1e-6);
    },
  );
});
