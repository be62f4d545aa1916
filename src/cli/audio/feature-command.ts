/** The `mfcc` and `fbank` subcommands, which differ only in their options. */

import { ArgumentError } from "../../base/errors.js";
import { codecs } from "../../io/kaldi/codec.js";
import { writeTogether } from "../../node/files/output.js";
import { startTable } from "../../node/tables/table-writer.js";
import { INERT_FEATURE_FLAGS } from "../../speech/audio/config.js";
import type { FeatureExtractor } from "../../speech/audio/extractor.js";
import type { CommonFeatureOptions, OptionRules } from "../../speech/audio/options.js";
import type { Engine } from "../../tensor/engine.js";
import { ENGINE_FLAGS, startEngine } from "../engine.js";
import { choiceFlag, stringFlag } from "../flags.js";
import { Skip } from "../session.js";
import { defineSubcommand, type Subcommand } from "../subcommand.js";
import { htkCodec, numberCodec } from "./codecs.js";
import { type FlagHelp, optionFlags, optionsIn } from "./flags.js";
import { durationOf, extract, readRecordings } from "./recordings.js";

export interface FeatureKind<Options> {
  readonly name: string;
  readonly rules: OptionRules<Options>;
  readonly help: FlagHelp<Options>;
  /** HTK's number for such features. */
  readonly htkKind: number;
  create(engine: Engine, options: Options): FeatureExtractor;
}

const TABLE_FLAGS = {
  vtlnMap: stringFlag("the warp factor of each utterance, or with --utt2spk of each speaker", "rspecifier"),
  utt2spk: stringFlag("the speaker of each utterance, for --vtln-map", "rspecifier"),
  writeUtt2dur: stringFlag("also write the length of each recording in seconds", "wspecifier"),
  outputFormat: choiceFlag("the format of the features", ["kaldi", "htk"], "kaldi"),
};

/** Features are computed in blocks too small to gain from threads. */
const THREADS = { ...ENGINE_FLAGS.threads, fallback: 1 };

export function featureSubcommand<Options extends CommonFeatureOptions>(kind: FeatureKind<Options>): Subcommand {
  return defineSubcommand({
    arguments: {
      audio: "a wave file, or a table of them such as scp:wav.scp",
      output: "where to write a matrix for each recording, such as ark,scp:feats.ark,feats.scp",
    },
    flags: { ...optionFlags(kind.rules, kind.help), ...TABLE_FLAGS, ...ENGINE_FLAGS, threads: THREADS },
    ignored: INERT_FEATURE_FLAGS,
    examples: ["speech.wav ark,t:-", `--config=conf/${kind.name}.conf scp:wav.scp ark,scp:feats.ark,feats.scp`],

    async run({ audio, output }, flags, session) {
      const options = optionsIn(kind.rules, flags);
      // Every flag has a default.
      const { vtlnWarp, useEnergy, frameShift } = options as Required<CommonFeatureOptions>;
      const engine = await startEngine(flags, session);
      let current = { warp: vtlnWarp, extractor: kind.create(engine, options) };

      const { vtlnMap, utt2spk } = flags;
      if (utt2spk && !vtlnMap) throw new ArgumentError("--utt2spk has no use without --vtln-map");
      const warpOf = vtlnMap && (await session.openLookup(vtlnMap, numberCodec, "factor in --vtln-map", utt2spk));
      const codec = flags.outputFormat === "htk" ? htkCodec(kind.htkKind, useEnergy, frameShift) : codecs.matrix;

      const entries = session.mapEntries(readRecordings(audio, session), async (wave, key) => {
        const warp = warpOf ? await warpOf(key) : vtlnWarp;
        if (warp instanceof Skip) return warp;
        if (warp !== current.warp) {
          current.extractor.dispose();
          current = { warp, extractor: kind.create(engine, { ...options, vtlnWarp: warp }) };
        }
        const features = extract(current.extractor, [key, wave], options, session);
        return features instanceof Skip ? features : { features, duration: durationOf(wave) };
      });
      await writeTogether(session.access, async (outputs) => {
        // The features are put in place last, so that their script appears only when everything else has.
        const appendDuration = flags.writeUtt2dur && (await startTable(outputs, flags.writeUtt2dur, numberCodec));
        const appendFeatures = await startTable(outputs, output, codec);
        for await (const [key, { features, duration }] of entries) {
          await appendFeatures(key, features);
          if (appendDuration) await appendDuration(key, duration);
        }
      });
    },
  });
}
