import type { LstmGradientOp, LstmOp } from "../../../ops/defs/lstm.js";
import { type Dispatcher, within } from "../dispatcher.js";
import { bitsOf, launch } from "../kernel.js";
import { MATH } from "./math.js";
import { EACH_ELEMENT, groupsFor } from "./threads.js";

/** The cell, or its gradient, which needs all the same values. A thread for each cell of each row. */
const CELL = {
  name: "lstm",
  header: {
    count: "u32",
    cells: "u32",
    isGradient: "u32",
    out: "Operand",
    gates: "Operand",
    previous: "Operand",
    peepholes: "Operand",
    masks: "Operand",
    outputDeriv: "Operand",
  },
  code: () => /* wgsl */ `
    ${MATH} ${EACH_ELEMENT}
    fn element(index: u32) {
      let row = index / p.cells;
      let j = index % p.cells;
      let gates = loadFour(p.gates, at(p.gates, row, j) + vec4i(0, 1, 2, 3) * at(p.gates, 0, p.cells));
      let w = loadFour(p.peepholes, at(p.peepholes, 0, j) + vec4i(0, 1, 2, 2) * p.peepholes.rowStride);
      let mask = loadFour(p.masks, at(p.masks, row, 0) + vec4i(0, 1, 2, 2));
      let previous = getFloat(p.previous, row, j);

      let i = sigmoid(gates[0] + w[0] * previous);
      let f = sigmoid(gates[1] + w[1] * previous);
      let g = hyperbolicTangent(gates[2]);
      var c = f * mask[1] * previous + i * mask[0] * g;
      if abs(c) < 0x1p-100f { c = 0; }
      let o = sigmoid(gates[3] + w[2] * c);
      let h = hyperbolicTangent(c);
      var results = array(c, o * mask[2] * h, 0, 0, 0);

      if p.isGradient != 0 {
        let mDeriv = getFloat(p.outputDeriv, row, p.cells + j) * mask[2];
        let oDeriv = mDeriv * h * o * (1 - o);
        let cDeriv = getFloat(p.outputDeriv, row, j) + mDeriv * o * (1 - h * h) + oDeriv * w[2];
        let iDeriv = cDeriv * mask[0] * g * i * (1 - i);
        let fDeriv = cDeriv * mask[1] * previous * f * (1 - f);
        let gDeriv = cDeriv * mask[0] * i * (1 - g * g);
        results = array(iDeriv, fDeriv, gDeriv, oDeriv, cDeriv * mask[1] * f + iDeriv * w[0] + fDeriv * w[1]);
      }
      for (var block = 0u; block < select(2u, 5u, p.isGradient != 0); block++) {
        setFloat(p.out, row, block * p.cells + j, results[block]);
      }
    }`,
} as const;

export function lstm(op: LstmOp | LstmGradientOp, dispatcher: Dispatcher): void {
  const [height, cells] = op.previous.shape;
  const isGradient = op.kind === "lstmGradient";
  dispatcher.cover([height], ([rows]) =>
    launch(CELL, groupsFor(rows.length * cells), {
      count: rows.length * cells,
      cells,
      isGradient: Number(isGradient),
      out: within(op.out, rows),
      gates: within(op.gates, rows),
      previous: within(op.previous, rows),
      peepholes: op.peepholes ?? bitsOf(0),
      masks: op.masks ? within(op.masks, rows) : bitsOf(1),
      outputDeriv: isGradient ? within(op.outputDeriv, rows) : 0,
    }),
  );
}
