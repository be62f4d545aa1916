/**
 * One public call, as a small program. Its ops are collected first, on memory that does not exist yet; then all of
 * that memory is allocated; only then does anything run. So a call that fails, at a check or for lack of
 * memory, has written nothing and keeps nothing.
 */

import type { DType, TypedArray } from "../../base/dtype.js";
import { ArgumentError, ShapeError } from "../../base/errors.js";
import { broadcastTo, formatShape, type Shape, sameNumbers } from "../../base/layout.js";
import { ConstantBlock, ProgramBuilder, ScratchBlock } from "../../ops/builder.js";
import { overlaps } from "../../ops/overlap.js";
import { replaceViews } from "../../ops/table.js";
import { type Block, sameView, type View } from "../../ops/view.js";
import type { Device } from "../memory/device.js";
import { checkRef, checkTensor } from "../memory/storage-ref.js";

/** The `out` option as a caller gave it. `Call.target` checks that it is a tensor. */
export interface Out {
  readonly out?: unknown;
}

export const OUT = ["out"] as const;
export const SCALED = ["alpha", "beta", "out"] as const;

export class Call extends ProgramBuilder {
  readonly device: Device;
  /** The public method, for messages. */
  readonly name: string;
  readonly #written: View[] = [];
  #out: View | undefined;
  #hasPlaceholders = false;

  constructor(device: Device, name: string) {
    super();
    this.device = device;
    this.name = name;
  }

  viewOf(tensor: unknown): View {
    return checkTensor(this.device, this.name, tensor);
  }

  /** Declares a tensor that the call writes to. All are declared before any `input`. */
  target(tensor: unknown): View {
    const view = checkRef(this.device, this.name, tensor).writableView(this.name);
    this.#written.push(view);
    return view;
  }

  /** The `out` option, as a target. */
  optionalTarget(tensor: unknown): View | undefined {
    return tensor === undefined ? undefined : this.target(tensor);
  }

  /** The view to compute the result in: `out` where it has the dtype, and otherwise new memory. */
  result(out: View | undefined, shape: Shape, dtype: DType, beta = 0): View {
    if (!out && beta !== 0) throw new ArgumentError(`${this.name}: beta scales what out holds, so it needs an out`);
    if (out && !sameNumbers(out.shape, shape)) {
      throw new ShapeError(
        `${this.name}: the result has shape ${formatShape(shape)}, but out has ${formatShape(out.shape)}`,
      );
    }
    const computed = out?.dtype === dtype ? out : this.scratch(shape, dtype);
    if (out && beta !== 0) this.map("copy", computed, out);
    this.#out = out;
    return computed;
  }

  /**
   * `view` in `dtype`, as it is before the call writes anything: a copy where need be.
   * `inPlace` is the output of an op that may read and write the very same view.
   */
  input(view: View, dtype: DType = view.dtype, inPlace?: View): View {
    const endangers = (target: View) =>
      !(target === inPlace && sameView(view, target)) && overlaps(view, target, "yes");
    if (view.dtype === dtype && !this.#written.some(endangers)) return view;
    const distinct = view.shape.map((length, axis) => (view.strides[axis] === 0 ? Math.min(length, 1) : length));
    return broadcastTo(this.map("copy", this.scratch(distinct, dtype), { ...view, shape: distinct }), view.shape);
  }

  override scratch(shape: Shape, dtype: DType = "float32"): View {
    this.device.checkFits(shape, dtype);
    this.#hasPlaceholders = true;
    return super.scratch(shape, dtype);
  }

  override constant(data: TypedArray, shape?: Shape): View {
    this.#hasPlaceholders = true;
    return super.constant(data, shape);
  }

  /** Runs the call and returns its `result`: `out`, or new memory for the caller to own. */
  finish(result: View): View {
    const out = this.#out;
    if (!out)
      return this.device.allocateWith(result.shape, result.dtype, ({ block }) => this.#run(result.block, block));
    this.map("copy", out, result);
    this.run();
    return out;
  }

  /** Runs a call that only changes its targets. */
  run(): void {
    this.#run();
  }

  #run(resultPlaceholder?: Block, resultBlock?: Block): void {
    const { backend } = this.device;
    const ops = this.program.filter((op) => !op.out.shape.includes(0));
    if (!this.#hasPlaceholders) {
      for (const op of ops) backend.run(op);
      return;
    }
    const temporaries = new Map<Block, Block>();
    const bind = (view: View): View => {
      const placeholder = view.block;
      if (!(placeholder instanceof ScratchBlock || placeholder instanceof ConstantBlock)) return view;
      let block = placeholder === resultPlaceholder ? resultBlock : temporaries.get(placeholder);
      if (!block) {
        block = backend.allocate(placeholder.bytes);
        temporaries.set(placeholder, block);
        if (placeholder instanceof ConstantBlock) backend.write(block, 0, placeholder.data);
      }
      return { ...view, block };
    };
    try {
      for (const op of ops.map((op) => replaceViews(op, bind))) backend.run(op);
    } finally {
      for (const block of temporaries.values()) backend.free(block);
    }
  }
}
