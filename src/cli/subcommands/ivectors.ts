import { ArgumentError, ShapeError } from "../../base/errors.js";
import type { HostMatrix } from "../../base/host-matrix.js";
import type { Entry } from "../../io/kaldi/archive.js";
import { type Codec, codecs } from "../../io/kaldi/codec.js";
import { dashedName } from "../../io/kaldi/options-file.js";
import { readInput } from "../../node/files/input.js";
import { readTable } from "../../node/tables/table-reader.js";
import { writeTable } from "../../node/tables/table-writer.js";
import { IVECTOR_FILES, type IvectorExtractor, readIvectorExtractor } from "../../speech/ivector/extractor.js";
import { IVECTOR_RULES, IvectorModel } from "../../speech/ivector/online.js";
import { Speaker } from "../../speech/ivector/speaker.js";
import { optionFlags, optionsIn } from "../audio/flags.js";
import { startEngine } from "../engine.js";
import { booleanFlag, type FlagValues, integerFlag, numberFlag, stringFlag } from "../flags.js";
import { type Session, Skip } from "../session.js";
import { defineSubcommand } from "../subcommand.js";

const FILE_FLAGS = {
  ivectorExtractor: stringFlag("the extractor, final.ie", "file"),
  diagUbm: stringFlag("its Gaussians, final.dubm", "file"),
  ldaMatrix: stringFlag("the transform of spliced frames, final.mat", "file"),
  globalCmvnStats: stringFlag("the statistics of the training data, global_cmvn.stats", "file"),
  spliceConfig: stringFlag("--left-context and --right-context, splice.conf", "file"),
  cmvnConfig: stringFlag("the flags of apply-cmvn-online, online_cmvn.conf", "file"),
};

const FLAG_OF_FILE = {
  "final.ie": "ivectorExtractor",
  "final.dubm": "diagUbm",
  "final.mat": "ldaMatrix",
  "global_cmvn.stats": "globalCmvnStats",
  "splice.conf": "spliceConfig",
  "online_cmvn.conf": "cmvnConfig",
} as const;

const FLAGS = {
  ...FILE_FLAGS,
  ivectorPeriod: integerFlag("frames from one i-vector to the next", 10, { min: 1 }),
  repeat: booleanFlag("write a row for every frame"),
  greedyIvectorExtractor: booleanFlag("make every row from the whole utterance"),
  maxRememberedFrames: numberFlag("the most frames that a speaker's earlier utterances count for", 1000),
  frameWeightsRspecifier: stringFlag("a vector for each utterance, with the weight of each frame", "rspecifier"),
  lengthTolerance: integerFlag("by how much the numbers of weights and of frames may differ", 0, { min: 0 }),
};

/** Recipes with pitch append this many columns, which the extractor was not trained on. */
const PITCH_COLUMNS = 3;

const utteranceList: Codec<string[]> = {
  description: "a list of utterances",
  read: (reader) => reader.readLine().match(/[^ \t]+/g) ?? [],
  write: (writer, utterances) => writer.writeLine(utterances.join(" ")),
};

export const subcommand = defineSubcommand({
  arguments: {
    spk2utt: "the utterances of each speaker, such as ark:data/test/spk2utt",
    features: "a table of matrices with no CMVN, such as scp:feats.scp",
    output: "where to write a matrix for each utterance, such as ark:ivectors.ark",
  },
  flags: {
    ...FLAGS,
    ...optionFlags(IVECTOR_RULES, {
      numGselect: "the most Gaussians that share a frame",
      minPost: "the least share that a Gaussian is given",
      posteriorScale: "what a frame counts for",
      maxCount: "unless 0, the count past which the prior grows with the data; Vosk has 100",
      onlineCmvnIextractor: "the extractor was trained on frames with online CMVN",
    }),
  },
  ignored: ["num-threads", "use-most-recent-ivector"],
  examples: ["--config=conf/ivector_extractor.conf ark:spk2utt scp:feats.scp ark:ivectors.ark"],

  async run(args, flags, session) {
    if (flags.maxRememberedFrames < 0) throw new ArgumentError("--max-remembered-frames must not be negative");
    const extractor = await readExtractor(flags, session);
    const engine = await startEngine({ backend: undefined, threads: 1 }, session);
    const model = new IvectorModel(engine, extractor, optionsIn(IVECTOR_RULES, flags));
    const featuresOf = await session.openLookup(args.features, codecs.matrix, "features");
    const weightsOf = flags.frameWeightsRspecifier
      ? await session.openLookup(flags.frameWeightsRspecifier, codecs.vector, "frame weights")
      : undefined;

    async function* utterances(): AsyncGenerator<Entry<Speaker>> {
      for await (const [, keys] of readTable(args.spk2utt, utteranceList, session.access)) {
        const speaker = new Speaker(model, flags);
        for (const key of keys) yield [key, speaker];
      }
    }
    const results = session.mapEntries(utterances(), async (speaker, key) => {
      const features = await featuresOf(key);
      if (features instanceof Skip) return features;
      if (features.rows === 0) return new Skip("it has no frames");
      const weights = await weightsOf?.(key);
      if (weights instanceof Skip) return weights;
      if (weights && Math.abs(weights.length - features.rows) > flags.lengthTolerance) {
        return new Skip(`it has ${features.rows} frames and ${weights.length} weights`);
      }
      if (![features.data, weights ?? []].every((values) => values.every(Number.isFinite))) {
        return new Skip("its features or weights hold NaN or infinity");
      }
      return speaker.extract(withoutPitch(features, extractor.featureDim), weights);
    });
    await writeTable(args.output, results, codecs.matrix, session.access);
  },
});

async function readExtractor(flags: FlagValues<typeof FILE_FLAGS>, session: Session): Promise<IvectorExtractor> {
  const contents: Record<string, Uint8Array> = {};
  for (const file of IVECTOR_FILES) {
    const flag = FLAG_OF_FILE[file];
    if (!flags[flag]) throw new ArgumentError(`--${dashedName(flag)} must name the extractor's ${file}`);
    contents[file] = await readInput(flags[flag], session.access);
  }
  return readIvectorExtractor((file) => ({ name: flags[FLAG_OF_FILE[file]], bytes: contents[file] }));
}

function withoutPitch(features: HostMatrix, cols: number): HostMatrix {
  if (features.cols === cols) return features;
  if (features.cols === cols + PITCH_COLUMNS) {
    return { rows: features.rows, cols, data: features.data.filter((_, i) => i % features.cols < cols) };
  }
  throw new ShapeError(`The features have ${features.cols} columns, but the extractor takes ${cols}`);
}
