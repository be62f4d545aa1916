/**
 * Elementwise arithmetic as a tree, such as relu(a·x + b). A backend computes a whole tree in one pass over memory. Each
 * function's result is rounded to the dtype, so a tree gives what its functions would give one op at a time.
 */

import { sameNumbers } from "../base/layout.js";
import { ELEMENTWISE, type Formula, type MapFunction } from "./elementwise.js";
import { sameView, type View } from "./view.js";

/** A number stands for that value everywhere. */
export type Leaf = View | number;

export interface Application {
  readonly fn: MapFunction;
  readonly inputs: readonly Expression[];
}

export type Expression = Leaf | Application;

/**
 * The limits for all the expressions of one op together, counting repeats once. A GPU binds seven buffers, and one is
 * the output. In WebAssembly, each leaf and intermediate result has a buffer in the workspace.
 */
export const MOST_VIEWS = 6;
const MOST_LEAVES = 14;
const MOST_INTERMEDIATES = 6;
const MOST_INSTRUCTIONS = 32;

/** The most leaves with repeats, since a chain that uses each value twice doubles its tree at every step. */
const MOST_REPEATED_LEAVES = 96;

export function apply(fn: MapFunction, ...inputs: Expression[]): Application {
  return { fn, inputs };
}

export function isApplication(expression: Expression): expression is Application {
  return typeof expression === "object" && "fn" in expression;
}

/** From left to right, with repeats. */
export function leavesOf(expressions: readonly Expression[], leaves: Leaf[] = []): Leaf[] {
  for (const expression of expressions) {
    if (isApplication(expression)) leavesOf(expression.inputs, leaves);
    else leaves.push(expression);
  }
  return leaves;
}

/** One application, on numbered registers. */
export interface Instruction {
  readonly fn: MapFunction;
  readonly inputs: readonly number[];
  readonly out: number;
}

/** Straight-line code. The first registers hold the leaves, and the others intermediate results. */
export interface Code {
  readonly leaves: readonly Leaf[];
  readonly instructions: readonly Instruction[];
  /** The register in which each expression ends up. */
  readonly results: readonly number[];
}

function sameLeaf(a: Leaf, b: Leaf): boolean {
  return typeof a === "number" || typeof b === "number" ? Object.is(a, b) : sameView(a, b);
}

/** What is repeated is computed once. A register is used again after its last reader, so that the few stay in the cache. */
export function linearize(expressions: readonly Expression[]): Code {
  const leaves: Leaf[] = [];
  // At first, step i is known as ~i.
  const steps: { fn: MapFunction; inputs: number[]; out: number }[] = [];
  const lastReader: number[] = [];
  const visit = (expression: Expression): number => {
    if (!isApplication(expression)) {
      const found = leaves.findIndex((leaf) => sameLeaf(leaf, expression));
      return found >= 0 ? found : leaves.push(expression) - 1;
    }
    const { fn } = expression;
    const inputs = expression.inputs.map(visit);
    const found = steps.findIndex((step) => step.fn === fn && sameNumbers(step.inputs, inputs));
    if (found >= 0) return ~found;
    for (const input of inputs) if (input < 0) lastReader[~input] = steps.length;
    return ~(steps.push({ fn, inputs, out: 0 }) - 1);
  };
  const results = expressions.map(visit);
  for (const result of results) if (result < 0) lastReader[~result] = steps.length;

  const registerOf = (value: number) => (value < 0 ? steps[~value].out : value);
  const busyUntil: number[] = [];
  steps.forEach((step, i) => {
    let free = 0;
    while (free < busyUntil.length && busyUntil[free] > i) free++;
    busyUntil[free] = lastReader[i];
    step.inputs = step.inputs.map(registerOf);
    step.out = leaves.length + free;
  });
  return { leaves, instructions: steps, results: results.map(registerOf) };
}

/** Whether one op can hold these. */
export function fitsOneOp(expressions: readonly Expression[]): boolean {
  if (leavesOf(expressions).length > MOST_REPEATED_LEAVES) return false;
  const { leaves, instructions } = linearize(expressions);
  return (
    leaves.length <= MOST_LEAVES &&
    leaves.filter((leaf) => typeof leaf !== "number").length <= MOST_VIEWS &&
    instructions.length <= MOST_INSTRUCTIONS &&
    instructions.every(({ out }) => out < leaves.length + MOST_INTERMEDIATES)
  );
}

/** The gradient of each input of an application, given its result and the gradient of that. */
export function inputGradients({ fn, inputs }: Application, result: Expression, gradient: Expression): Expression[] {
  const values = { a: inputs[0], b: inputs[1], c: inputs[2], y: result, g: gradient };
  const substitute = (formula: Formula): Expression => {
    if (typeof formula !== "object") return typeof formula === "number" ? formula : values[formula];
    const [name, ...operands] = formula;
    return { fn: name as MapFunction, inputs: (operands as Formula[]).map(substitute) };
  };
  return ELEMENTWISE[fn].derivative.map(substitute);
}
