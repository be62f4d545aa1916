// The cost of a call, and large element-wise ops and reductions on views. All but TensorFlow.js write into `out`.

import { handWritten } from "../contestants/hand-written.js";
import { inPlace } from "../contestants/stridewise.js";
import { randomMatrix } from "../harness/inputs.js";
import { rehearse } from "../harness/race.js";

const SIZE = 1000;

/** Views of SIZE × SIZE: the width of the matrix under each, its strides for a loop, and the same as a tensor. */
const VIEWS = {
  contiguous: { width: SIZE, offset: 0, down: SIZE, across: 1, of: (x) => x },
  transposed: { width: SIZE, offset: 0, down: 1, across: SIZE, of: (x) => x.t() },
  narrowed: { width: SIZE + 50, offset: 3, down: SIZE + 50, across: 1, of: (x) => x.narrow(1, 3, SIZE) },
};

/** Each has a loop of the same name. */
const OPS = {
  add: { shape: [SIZE, SIZE], call: (out, x, dense) => x.add(dense, { out }) },
  exp: { shape: [SIZE, SIZE], call: (out, x) => x.exp({ out }) },
  sum: { shape: [], call: (out, x) => x.sum({ out }) },
  max: { shape: [], call: (out, x) => x.max({ out }) },
  rowSums: { shape: [SIZE], call: (out, x) => x.sum({ axis: 1, out }) },
};

function largeRow(op, kind) {
  return {
    name: `tensors/${op}-${kind}`,
    async measure(context) {
      const { width, offset, down, across, of } = VIEWS[kind];
      const { shape, call } = OPS[op];
      const [matrix, other] = [randomMatrix(SIZE, width, 1), randomMatrix(SIZE, SIZE, 2)];
      // With a mean of zero the sum would cancel, and leave little but rounding to compare.
      matrix.data = matrix.data.map((value) => value + 0.01);
      const engine = await context.engine();
      const [x, dense, out] = [of(engine.tensor(matrix)), engine.tensor(other), engine.empty(shape)];
      const ours = inPlace("stridewise", () => call(out, x, dense));
      const view = { data: matrix.data, offset, rows: SIZE, cols: SIZE, down, across };
      const result = new Float32Array(out.size);
      const loop = await handWritten(context, "hand-written loop", op, result, view, other.data);
      return [(await context.race([ours, loop], { work: SIZE ** 2 / 1e9, unit: "Gelem" })).speed(ours, loop, 1)];
    },
  };
}

export const tensors = [
  {
    name: "tensors/add-4x4",
    async measure(context) {
      const inputs = [randomMatrix(4, 4, 1), randomMatrix(4, 4, 2)];
      const engine = await context.engine();
      const [a, b, out] = [...inputs.map((input) => engine.tensor(input)), engine.empty([4, 4])];
      const ours = inPlace("stridewise", () => a.add(b, { out }));
      const { tensorflow } = await import("../contestants/tensorflow.js");
      const theirs = (await tensorflow()).add(...inputs);
      await rehearse([ours, theirs]);
      return [(await context.race([ours, theirs])).time(ours, theirs, 0.1)];
    },
  },
  ...Object.keys(OPS).flatMap((op) => Object.keys(VIEWS).map((kind) => largeRow(op, kind))),
];
