import type { Checker } from "../checker.js";
import type { ExtensionDefinition } from "../definition.js";
import { elementsOf, rowOf } from "../reference/host-block.js";
import { sigmoid } from "../reference/math.js";
import type { View } from "../view.js";

/**
 * An LSTM cell on float32 rows, with unit stride along each row. `gates` holds four blocks of C columns,
 * (i, f, g, o); `out` holds two, (c, m):
 *
 *     c = σ(f + w₁·previous)·mask₁·previous + σ(i + w₀·previous)·mask₀·tanh(g)
 *     m = σ(o + w₂·c)·mask₂·tanh(c)
 *
 * A c below 2⁻¹⁰⁰ in size becomes 0, since arithmetic on subnormal numbers is very slow. For the same
 * reason so may such an m, and a gate σ below 2⁻⁴⁰.
 */
export interface LstmOp {
  readonly kind: "lstm";
  readonly out: View;
  readonly gates: View;
  readonly previous: View;
  /** The 3×C weights w; zeros if absent. */
  readonly peepholes?: View;
  /** Three dropout factors for each row; ones if absent. */
  readonly masks?: View;
}

/** Takes the derivative of (c, m) back through `lstm`. `out` holds five blocks: those of (i, f, g, o, previous). */
export interface LstmGradientOp extends Omit<LstmOp, "kind"> {
  readonly kind: "lstmGradient";
  readonly outputDeriv: View;
}

export const lstm = {
  operands: { out: "write", gates: "read", previous: "read", peepholes: "read", masks: "read" },
  settings: [],
  dtypes: ["float32"],
  check: checkCell,
  work: ({ previous: { shape } }: Pick<LstmOp, "previous">) => ({ items: shape[0], cost: 50 * shape[1] }),
  reference: computeCell,
} satisfies ExtensionDefinition<LstmOp>;

export const lstmGradient: ExtensionDefinition<LstmGradientOp> = {
  ...lstm,
  operands: { ...lstm.operands, outputDeriv: "read" },
};

function checkCell(op: LstmOp | LstmGradientOp, check: Checker): void {
  const [rows, cells] = check.shapeOf(op.previous, "previous", 2);
  check.denseRows(op.previous, "previous", rows, cells);
  check.denseRows(op.gates, "gates", rows, 4 * cells);
  check.denseRows(op.peepholes, "peepholes", 3, cells);
  check.denseRows(op.masks, "masks", rows, 3);
  check.denseRows(op.out, "out", rows, (op.kind === "lstm" ? 2 : 5) * cells);
  if (op.kind === "lstmGradient") check.denseRows(op.outputDeriv, "outputDeriv", rows, 2 * cells);
}

const SMALLEST_STATE = 2 ** -100;

/** The cell, or its gradient, which needs all the same values. */
function computeCell(op: LstmOp | LstmGradientOp): void {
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
