/** Why a factorisation refuses a matrix. The kernels' compiler reads this file too, so it holds only numbers. */
export enum MatrixFault {
  Singular,
  NotPositiveDefinite,
  NotFinite,
  NotConverged,
}
