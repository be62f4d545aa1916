/** Replays the cases that recording.py stores, on every backend, with dense and with scattered inputs. */

import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { expect, it } from "vitest";
import { ARRAY_TYPES } from "../../src/base/dtype.js";
import { ALL_ENGINES, onEngines } from "../tensor/engines.js";

const FOLDER = process.env.STRIDEWISE_RECORDINGS ?? new URL("../fixtures/numpy", import.meta.url).pathname;

class Recorded {
  constructor({ dtype, shape, base64 }) {
    const data = new ARRAY_TYPES[dtype](Uint8Array.from(Buffer.from(base64, "base64")).buffer);
    Object.assign(this, { dtype, shape, data });
  }
}

function mapArrays(value, change) {
  if (value instanceof Recorded) return change(value);
  if (Array.isArray(value)) return value.map((item) => mapArrays(item, change));
  if (value === null || typeof value !== "object") return value;
  return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, mapArrays(item, change)]));
}

function suitsGpu({ gpu, args, result }) {
  let suits = gpu;
  mapArrays([args, result], ({ dtype, data }) => {
    suits &&= dtype !== "float64" && data.every(Number.isFinite);
  });
  return suits;
}

const LAYOUTS = {
  dense: (engine, { dtype, shape, data }) => engine.tensor({ shape, data }, { dtype }),
  /** Column-major, with gaps, and backwards along every other axis. */
  scattered(engine, array) {
    const axes = [...array.shape.keys()];
    const roomy = engine.full(array.shape.map((length) => 2 * length).reverse(), 77, { dtype: array.dtype });
    const everyOther = (view, axis) => view.slice(axis, undefined, undefined, axis % 2 ? 2 : -2);
    return axes.reduce(everyOther, roomy.permute(axes.toReversed())).copyFrom(LAYOUTS.dense(engine, array));
  },
};

async function expectResult(actual, expected, limits, label) {
  if (expected instanceof Recorded) {
    expect([actual.dtype, actual.shape], label).toEqual([expected.dtype, expected.shape]);
    const values = await actual.read();
    const wrong = expected.data.findIndex((right, i) => {
      const allowed = Number.isFinite(right) ? limits.rtol * Math.max(Math.abs(right), limits.scale) : 0;
      return !(Object.is(values[i], right) || Math.abs(values[i] - right) <= allowed);
    });
    if (wrong >= 0) expect.fail(`${label}: element ${wrong} is ${values[wrong]}, not ${expected.data[wrong]}`);
  } else if (typeof expected === "object") {
    if (Array.isArray(expected)) expect(actual, label).toHaveLength(expected.length);
    for (const [name, part] of Object.entries(expected))
      await expectResult(actual[name], part, limits, `${label}.${name}`);
  } else expect(actual, label).toBe(expected);
}

/**
 * Declares a test for each function that the recording `name` calls. One that `functions` lacks is a method of its first
 * argument. The others get the engine as `this`. A call must leave no memory behind but its results.
 */
export function replay(name, functions = {}, engines = ALL_ENGINES) {
  const text = gunzipSync(readFileSync(`${FOLDER}/${name}.json.gz`)).toString();
  const cases = JSON.parse(text, (_, value) => (value?.base64 === undefined ? value : new Recorded(value)));

  onEngines(engines, (engineOf) => {
    it.each([...new Set(cases.map(({ call }) => call))])("%s gives the recorded answers", async (call) => {
      const engine = engineOf();
      const run = functions[call] ?? ((receiver, ...args) => receiver[call](...args));
      const isGpu = !engine.device.backend.borrow;
      const { liveBytes } = engine.memory();
      for (const [index, each] of cases.entries()) {
        if (each.call !== call || (isGpu && !suitsGpu(each))) continue;
        for (const [layout, upload] of Object.entries(LAYOUTS)) {
          const args = (change) => mapArrays(each.args, change);
          const result = engine.scope(() =>
            run.apply(
              engine,
              args((array) => upload(engine, array)),
            ),
          );
          const shown = JSON.stringify(args(({ dtype, shape }) => `${dtype}[${shape}]`));
          await expectResult(result, each.result, each, `case ${index}, ${layout}, ${shown}: result`);
          disposeAll(result);
        }
      }
      expect(engine.memory().liveBytes).toBe(liveBytes);
    });
  });
}

function disposeAll(value) {
  if (value?.dispose) value.dispose();
  else if (typeof value === "object") for (const part of Object.values(value)) disposeAll(part);
}
