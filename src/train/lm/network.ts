import { checkInteger, checkOptions } from "../../base/checks.js";
import { Random } from "../../base/random.js";
import type { Network } from "../../nnet/network.js";
import { NetworkBuilder } from "../builder.js";
import { checkFraction, checkPositive } from "../optimizer.js";
import { parametersOf, rateFactor } from "../trainer.js";

/** The defaults are the small setting of Zaremba, Sutskever and Vinyals. */
export interface LanguageModelNetworkOptions {
  /** How many LSTMs; 2. */
  readonly layers?: number;
  /** The size of the embedding and of each LSTM; 200. */
  readonly dim?: number;
  /** The proportion dropped between layers; 0. */
  readonly dropout?: number;
  /** Parameters start uniform within plus or minus this; 0.1. */
  readonly initRange?: number;
  /** 0. */
  readonly seed?: number;
}

export const NETWORK_DEFAULTS = { layers: 2, dim: 200, dropout: 0, initRange: 0.1, seed: 0 };

const MAX_LAYERS = 100;

/** The options of a trainer or an evaluator for such a network. */
export const LANGUAGE_TASK = { tokens: true, carryState: true } as const;

/** An embedding, LSTMs and a softmax. Train it with the options `tokens` and `carryState`. */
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
    if (rateFactor(component) === 0) continue;
    for (const [, values] of parametersOf(component)) {
      for (let i = 0; i < values.length; i++) values[i] = initRange * (2 * random.uniform() - 1);
    }
  }
  return network;
}

/** Just the keys of `defaults`. */
export function withDefaults<Settings extends object>(defaults: Settings, given: Partial<Settings> = {}): Settings {
  const entries = Object.entries(defaults).map(([key, value]) => [key, given[key as keyof Settings] ?? value]);
  return Object.fromEntries(entries);
}
