import { Qr } from "../structs.generated";
import { applyReflectors, factorLq } from "./common/householder";
import { headroomScale } from "./common/range";
import { at, convert, matrixOf, scale, setIdentity, transposed, working } from "./common/strided";
import { workOf } from "./common/workspace";

/** All the working matrices are transposes. */
export function qr<T>(p: Qr, start: i32, end: i32, workspace: usize): void {
  const m = p.a.rows, n = p.a.columns, k = p.out.columns;
  const w = working(workOf(p.work, workspace), m), q = working(at(w, n, 0), m), l = working(at(q, k, 0), k), taus = at(l, n, 0);
  for (let index = 0; index < p.count; index++) {
    const largest = convert<f64, T>(transposed(w), matrixOf(p.a, index), m, n), factor = headroomScale(largest);
    if (factor != 1) scale(w, n, m, factor);
    factorLq(w, n, m, l, taus, workspace);
    setIdentity(q, k);
    applyReflectors(q, k, m, w, taus, min(m, n), true, workspace);
    const spoiler: f64 = isFinite(largest) ? 1 : NaN;
    convert<T, f64>(matrixOf(p.out, index), transposed(q), m, k, false, spoiler);
    convert<T, f64>(transposed(matrixOf(p.r, index)), l, n, k, true, spoiler / factor);
  }
}
