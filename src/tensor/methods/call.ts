/**
 * One public call, as a small program. First its ops are collected, on placeholders for the memory that they need.
 * Then all that memory is allocated, and only then does anything run. So a call that fails, at a check or for lack
 * of memory, has written nothing and keeps nothing.
 */

import { type DType, isInteger, type TypedArray } from "../../base/dtype.js";
import { ArgumentError, ShapeError, UnsupportedError } from "../../base/errors.js";
import { broadcastTo, formatShape, reshape, type Shape, sameNumbers, select, sizeOf } from "../../base/layout.js";
import { ConstantBlock, ProgramBuilder } from "../../ops/builder.js";
import { isCopy } from "../../ops/defs/map.js";
import type { Op, Program } from "../../ops/op.js";
import { forEachView, isEmpty, replaceViews } from "../../ops/operands.js";
import { overlaps } from "../../ops/overlap.js";
import { mayShare } from "../../ops/plan/slot.js";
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
  /** Pairs of a least and a greatest value, to check against int32 once the ops before `#checkAt` have run. */
  readonly #extremes: View[] = [];
  #checkAt = 0;
  #out: View | undefined;
  /** Its own scratch and constants. In a trace, the blocks of tensors are placeholders too, but not the call's to fill. */
  readonly #placeholders = new Set<Block>();

  constructor(device: Device, name: string) {
    super();
    this.device = device;
    this.name = name;
  }

  viewOf(tensor: unknown): View {
    return checkTensor(this.device, this.name, tensor);
  }

  /** Checks that an argument, called `what`, can be indexes. */
  integers(view: View, what: string): View {
    if (isInteger(view.dtype)) return view;
    throw new ArgumentError(`${this.name}: ${what} must be int32, not ${view.dtype}. Call cast("int32")`);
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
    if (out?.dtype === "uint8" && dtype !== "uint8") throw notBytes(this.name, dtype);
    const computed = out?.dtype === dtype ? out : this.scratch(shape, dtype);
    if (out && beta !== 0) this.map("copy", computed, out);
    this.#out = out;
    return computed;
  }

  /**
   * `view` for reading. It is copied if it has another dtype, or overlaps something that the call writes.
   * `inPlace` is the output of an elementwise op, which may safely be that very view.
   */
  input(view: View, dtype: DType = view.dtype, inPlace?: View): View {
    const endangers = (target: View) =>
      view.block === target.block
        ? !(target === inPlace && sameView(view, target)) && overlaps(view, target, "yes")
        : mayShare(view.block, target.block);
    if (view.dtype === dtype && !this.#written.some(endangers)) return view;
    return this.convert(view, (shape) => this.scratch(shape, dtype));
  }

  /** `view` under another shape, by default as a vector, for reading. It is copied if no strides can express that. */
  reshaped(view: View, shape: Shape = [sizeOf(view.shape)]): View {
    return (
      reshape(view, shape) ?? (reshape(this.map("copy", this.scratch(view.shape, view.dtype), view), shape) as View)
    );
  }

  /** Copies `view` into the memory that `into` gives, taking each broadcast element only once. */
  convert(view: View, into: (shape: Shape) => View): View {
    const distinct = view.shape.map((length, axis) => (view.strides[axis] === 0 ? Math.min(length, 1) : length));
    return broadcastTo(this.map("copy", into(distinct), { ...view, shape: distinct }), view.shape);
  }

  /** Backends only move uint8. An op that computes gets int32 copies of such views, and its results are copied back. */
  override emit(op: Op): void {
    let hasBytes = false;
    forEachView(op, ({ dtype }) => {
      hasBytes ||= dtype === "uint8";
    });
    if (!hasBytes || (op.kind === "map" ? isCopy(op) : op.kind === "copyRows" || op.kind === "scatterRows")) {
      super.emit(op);
      return;
    }
    const copies = new Map<View, View>();
    const widened = (shape: Shape) => this.scratch(shape, "int32");
    // Outputs come first, so a view that is both written and read ends up with the copy of its values.
    forEachView(op, (view, access) => {
      if (view.dtype === "uint8")
        copies.set(view, access === "write" ? widened(view.shape) : this.convert(view, widened));
    });
    super.emit(replaceViews(op, (view) => copies.get(view) ?? view));
    forEachView(op, (view, access) => access !== "read" && this.map("copy", view, copies.get(view) ?? view));
  }

  /** Makes the call throw unless all of `sums` fit int32. It must come before any op that writes a target. */
  requireInt32(sums: View): void {
    const { info } = this.device.backend;
    if (!this.device.sharesHostMemory) {
      throw new UnsupportedError(
        `${this.name}: the ${info.backend} backend cannot check that sums fit an int32 tensor. Write to a float32 one`,
      );
    }
    const extremes = this.scratch([2], sums.dtype);
    this.reduce("min", select(extremes, 0, 0), [sums]);
    this.reduce("max", select(extremes, 0, 1), [sums]);
    this.#extremes.push(extremes);
    this.#checkAt = this.program.length;
  }

  override scratch(shape: Shape, dtype: DType = "float32"): View {
    this.device.checkRoom(shape, dtype);
    return this.#placeholder(super.scratch(shape, dtype));
  }

  override constant(data: TypedArray, shape?: Shape): View {
    return this.#placeholder(super.constant(data, shape));
  }

  #placeholder(view: View): View {
    this.#placeholders.add(view.block);
    return view;
  }

  /** Runs the call and returns its `result`: `out`, or new memory for the caller to own. */
  finish(result: View): View {
    const out = this.#out;
    if (!out) return this.finishAll([result])[0];
    this.map("copy", out, result);
    this.run();
    return out;
  }

  /** Runs a call whose `results` are scratch views, and returns their memory for the caller to own. */
  finishAll(results: readonly View[]): View[] {
    const owned: View[] = [];
    try {
      for (const { shape, dtype } of results) owned.push(this.device.allocate(shape, dtype));
      this.#run(results, owned);
      return owned;
    } catch (error) {
      for (const { block } of owned) this.device.backend.free(block);
      throw error;
    }
  }

  /** Runs a call that only changes its targets. */
  run(): void {
    this.#run([], []);
  }

  #run(results: readonly View[], owned: readonly View[]): void {
    const { backend } = this.device;
    const runAll = (ops: Program) => {
      for (const op of ops) if (!isEmpty(op)) backend.run(op);
    };
    if (this.#placeholders.size === 0) {
      runAll(this.program);
      return;
    }
    const temporaries = new Map<Block, Block>();
    const bind = (view: View): View => {
      const placeholder = view.block;
      if (!this.#placeholders.has(placeholder)) return view;
      let block = owned.find((_, i) => results[i].block === placeholder)?.block ?? temporaries.get(placeholder);
      if (!block) {
        block = this.device.allocateBlock(placeholder.bytes);
        temporaries.set(placeholder, block);
        if (placeholder instanceof ConstantBlock) backend.write(block, 0, placeholder.data);
      }
      return { ...view, block };
    };
    try {
      const ops = this.program.map((op) => replaceViews(op, bind));
      runAll(ops.splice(0, this.#checkAt));
      for (const extremes of this.#extremes) this.device.verify(bind(extremes), checkInt32.bind(undefined, this.name));
      runAll(ops);
    } finally {
      for (const block of temporaries.values()) backend.free(block);
    }
  }
}

export function notBytes(call: string, dtype: DType): ArgumentError {
  return new ArgumentError(`${call}: a result of ${dtype} cannot be written to a uint8 tensor. Use cast or copyFrom`);
}

function checkInt32(call: string, [least, greatest]: TypedArray): void {
  if (least >= -(2 ** 31) && greatest < 2 ** 31) return;
  const sum = greatest >= 2 ** 31 ? greatest : least;
  throw new ArgumentError(`${call}: the sum ${sum} does not fit an int32 tensor. Write to a float64 one`);
}
