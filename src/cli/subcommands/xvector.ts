import { codecs } from "../../io/kaldi/codec.js";
import { writeTable } from "../../node/tables/table-writer.js";
import { readFeatures, SPEAKER_INPUT_FLAGS } from "../audio/network-input.js";
import { ENGINE_FLAGS, PRECISION_FLAG } from "../engine.js";
import { booleanFlag, integerFlag } from "../flags.js";
import { createEvaluator, KALDI_COMPILER_FLAGS, MODEL_ARGUMENT, OUTPUT_NODE_FLAG } from "../model.js";
import { Skip } from "../session.js";
import { startModel } from "../start-model.js";
import { defineSubcommand } from "../subcommand.js";

export const subcommand = defineSubcommand({
  arguments: {
    model: MODEL_ARGUMENT,
    features: "a table of matrices, such as scp:feats.scp; or with --mfcc-config, audio",
    output: "where to write a vector for each utterance, such as ark,scp:xvector.ark,xvector.scp",
  },
  flags: {
    chunkSize: integerFlag("average over chunks of this many frames; -1 is as many as the network pools", -1, {
      min: -1,
    }),
    minChunkSize: integerFlag("the fewest frames that a chunk may have", 100),
    padInput: booleanFlag("pad short chunks with their edge frames; if false, they are left out", true),
    outputNode: OUTPUT_NODE_FLAG,
    ...SPEAKER_INPUT_FLAGS,
    precision: PRECISION_FLAG,
    ...ENGINE_FLAGS,
  },
  ignored: [
    ...KALDI_COMPILER_FLAGS,
    "cache-capacity",
    "cached-compiler-in",
    "cached-compiler-out",
    "use-shortcut",
    // Kaldi's program takes these and does not use them either.
    "acoustic-scale",
    "extra-left-context",
    "extra-left-context-initial",
    "extra-right-context",
    "extra-right-context-final",
    "frame-subsampling-factor",
    "frames-per-chunk",
  ],
  examples: ["--min-chunk-size=25 --output-node=tdnn6.affine final.raw scp:feats.scp ark:xvector.ark"],

  async run(args, flags, session) {
    const { chunkSize, minChunkSize, padInput, outputNode: output } = flags;
    const { engine, model } = await startModel(args.model, flags, session);
    const evaluate = createEvaluator(engine);
    const results = session.mapEntries(readFeatures(args.features, flags, session), async (features) => {
      if (features instanceof Skip) return features;
      if (features.rows === 0) return new Skip("it has no frames");
      if (!padInput && features.rows < minChunkSize) {
        return new Skip(`it has ${features.rows} frames, and --min-chunk-size is ${minChunkSize}`);
      }
      const options = { chunkSize, minChunkSize, padInput, output };
      return (await evaluate(() => model.xvector(engine.tensor(features), options))).data;
    });
    await writeTable(args.output, results, codecs.vector, session.access);
  },
});
