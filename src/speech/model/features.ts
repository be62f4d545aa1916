/** A model's `mfcc.conf` or `fbank.conf`, checked against its network. */

import { ShapeError } from "../../base/errors.js";
import { located } from "../../base/locate.js";
import type { Engine } from "../../tensor/engine.js";
import { parseFbankConfig, parseMfccConfig } from "../audio/config.js";
import { createFbank, createMfcc, type FeatureExtractor } from "../audio/extractor.js";
import { type CommonFeatureOptions, FBANK_RULES, MFCC_RULES, resolveOptions } from "../audio/options.js";
import { parseFile } from "./files.js";
import { type ModelFolder, type ModelPath, PATHS, pathIn } from "./layout.js";

export interface Features {
  readonly options: Required<CommonFeatureOptions>;
  /** The extractor takes audio of any rate, whatever the file allows. An error names the file. */
  create(engine: Engine): FeatureExtractor;
}

export function readFeatures(folder: ModelFolder, path: ModelPath, network: { name: string; dim: number }): Features {
  const { name, dim } = network;
  const anyRate = { allowDownsample: true, allowUpsample: true };
  const checked = <Options extends Required<CommonFeatureOptions>>(
    options: Options,
    columns: number,
    create: (engine: Engine, options: Options) => FeatureExtractor,
  ): Features => {
    if (columns !== dim) throw new ShapeError(`These features have ${columns} columns, but ${name} takes ${dim}`);
    return { options, create: locatedFactory(pathIn(folder.place, path), options, create) };
  };
  return parseFile(folder, path, (bytes) => {
    if (path !== PATHS.fbank) {
      const options = resolveOptions("MFCC", MFCC_RULES, { ...parseMfccConfig(bytes), ...anyRate });
      return checked(options, options.numCeps, createMfcc);
    }
    const options = resolveOptions("Filterbank", FBANK_RULES, { ...parseFbankConfig(bytes), ...anyRate });
    return checked(options, options.numMelBins + Number(options.useEnergy), createFbank);
  });
}

/** A function of its own, so that the closure does not keep the folder's bytes alive. */
function locatedFactory<Options>(
  file: string,
  options: Options,
  create: (engine: Engine, options: Options) => FeatureExtractor,
): Features["create"] {
  return (engine) =>
    located(
      () => ({ file }),
      () => create(engine, options),
    );
}
