/**
 * A recurrent network allocates the same few sizes for every frame. Like a caching allocator, this pass keeps a
 * deallocated matrix for the next allocation of its size, unless that would raise the peak of memory. The frames then
 * share a few matrices, which stay in the processor's cache.
 */

import { ComputationAnalysis } from "../computation/analysis.js";
import type { Command, Computation, MatrixInfo, Submatrix } from "../computation/computation.js";
import { inMatrix, mapOperands } from "../computation/operands.js";

export function reuseMatrices(computation: Computation): Computation {
  const { matrices, commands } = computation;
  const analysis = new ComputationAnalysis(computation);
  const sizeOf = (matrix: number) => matrices[matrix].rows * matrices[matrix].cols;
  const live = liveElements(computation);
  const peak = live.reduce((a, b) => Math.max(a, b), 0);

  /** The matrices being kept, oldest first, with the positions of their deallocations; and the same by shape. */
  const idle = new Map<number, number>();
  const idleByShape = new Map<string, number[]>();
  let idleElements = 0;
  const take = (matrix: number) => {
    idle.delete(matrix);
    idleElements -= sizeOf(matrix);
  };
  const hosts = matrices.map((_, matrix) => matrix);
  const dropped = new Set<number>();
  commands.forEach((command, c) => {
    if ((command.kind === "allocate" || command.kind === "deallocate") && analysis.hasOneLifetime(command.matrix)) {
      const shape = shapeOf(matrices[command.matrix]);
      const candidates = idleByShape.get(shape) ?? [];
      idleByShape.set(shape, candidates);
      if (command.kind === "deallocate") {
        candidates.push(command.matrix);
        idle.set(command.matrix, c);
        idleElements += sizeOf(command.matrix);
      } else {
        // Idle matrices are dropped oldest first, so if the newest of this shape is gone, all are.
        const previous = candidates.pop() ?? -1;
        const deallocation = idle.get(previous);
        if (deallocation !== undefined) {
          take(previous);
          hosts[command.matrix] = hosts[previous];
          dropped.add(deallocation).add(c);
        }
      }
    }
    if (live[c] + idleElements <= peak) return;
    for (const oldest of idle.keys()) {
      take(oldest);
      if (live[c] + idleElements <= peak) break;
    }
  });

  if (dropped.size === 0) return computation;
  const rehouse = (operand: Submatrix) => inMatrix(operand, hosts[operand.matrix]);
  const renamed = commands
    .filter((_, c) => !dropped.has(c))
    .map(
      (command): Command =>
        command.kind === "deallocate" ? { ...command, matrix: hosts[command.matrix] } : mapOperands(command, rehouse),
    );
  return { ...computation, commands: renamed };
}

/** The shape includes the stride between sequences, since expansion needs each matrix to have just one. */
function shapeOf({ rows, cols, label }: MatrixInfo): string {
  return `${rows} ${cols} ${label?.indexes.n.indexOf(1)}`;
}

/** How many elements are allocated after each command. */
function liveElements({ matrices, commands }: Computation): number[] {
  const allocated = new Uint8Array(matrices.length);
  let total = 0;
  const mark = (matrix: number, state: 0 | 1) => {
    total += (state - allocated[matrix]) * matrices[matrix].rows * matrices[matrix].cols;
    allocated[matrix] = state;
  };
  return commands.map((command) => {
    if (command.kind === "allocate") mark(command.matrix, 1);
    else if (command.kind === "acceptInput") mark(command.target.matrix, 1);
    else if (command.kind === "deallocate") mark(command.matrix, 0);
    else if (command.kind === "swap") {
      const { matrix: a, other: b } = command;
      [allocated[a], allocated[b]] = [allocated[b], allocated[a]];
    }
    return total;
  });
}
