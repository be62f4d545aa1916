/** Convolution and pooling within one row, which is an image with the axes x, y and z. */

import { narrow, permute, type Shape, sizeOf, splitAxis } from "../../base/layout.js";
import type { View } from "../../ops/view.js";
import { MAX_UNROLLED_PARTS } from "../base/limits.js";
import { randomAffine, readAffine } from "./affine.js";
import type { Emitter } from "./core/component.js";
import { UPDATABLE } from "./core/field-groups.js";
import { boolean, dimension, integer, matrix, vector } from "./core/fields.js";
import { check, defineComponent } from "./core/schema.js";
import { checkTapCount, FilterBank } from "./filter-bank.js";

const extent = dimension.setting();
const IMAGE = { inputXDim: extent, inputYDim: extent, inputZDim: extent };

/** The orders of the axes in a row, fastest first, by the number that a file has for them. */
const VECTORIZATIONS = ["yzx", "zyx"];

/** How many windows fit along an axis, which they must cover exactly. */
function countWindows(length: number, size: number, step: number): number {
  const fits = size <= length && (length - size) % step === 0;
  check(fits, `Windows of ${size} in steps of ${step} do not fit an axis of ${length}`);
  return 1 + (length - size) / step;
}

// Kaldi takes this flag from after the parameters.
const { isGradient: _, ...HEADER } = UPDATABLE;

/** Filters that span z and slide over x and y. In the output the filter varies fastest, then y. */
export const convolution = defineComponent({
  type: "ConvolutionComponent",
  fields: {
    ...HEADER,
    ...IMAGE,
    filtXDim: extent,
    filtYDim: extent,
    filtXStep: extent,
    filtYStep: extent,
    inputVectorization: integer,
    linearParams: matrix.tagged("<FilterParams>"),
    biasParams: vector,
    isGradient: boolean.default(false),
  },
  init: (config, { filtXDim, filtYDim, inputZDim }) => ({
    inputVectorization: VECTORIZATIONS.indexOf(config.string("input-vectorization-order", "zyx")),
    ...(config.has("matrix")
      ? readAffine(config)
      : randomAffine(config, config.dimension("num-filters"), filtXDim * filtYDim * inputZDim)),
  }),
  behaviour({
    inputXDim: xDim,
    inputYDim: yDim,
    inputZDim: zDim,
    filtXDim,
    filtYDim,
    filtXStep,
    filtYStep,
    ...values
  }) {
    const { inputVectorization, linearParams: weights, biasParams } = values;
    check(inputVectorization in VECTORIZATIONS, 'The input vectorization must be "yzx" (0) or "zyx" (1)');
    const ySteps = countWindows(yDim, filtYDim, filtYStep);
    const positions = countWindows(xDim, filtXDim, filtXStep) * ySteps;
    checkTapCount(positions, filtXDim);
    const width = filtYDim * zDim;
    check(weights.cols === filtXDim * width, `Each filter needs ${filtXDim * width} weights, but has ${weights.cols}`);
    const filters = new FilterBank(weights, biasParams, positions, (position) => {
      const corner = Math.floor(position / ySteps) * filtXStep * yDim + (position % ySteps) * filtYStep;
      return Array.from({ length: filtXDim }, (_, x) => ({
        frame: 0,
        inputColumn: (corner + x * yDim) * zDim,
        weightColumn: x * width,
        width,
      }));
    });
    // The filters have z fastest, and so must the image that they see.
    const reorders = VECTORIZATIONS[inputVectorization] === "yzx";
    const asStored = (matrix: View) => permute(splitAxis(matrix, 1, [xDim, zDim, yDim]), [0, 1, 3, 2]);
    const asFiltered = (matrix: View) => splitAxis(matrix, 1, [xDim, yDim, zDim]);
    const imageOf = (ops: Emitter, input: View) => {
      if (!reorders) return input;
      const image = ops.scratch(input.shape);
      ops.map("copy", asFiltered(image), asStored(input));
      return image;
    };
    return {
      inputDim: xDim * yDim * zDim,
      outputDim: filters.outputDim,
      parameters: filters.parameters,
      forward({ ops, input, output }) {
        filters.apply(ops, output, [imageOf(ops, input)]);
      },
      backward({ ops, input, outputDeriv, inputDeriv, update }) {
        if (update) filters.addGradients(ops, [imageOf(ops, input)], outputDeriv);
        if (!inputDeriv) return;
        const imageDeriv = ops.map("copy", reorders ? ops.scratch(inputDeriv.shape) : inputDeriv, 0);
        filters.addInputDerivs(ops, [imageDeriv], outputDeriv);
        if (reorders) ops.map("copy", asStored(inputDeriv), asFiltered(imageDeriv));
      },
    };
  },
});

/** The greatest value in each box. Where several are equal, each gets the whole derivative. */
export const maxpooling = defineComponent({
  type: "MaxpoolingComponent",
  fields: {
    ...IMAGE,
    poolXSize: extent,
    poolYSize: extent,
    poolZSize: extent,
    poolXStep: extent,
    poolYStep: extent,
    poolZStep: extent,
  },
  behaviour(values) {
    const image = [values.inputXDim, values.inputYDim, values.inputZDim];
    const box = [values.poolXSize, values.poolYSize, values.poolZSize];
    const steps = [values.poolXStep, values.poolYStep, values.poolZStep];
    const pools: Shape = image.map((length, axis) => countWindows(length, box[axis], steps[axis]));
    check(
      steps.every((step, axis) => step <= box[axis]),
      "A step is longer than the pool, which would skip inputs",
    );
    check(
      sizeOf(box) <= MAX_UNROLLED_PARTS,
      `A pool of ${sizeOf(box)} values is past the limit of ${MAX_UNROLLED_PARTS}`,
    );
    /** For each cell of the box, a view of that cell of every pool. */
    const cellsOf = (matrix: View) =>
      box.reduce(
        (views, size, axis) =>
          views.flatMap((view) =>
            Array.from({ length: size }, (_, i) => narrow(view, axis + 1, i, pools[axis], steps[axis])),
          ),
        [splitAxis(matrix, 1, image)],
      );
    return {
      inputDim: sizeOf(image),
      outputDim: sizeOf(pools),
      forward({ ops, input, output }) {
        const out = splitAxis(output, 1, pools);
        const greatest = cellsOf(input).reduce((soFar, cell) => ops.map("max", out, soFar, cell));
        ops.map("copy", out, greatest);
      },
      backward({ ops, input, output, outputDeriv, inputDeriv }) {
        if (!inputDeriv) return;
        const [greatest, deriv] = [output, outputDeriv].map((matrix) => splitAxis(matrix, 1, pools));
        const cellDerivs = cellsOf(ops.map("copy", inputDeriv, 0));
        const wins = ops.scratch(greatest.shape);
        cellsOf(input).forEach((cell, i) => {
          ops.map("mulAdd", cellDerivs[i], ops.map("equal", wins, cell, greatest), deriv, cellDerivs[i]);
        });
      },
    };
  },
});
