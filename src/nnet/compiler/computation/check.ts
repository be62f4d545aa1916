/**
 * Checks a computation in two parts: each command by itself (check-command.ts), and then their order, by running them
 * without numbers.
 */

import { ComputationError } from "../../../base/errors.js";
import type { Access } from "../../../ops/definition.js";
import { CommandChecker, demand, demandMatrix, Fault } from "./check-command.js";
import {
  type BackpropCommand,
  type Command,
  type Computation,
  isMode,
  type PropagateCommand,
  type Submatrix,
  TEST_MODE,
  wholeMatrix,
} from "./computation.js";
import { forEachOperand, isWhole } from "./operands.js";
import { formatCommand } from "./print.js";
import { TableIds } from "./table-pool.js";
import { Variables } from "./variables.js";

/** A loop is followed until an iteration starts in the same state as an earlier one. Real loops do so by the third. */
export const MAX_LOOP_ITERATIONS = 100;

/**
 * Throws a `ComputationError` that names the first matrix or command to break a rule of the machine.
 * A computation that passes is safe to analyse, optimise, expand and run, whoever made it.
 */
export function checkComputation(computation: Computation): void {
  if (!Array.isArray(computation?.matrices) || !Array.isArray(computation.commands)) {
    throw new ComputationError("A computation must have arrays of matrices and of commands");
  }
  const { matrices, commands, mode = TEST_MODE }: Computation = computation;
  if (!isMode(mode)) {
    throw new ComputationError('A mode must set batchNorm and dropout to "test" or "train"');
  }
  const checker = new CommandChecker(matrices, mode);
  checkEach(matrices, demandMatrix, (m) => `Matrix ${m}`);
  checkEach(
    commands,
    (command) => checker.check(command),
    (c) => `Command ${c}`,
  );

  const describe = (c: number) => `Command ${c} (${formatCommand(commands[c], matrices)})`;
  const label = findLoop(commands, describe);
  const machine = new AbstractMachine(computation);
  const execute = (command: Command) => machine.execute(command);
  checkEach(commands.slice(0, label), execute, describe);
  if (label === commands.length) return;
  const body = commands.slice(label);
  const states = new Set<string>();
  for (let iteration = 1; !states.has(machine.state); iteration++) {
    if (iteration > MAX_LOOP_ITERATIONS) {
      throw new ComputationError(
        `What the loop allocates and defines does not repeat in ${MAX_LOOP_ITERATIONS} iterations`,
      );
    }
    states.add(machine.state);
    checkEach(body, execute, (c) => `${describe(label + c)}, in iteration ${iteration} of the loop`);
  }
}

function checkEach<Item>(items: readonly Item[], check: (item: Item) => void, describe: (i: number) => string): void {
  let i = 0;
  try {
    for (; i < items.length; i++) check(items[i]);
  } catch (error) {
    throw error instanceof Fault ? new ComputationError(`${describe(i)}: ${error.message}`) : error;
  }
}

/** The position of the label that the goto jumps to, or the number of commands if there is no goto. */
function findLoop(commands: readonly Command[], describe: (c: number) => string): number {
  const labels = new Map<string, number>();
  for (const [c, command] of commands.entries()) {
    if (command.kind !== "label" && command.kind !== "goto") continue;
    const label = labels.get(command.label);
    const refuse = (complaint: string) => new ComputationError(`${describe(c)}: ${complaint}`);
    if (command.kind === "label") {
      if (label !== undefined) throw refuse(`command ${label} is the same label`);
      labels.set(command.label, c);
      continue;
    }
    if (c !== commands.length - 1) throw refuse("a goto must be the last command");
    if (label === undefined) throw refuse("there is no such label");
    if (!commands.slice(label).some(({ kind }) => kind === "acceptInput")) {
      throw refuse("the loop accepts no input, so it would never stop");
    }
    return label;
  }
  return commands.length;
}

/** "provided" is allocated, but need not be deallocated before it is allocated again. */
type MatrixState = "unallocated" | "allocated" | "provided" | "compressed";

/** Runs commands without numbers, tracking only what is allocated, what is defined and which memos exist. */
class AbstractMachine {
  readonly #computation: Computation;
  readonly #variables: Variables;
  readonly #matrices: MatrixState[];
  /** For each variable, 1 if it has been written. */
  readonly #defined: Uint8Array;
  readonly #memos = new Map<number, PropagateCommand>();
  readonly #tables = new TableIds();

  constructor(computation: Computation) {
    this.#computation = computation;
    this.#variables = new Variables(computation);
    this.#matrices = computation.matrices.map(() => "unallocated");
    this.#defined = new Uint8Array(this.#variables.count);
  }

  /** Everything that can differ between two visits to a label, as a string to compare. */
  get state(): string {
    return `${this.#matrices} ${this.#defined.join("")}`;
  }

  execute(command: Command): void {
    const states = this.#matrices;
    switch (command.kind) {
      case "allocate":
        this.#change(command.matrix, ["unallocated", "provided"], "allocated");
        break;
      case "deallocate":
        this.#change(command.matrix, ["allocated", "provided", "compressed"], "unallocated");
        break;
      case "compress":
        this.#change(command.matrix, ["allocated", "provided"], "compressed");
        break;
      case "decompress":
        this.#change(command.matrix, ["compressed"], "allocated");
        break;
      case "swap":
        this.#swap(command.matrix, command.other);
        break;
      case "acceptInput":
        if (states[command.target.matrix] === "unallocated" && isWhole(this.#computation.matrices, command.target)) {
          states[command.target.matrix] = "allocated";
        }
        break;
      case "propagate":
        if (command.memo === undefined) break;
        demand(!this.#memos.has(command.memo), `memo ${command.memo} is still in use`);
        this.#memos.set(command.memo, command);
        break;
      case "backprop":
      case "backpropNoModelUpdate":
        if (command.memo !== undefined) this.#takeMemo(command.memo, command);
        break;
      case "label":
        this.#memos.clear();
    }
    if (command.kind === "allocate" || command.kind === "deallocate") {
      for (const variable of this.#variablesOf(command.matrix)) this.#defined[variable] = 0;
    }
    forEachOperand(command, this.#access);
    if (command.kind === "provideOutput") states[command.source.matrix] = "provided";
  }

  readonly #access = (operand: Submatrix, access: Access): void => {
    const state = this.#matrices[operand.matrix];
    if (state === "unallocated" || state === "compressed") throw new Fault(`m${operand.matrix} is ${state}`);
    for (const variable of this.#variables.of(operand)) {
      if (access === "write") this.#defined[variable] = 1;
      if (this.#defined[variable]) continue;
      const { matrix, rowOffset, rows, colOffset, cols } = this.#variables.submatrix(variable);
      throw new Fault(`m${matrix}[${rowOffset}:${rowOffset + rows}, ${colOffset}:${colOffset + cols}] is undefined`);
    }
  };

  #change(matrix: number, from: readonly MatrixState[], to: MatrixState): void {
    const state = this.#matrices[matrix];
    if (!from.includes(state)) throw new Fault(`m${matrix} is ${state === "provided" ? "allocated" : state}`);
    this.#matrices[matrix] = to;
  }

  #swap(a: number, b: number): void {
    const [states, defined] = [this.#matrices, this.#defined];
    for (const matrix of [a, b]) demand(states[matrix] !== "compressed", `m${matrix} is compressed`);
    [states[a], states[b]] = [states[b], states[a]];
    const others = this.#variablesOf(b);
    this.#variablesOf(a).forEach((variable, i) => {
      [defined[variable], defined[others[i]]] = [defined[others[i]], defined[variable]];
    });
  }

  #takeMemo(memo: number, { component, rows }: BackpropCommand): void {
    const propagate = this.#memos.get(memo);
    demand(propagate, `no propagate since the last label has left memo ${memo}`);
    demand(propagate.component === component, `memo ${memo} is from another component`);
    const [ours, theirs] = [rows, propagate.rows].map(({ indexes: { n, t, x }, links }) =>
      [n, t, x, links?.starts, links?.rows, links?.slots].map((table) => table && this.#tables.of(table)).join(),
    );
    demand(ours === theirs, `memo ${memo} is for other rows`);
    this.#memos.delete(memo);
  }

  #variablesOf(matrix: number): number[] {
    return this.#variables.of(wholeMatrix(this.#computation.matrices, matrix));
  }
}
