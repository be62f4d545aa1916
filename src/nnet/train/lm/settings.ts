import type { TextUnit } from "./vocabulary.js";

/**
 * The shape and the first weights of a language model. The defaults are the small setting of Zaremba, Sutskever and
 * Vinyals.
 */
export interface LanguageModelNetworkOptions {
  /** How many LSTMs there are. 2 by default. */
  readonly layers?: number;
  /** The size of the embedding and of each LSTM. 200 by default. */
  readonly dim?: number;
  /** The proportion dropped between layers. 0 by default. */
  readonly dropout?: number;
  /** Parameters start uniform within plus or minus this. 0.1 by default. */
  readonly initRange?: number;
  /** The same seed gives the same parameters and, in `trainLanguageModel`, the same dropout. 0 by default. */
  readonly seed?: number;
}

/** What decides the course of a run. A checkpoint records these, and resumes only with the same. */
export interface LanguageModelSettings extends LanguageModelNetworkOptions {
  /** What a token is. "word" by default. */
  readonly unit?: TextUnit;
  /** The sequences in a batch, of which a short text gets fewer. 20 by default. */
  readonly batchSize?: number;
  /** The tokens of each sequence in a batch, and so how far back derivatives go. 20 by default. */
  readonly frames?: number;
  /** The rate of plain SGD in the first epochs. 1 by default. */
  readonly learningRate?: number;
  /** How many epochs have the full learning rate. 4 by default. */
  readonly decayAfter?: number;
  /** What each later epoch multiplies the rate by. 0.5 by default, and 1 keeps it as it is. */
  readonly decay?: number;
  /** A longer gradient is scaled down to this length. 5 by default. */
  readonly maxGradientNorm?: number;
}

export const NETWORK_DEFAULTS: Required<LanguageModelNetworkOptions> = {
  layers: 2,
  dim: 200,
  dropout: 0,
  initRange: 0.1,
  seed: 0,
};

export const DEFAULT_SETTINGS: Required<LanguageModelSettings> = {
  ...NETWORK_DEFAULTS,
  unit: "word",
  batchSize: 20,
  frames: 20,
  learningRate: 1,
  decayAfter: 4,
  decay: 0.5,
  maxGradientNorm: 5,
};

export const DEFAULT_EPOCHS = 13;

/** Keys of `given` that `defaults` lacks are left out. */
export function withDefaults<Settings extends object>(defaults: Settings, given: Partial<Settings> = {}): Settings {
  const entries = Object.entries(defaults).map(([key, value]) => [key, given[key as keyof Settings] ?? value]);
  return Object.fromEntries(entries);
}
