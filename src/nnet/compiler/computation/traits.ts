/**
 * What the compiler must know about a component, such as whether it can work in place. It is read off the ops that
 * the component emits for a sample row, so it cannot disagree with them.
 */

import { getOrMake } from "../../../base/cache.js";
import { sameLayout } from "../../../base/layout.js";
import type { Program } from "../../../ops/op.js";
import { allowsInPlace, forEachView } from "../../../ops/operands.js";
import type { View } from "../../../ops/view.js";
import { allocateIndexes } from "../../base/indexes.js";
import type { Component, ComponentRows, Memo, Mode } from "../../components/core/component.js";
import { ComponentEmitter } from "./emitter.js";

export interface Traits {
  /** Whether the output may be the input. */
  readonly propagateInPlace: boolean;
  /** Whether the input's derivative may be the output's. */
  readonly backpropInPlace: boolean;
  /** Which of forward's values backward reads, with or without a model update. */
  readonly backpropNeedsInput: boolean;
  readonly backpropNeedsOutput: boolean;
  /** Whether backward reads the input even when it does not update the model. */
  readonly inputDerivNeedsInput: boolean;
  readonly usesMemo: boolean;
}

const cache = new WeakMap<Component, Map<string, Traits>>();

export function traitsOf(component: Component, mode: Mode): Traits {
  const byMode = getOrMake(cache, component, () => new Map<string, Traits>());
  return getOrMake(byMode, mode.batchNorm + mode.dropout, () => trace(component, mode));
}

function trace(component: Component, mode: Mode): Traits {
  const rows = sampleRows(component);
  const forward = new ComponentEmitter();
  const input = forward.scratch([rows.links?.rows.length ?? 1, component.inputDim]);
  const output = forward.scratch([1, component.outputDim]);
  const memo: Memo = component.forward({ ops: forward, mode, rows, input, output }) ?? {};
  const rowForRow = !rows.links && component.inputDim === component.outputDim;

  const inputDeriv = forward.scratch(input.shape);
  const outputDeriv = forward.scratch(output.shape);
  const traceBackward = (update: boolean): Program => {
    const ops = new ComponentEmitter();
    component.backward({ ops, mode, rows, input, output, memo, inputDeriv, outputDeriv, update });
    return ops.program;
  };
  // Traced on demand, since inference never needs it.
  let traced: Program[] | undefined;
  const backward = () => (traced ??= [traceBackward(false), traceBackward(true)]);

  return {
    propagateInPlace: rowForRow && canShareMemory(forward.program, input, output),
    usesMemo: Object.keys(memo).length > 0,
    get backpropInPlace() {
      return rowForRow && backward().every((program) => canShareMemory(program, outputDeriv, inputDeriv));
    },
    get backpropNeedsInput() {
      return backward().some((program) => touches(program, input));
    },
    get backpropNeedsOutput() {
      return backward().some((program) => touches(program, output));
    },
    get inputDerivNeedsInput() {
      return touches(backward()[0], input);
    },
  };
}

/** One output row, with all its inputs present. */
function sampleRows(component: Component): ComponentRows {
  const indexes = allocateIndexes(1);
  if (!component.visitInputs) return { indexes };
  let count = 0;
  component.visitInputs(0, 0, () => count++);
  const rows = new Int32Array(count).map((_, i) => i);
  return { indexes, links: { starts: Int32Array.of(0, count), rows, slots: rows } };
}

function touches(program: Program, matrix: View): boolean {
  let found = false;
  for (const op of program) forEachView(op, (view) => (found ||= view.block === matrix.block));
  return found;
}

/** Whether no op uses `source` after the first that writes `result`, and that one can work in place if it reads it. */
function canShareMemory(program: Program, source: View, result: View): boolean {
  const firstWrite = program.findIndex((op) => op.out.block === result.block);
  if (firstWrite < 0 || touches(program.slice(firstWrite + 1), source)) return false;
  const op = program[firstWrite];
  let safe = true;
  forEachView(op, (view) => {
    if (view.block === source.block) safe &&= allowsInPlace(op) && sameLayout(view, op.out);
  });
  return safe;
}
