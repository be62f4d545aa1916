/**
 * Takes the backend's place while a function is traced. Every tensor function ends in `allocate`, `write` and `run`, so
 * none needs to know. Nothing is computed: new memory is scratch, and each tensor from outside becomes a slot.
 */

import type { Backend, BackendInfo, MemoryUsage } from "../../backend/backend.js";
import { type DType, dtypeOf, type TypedArray } from "../../base/dtype.js";
import { LimitError, UnsupportedError } from "../../base/errors.js";
import { ProgramBuilder, ScratchBlock } from "../../ops/builder.js";
import type { Op } from "../../ops/op.js";
import { forEachView, isEmpty, replaceViews } from "../../ops/operands.js";
import { mayShare, SlotBlock, slotFor } from "../../ops/plan/slot.js";
import { type Block, denseView, type View } from "../../ops/view.js";
import { type Recording, tracedRead } from "../memory/device.js";
import type { StorageRef } from "../memory/storage-ref.js";

/** What a slot is bound to: the next argument, a tensor that the function closes over, or new memory from a maker. */
export interface Input {
  readonly view: View;
  readonly captured?: StorageRef;
  readonly make?: () => View;
}

/** Values that are copied here go to `check` on the host. It is not scratch, so the copy is neither moved nor dropped. */
export class CheckedBlock implements Block {
  constructor(
    readonly bytes: number,
    readonly check: (values: TypedArray) => void,
  ) {}
}

/** A loop is unrolled, and each op takes room in JavaScript's heap. */
export const MAX_TRACED_OPS = 2 ** 18;

export class Recorder implements Recording {
  readonly info: BackendInfo;
  readonly dtypes: readonly DType[];
  readonly allowsShortcuts?: boolean;
  /** By the index of their slots. */
  readonly inputs: Input[] = [];
  readonly builder = new ProgramBuilder();
  readonly #outer: Backend;
  readonly #captured = new Map<StorageRef, View>();

  /** `outer` is the backend, or the recorder of the trace that this one is nested in. */
  constructor(outer: Backend) {
    this.#outer = outer;
    this.info = outer.info;
    this.dtypes = outer.dtypes;
    this.allowsShortcuts = outer.allowsShortcuts;
  }

  addInput(like: View, source?: Omit<Input, "view">): View {
    const view = slotFor(like, this.inputs.length);
    this.inputs.push({ view, ...source });
    return view;
  }

  capture(captured: StorageRef, like: View): View {
    const view = this.#captured.get(captured) ?? this.addInput(like, { captured });
    this.#captured.set(captured, view);
    return view;
  }

  unrepeatable(make: () => View): View {
    // This call checks the arguments and gives the shape. What it recorded is overwritten, and so dropped as dead.
    const out = make();
    return this.builder.map("copy", out, this.addInput(out, { make }));
  }

  verify(view: View, check: CheckedBlock["check"]): void {
    this.builder.map("copy", { ...view, block: new CheckedBlock(view.block.bytes, check) }, view);
  }

  allocate(bytes: number): Block {
    return new ScratchBlock(bytes);
  }

  free(block: Block): void {
    if (!(block instanceof ScratchBlock || block instanceof SlotBlock)) this.#outer.free(block);
  }

  memory(): MemoryUsage {
    return this.#outer.memory();
  }

  write(block: Block, offset: number, data: TypedArray): void {
    const out = { ...denseView(block, [data.length], dtypeOf(data)), offset };
    if (data.length > 0) this.builder.map("copy", out, this.builder.constant(data.slice()));
  }

  read(): never {
    throw tracedRead("read");
  }

  /** Whether two slots of one family overlap is not known until a run. So what an op reads from one is copied first. */
  run(op: Op): void {
    if (isEmpty(op)) return;
    const { builder } = this;
    if (builder.program.length >= MAX_TRACED_OPS) {
      throw new LimitError(
        `A traced function is past the limit of ${MAX_TRACED_OPS} ops. Compile one step of its loop`,
      );
    }
    const written: Block[] = [];
    forEachView(op, ({ block }, access) => access !== "read" && block instanceof SlotBlock && written.push(block));
    const protect = (view: View) =>
      written.includes(view.block) || !written.some((block) => mayShare(block, view.block))
        ? view
        : builder.copyOf(view);
    builder.emit(written.length > 0 ? replaceViews(op, protect) : op);
  }

  prepare(): never {
    throw new UnsupportedError("Only tensor functions can be traced");
  }

  dispose(): void {}
}
