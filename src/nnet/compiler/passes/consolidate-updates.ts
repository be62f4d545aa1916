/**
 * A recurrent weight gets a backprop for each frame, and each reads and writes its whole gradient for the
 * sake of a few rows. This pass copies what those backprops read into tall matrices and updates the model
 * once, with one large product. Variable merging then removes most of the copies.
 */

import { concatenateIndexes } from "../../base/indexes.js";
import type { Component, Mode } from "../../components/core/component.js";
import {
  type BackpropCommand,
  type Command,
  type Computation,
  type MatrixInfo,
  rowRange,
  type Submatrix,
  TEST_MODE,
  wholeMatrix,
} from "../computation/computation.js";
import { isExchange } from "../computation/operands.js";
import { traitsOf } from "../computation/traits.js";

/** Fewer backprops than this come from a shared feed-forward layer, whose products are large already. */
const MIN_BACKPROPS = 3;

/** A backprop, and the commands that are to stand in its place. */
interface Member {
  readonly command: BackpropCommand;
  readonly replacement: Command[];
}

export function consolidateUpdates(computation: Computation): Computation {
  if (computation.commands.at(-1)?.kind === "goto") return computation;
  const matrices = [...computation.matrices];
  const groups = new Map<Component, Member[]>();
  const replacements = new Map<number, Command[]>();
  const closeGroups = () => {
    for (const members of groups.values()) consolidate(members, matrices, computation.mode ?? TEST_MODE);
    groups.clear();
  };
  computation.commands.forEach((command, c) => {
    // The caller may read the gradients at any input or output, so no update is delayed past one.
    if (isExchange(command)) closeGroups();
    if (command.kind !== "backprop" || !paysToConsolidate(command)) return;
    const members = groups.get(command.component) ?? [];
    groups.set(command.component, members);
    members.push({ command, replacement: [] });
    replacements.set(c, members[members.length - 1].replacement);
  });
  closeGroups();
  if (matrices.length === computation.matrices.length) return computation;
  return {
    ...computation,
    matrices,
    commands: computation.commands.flatMap((command, c) => replacements.get(c) ?? command),
  };
}

/** The rows must be independent, and the gradient a full weight matrix: a smaller one costs less than the copies. */
function paysToConsolidate({ component, rows, memo }: BackpropCommand): boolean {
  if (memo !== undefined || rows.links) return false;
  const product = component.inputDim * component.outputDim;
  return Object.values(component.parameters ?? {}).some((values) => "data" in values && values.data.length >= product);
}

/** Fills in the members' replacements, and appends the tall matrices to `matrices`. */
function consolidate(members: readonly Member[], matrices: MatrixInfo[], mode: Mode): void {
  if (members.length < MIN_BACKPROPS) {
    for (const { command, replacement } of members) replacement.push(command);
    return;
  }
  const { component } = members[0].command;
  const indexes = concatenateIndexes(members.map(({ command }) => command.rows.indexes));
  const firstTall = matrices.length;
  const stack = (operand: "input" | "output" | "outputDeriv"): Submatrix | undefined => {
    const sources = members.flatMap(({ command }) => command[operand] ?? []);
    if (sources.length < members.length) return undefined;
    const label = { name: `${component.name}.${operand}`, derivative: operand === "outputDeriv", indexes };
    const tall = wholeMatrix(matrices, matrices.push({ rows: indexes.n.length, cols: sources[0].cols, label }) - 1);
    members[0].replacement.push({ kind: "allocate", matrix: tall.matrix });
    let row = 0;
    sources.forEach((source, i) => {
      members[i].replacement.push({ kind: "matrixCopy", target: rowRange(tall, row, source.rows), source, alpha: 1 });
      row += source.rows;
    });
    return tall;
  };
  const [input, output, outputDeriv] = [stack("input"), stack("output"), stack("outputDeriv") as Submatrix];

  const { inputDerivNeedsInput } = traitsOf(component, mode);
  for (const { command, replacement } of members) {
    if (!command.inputDeriv) continue;
    replacement.push({
      ...command,
      kind: "backpropNoModelUpdate",
      input: inputDerivNeedsInput ? command.input : undefined,
    });
  }
  const { replacement } = members[members.length - 1];
  replacement.push({ kind: "backprop", component, rows: { indexes }, input, output, outputDeriv });
  for (let matrix = firstTall; matrix < matrices.length; matrix++) replacement.push({ kind: "deallocate", matrix });
}
