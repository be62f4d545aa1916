/** Affine components that treat blocks of columns separately: with weights for each block, or the same for all. */

import { narrow, reshape, transpose } from "../../base/layout.js";
import type { View } from "../../ops/view.js";
import { MAX_UNROLLED_PARTS } from "../base/limits.js";
import { AFFINE, affineBehaviour, checkBias, randomAffine } from "./affine.js";
import { addBiasGradient } from "./core/blocks.js";
import type { Emitter } from "./core/component.js";
import { UPDATABLE } from "./core/field-groups.js";
import { dimension } from "./core/fields.js";
import { check, countBlocks, defineComponent } from "./core/schema.js";

export const blockAffine = defineComponent({
  type: "BlockAffineComponent",
  fields: { ...UPDATABLE, numBlocks: dimension.setting(), ...AFFINE },
  init: (config, { numBlocks }) =>
    randomAffine(config, config.dimension("output-dim"), countBlocks(config.dimension("input-dim"), numBlocks)),
  behaviour({ numBlocks, linearParams: weights, biasParams: bias }) {
    check(numBlocks <= MAX_UNROLLED_PARTS, `It has ${numBlocks} blocks, past the limit of ${MAX_UNROLLED_PARTS}`);
    checkBias(weights, bias);
    countBlocks(weights.rows, numBlocks);
    const part = (view: View, axis: number, block: number) => {
      const length = view.shape[axis] / numBlocks;
      return narrow(view, axis, block * length, length);
    };
    return {
      inputDim: weights.cols * numBlocks,
      outputDim: weights.rows,
      parameters: { weights, bias },
      forward({ ops, input, output }) {
        for (let block = 0; block < numBlocks; block++) {
          const own = transpose(part(ops.parameter(weights), 0, block));
          ops.gemm(part(output, 1, block), [part(input, 1, block)], [own], {
            bias: part(ops.parameter(bias), 0, block),
          });
        }
      },
      backward({ ops, input, outputDeriv, inputDeriv, update }) {
        for (let block = 0; block < numBlocks; block++) {
          const deriv = part(outputDeriv, 1, block);
          if (inputDeriv) ops.gemm(part(inputDeriv, 1, block), [deriv], [part(ops.parameter(weights), 0, block)]);
          if (!update) continue;
          ops.gemm(part(ops.gradient(weights), 0, block), [transpose(deriv)], [part(input, 1, block)], { beta: 1 });
        }
        if (update) addBiasGradient(ops, bias, outputDeriv);
      },
    };
  },
});

/**
 * A matrix with each of its `count` blocks as a row. That is a view where the rows are adjacent; otherwise it is
 * scratch, which `load` fills from the matrix and `store` copies to it.
 */
function stackBlocks(ops: Emitter, matrix: View, count: number) {
  const [rows, cols] = matrix.shape;
  const shape = [rows * count, cols / count];
  const view = reshape(matrix, shape) ?? ops.scratch(shape);
  const unstacked = view.block === matrix.block ? matrix : { ...view, shape: matrix.shape, strides: [cols, 1] };
  return {
    view,
    load(): View {
      ops.map("copy", unstacked, matrix);
      return view;
    },
    store: () => ops.map("copy", matrix, unstacked),
  };
}

function defineRepeatedAffine(type: string) {
  return defineComponent({
    type,
    fields: { ...UPDATABLE, numRepeats: dimension.setting(), ...AFFINE },
    init(config, { numRepeats }) {
      const blockDim = (key: string) => countBlocks(config.dimension(key), numRepeats);
      return randomAffine(config, blockDim("output-dim"), blockDim("input-dim"), 0);
    },
    behaviour({ numRepeats, linearParams, biasParams }) {
      const block = affineBehaviour(linearParams, biasParams);
      return {
        inputDim: block.inputDim * numRepeats,
        outputDim: block.outputDim * numRepeats,
        parameters: block.parameters,
        forward(context) {
          const stack = (matrix: View) => stackBlocks(context.ops, matrix, numRepeats);
          const output = stack(context.output);
          block.forward({ ...context, input: stack(context.input).load(), output: output.view });
          output.store();
        },
        backward(context) {
          const stack = (matrix: View) => stackBlocks(context.ops, matrix, numRepeats);
          const inputDeriv = context.inputDeriv && stack(context.inputDeriv);
          block.backward({
            ...context,
            input: context.update ? stack(context.input).load() : context.input,
            outputDeriv: stack(context.outputDeriv).load(),
            inputDeriv: inputDeriv?.view,
          });
          inputDeriv?.store();
        },
      };
    },
  });
}

export const repeatedAffine = defineRepeatedAffine("RepeatedAffineComponent");
export const naturalGradientRepeatedAffine = defineRepeatedAffine("NaturalGradientRepeatedAffineComponent");
