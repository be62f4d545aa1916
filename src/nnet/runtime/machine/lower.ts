/**
 * Lowers a computation to a plan's instructions: primitive ops, and a port for each input and output. Allocation and
 * swapping emit nothing. They only decide which block a matrix stands for, and the plan later gives each block its
 * place in the arena.
 */

import type { Instruction, Port } from "../../../backend/plan.js";
import { ComputationError } from "../../../base/errors.js";
import { ScratchBlock } from "../../../ops/builder.js";
import { fuseEpilogues } from "../../../ops/plan/fuse-epilogues.js";
import { type Block, bytesFor, denseView, type View } from "../../../ops/view.js";
import {
  type BackpropCommand,
  type Command,
  type Computation,
  type PropagateCommand,
  type Submatrix,
  TEST_MODE,
} from "../../compiler/computation/computation.js";
import { ComponentEmitter } from "../../compiler/computation/emitter.js";
import type { Memo } from "../../components/core/component.js";
import { addRowRanges, gatherRows, scatterRows, transferBlock } from "./lower-rows.js";

/** The port for the rows of a node, or for their derivative. */
export interface NodePort extends Port {
  readonly node: string;
  readonly derivative: boolean;
}

export type Lowered = readonly Instruction<NodePort>[];

const ADDITIONS = new Set<Command["kind"]>(["matrixAdd", "addRows", "addRowsMulti", "addToRowsMulti"]);

/** A matrix of the computation, as opposed to scratch that lowering adds. */
export class MatrixBlock extends ScratchBlock {
  constructor(
    bytes: number,
    readonly matrix: number,
  ) {
    super(bytes);
  }
}

export function lowerComputation(computation: Computation): Lowered {
  return new Lowering(computation).run();
}

class Lowering {
  readonly #computation: Computation;
  readonly #ops = new ComponentEmitter();
  readonly #instructions: Instruction<NodePort>[] = [];
  readonly #memos = new Map<number | undefined, Memo>();
  /** The block of each allocated matrix. */
  readonly #blocks = new Map<number, Block>();
  /** The blocks as they were at the goto's label. Each iteration of the loop must end with the matrices in those again. */
  #blocksAtLabel = new Map<number, Block>();
  readonly #loopLabel: string | undefined;

  constructor(computation: Computation) {
    this.#computation = computation;
    const last = computation.commands.at(-1);
    this.#loopLabel = last?.kind === "goto" ? last.label : undefined;
  }

  run(): Lowered {
    for (const command of this.#computation.commands) this.#lower(command);
    this.#flushOps();
    return this.#instructions;
  }

  #lower(command: Command): void {
    const ops = this.#ops;
    const view = (submatrix: Submatrix) => this.#view(submatrix);
    const transfer = { alpha: "alpha" in command ? command.alpha : 1, adds: ADDITIONS.has(command.kind) };
    switch (command.kind) {
      case "allocate":
        this.#allocate(command.matrix);
        break;
      case "deallocate":
        this.#blocks.delete(command.matrix);
        break;
      case "swap":
        this.#swap(command.matrix, command.other);
        break;
      case "setConstant":
        ops.map("copy", view(command.target), command.value);
        break;
      case "propagate":
        this.#propagate(command);
        break;
      case "backprop":
      case "backpropNoModelUpdate":
        this.#backprop(command);
        break;
      case "matrixCopy":
      case "matrixAdd":
        transferBlock(ops, view(command.target), view(command.source), transfer);
        break;
      case "copyRows":
      case "addRows":
        gatherRows(ops, view(command.target), [view(command.source)], { rows: command.indexes }, transfer);
        break;
      case "copyRowsMulti":
      case "addRowsMulti":
        gatherRows(ops, view(command.target), command.sources.submatrices.map(view), command.sources, transfer);
        break;
      case "copyToRowsMulti":
      case "addToRowsMulti":
        scatterRows(ops, command.targets.submatrices.map(view), view(command.source), command.targets, transfer);
        break;
      case "addRowRanges":
        addRowRanges(ops, view(command.target), view(command.source), command.ranges, command.alpha);
        break;
      case "acceptInput":
        if (!this.#blocks.has(command.target.matrix)) this.#allocate(command.target.matrix);
        this.#add({ kind: "accept", node: command.node, derivative: command.derivative, view: view(command.target) });
        break;
      case "provideOutput":
        this.#add({ kind: "provide", node: command.node, derivative: command.derivative, view: view(command.source) });
        break;
      case "label":
        if (command.label !== this.#loopLabel) break;
        this.#blocksAtLabel = new Map(this.#blocks);
        this.#add({ kind: "loop", live: [...this.#blocks.values()] });
        break;
      case "goto":
        this.#closeLoop();
        break;
      case "compress":
      case "decompress":
      case "noOperation":
      case "noOperationPermanent":
      case "noOperationMarker":
        break;
    }
  }

  #allocate(matrix: number): void {
    const { rows, cols } = this.#computation.matrices[matrix];
    this.#blocks.set(matrix, new MatrixBlock(bytesFor([rows, cols], "float32"), matrix));
  }

  #swap(a: number, b: number): void {
    const exchanged = [
      [a, this.#blocks.get(b)],
      [b, this.#blocks.get(a)],
    ] as const;
    for (const [matrix, block] of exchanged) {
      if (block) this.#blocks.set(matrix, block);
      else this.#blocks.delete(matrix);
    }
  }

  #view({ matrix, rowOffset, rows, colOffset, cols }: Submatrix): View {
    const block = this.#blocks.get(matrix);
    if (!block) throw new ComputationError(`Matrix ${matrix} is used while it is not allocated`);
    const stride = this.#computation.matrices[matrix].cols;
    return {
      block,
      dtype: "float32",
      offset: rowOffset * stride + colOffset,
      shape: [rows, cols],
      strides: [stride, 1],
    };
  }

  /** An operand that a command leaves out has a shape but no memory, so an op that used it would be refused. */
  #operand(submatrix: Submatrix | undefined, rows: number, cols: number): View {
    return submatrix ? this.#view(submatrix) : denseView({ bytes: 0 }, [rows, cols]);
  }

  #propagate({ component, rows, input, output, memo }: PropagateCommand): void {
    const kept = component.forward({
      ops: this.#ops,
      mode: this.#computation.mode ?? TEST_MODE,
      rows,
      input: this.#operand(input, 0, component.inputDim),
      output: this.#view(output),
    });
    if (kept && memo !== undefined) this.#memos.set(memo, kept);
  }

  #backprop({ kind, component, rows, input, output, outputDeriv, inputDeriv, memo }: BackpropCommand): void {
    component.backward({
      ops: this.#ops,
      mode: this.#computation.mode ?? TEST_MODE,
      rows,
      input: this.#operand(input, inputDeriv?.rows ?? (rows.links ? 0 : outputDeriv.rows), component.inputDim),
      output: this.#operand(output, outputDeriv.rows, component.outputDim),
      outputDeriv: this.#view(outputDeriv),
      inputDeriv: inputDeriv && this.#view(inputDeriv),
      memo: this.#memos.get(memo) ?? {},
      update: kind === "backprop",
    });
  }

  /** Moves each matrix that outlives the loop back to the block that it had at the label. */
  #closeLoop(): void {
    const ops = this.#ops;
    const flat = (block: Block) => denseView(block, [block.bytes / Float32Array.BYTES_PER_ELEMENT]);
    // Through scratch, since two matrices may have changed places.
    const moves = [...this.#blocksAtLabel].flatMap(([matrix, home]) => {
      const current = this.#blocks.get(matrix);
      return current && current !== home
        ? { home, saved: ops.map("copy", ops.scratch(flat(home).shape), flat(current)) }
        : [];
    });
    for (const { home, saved } of moves) ops.map("copy", flat(home), saved);
    this.#add({ kind: "loop", live: [...this.#blocksAtLabel.values()] });
  }

  #add(instruction: Instruction<NodePort>): void {
    this.#flushOps();
    this.#instructions.push(instruction);
  }

  /** Ops are fused only between two ports, since the caller sees the values at a port. */
  #flushOps(): void {
    for (const op of fuseEpilogues(this.#ops.program.splice(0))) this.#instructions.push(op);
  }
}
