import type { LstmGradientOp, LstmOp } from "../../ops/op.js";
import { elementsOf, rowOf } from "./block.js";
import { sigmoid } from "./map.js";

const SMALLEST_STATE = 2 ** -100;

/** The cell, or its gradient, which needs all the same values. */
export function lstm(op: LstmOp | LstmGradientOp): void {
  const { peepholes, masks } = op;
  const [rows, cells] = op.previous.shape;
  const [w0, w1, w2] = [0, 1, 2].map((gate) => (peepholes ? rowOf(peepholes, gate) : new Float32Array(cells)));
  for (let row = 0; row < rows; row++) {
    const out = rowOf(op.out, row);
    const gates = rowOf(op.gates, row);
    const previous = rowOf(op.previous, row);
    const outputDeriv = op.kind === "lstmGradient" ? rowOf(op.outputDeriv, row) : undefined;
    const [mask0, mask1, mask2] = [0, 1, 2].map((gate) =>
      masks ? elementsOf(masks)[masks.offset + row * masks.strides[0] + gate] : 1,
    );
    for (let j = 0; j < cells; j++) {
      const i = sigmoid(gates[j] + w0[j] * previous[j]);
      const f = sigmoid(gates[cells + j] + w1[j] * previous[j]);
      const g = Math.tanh(gates[2 * cells + j]);
      let c = f * mask1 * previous[j] + i * mask0 * g;
      if (Math.abs(c) < SMALLEST_STATE) c = 0;
      const o = sigmoid(gates[3 * cells + j] + w2[j] * c);
      const h = Math.tanh(c);
      if (!outputDeriv) {
        out[j] = c;
        out[cells + j] = o * mask2 * h;
        continue;
      }
      const mDeriv = outputDeriv[cells + j] * mask2;
      const oDeriv = mDeriv * h * o * (1 - o);
      const cDeriv = outputDeriv[j] + mDeriv * o * (1 - h * h) + oDeriv * w2[j];
      const iDeriv = cDeriv * mask0 * g * i * (1 - i);
      const fDeriv = cDeriv * mask1 * previous[j] * f * (1 - f);
      out[j] = iDeriv;
      out[cells + j] = fDeriv;
      out[2 * cells + j] = cDeriv * mask0 * i * (1 - g * g);
      out[3 * cells + j] = oDeriv;
      out[4 * cells + j] = cDeriv * mask1 * f + iDeriv * w0[j] + fDeriv * w1[j];
    }
  }
}
