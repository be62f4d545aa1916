/** Runs one component on a backend, without the compiler, so that a test can choose any rows in any order. */

import { bytesPerElement } from "../../src/base/dtype.js";
import { narrow } from "../../src/base/layout.js";
import { Random } from "../../src/base/random.js";
import { ComponentEmitter, ModelBlock } from "../../src/nnet/compiler/computation/emitter.js";
import { traitsOf } from "../../src/nnet/compiler/computation/traits.js";
import { parameterData } from "../../src/nnet/components/core/component.js";
import { ComponentConfig } from "../../src/nnet/components/core/component-config.js";
import { configureComponent } from "../../src/nnet/components/registry.js";
import { ConstantBlock } from "../../src/ops/builder.js";
import { replaceViews } from "../../src/ops/operands.js";
import { validateProgram } from "../../src/ops/validate.js";

/** From a line such as "Dropout dim=3 …". */
export function makeComponent(line) {
  return configureComponent(new ComponentConfig(settingsOf(line), { random: new Random(1), allocated: 0 }), "c");
}

export function settingsOf(line) {
  return line.replace(/^\w+/, "type=$&Component");
}

/** Every [n, t, x], with n fastest. */
export function frames(sequences, times, xs = [0]) {
  return xs.flatMap((x) => times.flatMap((t) => Array.from({ length: sequences }, (_, n) => [n, t, x])));
}

export function range(start, end) {
  return Array.from({ length: end - start }, (_, i) => start + i);
}

/** Of the `wanted` rows, those that can be computed from the `given` ones, and their links. */
export function linkRows(component, given, wanted = given) {
  const columns = (rows) => ({
    n: Int32Array.from(rows, (row) => row[0]),
    t: Int32Array.from(rows, (row) => row[1]),
    x: Int32Array.from(rows, (row) => row[2]),
  });
  if (!component.visitInputs) return { indexes: columns(given), inputRows: given.length };
  const position = new Map(given.map((index, row) => [`${index}`, row]));
  const [kept, starts, rows, slots] = [[], [0], [], []];
  for (const [n, t, x] of wanted) {
    const inputs = [];
    component.visitInputs(t, x, (t, x, required) => {
      inputs.push({ row: position.get(`${[n, t, x]}`), slot: inputs.length, required });
    });
    const present = inputs.filter(({ row }) => row !== undefined);
    if (inputs.some(({ row, required }) => required && row === undefined)) continue;
    if (inputs.length > 0 && present.length === 0) continue;
    kept.push([n, t, x]);
    starts.push(rows.push(...present.map(({ row }) => row)));
    slots.push(...present.map(({ slot }) => slot));
  }
  const links = { starts: Int32Array.from(starts), rows: Int32Array.from(rows), slots: Int32Array.from(slots) };
  return { indexes: columns(kept), links, inputRows: given.length };
}

/**
 * Forward, and backward if there is an `outputDeriv`. Matrices have gaps between their rows, memory starts as NaN,
 * and with `inPlace` a result shares its memory wherever the compiler would allow that.
 */
export function runComponent(backend, component, rows, options) {
  const { dropout = "test", seed = 0, inPlace = false, needsInputDeriv = true } = options;
  const mode = { batchNorm: "test", dropout };
  const traits = traitsOf(component, mode);
  const ops = new ComponentEmitter();
  const matrix = (count, cols, data?) => {
    const view = narrow(ops.scratch([count, cols + 3]), 1, 1, cols);
    return data ? ops.map("copy", view, ops.constant(data, view.shape)) : view;
  };
  const keep = (view) => ops.map("copy", ops.scratch(view.shape), view);

  const input = matrix(rows.inputRows, component.inputDim, options.input);
  const shares = inPlace && traits.propagateInPlace && !traits.backpropNeedsInput;
  const output = shares ? input : matrix(rows.indexes.t.length, component.outputDim);
  const memo = component.forward({ ops, mode, rows, input, output }) ?? {};
  const results = { output: keep(output) };
  if (options.outputDeriv) {
    const outputDeriv = matrix(...output.shape, options.outputDeriv);
    const target = inPlace && traits.backpropInPlace ? outputDeriv : matrix(...input.shape);
    const inputDeriv = needsInputDeriv ? target : undefined;
    component.backward({ ops, mode, rows, input, output, memo, outputDeriv, inputDeriv, update: true });
    if (inputDeriv) results.inputDeriv = keep(inputDeriv);
    for (const [name, parameter] of Object.entries(component.parameters ?? {})) {
      results[name] = keep(ops.gradient(parameter));
    }
  }
  return execute(backend, ops.program, results, seed);
}

function execute(backend, program, results, seed) {
  const memory = new Map();
  const place = (block) => {
    const value = block instanceof ModelBlock ? block.value : undefined;
    const key = value?.kind === "gradient" ? value.source : value?.kind === "random" ? "random" : block;
    if (memory.has(key)) return memory.get(key);
    const real = backend.allocate(block.bytes);
    memory.set(key, real);
    const blank = new Float32Array(block.bytes / bytesPerElement("float32"));
    if (block instanceof ConstantBlock) backend.write(real, 0, block.data);
    else if (value?.kind === "parameter") backend.write(real, 0, parameterData(value.source));
    else if (value?.kind === "random") backend.write(real, 0, Int32Array.of(1000 * seed, 0));
    else backend.write(real, 0, value?.kind === "gradient" ? blank : blank.fill(Number.NaN));
    return real;
  };
  validateProgram(program);
  for (const op of program) backend.run(replaceViews(op, (view) => ({ ...view, block: place(view.block) })));
  const read = ({ block }) => backend.borrow(place(block), "float32").slice(0, block.bytes / 4);
  const values = Object.fromEntries(Object.entries(results).map(([name, view]) => [name, read(view)]));
  for (const block of memory.values()) backend.free(block);
  return values;
}
