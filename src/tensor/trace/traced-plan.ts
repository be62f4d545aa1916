/** A trace as a plan. Inputs and results are slots, so ops read and write the caller's tensors where they lie. */

import { type Instruction, Plan, type PlanMemory, type Port } from "../../backend/plan.js";
import { sameNumbers } from "../../base/layout.js";
import { ScratchBlock } from "../../ops/builder.js";
import type { Op, Program } from "../../ops/op.js";
import { forEachView, replaceViews } from "../../ops/operands.js";
import { optimize, renameOverwritten } from "../../ops/plan/optimize.js";
import { bindSlot, mayShare, SlotBlock } from "../../ops/plan/slot.js";
import { type Block, denseView, type View } from "../../ops/view.js";
import type { Device, Storage } from "../memory/device.js";
import type { Resource } from "../memory/resource.js";
import { REF, StorageRef } from "../memory/storage-ref.js";
import { readNow } from "../methods/transfer.js";
import { CheckedBlock, type Input } from "./recorder.js";
import type { Result, Trace } from "./trace.js";
import { wrapLike } from "./tree.js";

/** Whether they differ only in their block and offset. */
export function laidOutAlike(a: View, b: View): boolean {
  if (a.dtype !== b.dtype) return false;
  return (
    (a.shape === b.shape && a.strides === b.strides) ||
    (sameNumbers(a.shape, b.shape) && sameNumbers(a.strides, b.strides))
  );
}

interface CheckPort extends Port {
  readonly check: CheckedBlock["check"];
}

function withPort(op: Op): Instruction<CheckPort>[] {
  const { block } = op.out;
  if (!(block instanceof CheckedBlock)) return [op];
  const out = { ...op.out, block: new ScratchBlock(block.bytes) };
  return [
    { ...op, out },
    { kind: "provide", view: out, check: block.check },
  ];
}

/** The binding of an input that is yet to be made. */
const NOTHING = denseView({ bytes: 0 }, []);

export class TracedPlan {
  readonly #device: Device;
  readonly #inputs: readonly Input[];
  /** The memory that each run allocates for its results. Their slots follow those of the inputs. */
  readonly #outputs: readonly SlotBlock[];
  /** `first` is where the same tensor was first returned. */
  readonly #results: readonly (Result & { readonly first: number })[];
  readonly #build: Trace["build"];
  readonly #written = new Set<number>();
  /** Inside another trace it stays a program, whose ops join that trace as they are. */
  readonly #plan: Plan<CheckPort> | Program;

  constructor(device: Device, memory: PlanMemory, { program, inputs, results, build }: Trace) {
    const outputs = new Map<Block, SlotBlock>();
    this.#results = results.map((result) => {
      const { view } = result;
      if (view.block instanceof ScratchBlock && !outputs.has(view.block)) {
        outputs.set(view.block, new SlotBlock(view.block.bytes, inputs.length + outputs.size));
      }
      const first = results.findIndex(({ like }) => like === result.like);
      return { ...result, view: { ...view, block: outputs.get(view.block) ?? view.block }, first };
    });
    for (const op of program) {
      forEachView(op, ({ block }, access) => {
        if (access !== "read" && block instanceof SlotBlock) this.#written.add(block.index);
      });
    }
    this.#device = device;
    this.#inputs = inputs;
    this.#outputs = [...outputs.values()];
    this.#build = build;
    this.#plan = device.recording
      ? renameOverwritten(program, outputs)
      : new Plan(memory, optimize(program, outputs).flatMap(withPort));
  }

  /** The bindings of the inputs, given those of the arguments. Undefined if the trace does not hold for them. */
  bind(args: readonly View[]): View[] | undefined {
    const inputs = this.#inputs;
    const bindings = args.slice();
    for (let i = args.length; i < inputs.length; i++) {
      const { view, captured } = inputs[i];
      const bound = captured ? captured.layout : NOTHING;
      if (captured && (captured.disposed || !laidOutAlike(bound, view))) return undefined;
      bindings.push(bound);
    }
    return this.#written.size === 0 || this.#allowsSharing(bindings) ? bindings : undefined;
  }

  /** Whether each input that is written shares its block only with those that it was traced to share it with. */
  #allowsSharing(bindings: readonly View[]): boolean {
    const inputs = this.#inputs;
    const writers = new Map<Block, number>();
    for (const index of this.#written) writers.set(bindings[index].block, index);
    for (let i = 0; i < bindings.length; i++) {
      const writer = writers.get(bindings[i].block);
      if (writer !== undefined && !mayShare(inputs[writer].view.block, inputs[i].view.block)) return false;
    }
    return true;
  }

  run(args: readonly Resource[], bindings: View[]): unknown {
    const device = this.#device;
    const inputs = this.#inputs;
    try {
      for (let i = args.length; i < inputs.length; i++) {
        const { make } = inputs[i];
        if (make) bindings[i] = device.unrepeatable(make);
      }
      const { dtype, offset, shape, strides } = NOTHING;
      for (const { bytes } of this.#outputs) {
        bindings.push({ block: device.allocateBlock(bytes), dtype, offset, shape, strides });
      }
      if (this.#plan instanceof Plan) this.#plan.run(this.#serve, 0, undefined, bindings);
      else for (const op of this.#plan) device.backend.run(replaceViews(op, (view) => bindSlot(view, bindings)));
    } catch (error) {
      for (const { block } of bindings.slice(inputs.length)) device.backend.free(block);
      throw error;
    } finally {
      for (let i = args.length; i < inputs.length; i++) {
        if (inputs[i].make && bindings[i] !== NOTHING) device.backend.free(bindings[i].block);
      }
    }
    return this.#build(this.#wrapResults(args, bindings));
  }

  readonly #serve = ({ check }: CheckPort, view: View) => check(readNow(this.#device, "A compiled function", view));

  #wrapResults(args: readonly Resource[], bindings: readonly View[]): Resource[] {
    const device = this.#device;
    const storages: Storage[] = [];
    for (let i = this.#inputs.length; i < bindings.length; i++) storages.push(device.track(bindings[i].block));
    const tensors: Resource[] = [];
    for (const { view, like, owns, input, first } of this.#results) {
      if (first < tensors.length) tensors.push(tensors[first]);
      else if (input >= 0) tensors.push(input < args.length ? args[input] : like);
      else {
        const { index } = view.block as SlotBlock;
        const bound = bindSlot(view, bindings);
        const ref =
          index < this.#inputs.length
            ? (this.#inputs[index].captured ?? args[index][REF]).derive(bound)
            : new StorageRef(device, storages[index - this.#inputs.length], bound, owns, like[REF].kind);
        tensors.push(wrapLike(like, ref));
      }
    }
    return tensors;
  }

  dispose(): void {
    if (this.#plan instanceof Plan) this.#plan.dispose();
  }
}
