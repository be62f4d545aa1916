import { ComputationAnalysis } from "../computation/analysis.js";
import type { Command, Computation } from "../computation/computation.js";
import { isExchange, isWhole, isZeroing } from "../computation/operands.js";

/**
 * Allocates and zeroes each matrix just before its first real use and deallocates it just after its last.
 * Nothing is put between neighbouring inputs and outputs. A matrix that is never used disappears.
 */
export function shortenLifetimes(computation: Computation): Computation {
  const { matrices, commands } = computation;
  const analysis = new ComputationAnalysis(computation);
  const kept: number[] = [];
  const zeroings = new Map<number, Command[]>();
  commands.forEach((command, c) => {
    if (command.kind === "allocate" || command.kind === "deallocate") {
      if (analysis.hasOneLifetime(command.matrix)) return;
    } else if (command.kind === "setConstant" && isZeroing(command)) {
      const { matrix } = command.target;
      if (analysis.hasOneLifetime(matrix) && c < analysis.firstNontrivialMatrixAccess(matrix)) {
        append(zeroings, matrix, command);
        return;
      }
    }
    kept.push(c);
  });

  // For each command that stays, the first and last of the run of inputs and outputs that it is in, or else itself.
  const runStarts = new Int32Array(commands.length);
  const runEnds = new Int32Array(commands.length);
  const inOneRun = (a: number, b: number) => isExchange(commands[kept[a]]) && isExchange(commands[kept[b]]);
  for (let i = 0; i < kept.length; i++) {
    runStarts[kept[i]] = i > 0 && inOneRun(i - 1, i) ? runStarts[kept[i - 1]] : kept[i];
  }
  for (let i = kept.length - 1; i >= 0; i--) {
    runEnds[kept[i]] = i + 1 < kept.length && inOneRun(i, i + 1) ? runEnds[kept[i + 1]] : kept[i];
  }

  const before = new Map<number, Command[]>();
  const after = new Map<number, Command[]>();
  for (let matrix = 0; matrix < matrices.length; matrix++) {
    const first = analysis.firstNontrivialMatrixAccess(matrix);
    if (!analysis.hasOneLifetime(matrix) || first === commands.length) continue;
    const opening = commands[first];
    if (opening.kind !== "acceptInput" || !isWhole(matrices, opening.target)) {
      append(before, runStarts[first], { kind: "allocate", matrix });
      for (const zeroing of zeroings.get(matrix) ?? []) append(before, runStarts[first], zeroing);
    }
    const last = analysis.lastMatrixAccess(matrix);
    if (commands[last].kind !== "provideOutput") append(after, runEnds[last], { kind: "deallocate", matrix });
  }

  const reordered: Command[] = [];
  const emit = (command: Command) => reordered.push(command);
  for (const c of kept) {
    before.get(c)?.forEach(emit);
    emit(commands[c]);
    after.get(c)?.forEach(emit);
  }
  return { ...computation, commands: reordered };
}

function append(lists: Map<number, Command[]>, key: number, command: Command): void {
  const list = lists.get(key);
  if (list) list.push(command);
  else lists.set(key, [command]);
}
