import { log } from "../elementwise";
import { Determinant } from "../structs.generated";
import { factorLu } from "./common/lu";
import { exponentOf, headroomScale, powerOfTwo, unitScale } from "./common/range";
import { at, convert, matrixOf, scale, working } from "./common/strided";
import { workOf } from "./common/workspace";

/** The product of the pivots is kept as a fraction and an exponent, so that it overflows only if the result does. */
export function determinant<T>(p: Determinant, start: i32, end: i32, workspace: usize): void {
  const n = p.a.rows, w = working(workOf(p.work, workspace), n);
  for (let index = 0; index < p.count; index++) {
    const largest = convert<f64, T>(w, matrixOf(p.a, index), n, n), factor = headroomScale(largest);
    if (factor != 1) scale(w, n, n, factor);
    let fraction: f64 = factorLu(w, n, n, 0, n, workspace) & 1 ? -1 : 1, exponent = -n * exponentOf(factor);
    for (let k = 0; k < n; k++) {
      const pivot = load<f64>(at(w, k, k));
      fraction *= pivot * unitScale(pivot);
      exponent += exponentOf(pivot) + exponentOf(fraction);
      fraction *= unitScale(fraction);
    }
    fraction = isFinite(largest) ? (fraction == 0 ? 0 : fraction) : NaN;
    if (p.sign.address) {
      store<T>(p.sign.at(0, index), <T>(fraction == 0 ? 0 : fraction / abs(fraction)));
      store<T>(p.out.at(0, index), <T>(f64x2.extract_lane(log<f64>(f64x2.splat(abs(fraction))), 0) + exponent * Math.LN2));
    } else {
      exponent = max(-2000, min(2000, exponent));
      store<T>(p.out.at(0, index), <T>(fraction * powerOfTwo(exponent >> 1) * powerOfTwo(exponent - (exponent >> 1))));
    }
  }
}
