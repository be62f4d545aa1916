/**
 * Elementwise arithmetic as a tree, such as relu(a·x + b). A backend computes a whole tree in one pass over memory. Each
 * function's result is rounded to the dtype, so a tree gives what its functions would give one op at a time.
 */

import { ELEMENTWISE, type Formula, type MapFunction } from "./elementwise.js";
import type { View } from "./view.js";

/** A number stands for that value everywhere. */
export type Leaf = View | number;

export interface Application {
  readonly fn: MapFunction;
  readonly inputs: readonly Expression[];
}

export type Expression = Leaf | Application;

/** The limits for all the expressions of one op together. A GPU binds seven buffers, and one is the output. */
export const MOST_LEAVES = 6;
export const MOST_APPLICATIONS = 12;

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

/** Intermediate results take registers as a stack does, so that few are in use and those stay in the cache. */
export function linearize(expressions: readonly Expression[]): Code {
  const leaves = leavesOf(expressions);
  const instructions: Instruction[] = [];
  let nextLeaf = 0;
  const compute = (siblings: readonly Expression[], free: number): number[] =>
    siblings.map((expression) => {
      if (!isApplication(expression)) return nextLeaf++;
      instructions.push({ fn: expression.fn, inputs: compute(expression.inputs, free), out: free });
      return free++;
    });
  return { leaves, instructions, results: compute(expressions, leaves.length) };
}

/** Whether one op can hold these. */
export function fitsOneOp(expressions: readonly Expression[]): boolean {
  const { leaves, instructions } = linearize(expressions);
  return leaves.length <= MOST_LEAVES && instructions.length <= MOST_APPLICATIONS;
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
