/** Reverse mode, on a program: the derivative of each op that leads from the arguments to the value, from last to first. */

import { getOrMake } from "../../base/cache.js";
import { isInteger } from "../../base/dtype.js";
import { isContiguous } from "../../base/layout.js";
import { ProgramBuilder } from "../../ops/builder.js";
import { definitionOf, type Op, type Program } from "../../ops/op.js";
import { forEachView, replaceViews } from "../../ops/operands.js";
import { renameOverwritten } from "../../ops/plan/optimize.js";
import { familyOf } from "../../ops/plan/slot.js";
import type { Block, View } from "../../ops/view.js";
import { Gradients, mayOverlapAny } from "./gradients.js";

function viewsOf(op: Op, except: "read" | "write"): View[] {
  const views: View[] = [];
  forEachView(op, (view, access) => access !== except && views.push(view));
  return views;
}

/** The same program, but no op reads a block that it writes, other than through `out` itself. */
function outOfPlace(program: Program): Program {
  const builder = new ProgramBuilder();
  // A block keeps its name for its last contents, since tensors refer to those.
  const names = new Map(program.flatMap((op) => viewsOf(op, "read")).map(({ block }) => [block, block]));
  for (const op of renameOverwritten(program, names)) {
    const { out } = op;
    // A view of its own, since an input may be the very same object.
    const own = { ...op, out: { ...out } };
    builder.emit(
      replaceViews(own, (view) => (view !== own.out && view.block === out.block ? builder.copyOf(view) : view)),
    );
  }
  return builder.program;
}

/** A program that does what `traced` does, and also leaves the gradient of `value` for each of the `parameters`. */
export function reverse(traced: Program, value: View, parameters: readonly View[]): [Program, View[]] {
  const program = outOfPlace(traced);
  /** For a block that depends on the parameters, the writes that made it so. A parameter was written before the start. */
  const activeWrites = new Map(parameters.map((view) => [view.block, [{ ...view, at: -1 }]]));
  /** By family, the position of the last write, and the blocks that have been written. */
  const lastWrites = new Map<Block, number>();
  const written = new Map<Block, Set<Block>>();
  const isActive = (block: Block) => (activeWrites.get(block)?.[0]?.at ?? now) < now;
  /** Whether it may have been changed through another tensor of its storage, in a way that matters to a gradient. */
  const isAliased = ({ block }: View) =>
    [...(written.get(familyOf(block)) ?? [])].some((other) => other !== block && [other, block].some(isActive));

  let now = 0;
  const [active, aliased] = [new Set<number>(), new Set<number>()];
  for (const op of program) {
    const inputs = viewsOf(op, "write");
    if (inputs.some(isAliased)) aliased.add(now);
    const depends = aliased.has(now) || inputs.some(({ block }) => isActive(block));
    for (const view of viewsOf(op, "read")) {
      lastWrites.set(familyOf(view.block), now);
      getOrMake(written, familyOf(view.block), () => new Set()).add(view.block);
      // Integers have no gradient, but int8 weights are only kept as integers.
      if (depends && !("stopsGradient" in op) && (!isInteger(view.dtype) || op.kind === "pack")) {
        getOrMake(activeWrites, view.block, () => []).push({ ...view, at: now });
        active.add(now);
      }
    }
    now++;
  }

  /** After each op, the copies of what its derivative reads and a later op overwrites. */
  const saves: ProgramBuilder[] = [];
  const back: Gradients = new Gradients({
    isActive,
    saved(view) {
      if ((lastWrites.get(familyOf(view.block)) ?? -1) <= now) return view;
      saves[now] ??= new ProgramBuilder();
      return saves[now].copyOf(view);
    },
  });
  const ALIASED = "Writing to a tensor from outside, and reading it through another view from outside,";
  if (isAliased(value)) back.refuse(ALIASED);
  back.add(value, 1);
  while (now-- > 0) {
    const op = program[now];
    const outputs = viewsOf(op, "read").filter((view) => back.reaches(view));
    if (outputs.length === 0) continue;
    if (aliased.has(now)) back.refuse(ALIASED);
    if (active.has(now)) (definitionOf(op).derivative ?? back.refuse(op.kind))(op, back);
    // What was there before the op counts `beta` times, which matters only if it has a gradient.
    const beta = "beta" in op ? op.beta : Number(op.kind === "scatterRows");
    for (const view of outputs) {
      const earlier = activeWrites.get(view.block) ?? [];
      while (earlier.length > 0 && earlier[earlier.length - 1].at >= now) earlier.pop();
      if (beta !== 1 && mayOverlapAny(view, earlier)) {
        const g = back.of(view);
        back.assign(g, beta && { fn: "mul", inputs: [g, beta] });
      }
    }
  }
  const gradients = parameters.map((view) => {
    const g = back.of(view);
    return isContiguous(g) ? g : back.like(g, g);
  });
  return [[program.flatMap((op, at) => [op, ...(saves[at]?.program ?? [])]), back.program].flat(), gradients];
}
