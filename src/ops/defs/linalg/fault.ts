import { LinearAlgebraError } from "../../../base/errors.js";
import type { MatrixFault } from "./fault-codes.js";

/** In the order of `MatrixFault`. */
const FAULTS = [
  "is singular. lstsq and pinv take such matrices",
  "is not positive definite",
  "holds NaN or an infinity",
  "did not converge",
];

/** Ends the program at matrix `index` of a batch of `count`. */
export function refuseMatrix(fault: MatrixFault, index: number, count: number): never {
  const matrix = count === 1 ? "The matrix" : `Matrix ${index} of the batch of ${count}`;
  throw new LinearAlgebraError(`${matrix} ${FAULTS[fault]}`, index);
}
