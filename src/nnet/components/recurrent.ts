/** The cells of recurrent layers. The recurrence itself is in the network's descriptors. */

import type { HostMatrix } from "../../base/host-matrix.js";
import { narrow, select, transpose } from "../../base/layout.js";
import { useNn } from "../../extensions/nn.js";
import type { View } from "../../ops/view.js";
import { splitColumns } from "./core/blocks.js";
import type { BackwardContext, Behaviour, Emitter, ForwardContext, Parameter } from "./core/component.js";
import type { ComponentConfig } from "./core/component-config.js";
import { UPDATABLE } from "./core/field-groups.js";
import { boolean, dimension, double, float, integer, matrix, pair, vector } from "./core/fields.js";
import { check, defineComponent } from "./core/schema.js";

const ZERO = { stddev: 0 };

function checkShape(what: string, { rows, cols }: HostMatrix, wantedRows: number, wantedCols: number): void {
  check(rows === wantedRows && cols === wantedCols, `${what} must be ${wantedRows}×${wantedCols}, not ${rows}×${cols}`);
}

function checkLength(what: string, { length }: Float32Array, wanted: number): void {
  check(length === wanted, `${what} must have ${wanted} values, not ${length}`);
}

/** Adds the column sums of a∘b to `gradient`. */
function addProducts(ops: Emitter, gradient: View, a: View, b: View): void {
  ops.reduce("dot", gradient, [transpose(a), transpose(b)], { beta: 1 });
}

/** From the four gates, the previous cell and perhaps three dropout factors, gives the cell and its output. */
export const lstmNonlinearity = defineComponent({
  type: "LstmNonlinearityComponent",
  fields: {
    ...UPDATABLE,
    params: matrix,
    valueAvg: matrix,
    derivAvg: matrix,
    selfRepairConfig: vector,
    selfRepairProb: vector,
    useDropout: boolean.sparse(false).setting(),
    count: double.default(0),
  },
  init(config) {
    const cells = config.dimension("cell-dim");
    const sigmoid = config.float("sigmoid-self-repair-threshold", 0.05);
    const tanh = config.float("tanh-self-repair-threshold", 0.2);
    // A threshold for each of the cell's five nonlinearities, then a scale for each.
    const selfRepairConfig = new Float32Array(10).fill(config.float("self-repair-scale", 1e-5));
    selfRepairConfig.set([sigmoid, sigmoid, tanh, sigmoid, tanh]);
    return {
      params: config.randomMatrix(3, cells, { stddev: config.float("param-stddev", 1) }),
      valueAvg: config.randomMatrix(5, cells, ZERO),
      derivAvg: config.randomMatrix(5, cells, ZERO),
      selfRepairConfig,
      selfRepairProb: new Float32Array(5),
    };
  },
  behaviour({ params: weights, useDropout, ...statistics }) {
    const cells = weights.cols;
    checkShape("<Params>", weights, 3, cells);
    checkShape("<ValueAvg>", statistics.valueAvg, 5, cells);
    checkShape("<DerivAvg>", statistics.derivAvg, 5, cells);
    checkLength("<SelfRepairConfig>", statistics.selfRepairConfig, 10);
    checkLength("<SelfRepairProb>", statistics.selfRepairProb, 5);
    const maskCount = useDropout ? 3 : 0;
    const operands = ({ ops, input }: ForwardContext) => {
      useNn();
      const [gates, previous, masks] = splitColumns(input, [4 * cells, cells, maskCount]);
      return { gates, previous, peepholes: ops.parameter(weights), ...(useDropout && { masks }) };
    };
    return {
      inputDim: 5 * cells + maskCount,
      outputDim: 2 * cells,
      parameters: { weights },
      forward(context) {
        context.ops.emit({ kind: "lstm", out: context.output, ...operands(context) });
      },
      backward(context) {
        const { ops, input, outputDeriv, inputDeriv, update } = context;
        const cell = operands(context);
        const [out, masksDeriv] = splitColumns(inputDeriv ?? ops.scratch(input.shape), [5 * cells, maskCount]);
        ops.emit({ kind: "lstmGradient", out, outputDeriv, ...cell });
        if (inputDeriv && useDropout) ops.map("copy", masksDeriv, 0);
        if (!update) return;
        // The new cell is computed again, so that the outputs of all frames need not stay in memory.
        const again = ops.scratch(outputDeriv.shape);
        ops.emit({ kind: "lstm", out: again, ...cell });
        const [inputGate, forgetGate, , outputGate] = splitColumns(out, [cells, cells, cells, cells]);
        const gradient = ops.gradient(weights);
        addProducts(ops, select(gradient, 0, 0), inputGate, cell.previous);
        addProducts(ops, select(gradient, 0, 1), forgetGate, cell.previous);
        addProducts(ops, select(gradient, 0, 2), outputGate, narrow(again, 1, 0, cells));
      },
    };
  },
});

const GRU_STATISTICS = {
  valueAvg: vector,
  derivAvg: vector,
  selfRepairTotal: double.default(0),
  count: double.default(0),
  selfRepairThreshold: float.default(Math.fround(0.2)).setting(),
  selfRepairScale: float.default(Math.fround(1e-5)).setting(),
  alpha: float.default(4).setting(),
};

function initGruStatistics(config: ComponentConfig, cells: number) {
  return { valueAvg: config.randomVector(cells, ZERO), derivAvg: config.randomVector(cells, ZERO) };
}

function checkGruStatistics(statistics: { valueAvg: Float32Array; derivAvg: Float32Array }, cells: number): void {
  checkLength("<ValueAvg>", statistics.valueAvg, cells);
  checkLength("<DerivAvg>", statistics.derivAvg, cells);
}

/** The columns that both kinds of GRU have, of an input or of its derivative. */
interface GruColumns {
  /** The update gate. */
  readonly z: View;
  /** The part of the candidate that comes from below. */
  readonly drive: View;
  readonly previous: View;
}

/** Where the two kinds of GRU differ: in s, the sum that becomes the candidate. */
interface GruCandidate<Columns> {
  columnsOf(matrix: View): Columns;
  sum(ops: Emitter, out: View, columns: Columns): void;
  /** Goes on from `derivs.drive`, which is also the derivative of s. `derivs.previous` is to be added to. */
  backward(context: BackwardContext, columns: Columns, derivs: Columns): void;
}

/** The output is (h, c), where h = tanh(s) and c = h + z·(previous − h). */
function gru<Columns extends GruColumns>(
  inputDim: number,
  cellDim: number,
  weights: Parameter,
  candidate: GruCandidate<Columns>,
): Behaviour {
  const halvesOf = (matrix: View) => splitColumns(matrix, [cellDim, cellDim]);
  return {
    inputDim,
    outputDim: 2 * cellDim,
    parameters: { weights },
    forward({ ops, input, output }) {
      const columns = candidate.columnsOf(input);
      const [h, c] = halvesOf(output);
      candidate.sum(ops, h, columns);
      ops.map("tanh", h, h);
      ops.map("mulAdd", c, columns.z, ops.map("sub", c, columns.previous, h), h);
    },
    backward(context) {
      const { ops, input, output, outputDeriv, inputDeriv } = context;
      const columns = candidate.columnsOf(input);
      const derivs = candidate.columnsOf(inputDeriv ?? ops.scratch(input.shape));
      const [h] = halvesOf(output);
      const [hDeriv, cDeriv] = halvesOf(outputDeriv);
      ops.map("mul", derivs.z, ops.map("sub", derivs.z, columns.previous, h), cDeriv);
      ops.map("mul", derivs.previous, columns.z, cDeriv);
      ops.map("add", derivs.drive, ops.map("sub", derivs.drive, cDeriv, derivs.previous), hDeriv);
      ops.map("tanhGradient", derivs.drive, h, derivs.drive);
      candidate.backward(context, columns, derivs);
    },
  };
}

/** s = drive + W·(r∘state), where the state is the previous cell or, if it is narrower, a projection of it. */
export const gruNonlinearity = defineComponent({
  type: "GruNonlinearityComponent",
  fields: {
    ...UPDATABLE,
    cellDim: dimension.setting(),
    recurrentDim: dimension,
    weights: matrix.tagged("<w_h>"),
    ...GRU_STATISTICS,
    rankInOut: pair(integer),
    updatePeriod: integer.default(4).setting(),
  },
  init(config, { cellDim }) {
    const recurrentDim = config.integer("recurrent-dim", -1) < 0 ? cellDim : config.dimension("recurrent-dim");
    const stddev = config.float("param-stddev", 1 / Math.sqrt(cellDim));
    return {
      recurrentDim,
      weights: config.randomMatrix(cellDim, recurrentDim, { stddev }),
      rankInOut: [config.integer("rank-in", 20), config.integer("rank-out", 80)] as const,
      ...initGruStatistics(config, cellDim),
    };
  },
  behaviour({ cellDim, recurrentDim, weights, ...statistics }) {
    check(recurrentDim <= cellDim, `The recurrent dimension ${recurrentDim} exceeds the cell dimension ${cellDim}`);
    checkShape("<w_h>", weights, cellDim, recurrentDim);
    checkGruStatistics(statistics, cellDim);
    const projected = recurrentDim < cellDim;
    const widths = [cellDim, recurrentDim, cellDim, cellDim, recurrentDim];
    const resetState = (ops: Emitter, { r, state }: { r: View; state: View }) =>
      ops.map("mul", ops.scratch(r.shape), r, state);
    return gru(3 * cellDim + (projected ? 2 : 1) * recurrentDim, cellDim, weights, {
      columnsOf(matrix) {
        const [z, r, drive, previous, projection] = splitColumns(matrix, widths);
        return { z, r, drive, previous, state: projected ? projection : previous };
      },
      sum(ops, out, columns) {
        ops.gemm(out, [resetState(ops, columns)], [transpose(ops.parameter(weights))], { residual: columns.drive });
      },
      backward({ ops, inputDeriv, update }, columns, derivs) {
        if (update) ops.gemm(ops.gradient(weights), [transpose(derivs.drive)], [resetState(ops, columns)], { beta: 1 });
        if (!inputDeriv) return;
        const resetDeriv = ops.gemm(derivs.r, [derivs.drive], [ops.parameter(weights)]);
        ops.map("mulAdd", derivs.state, resetDeriv, columns.r, projected ? 0 : derivs.previous);
        ops.map("mul", derivs.r, resetDeriv, columns.state);
      },
    });
  },
});

/** s = drive + w∘previous */
export const outputGruNonlinearity = defineComponent({
  type: "OutputGruNonlinearityComponent",
  fields: {
    ...UPDATABLE,
    cellDim: dimension.setting(),
    weights: vector.tagged("<w_h>"),
    ...GRU_STATISTICS,
    rank: integer.default(8).setting(),
    updatePeriod: integer.default(10).setting(),
  },
  init: (config, { cellDim }) => ({
    weights: config.randomVector(cellDim, config.distribution("param", { stddev: 1 })),
    ...initGruStatistics(config, cellDim),
  }),
  behaviour({ cellDim, weights, ...statistics }) {
    checkLength("<w_h>", weights, cellDim);
    checkGruStatistics(statistics, cellDim);
    return gru(3 * cellDim, cellDim, weights, {
      columnsOf(matrix) {
        const [z, drive, previous] = splitColumns(matrix, [cellDim, cellDim, cellDim]);
        return { z, drive, previous };
      },
      sum(ops, out, { drive, previous }) {
        ops.map("mulAdd", out, previous, ops.parameter(weights), drive);
      },
      backward({ ops, inputDeriv, update }, { previous }, derivs) {
        if (update) addProducts(ops, ops.gradient(weights), derivs.drive, previous);
        if (inputDeriv) ops.map("mulAdd", derivs.previous, derivs.drive, ops.parameter(weights), derivs.previous);
      },
    });
  },
});
