import type { Access } from "../../../ops/definition.js";
import { AccessLists, type CommandAccess } from "./access-lists.js";
import { type Computation, type Submatrix, wholeMatrix } from "./computation.js";
import { Lifetimes } from "./lifetimes.js";
import { forEachOperand, isWhole, isZeroing } from "./operands.js";
import { checkIndex, Variables } from "./variables.js";

/**
 * Which commands read and write each part of each matrix. Commands are known by their position in the
 * list, and a goto is not followed. Allocation, deallocation and swaps are not accesses. Memos and
 * gradients are not tracked. The computation must be one that `checkComputation` accepts.
 */
export class ComputationAnalysis {
  readonly #computation: Computation;
  /** The number of commands, which also stands for "no such command" ahead. */
  readonly #end: number;
  readonly #lifetimes: Lifetimes;
  // Most passes ask about variables only or matrices only, so each is worked out when first needed.
  #variables?: Variables;
  #variableLists?: AccessLists;
  #matrixLists?: AccessLists;

  /** The lists of accesses are made when they are first asked for. */
  constructor(computation: Computation) {
    this.#computation = computation;
    this.#end = computation.commands.length;
    this.#lifetimes = new Lifetimes(computation);
  }

  /** The pieces into which the submatrices cut the matrices. */
  get variables(): Variables {
    this.#variables ??= new Variables(this.#computation);
    return this.#variables;
  }

  /** The commands that access a variable, in order. */
  variableAccesses(variable: number): CommandAccess[] {
    return this.#byVariable.list(checkIndex(variable, this.variables.count, "variable"));
  }

  /** The commands that access any part of a matrix, in order. */
  matrixAccesses(matrix: number): CommandAccess[] {
    return this.#byMatrix.list(this.#checkMatrix(matrix));
  }

  /** The first command that accesses any part of `submatrix`, or the number of commands. */
  firstAccess(submatrix: Submatrix): number {
    return this.#earliest(submatrix, this.#byVariable.first);
  }

  /** As `firstAccess`, but setting zeros does not count. */
  firstNontrivialAccess(submatrix: Submatrix): number {
    return this.#earliest(submatrix, this.#byVariable.firstNontrivial);
  }

  /** The last command that accesses any part of `submatrix`, or −1. */
  lastAccess(submatrix: Submatrix): number {
    return this.#latest(submatrix, this.#byVariable.last);
  }

  /**
   * The last command that writes any part of `submatrix`, or −1. As in Kaldi, it is the number of commands
   * if the matrix is an output.
   */
  lastWriteAccess(submatrix: Submatrix): number {
    const last = this.#latest(submatrix, this.#byVariable.lastWrite);
    return this.#lifetimes.isProvided(submatrix.matrix) ? this.#end : last;
  }

  /**
   * The first command after `command` that writes any part of `submatrix`; or else the one that deallocates
   * its matrix or swaps it away; or else the number of commands.
   */
  dataInvalidatedCommand(command: number, submatrix: Submatrix): number {
    const write = this.nextWrite(checkIndex(command, this.#end, "command"), submatrix);
    return Math.min(write, this.#lifetimes.release(submatrix.matrix, command) ?? this.#end);
  }

  /** The first command that accesses any part of `matrix` other than to set zeros, or the number of commands. */
  firstNontrivialMatrixAccess(matrix: number): number {
    return this.#byMatrix.firstNontrivial[this.#checkMatrix(matrix)];
  }

  /** The last command that accesses any part of `matrix`, or −1. */
  lastMatrixAccess(matrix: number): number {
    return this.#byMatrix.last[this.#checkMatrix(matrix)];
  }

  /** @internal The first command after `command` that writes any part of `submatrix`, or the number of commands. */
  nextWrite(command: number, submatrix: Submatrix): number {
    const lists = this.#byVariable;
    return this.variables.of(submatrix).reduce((next, v) => Math.min(next, lists.writeAfter(v, command)), this.#end);
  }

  /** @internal Whether what `variable` holds after `command` is read before it is replaced. */
  isLiveAfter(command: number, variable: number): boolean {
    return (this.#byVariable.accessAfter(variable, command) ?? "write") !== "write";
  }

  /** @internal See `Lifetimes.hasOneLifetime`. */
  hasOneLifetime(matrix: number): boolean {
    return this.#lifetimes.hasOneLifetime(matrix);
  }

  get #byVariable(): AccessLists {
    this.#variableLists ??= this.#listAccesses(this.variables.count, (lists, c, operand, access, zeroing) => {
      const variables = this.variables.of(operand);
      for (let i = 0; i < variables.length; i++) lists.record(variables[i], c, access, zeroing);
    });
    return this.#variableLists;
  }

  get #byMatrix(): AccessLists {
    const { matrices } = this.#computation;
    this.#matrixLists ??= this.#listAccesses(matrices.length, (lists, c, operand, access, zeroing) => {
      lists.record(operand.matrix, c, access === "write" && !isWhole(matrices, operand) ? "update" : access, zeroing);
    });
    return this.#matrixLists;
  }

  #listAccesses(
    subjects: number,
    record: (lists: AccessLists, command: number, operand: Submatrix, access: Access, zeroing: boolean) => void,
  ): AccessLists {
    const { matrices, commands } = this.#computation;
    const lists = new AccessLists(subjects, commands.length);
    let c = 0;
    const visit = (operand: Submatrix, access: Access) => record(lists, c, operand, access, isZeroing(commands[c]));
    for (; c < commands.length; c++) {
      const command = commands[c];
      if (command.kind !== "compress" && command.kind !== "decompress") forEachOperand(command, visit);
      else visit(wholeMatrix(matrices, command.matrix), "update");
    }
    return lists;
  }

  #earliest(submatrix: Submatrix, commands: Int32Array): number {
    return this.variables.of(submatrix).reduce((first, v) => Math.min(first, commands[v]), this.#end);
  }

  #latest(submatrix: Submatrix, commands: Int32Array): number {
    return this.variables.of(submatrix).reduce((last, v) => Math.max(last, commands[v]), -1);
  }

  #checkMatrix(matrix: number): number {
    return checkIndex(matrix, this.#computation.matrices.length, "matrix");
  }
}
