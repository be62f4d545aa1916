/** Walks over the operands of any op, as its definition lists them. */

import { sizeOf } from "../base/layout.js";
import type { Access, Operand, Role } from "./definition.js";
import type { Expression } from "./expression.js";
import { definitionOf, type Op } from "./op.js";
import type { PackedMatrix } from "./packed.js";
import type { View } from "./view.js";

/** An operand, or anything inside one. */
export type Part = Operand | Expression | PackedMatrix;

export function rolesOf(op: Op): Readonly<Record<string, Role>> {
  return definitionOf(op).operands;
}

function operandOf(op: Op, name: string): Operand | undefined {
  return (op as unknown as Record<string, Operand | undefined>)[name];
}

export function allowsInPlace(op: Op): boolean {
  return definitionOf(op).inPlace === true;
}

type Visitor = (view: View, access: Access, name: string) => void;

export function forEachView(op: Op, visit: Visitor): void {
  const roles = rolesOf(op);
  for (const name in roles) {
    const operand = operandOf(op, name);
    if (operand !== undefined) visitViews(operand, visit, accessOf(op, roles[name]), name);
  }
}

function accessOf(op: Op, role: Role): Access {
  if (role === "accumulate") return "beta" in op && op.beta !== 0 ? "update" : "write";
  return role === "gather" ? "read" : role;
}

function visitViews(part: Part, visit: Visitor, access: Access, name: string): void {
  if (typeof part === "number") return;
  if ("block" in part) visit(part, access, name);
  else if ("data" in part) visit(part.data, access, name);
  else for (const item of "fn" in part ? part.inputs : part) visitViews(item, visit, access, name);
}

/** The same op on other views. */
export function replaceViews<O extends Op>(op: O, replace: (view: View) => View): O {
  const replaced: Record<string, Part> = {};
  for (const name in rolesOf(op)) {
    const operand = operandOf(op, name);
    if (operand !== undefined) replaced[name] = replaceIn(operand, replace);
  }
  return { ...op, ...replaced };
}

function replaceIn(part: Part, replace: (view: View) => View): Part {
  if (typeof part === "number") return part;
  if ("block" in part) return replace(part);
  if ("data" in part) return { ...part, data: replace(part.data) };
  if ("fn" in part) return { fn: part.fn, inputs: replaceIn(part.inputs, replace) as Expression[] };
  return part.map((item) => replaceIn(item, replace) as Expression | PackedMatrix);
}

/** Whether it has no element to write, and so nothing to do. */
export function isEmpty(op: Op): boolean {
  if (sizeOf(op.out.shape) > 0) return false;
  let empty = true;
  forEachView(op, (view, access) => {
    empty &&= access === "read" || view.shape.includes(0);
  });
  return empty;
}
