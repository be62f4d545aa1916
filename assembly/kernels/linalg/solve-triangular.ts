import { MatrixFault } from "../../../src/ops/defs/linalg/fault-codes";
import { SolveTriangular } from "../structs.generated";
import { at, convert, matrixOf, reversed, upsideDown, working } from "./common/strided";
import { substitute } from "./common/triangle";
import { refuseMatrix, workOf } from "./common/workspace";

export function solveTriangular<T>(p: SolveTriangular, start: i32, end: i32, workspace: usize): void {
  const n = p.a.rows, columns = p.out.columns;
  const l = working(workOf(p.work, workspace), n), x = working(at(l, n, 0), columns);
  for (let index = 0; index < p.count; index++) {
    const a = matrixOf(p.a, index);
    convert<f64, T>(l, p.upper ? reversed(a, n) : a, n, n, true);
    for (let k = 0; k < n && !p.unitDiagonal; k++) {
      if (load<f64>(at(l, k, k)) == 0) refuseMatrix(MatrixFault.Singular, index, p.count);
    }
    convert<f64, T>(x, matrixOf(p.b, index), n, columns);
    substitute(l, p.upper ? upsideDown(x, n) : x, n, columns, p.unitDiagonal != 0, workspace);
    convert<T, f64>(matrixOf(p.out, index), x, n, columns);
  }
}
