import { checkInteger, checkOptions } from "../../../base/checks.js";
import { Random } from "../../../base/random.js";
import { parametersOf } from "../../components/core/component.js";
import type { Network } from "../../model/network.js";
import { NetworkBuilder } from "../builder.js";
import { checkFraction, checkPositive } from "../checks.js";
import { isTrainable } from "../update/settings.js";
import { type LanguageModelNetworkOptions, NETWORK_DEFAULTS, withDefaults } from "./settings.js";

export const MAX_LAYERS = 100;

/** The options of a trainer or an evaluator for such a network. */
export const LANGUAGE_TASK = { tokens: true, carryState: true } as const;

/**
 * The network that `trainLanguageModel` starts from: an embedding, LSTMs and a log-softmax. For a loop of your own,
 * give it to a `Trainer` with the options `tokens` and `carryState`.
 */
export function languageModelNetwork(vocabularySize: number, options?: LanguageModelNetworkOptions): Network {
  checkOptions("languageModelNetwork", options, ["layers", "dim", "dropout", "initRange", "seed"]);
  const { layers, dim, dropout, initRange, seed } = withDefaults(NETWORK_DEFAULTS, options);
  checkInteger("layers", layers, 1, MAX_LAYERS);
  checkPositive("initRange", initRange);
  checkFraction("dropout", dropout);
  const net = new NetworkBuilder();
  let layer = net.embedding(net.input(vocabularySize), { dim });
  const dropped = () => (dropout > 0 ? net.dropout(layer, { proportion: dropout }) : layer);
  for (let i = 0; i < layers; i++) layer = net.lstm(dropped(), { dim });
  net.output(net.logSoftmax(net.affine(dropped(), { dim: vocabularySize })));

  const network = net.build();
  const random = new Random(seed);
  for (const component of network.components.values()) {
    if (!isTrainable(component)) continue;
    for (const [, values] of parametersOf(component)) {
      for (let i = 0; i < values.length; i++) values[i] = initRange * (2 * random.uniform() - 1);
    }
  }
  return network;
}
