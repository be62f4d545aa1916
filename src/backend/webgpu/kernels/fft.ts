import type { FftOp } from "../../../ops/defs/fft.js";
import { radicesOf } from "../../../ops/fourier.js";
import { type Dispatcher, within } from "../dispatcher.js";
import { launch } from "../kernel.js";
import { EACH_ELEMENT, groupsFor } from "./threads.js";

/** A stage of Stockham's algorithm, as in the op's reference loop. A thread for each result. */
const STAGE = {
  name: "fft",
  header: {
    count: "u32",
    columns: "u32",
    n: "u32",
    transforms: "u32",
    radix: "u32",
    out: "Operand",
    outIm: "Operand",
    re: "Operand",
    im: "Operand",
    roots: "Operand",
  },
  code: () => /* wgsl */ `
    ${EACH_ELEMENT}
    fn element(index: u32) {
      let row = index / p.columns;
      let i = index % p.columns;
      let turn = i - i % p.transforms;
      let first = (turn * p.radix) % p.n + i % p.transforms;
      var sum = vec2f();
      for (var t = 0u; t < p.radix; t++) {
        let column = first + t * p.transforms;
        let root = (t * turn) % p.n;
        let term = vec2(getFloat(p.re, row, column), getFloat(p.im, row, column));
        sum += term * getFloat(p.roots, root, 0) + vec2(-term.y, term.x) * getFloat(p.roots, root, 1);
      }
      setFloat(p.out, row, i, select(dot(sum, sum), sum.x, isBound(p.outIm)));
      setFloat(p.outIm, row, i, sum.y);
    }`,
} as const;

export function fft({ out, outIm, re, im, roots }: FftOp, dispatcher: Dispatcher): void {
  const [height, n] = re.shape;
  const radices = n > 1 ? radicesOf(n) : [1];
  const buffers = radices.slice(1, 3).map(() => [dispatcher.scratch(re.shape), dispatcher.scratch(re.shape)]);
  let [source, transforms] = [[re, im], n];
  for (const [stage, radix] of radices.entries()) {
    const target = stage < radices.length - 1 ? buffers[stage % 2] : [out, outIm];
    const columns = target[0]?.shape[1] ?? n;
    transforms /= radix;
    dispatcher.cover([height], ([rows]) => {
      const [out, outIm, re, im] = [...target, ...source].map((view) => (view ? within(view, rows) : 0));
      const count = rows.length * columns;
      return launch(STAGE, groupsFor(count), { count, columns, n, transforms, radix, out, outIm, re, im, roots });
    });
    source = target;
  }
}
