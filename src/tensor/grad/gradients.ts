/**
 * Gradients mirror memory: each block has a block of gradients, and the gradient of a view is the same view of that. So
 * slices, transposes and reshapes need no rules. Only a view that repeats elements does, since its terms must be summed.
 */

import { bytesPerElement } from "../../base/dtype.js";
import { UnsupportedError } from "../../base/errors.js";
import { narrow, permute } from "../../base/layout.js";
import type { Backward } from "../../ops/backward.js";
import { ProgramBuilder } from "../../ops/builder.js";
import { apply, type Expression, inputGradients, isApplication, leavesOf } from "../../ops/expression.js";
import type { Op } from "../../ops/op.js";
import { isEmpty, replaceViews } from "../../ops/operands.js";
import { overlaps, repeatsElements } from "../../ops/overlap.js";
import { type Block, bytesFor, type View } from "../../ops/view.js";

/** The gradients of one block. */
interface Mirror {
  readonly block: Block;
  /** The position of the op that clears it, which is needless if the first terms cover it without overlapping. */
  readonly clearedAt: number;
  /** The views that have been given terms. */
  readonly parts: View[];
  /** Until two parts overlap or the block is read, a term can be stored without adding. */
  isFresh: boolean;
  /** What the parts have yet to cover. */
  bytesLeft: number;
}

/** Comparing each view of a block with all the others takes quadratic time, so it stops at this many. */
const MOST_PARTS = 32;

export function mayOverlapAny(view: View, others: readonly View[]): boolean {
  return others.length > MOST_PARTS || others.some((other) => overlaps(other, view, "yes"));
}

/** What the forward program looks like from the op that is being differentiated. */
export interface Forward {
  /** Whether the block depends on the argument. */
  isActive(block: Block): boolean;
  /** Where the values that a view had at that op are still to be found when the program has ended. */
  saved(view: View): View;
}

export class Gradients extends ProgramBuilder implements Backward<Op> {
  readonly #forward: Forward;
  readonly #mirrors = new Map<Block, Mirror>();

  constructor(forward: Forward) {
    super();
    this.#forward = forward;
  }

  override emit(op: Op): void {
    if (!isEmpty(op)) super.emit(replaceViews(op, this.#forward.saved));
  }

  refuse(what: string): never {
    throw new UnsupportedError(`valueAndGrad: ${what} has no derivative. If it is to be a constant, use stopGradient`);
  }

  like({ shape, dtype }: Pick<View, "shape" | "dtype">, expression?: Expression): View {
    const out = this.scratch(shape, dtype);
    return expression === undefined ? out : this.assign(out, expression);
  }

  wants(input: Expression = 0): boolean {
    return leavesOf([input]).some((leaf) => typeof leaf !== "number" && this.#forward.isActive(leaf.block));
  }

  reaches(output?: View): boolean {
    return !!output && mayOverlapAny(output, this.#mirrors.get(output.block)?.parts ?? []);
  }

  of(view: View): View {
    const mirror = this.#mirror(view);
    mirror.isFresh = false;
    return { ...view, block: mirror.block };
  }

  add(input: Expression | undefined, term: Expression, value?: View): void {
    if (typeof input !== "object" || term === 0 || !this.wants(input)) return;
    if (isApplication(input)) {
      const shaped = leavesOf([input]).find((leaf) => typeof leaf !== "number") as View;
      const g = isApplication(term) ? this.like(shaped, term) : term;
      for (const [i, part] of inputGradients(input, value ?? input, g).entries()) this.add(input.inputs[i], part);
    } else if (repeatsElements(input)) this.#addRepeated(input, this.like(input, term));
    else this.into(input, (out, beta) => this.assign(out, beta ? apply("add", term, out) : term));
  }

  into(input: View, write: (out: View, beta: number) => void): void {
    if (!this.wants(input) || input.shape.includes(0)) return;
    if (repeatsElements(input)) {
      const terms = this.like(input);
      write(terms, 0);
      this.#addRepeated(input, terms);
      return;
    }
    const mirror = this.#mirror(input);
    mirror.isFresh &&= !mayOverlapAny(input, mirror.parts);
    mirror.parts.push(input);
    mirror.bytesLeft -= bytesFor(input.shape, input.dtype);
    if (mirror.isFresh && mirror.bytesLeft === 0) delete this.program[mirror.clearedAt];
    write({ ...input, block: mirror.block }, mirror.isFresh ? 0 : 1);
  }

  #addRepeated(input: View, terms: View): void {
    const { shape, strides } = input;
    const axes = [...shape.keys()];
    const broadcast = axes.filter((axis) => strides[axis] === 0 && shape[axis] > 1);
    if (broadcast.length > 0) {
      const kept = axes.filter((axis) => !broadcast.includes(axis));
      const distinct = permute(input, kept);
      this.add(distinct, this.reduce("sum", this.like(distinct), [permute(terms, [...kept, ...broadcast])]));
      return;
    }
    // Windows overlap. Taking every other one, again and again, gives sets that do not.
    const long = axes.filter((axis) => shape[axis] > 1);
    const steps = strides.map(Math.abs);
    const isInside = (a: number) => long.some((b) => b !== a && steps[b] <= steps[a] && steps[a] < steps[b] * shape[b]);
    const axis = long.find(isInside) ?? long[0];
    for (const first of [0, 1]) {
      const half = (view: View) => narrow(view, axis, first, (shape[axis] + 1 - first) >> 1, 2);
      this.add(half(input), half(terms));
    }
  }

  #mirror({ block, dtype }: View): Mirror {
    let mirror = this.#mirrors.get(block);
    if (!mirror) {
      const clearedAt = this.program.length;
      const zeros = this.like({ shape: [block.bytes / bytesPerElement(dtype)], dtype }, 0);
      mirror = { block: zeros.block, clearedAt, parts: [], isFresh: true, bytesLeft: block.bytes };
      this.#mirrors.set(block, mirror);
    }
    return mirror;
  }
}
