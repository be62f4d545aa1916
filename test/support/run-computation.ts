import { expect } from "vitest";
import type { Computation } from "../../src/nnet/compiler/computation/computation.js";
import type { Component } from "../../src/nnet/components/core/component.js";
import { Computer } from "../../src/nnet/runtime/computer.js";
import type { Engine } from "../../src/tensor/engine.js";
import type { Tensor } from "../../src/tensor/tensor.js";
import { inputValues } from "./random-computation.js";

/** By node; "node'" for a derivative; and "component.parameter" for a gradient. */
export type Results = Map<string, number[]>;

export const portName = ({ node, derivative }: { node: string; derivative?: boolean }) =>
  derivative ? `${node}'` : node;

/** Runs every round once on a `Computer`. */
export function runComputation(
  engine: Engine,
  computation: Computation,
  { components = [] as Iterable<Component>, values = inputValues } = {},
): Results {
  const results: Results = new Map();
  const computer = new Computer(engine, computation);
  engine.scope(() => {
    let inputs = new Map();
    let outputs: Map<string, Tensor> | undefined;
    for (const command of computation.commands) {
      if (command.kind === "acceptInput") {
        if (outputs) [inputs, outputs] = [new Map(), undefined];
        const { rows, cols } = command.target;
        inputs.set(command.node, engine.tensor(values(portName(command), rows * cols), { shape: [rows, cols] }));
      } else if (command.kind === "provideOutput") {
        outputs ??= computer.run(inputs);
        results.set(portName(command), [...outputs.get(command.node).toTypedArray()]);
      }
    }
    if (!outputs) computer.run(inputs);
    for (const component of components) {
      for (const name of Object.keys(component.parameters ?? {})) {
        results.set(`${component.name}.${name}`, [...computer.gradient(component, name).toTypedArray()]);
      }
    }
  });
  computer.dispose();
  return results;
}

/** Equal but for the rounding that a different order of additions brings. NaN equals nothing. */
export function expectSameResults(actual: Results, expected: Results, context: string): void {
  expect([...actual.keys()], context).toEqual([...expected.keys()]);
  for (const [name, values] of expected) {
    const scale = Math.max(1, ...values.map(Math.abs));
    const errors = actual.get(name).map((value, i) => Math.abs(value - values[i]) / scale);
    expect(errors, `${context}: ${name}`).toHaveLength(values.length);
    expect(Math.max(...errors), `${context}: ${name}`).toBeLessThan(1e-5);
  }
}

/** All of a computation as text, which is much quicker to compare than its objects. */
export function serialize(computation: Computation): string {
  return JSON.stringify(computation, (key, value) =>
    key === "component" ? value.name : value instanceof Int32Array ? value.join() : value,
  );
}
