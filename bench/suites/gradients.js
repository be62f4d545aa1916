// Training steps that are written with tensors: the loss, its gradient and the update, as one compiled function.

import { jaxStep, ourStep, randomClassifier, tensorflowStep } from "../contestants/classifiers.js";

function trainingStep(name, batch, ...shapes) {
  return {
    name: `gradients/${name}`,
    async measure(context) {
      const model = randomClassifier(batch, shapes);
      const [ours, tensorflow] = [ourStep(await context.engine(), model), await tensorflowStep(model)];
      const others = context.runtime === "chromium" ? [await jaxStep(model)] : [];
      const standings = await context.race([ours, tensorflow, ...others]);
      return [standings.speed(ours, tensorflow, 3), ...others.map((jax) => standings.speed(ours, jax, 1))];
    },
  };
}

export const gradients = [
  trainingStep("mlp", 128, [512, 784], [10, 512]),
  trainingStep("cnn", 32, [16, 1, 3, 3], [32, 16, 3, 3], [10, 32 * 7 * 7]),
];
