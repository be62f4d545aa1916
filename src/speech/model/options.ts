/** A model's `model.conf`: how its network is run, how wide the search is, and when an utterance ends. */

import { FormatError } from "../../base/errors.js";
import type { FileContents } from "../../io/bytes/source.js";
import { readOptionsFile } from "../../io/kaldi/options-file.js";
import { MAX_STREAM_REACH } from "../../nnet/compiler/streaming/loop.js";
import { MAX_STREAM_CHUNK, MAX_SUBSAMPLING } from "../../nnet/runtime/model.js";
import { parseConfig } from "../audio/config.js";
import { flag, nonNegative, type OptionRule, type OptionValue, real, resolveOptions, whole } from "../audio/options.js";
import type { SearchOptions } from "../search/decoder.js";
import type { EndpointRule } from "../search/endpoint.js";

export interface DecodingOptions {
  readonly network: {
    readonly acousticScale: number;
    readonly frameSubsamplingFactor: number;
    readonly framesPerChunk: number;
    readonly extraLeftContextInitial: number;
  };
  readonly search: SearchOptions;
  readonly endpoint: { readonly silencePhones: readonly number[]; readonly rules: readonly EndpointRule[] };
}

/** What Vosk uses for the old layout, which has no such file. */
export const FLAT_LAYOUT_OPTIONS = `
  --beam=13
  --max-active=7000
  --lattice-beam=6
  --acoustic-scale=1
  --frame-subsampling-factor=3
  --endpoint.silence-phones=1:2:3:4:5:6:7:8:9:10`;

/** Kaldi's options that tune its own data structures. */
const INERT =
  /^(?:(?:optimization|computation)\.|memory-pool-|(?:prune-interval|determinize-lattice|beam-delta|hash-ratio|delta|max-mem|(?:phone|word)-determinize|minimize|debug-computation)$)/;

type Rules = Record<string, OptionRule>;

const positive = (fallback: number) => real(fallback, "a positive number", (value) => value > 0);
/** Infinity is how a rule is turned off, or a bound lifted. */
const bound = (fallback: number) => ({ ...nonNegative(fallback), accepts: (value: unknown) => Number(value) >= 0 });

const NETWORK_RULES = {
  acousticScale: positive(0.1),
  frameSubsamplingFactor: { ...whole(1, 1), limit: MAX_SUBSAMPLING },
  framesPerChunk: { ...whole(24, 1), limit: MAX_STREAM_CHUNK },
  extraLeftContextInitial: { ...whole(0, 0), limit: MAX_STREAM_REACH },
};

const SEARCH_RULES = {
  beam: positive(16),
  maxActive: { ...whole(2 ** 31 - 1, 2), limit: 2 ** 31 - 1 },
  minActive: whole(200, 0),
  latticeBeam: positive(10),
};

const SILENCE_RULES = {
  silencePhones: {
    fallback: "",
    expected: "the numbers of phones with colons between them",
    accepts: (value: unknown) => /^(?:\d{1,9}(?::\d{1,9})*)?$/.test(String(value)),
  },
};

const endpointRule = (needsSpeech: boolean, silence: number, cost: number, length: number) => ({
  mustContainNonsilence: flag(needsSpeech),
  minTrailingSilence: bound(silence),
  maxRelativeCost: bound(cost),
  minUtteranceLength: bound(length),
});

const ENDPOINT_RULES = [
  endpointRule(false, 5, Infinity, 0),
  endpointRule(true, 0.5, 2, 0),
  endpointRule(true, 1, 8, 0),
  endpointRule(true, 2, Infinity, 0),
  endpointRule(false, 0, Infinity, 20),
];

const rulePrefix = (index: number) => `endpoint.rule${index + 1}.`;
const prefixed = (prefix: string, rules: Rules) =>
  Object.fromEntries(Object.entries(rules).map(([name, rule]) => [prefix + name, rule]));

const RULES: Rules = Object.assign(
  { ...NETWORK_RULES, ...SEARCH_RULES, ...prefixed("endpoint.", SILENCE_RULES) },
  ...ENDPOINT_RULES.map((rules, index) => prefixed(rulePrefix(index), rules)),
);

/** What the file leaves out has Kaldi's default, as in Vosk. */
export function readDecodingOptions(contents: FileContents): DecodingOptions {
  const settings = readOptionsFile(contents);
  // The defaults alone suit no chain model, so a file that was cut to nothing would give nonsense.
  if (settings.length === 0)
    throw new FormatError(
      "The file sets no option: a chain model needs --acoustic-scale=1 and --frame-subsampling-factor=3",
    );
  const inert = new Set(settings.flatMap(({ name }) => (INERT.test(name) ? name : [])));
  const given = parseConfig<Record<string, OptionValue>>(contents, "decoding", RULES, [...inert]);
  const values = resolveOptions<Record<string, OptionValue>>("Decoding", RULES, given);
  const group = <Group extends Rules>(rules: Group, prefix = "") =>
    Object.fromEntries(Object.keys(rules).map((name) => [name, values[prefix + name]])) as {
      [Name in keyof Group]: Group[Name]["fallback"];
    };
  const search = group(SEARCH_RULES);
  return {
    network: group(NETWORK_RULES),
    search: { ...search, minActive: Math.min(search.minActive, search.maxActive) },
    endpoint: {
      silencePhones: group(SILENCE_RULES, "endpoint.").silencePhones.match(/\d+/g)?.map(Number) ?? [],
      rules: ENDPOINT_RULES.map((rules, index) => group(rules, rulePrefix(index))),
    },
  };
}
