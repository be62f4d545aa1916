// Training steps that are written with tensors: the loss, its gradient and the update, as one compiled function.

import { jaxStep, ourStep, randomClassifier, tensorflowOwnStep, tensorflowStep } from "../contestants/classifiers.js";

function trainingStep(name, batch, ...shapes) {
  return {
    name: `gradients/${name}`,
    async measure(context) {
      const model = randomClassifier(batch, shapes);
      const ours = ourStep(await context.engine(), model);
      const tensorflow = [await tensorflowStep(model)];
      if (shapes.every((shape) => shape.length === 2)) tensorflow.push(await tensorflowOwnStep(model));
      const jax = context.runtime === "chromium" ? [await jaxStep(model)] : [];
      const standings = await context.race([ours, ...tensorflow, ...jax]);
      return [...standings.speeds(ours, tensorflow, 3), ...standings.speeds(ours, jax, 1)];
    },
  };
}

export const gradients = [
  trainingStep("mlp", 128, [512, 784], [10, 512]),
  trainingStep("cnn", 32, [16, 1, 3, 3], [32, 16, 3, 3], [10, 32 * 7 * 7]),
];
