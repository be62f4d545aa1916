import { ArgumentError } from "../base/errors.js";
import type { Access } from "../ops/table.js";
import { AccessList, type CommandAccess } from "./access-list.js";
import { forEachOperand, isWhole, isZeroing } from "./accesses.js";
import { type Command, type Computation, type Submatrix, wholeMatrix } from "./computation.js";
import { countUpTo, Variables } from "./variables.js";

/** What happens to one matrix. */
interface MatrixHistory {
  readonly accesses: AccessList;
  /** The deallocations and swaps that take its contents away. */
  readonly releases: number[];
  allocations: number;
  /** As of the last command seen. */
  allocated: boolean;
  provided: boolean;
  /** Whether it is swapped or compressed. */
  pinned: boolean;
}

/**
 * Which commands read and write each part of each matrix. Commands are known by their position in the
 * list, and a goto is not followed. Allocation, deallocation and swaps are not accesses. Memos and
 * gradients are not tracked. The computation must be one that `checkComputation` accepts.
 */
export class ComputationAnalysis {
  /** The pieces into which the submatrices cut the matrices. */
  readonly variables: Variables;
  readonly #computation: Computation;
  readonly #accessLists: AccessList[] = [];
  readonly #histories: MatrixHistory[];
  readonly #loops: boolean;
  /** The number of commands, which also stands for "no such command" ahead. */
  readonly #end: number;

  constructor(computation: Computation) {
    const { matrices, commands } = computation;
    this.#computation = computation;
    this.#end = commands.length;
    this.#loops = commands.at(-1)?.kind === "goto";
    this.variables = new Variables(computation);
    for (let v = 0; v < this.variables.count; v++) this.#accessLists.push(new AccessList());
    this.#histories = matrices.map(() => ({
      accesses: new AccessList(),
      releases: [],
      allocations: 0,
      allocated: false,
      provided: false,
      pinned: false,
    }));

    let c = 0;
    const record = (operand: Submatrix, access: Access) => {
      const zeroing = isZeroing(commands[c]);
      for (const variable of this.variables.of(operand)) this.#accessLists[variable].record(c, access, zeroing);
      const partial = access === "write" && !isWhole(matrices, operand);
      this.#histories[operand.matrix].accesses.record(c, partial ? "update" : access, zeroing);
    };
    for (; c < commands.length; c++) {
      const command = commands[c];
      this.#recordLifetime(command, c);
      if (command.kind !== "compress" && command.kind !== "decompress") forEachOperand(command, record);
      else record(wholeMatrix(matrices, command.matrix), "update");
    }
  }

  /** The commands that access a variable, in order. */
  variableAccesses(variable: number): CommandAccess[] {
    return entry(this.#accessLists, variable, "variable").toList();
  }

  /** The commands that access any part of a matrix, in order. */
  matrixAccesses(matrix: number): CommandAccess[] {
    return this.#history(matrix).accesses.toList();
  }

  /** The first command that accesses any part of `submatrix`, or the number of commands. */
  firstAccess(submatrix: Submatrix): number {
    let first = this.#end;
    for (const v of this.#variablesOf(submatrix)) first = Math.min(first, this.#accessLists[v].first);
    return first;
  }

  /** As `firstAccess`, but setting zeros does not count. */
  firstNontrivialAccess(submatrix: Submatrix): number {
    let first = this.#end;
    for (const v of this.#variablesOf(submatrix)) first = Math.min(first, this.#accessLists[v].firstNontrivial);
    return first;
  }

  /** The last command that accesses any part of `submatrix`, or −1. */
  lastAccess(submatrix: Submatrix): number {
    let last = -1;
    for (const v of this.#variablesOf(submatrix)) last = Math.max(last, this.#accessLists[v].last);
    return last;
  }

  /**
   * The last command that writes any part of `submatrix`, or −1. As in Kaldi, it is the number of commands
   * if the matrix is an output.
   */
  lastWriteAccess(submatrix: Submatrix): number {
    let last = this.#history(submatrix.matrix).provided ? this.#end : -1;
    for (const v of this.#variablesOf(submatrix)) last = Math.max(last, this.#accessLists[v].lastWrite);
    return last;
  }

  /**
   * The first command after `command` that writes any part of `submatrix`; or else the one that deallocates
   * its matrix or swaps it away; or else the number of commands.
   */
  dataInvalidatedCommand(command: number, submatrix: Submatrix): number {
    entry(this.#computation.commands, command, "command");
    const { releases, allocated } = this.#history(submatrix.matrix);
    const release = releases.at(countUpTo(releases, command)) ?? (allocated ? undefined : releases.at(-1));
    return Math.min(this.nextWrite(command, submatrix), release ?? this.#end);
  }

  /** The first command that accesses any part of `matrix` other than to set zeros, or the number of commands. */
  firstNontrivialMatrixAccess(matrix: number): number {
    return Math.min(this.#history(matrix).accesses.firstNontrivial, this.#end);
  }

  /** The last command that accesses any part of `matrix`, or −1. */
  lastMatrixAccess(matrix: number): number {
    return this.#history(matrix).accesses.last;
  }

  /** @internal The first command after `command` that writes any part of `submatrix`, or the number of commands. */
  nextWrite(command: number, submatrix: Submatrix): number {
    let next = this.#end;
    for (const v of this.#variablesOf(submatrix)) next = Math.min(next, this.#accessLists[v].writeAfter(command));
    return next;
  }

  /** @internal Whether what `variable` holds after `command` is read before it is replaced. */
  isLiveAfter(command: number, variable: number): boolean {
    return (this.#accessLists[variable].accessAfter(command) ?? "write") !== "write";
  }

  /**
   * @internal Whether the list of accesses is the matrix's whole story, so that a pass may act on it: it has
   * one life, outside any loop, and is never swapped or compressed.
   */
  isPlain(matrix: number): boolean {
    const { allocations, pinned } = this.#histories[matrix];
    return allocations === 1 && !pinned && !this.#loops;
  }

  #recordLifetime(command: Command, c: number): void {
    switch (command.kind) {
      case "allocate":
        this.#histories[command.matrix].allocations++;
        this.#histories[command.matrix].allocated = true;
        break;
      case "acceptInput": {
        const history = this.#histories[command.target.matrix];
        if (!history.allocated) history.allocations++;
        history.allocated = true;
        break;
      }
      case "deallocate":
        this.#histories[command.matrix].releases.push(c);
        this.#histories[command.matrix].allocated = false;
        break;
      case "swap": {
        const [a, b] = [this.#histories[command.matrix], this.#histories[command.other]];
        for (const history of [a, b]) {
          history.pinned = true;
          if (history.allocated) history.releases.push(c);
        }
        [a.allocated, b.allocated] = [b.allocated, a.allocated];
        break;
      }
      case "compress":
        this.#histories[command.matrix].pinned = true;
        break;
      case "provideOutput":
        this.#histories[command.source.matrix].provided = true;
    }
  }

  #history(matrix: number): MatrixHistory {
    return entry(this.#histories, matrix, "matrix");
  }

  #variablesOf(submatrix: Submatrix): number[] {
    const { matrix, rowOffset, rows, colOffset, cols } = submatrix;
    const whole = entry(this.#computation.matrices, matrix, "matrix");
    if (Math.min(rowOffset, rows, colOffset, cols, whole.rows - rowOffset - rows, whole.cols - colOffset - cols) >= 0) {
      return this.variables.of(submatrix);
    }
    throw new ArgumentError(
      `${rows}×${cols} at (${rowOffset}, ${colOffset}) is not within matrix ${matrix}, which is ${whole.rows}×${whole.cols}`,
    );
  }
}

function entry<Item>(items: readonly Item[], index: number, name: string): Item {
  const item = items[index];
  if (item === undefined) throw new ArgumentError(`There is no ${name} ${index}; the computation has ${items.length}`);
  return item;
}
