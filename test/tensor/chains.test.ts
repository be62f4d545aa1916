/** Random chains of views and ops, against a model in which a view is a plain list of its storage's cells. */

import fc from "fast-check";
import { expect, test } from "vitest";
import { sizeOf } from "../../src/base/layout.js";
import { ALL_ENGINES, checkedEngine, expectFlat, onEngines } from "./engines.js";

function indexesOf(shape) {
  return shape.reduce((all, length) => all.flatMap((index) => Array.from({ length }, (_, i) => [...index, i])), [[]]);
}

/** The cell at `index`, with broadcasting. */
function at({ shape, cells }, index) {
  const own = index.slice(index.length - shape.length);
  return cells[shape.reduce((flat, length, axis) => flat * length + (length === 1 ? 0 : own[axis]), 0)];
}

const viewOf = (model, shape, source) => ({ shape, cells: indexesOf(shape).map((index) => at(model, source(index))) });
const computed = (shape, valueAt) => ({
  shape,
  cells: indexesOf(shape).map((index, i) => ({ value: valueAt(index, i) })),
});
const valuesOf = ({ cells }) => cells.map(({ value }) => value);
const along = (model, axis, index) =>
  Array.from({ length: model.shape[axis] }, (_, i) => at(model, index.toSpliced(axis, 0, i)).value);
const total = (values) => values.reduce((sum, value) => sum + value, 0);

/** Each takes a tensor, its model, an axis and a source of choices, and returns the new tensor and model. */
const VIEWS = [
  (x, m, axis, pick) => {
    const start = pick(m.shape[axis]);
    const length = 1 + pick(m.shape[axis] - start);
    return [x.narrow(axis, start, length), viewOf(m, m.shape.with(axis, length), (i) => i.with(axis, i[axis] + start))];
  },
  (x, m, axis, pick) => {
    const step = [-2, -1, 2, 3][pick(4)];
    const first = step < 0 ? m.shape[axis] - 1 : 0;
    const shape = m.shape.with(axis, Math.ceil(m.shape[axis] / Math.abs(step)));
    return [x.slice(axis, undefined, undefined, step), viewOf(m, shape, (i) => i.with(axis, first + i[axis] * step))];
  },
  (x, m, axis, pick) => {
    const index = pick(m.shape[axis]);
    const shape = m.shape.with(axis, 1);
    return [x.select(axis, index).unsqueeze(axis), viewOf(m, shape, (i) => i.with(axis, index))];
  },
  (x, m, axis) => {
    const swap = (list) => list.with(axis, list.at(-1)).with(-1, list[axis]);
    return [x.transpose(axis, -1), viewOf(m, swap(m.shape), swap)];
  },
  (x, m) => [x.expand([2, ...m.shape]), viewOf(m, [2, ...m.shape], (i) => i.slice(1))],
  (x, m, axis, pick) => {
    const [size, step] = [1 + pick(m.shape[axis]), 1 + pick(3)];
    const shape = [...m.shape.with(axis, Math.floor((m.shape[axis] - size) / step) + 1), size];
    return [x.unfold(axis, size, step), viewOf(m, shape, (i) => i.slice(0, -1).with(axis, i[axis] * step + i.at(-1)))];
  },
  (x, m) => {
    if (m.shape.length < 2) return [x, m];
    const shape = m.shape.toSpliced(-2, 2, Math.min(...m.shape.slice(-2)));
    return [x.diagonal(), viewOf(m, shape, (i) => [...i, i.at(-1)])];
  },
  (x, m) => (x.isContiguous ? [x.reshape(m.shape.toReversed()), { ...m, shape: m.shape.toReversed() }] : [x, m]),
];

const reduced = (method, fold) => (x, m, axis) => [
  x[method]({ axis, keepDims: true }),
  computed(m.shape.with(axis, 1), (i) => fold(along(m, axis, i.toSpliced(axis, 1)))),
];

const OPS = [
  reduced("sum", total),
  reduced("max", (values) => Math.max(...values)),
  reduced("argmin", (values) => values.indexOf(Math.min(...values))),
  reduced("countNonzero", (values) => values.filter(Boolean).length),
  (x, m, axis) => [
    x.sub(x.narrow(axis, 0, 1)),
    computed(m.shape, (i) => at(m, i).value - at(m, i.with(axis, 0)).value),
  ],
  (x, m, _axis, _pick, e) => [
    e.where(x.greater(0), x, 2),
    computed(m.shape, (i) => (at(m, i).value > 0 ? at(m, i).value : 2)),
  ],
  (x, m, axis, _pick, e) => [
    e.concat([x, x.neg()], { axis }),
    computed(
      m.shape.with(axis, 2 * m.shape[axis]),
      (i) => (i[axis] < m.shape[axis] ? 1 : -1) * at(m, i.with(axis, i[axis] % m.shape[axis])).value,
    ),
  ],
  (x, m) => {
    if (m.shape.length < 2) return [x, m];
    const row = (i) => along(m, m.shape.length - 1, i);
    const valueAt = (i) => total(row(i.slice(0, -1)).map((value, k) => value * row(i.toSpliced(-2, 1))[k]));
    return [x.matmul(x.transpose(-1, -2)), computed(m.shape.with(-1, m.shape.at(-2)), valueAt)];
  },
  // Writes over its own input, which it reads backwards.
  (x, m, axis) => {
    const write = () => x.add(x.slice(axis, undefined, undefined, -1), { out: x });
    if (new Set(m.cells).size < m.cells.length) expect(write).toThrow(/repeats elements/);
    else {
      write();
      const sums = indexesOf(m.shape).map(
        (i) => at(m, i).value + at(m, i.with(axis, m.shape[axis] - 1 - i[axis])).value,
      );
      for (const [i, cell] of m.cells.entries()) cell.value = sums[i];
    }
    return [x, m];
  },
];

const STEPS = [...VIEWS, ...VIEWS, ...OPS];

async function runChain(engine, shape, dtype, steps, betweenSteps = () => {}) {
  const first = computed(shape, (_, i) => ((i * 7) % 5) - 2);
  const pool = [[engine.tensor(valuesOf(first), { shape, dtype }), first]];
  for (const choices of steps) {
    const rest = [...choices];
    const pick = (count) => rest.pop() % count;
    const [x, model] = pool.at(-1 - pick(Math.min(pool.length, 2)));
    // Small integers keep every sum exact in float32.
    if (sizeOf(model.shape) > 100 || valuesOf(model).some((value) => Math.abs(value) > 100)) continue;
    pool.push(STEPS[pick(STEPS.length)](x, model, pick(model.shape.length), pick, engine));
    betweenSteps();
  }
  const [last, lastModel] = pool.at(-1);
  const lastCells = new Set(lastModel.cells);
  for (const [tensor, model] of pool) {
    expect(tensor.shape).toEqual(model.shape);
    await expectFlat(tensor, valuesOf(model));
    expect(tensor.sharesMemory(last)).toBe(model.cells.some((cell) => lastCells.has(cell)));
  }
}

const shapes = fc.array(fc.integer({ min: 1, max: 5 }), { minLength: 1, maxLength: 3 });
const chains = fc.array(fc.array(fc.noBias(fc.nat(9999)), { minLength: 5, maxLength: 5 }), {
  minLength: 4,
  maxLength: 10,
});

onEngines(ALL_ENGINES, (engine) => {
  test("chains of views and ops agree with the model", () =>
    fc.assert(
      fc.asyncProperty(shapes, fc.constantFrom("float32", "int32"), chains, (...args) => runChain(engine(), ...args)),
      { seed: 1, numRuns: 150 },
    ));

  test("softmax, variance and batched products work along any axis of a view", async () => {
    const model = computed([9, 3, 10], (_, i) => Math.fround(Math.sin(i)));
    const x = engine()
      .empty([10, 9, 3])
      .permute([1, 2, 0])
      .copyFrom({ shape: model.shape, data: valuesOf(model) });
    for (const axis of [0, 1, 2]) {
      const softmax = computed(
        model.shape,
        (i) => Math.exp(at(model, i).value) / total(along(model, axis, i.toSpliced(axis, 1)).map(Math.exp)),
      );
      await expectFlat(x.softmax({ axis }), valuesOf(softmax), 1e-6);
      const variance = computed(model.shape.toSpliced(axis, 1), (i) => {
        const values = along(model, axis, i);
        return total(values.map((value) => (value - total(values) / values.length) ** 2)) / (values.length - 1);
      });
      await expectFlat(x.variance({ axis, correction: 1 }), valuesOf(variance), 1e-6);
    }
    const product = computed([3, 9, 9], ([b, i, j]) =>
      total(along(model, 2, [i, b]).map((value, k) => value * at(model, [j, b, k]).value)),
    );
    await expectFlat(x.transpose(0, 1).matmul(x.permute([1, 2, 0])), valuesOf(product), 1e-5);
  });
});

test("chains survive the growth of wasm memory between their steps", () =>
  fc.assert(
    fc.asyncProperty(shapes, fc.constantFrom("float32", "float64"), chains, async (...args) => {
      using engine = await checkedEngine({ backend: "wasm" });
      let growths = 0;
      await runChain(engine, ...args, () => {
        if (growths++ >= 4) return;
        const before = engine.memory().reservedBytes;
        engine.empty([Math.ceil(before / 4) + 1]);
        expect(engine.memory().reservedBytes).toBeGreaterThan(before);
      });
    }),
    { seed: 2, numRuns: 20 },
  ));
