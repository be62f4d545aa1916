/** What a component's own fields say about its training. */

import { NetworkError } from "../../../base/errors.js";
import { type Component, parametersOf } from "../../components/core/component.js";
import { fieldsOf } from "../../components/registry.js";

/** Kaldi's settings of the same names. A factor of 0 freezes the component; for the others, 0 means off. */
export interface UpdateSettings {
  readonly learningRateFactor: number;
  /** The greatest length of one step's change, over all the component's parameters. */
  readonly maxChange: number;
  /** The loss of a sequence gains this times the sum of the squared parameters. */
  readonly l2Regularize: number;
  /** The length of the weights' orthogonal rows, or if negative, any one length. */
  readonly orthonormalConstraint: number;
}

export function updateSettingsOf(component: Component): UpdateSettings {
  const setting = (key: keyof UpdateSettings, fallback = 0) => Number(fieldsOf(component)[key] ?? fallback);
  const [maxChange, l2Regularize] = [setting("maxChange"), setting("l2Regularize")];
  if (!(maxChange >= 0 && l2Regularize >= 0)) {
    const name = JSON.stringify(component.name);
    throw new NetworkError(`The max-change and l2-regularize of component ${name} must not be negative`);
  }
  return {
    learningRateFactor: setting("learningRateFactor", 1),
    maxChange,
    l2Regularize,
    orthonormalConstraint: setting("orthonormalConstraint"),
  };
}

/** Whether it has parameters, and its own settings do not freeze them. */
export function isTrainable(component: Component): boolean {
  return parametersOf(component).length > 0 && updateSettingsOf(component).learningRateFactor !== 0;
}
