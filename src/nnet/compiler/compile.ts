/**
 * Turns a request into commands, as plainly as possible: every group has matrices of its own, all zeroed
 * at the start, and everything is added into them. Making that fast is the optimiser's job.
 */

import type { RowIndexes } from "../base/indexes.js";
import type { Component, Mode } from "../components/core/component.js";
import type { Network } from "../model/network.js";
import {
  type Command,
  type Computation,
  columnRange,
  type MatrixInfo,
  type RowLocations,
  rowRange,
  type Submatrix,
  TEST_MODE,
  wholeMatrix,
} from "./computation/computation.js";
import { traitsOf } from "./computation/traits.js";
import { groupRequestFrames } from "./rows/frame-groups.js";
import type { Addend, Assembly, RowGroup } from "./rows/group.js";
import { type ComputationRequest, checkRequest } from "./rows/request.js";
import { groupRequestRows } from "./rows/row-groups.js";

/** Compiles a request without optimising. Throws `NetworkError` if an output cannot be computed from the inputs. */
export function compileRequest(network: Network, request: ComputationRequest): Computation {
  checkRequest(network, request);
  const groups = groupRequestFrames(network, request) ?? groupRequestRows(network, request);
  const { modelDerivative = false, mode = TEST_MODE } = request;
  const isUpdated = (component?: Component) =>
    component !== undefined &&
    (typeof modelDerivative === "boolean" ? modelDerivative : modelDerivative.includes(component.name)) &&
    Object.keys(component.parameters ?? {}).length > 0;

  const writer = new CommandWriter(mode, groupsWithDerivatives(groups, isUpdated));
  for (const group of groups) writer.forward(group);
  if (groups.some(({ port }) => port?.derivative)) {
    writer.startBackward(groups.filter(isOutput));
    for (const group of groups.toReversed()) writer.backward(group, isUpdated(group.component));
  }
  for (const group of groups) if (isInput(group)) writer.provideDerivative(group);
  return writer.finish();
}

function isInput(group: RowGroup): boolean {
  return group.port !== undefined && !group.assembly;
}

function isOutput(group: RowGroup): boolean {
  return group.port !== undefined && group.assembly !== undefined;
}

function sourceGroups({ assembly }: RowGroup): RowGroup[] {
  return assembly?.addends.flatMap(({ sources }) => sources.map(({ group }) => group)) ?? [];
}

/**
 * A group needs a derivative if it lies on a path from an updated component, or an input whose derivative is wanted,
 * to an output whose derivative is supplied.
 */
function groupsWithDerivatives(
  groups: readonly RowGroup[],
  isUpdated: (component?: Component) => boolean,
): Set<RowGroup> {
  const result = new Set(groups.filter(({ port }) => port?.derivative));
  if (result.size === 0) return result;
  const wanting = new Set<RowGroup>();
  for (const group of groups) {
    const wants = isInput(group) ? group.port?.derivative : isUpdated(group.component);
    if (wants || sourceGroups(group).some((source) => wanting.has(source))) wanting.add(group);
  }
  for (const group of groups.toReversed()) {
    if (result.has(group)) for (const source of sourceGroups(group)) if (wanting.has(source)) result.add(source);
  }
  return result;
}

interface GroupMatrices {
  readonly value: Submatrix;
  readonly deriv?: Submatrix;
  /** The input of its component. */
  readonly input?: Submatrix;
  readonly memo?: number;
}

class CommandWriter {
  readonly #mode: Mode;
  readonly #differentiated: ReadonlySet<RowGroup>;
  readonly #matrices: MatrixInfo[] = [];
  /** All of each matrix, as one object that every command shares. */
  readonly #wholes: Submatrix[] = [];
  readonly #commands: Command[] = [];
  readonly #outputs: Command[] = [];
  readonly #groups: GroupMatrices[] = [];

  constructor(mode: Mode, differentiated: ReadonlySet<RowGroup>) {
    this.#mode = mode;
    this.#differentiated = differentiated;
  }

  forward(group: RowGroup): void {
    const { vertex, indexes, component, assembly, links } = group;
    const { name, dim } = vertex;
    const input = component && assembly && this.#matrix(`${name}_input`, false, assembly.indexes, assembly.dim);
    const value = this.#matrix(name, false, indexes, dim);
    const deriv = this.#differentiated.has(group) ? this.#matrix(name, true, indexes, dim) : undefined;
    const memo = component && deriv && traitsOf(component, this.#mode).usesMemo ? group.id : undefined;
    this.#groups.push({ value, deriv, input, memo });

    if (assembly) this.#assemble(input ?? value, assembly);
    if (component) {
      this.#commands.push({ kind: "propagate", component, rows: { indexes, links }, input, output: value, memo });
    } else if (assembly) this.#outputs.push({ kind: "provideOutput", node: name, derivative: false, source: value });
    else this.#commands.push({ kind: "acceptInput", node: name, derivative: false, target: value });
  }

  startBackward(outputs: readonly RowGroup[]): void {
    this.#commands.push(...this.#outputs.splice(0), { kind: "noOperationMarker" });
    for (const { id, vertex } of outputs) {
      const target = this.#groups[id].deriv;
      if (target) this.#commands.push({ kind: "acceptInput", node: vertex.name, derivative: true, target });
    }
  }

  backward(group: RowGroup, update: boolean): void {
    const { vertex, indexes, component, assembly, links } = group;
    const { value, deriv, input, memo } = this.#groups[group.id];
    if (!deriv) return;
    const passesOn = assembly && sourceGroups(group).some((source) => this.#differentiated.has(source));
    if (!component) {
      if (passesOn) this.#distribute(deriv, assembly);
      return;
    }
    const traits = traitsOf(component, this.#mode);
    const inputDeriv = passesOn
      ? this.#matrix(`${vertex.name}_input`, true, assembly.indexes, assembly.dim)
      : undefined;
    this.#commands.push({
      kind: update ? "backprop" : "backpropNoModelUpdate",
      component,
      rows: { indexes, links },
      input: (update ? traits.backpropNeedsInput : traits.inputDerivNeedsInput) ? input : undefined,
      output: traits.backpropNeedsOutput ? value : undefined,
      outputDeriv: deriv,
      inputDeriv,
      memo,
    });
    if (assembly && inputDeriv) this.#distribute(inputDeriv, assembly);
  }

  provideDerivative({ id, vertex }: RowGroup): void {
    const source = this.#groups[id].deriv;
    if (source) this.#outputs.push({ kind: "provideOutput", node: vertex.name, derivative: true, source });
  }

  finish(): Computation {
    const matrices = this.#matrices;
    const body = this.#commands.concat(this.#outputs);
    const accepted = new Set(body.flatMap((command) => (command.kind === "acceptInput" ? command.target.matrix : [])));
    const provided = new Set(
      body.flatMap((command) => (command.kind === "provideOutput" ? command.source.matrix : [])),
    );
    const opening: Command[] = [];
    const closing: Command[] = [];
    for (let matrix = 0; matrix < matrices.length; matrix++) {
      if (!accepted.has(matrix)) {
        opening.push({ kind: "allocate", matrix }, { kind: "setConstant", target: this.#wholes[matrix], value: 0 });
      }
      if (!provided.has(matrix)) closing.push({ kind: "deallocate", matrix });
    }
    return { matrices, commands: opening.concat(body, closing), mode: this.#mode };
  }

  #matrix(name: string, derivative: boolean, indexes: RowIndexes, cols: number): Submatrix {
    const count = this.#matrices.push({ rows: indexes.t.length, cols, label: { name, derivative, indexes } });
    const whole = wholeMatrix(this.#matrices, count - 1);
    this.#wholes.push(whole);
    return whole;
  }

  #assemble(matrix: Submatrix, { addends, constants }: Assembly): void {
    for (const { lane, values } of constants) {
      const columns = columnRange(matrix, lane.colOffset, lane.cols);
      for (let start = 0, end = 1; end <= values.length; end++) {
        if (values[end] === values[start]) continue;
        const value = values[start];
        if (value !== 0)
          this.#commands.push({ kind: "setConstant", target: rowRange(columns, start, end - start), value });
        start = end;
      }
    }
    for (const addend of addends) {
      const { colOffset, cols, alpha } = addend.lane;
      const target = columnRange(matrix, colOffset, cols);
      const sources = this.#locations(addend, "value");
      this.#commands.push(
        sources.submatrices.length === 1
          ? { kind: "addRows", target, source: sources.submatrices[0], indexes: sources.rows, alpha }
          : { kind: "addRowsMulti", target, sources, alpha },
      );
    }
  }

  /** The backward pass of `#assemble`: adds each row of `deriv` to the derivatives of the rows that made it. */
  #distribute(deriv: Submatrix, { addends }: Assembly): void {
    for (const addend of addends) {
      const { colOffset, cols, alpha } = addend.lane;
      const targets = this.#locations(addend, "deriv");
      if (targets.submatrices.length === 0) continue;
      this.#commands.push({ kind: "addToRowsMulti", targets, source: columnRange(deriv, colOffset, cols), alpha });
    }
  }

  /** Where an addend's rows lie, or their derivatives. Rows of a group that has no derivative are left out. */
  #locations({ lane, sources, which, rows }: Addend, side: "value" | "deriv"): RowLocations {
    const submatrices: Submatrix[] = [];
    const renumbered = sources.map(({ group, colOffset }) => {
      const matrix = this.#groups[group.id][side];
      return matrix ? submatrices.push(columnRange(matrix, colOffset, lane.cols)) - 1 : -1;
    });
    // The copy drops the spare capacity that pushing leaves.
    if (submatrices.length === sources.length) return { submatrices: submatrices.slice(), which, rows };
    const kept = which.map((source) => (source < 0 ? -1 : renumbered[source]));
    return { submatrices, which: kept, rows: rows.map((row, i) => (kept[i] < 0 ? -1 : row)) };
  }
}
