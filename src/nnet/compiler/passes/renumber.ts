import type { Command, Computation, MatrixInfo, Submatrix } from "../computation/computation.js";
import { inMatrix, mapOperands } from "../computation/operands.js";

/** Drops plain no-ops and the matrices that no command names, and numbers the rest in order of appearance. */
export function renumber(computation: Computation): Computation {
  const matrices: MatrixInfo[] = [];
  const numbers = new Int32Array(computation.matrices.length).fill(-1);
  const numberOf = (matrix: number) => {
    if (numbers[matrix] < 0) numbers[matrix] = matrices.push(computation.matrices[matrix]) - 1;
    return numbers[matrix];
  };
  const renumberOperand = (operand: Submatrix) => inMatrix(operand, numberOf(operand.matrix));
  const commands = computation.commands
    .filter((command) => command.kind !== "noOperation")
    .map((command): Command => {
      switch (command.kind) {
        case "swap":
          return { ...command, matrix: numberOf(command.matrix), other: numberOf(command.other) };
        case "allocate":
        case "deallocate":
        case "compress":
        case "decompress":
          return { ...command, matrix: numberOf(command.matrix) };
        default:
          return mapOperands(command, renumberOperand);
      }
    });
  return { ...computation, matrices, commands };
}
