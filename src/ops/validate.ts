/** Backends trust their callers, so a program passes here before it is prepared. */

import { sizeOf } from "../base/layout.js";
import { Checker } from "./checker.js";
import { definitionOf, OPS, type Op, type Program } from "./op.js";
import { allowsInPlace, forEachView, rolesOf } from "./operands.js";
import { overlaps, repeatsElements } from "./overlap.js";
import { opName } from "./print.js";
import { sameView, type View } from "./view.js";

/**
 * Checks each op's own rules, that every view lies inside its block, and that no output shares elements with another
 * operand. An overlap that would be slow to prove is let through: it can spoil values, but not other memory.
 *
 * @throws ComputationError that names the first op at fault.
 */
export function validateProgram(program: Program): void {
  program.forEach((op, index) => {
    const check: Checker = new Checker(() => `Op ${index} (${opName(op)})`, op.out.dtype);
    if (!Object.hasOwn(OPS, op.kind)) check.fail("there is no such op");
    forEachView(op, (view, _, name) => check.insideBlock(view, name));
    forEachView(op, (view, access, name) => {
      if (access !== "read") checkOutput(op, view, name, check);
    });
    const definition = definitionOf(op);
    if (!definition.dtypes.includes(op.out.dtype)) check.fail(`it is not defined on ${op.out.dtype}`);
    definition.check(op, check);
  });
}

function checkOutput(op: Op, output: View, outputName: string, check: Checker): void {
  if (repeatsElements(output)) check.fail(`${outputName} is written, but repeats elements`);
  forEachView(op, (view, _, name) => {
    if (name === outputName || view.block !== output.block) return;
    if (sameView(view, output)) {
      if (!allowsInPlace(op) && sizeOf(view.shape) > 0) check.fail(`${name} is the same view as ${outputName}`);
    } else if (rolesOf(op)[name] !== "gather" && view.dtype === output.dtype && overlaps(view, output, "no")) {
      check.fail(`${name} shares elements with ${outputName}`);
    }
  });
}
