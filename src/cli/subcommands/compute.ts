import { ArgumentError } from "../../base/errors.js";
import type { HostMatrix } from "../../base/host-matrix.js";
import { locate } from "../../base/locate.js";
import { MAX_OBJECT_BYTES } from "../../io/bytes/gzip.js";
import type { Entry } from "../../io/kaldi/archive.js";
import { codecs } from "../../io/kaldi/codec.js";
import { MatrixInPieces } from "../../io/kaldi/matrix-pieces.js";
import type { Model } from "../../nnet/runtime/model.js";
import { writeTable } from "../../node/tables/table-writer.js";
import type { Engine } from "../../tensor/engine.js";
import { AUDIO_INPUT_FLAGS, readFeatures } from "../audio/network-input.js";
import { ENGINE_FLAGS, PRECISION_FLAG } from "../engine.js";
import { booleanFlag, type FlagValues, integerFlag, numberFlag, stringFlag } from "../flags.js";
import { KALDI_COMPILER_FLAGS, MODEL_ARGUMENT, OUTPUT_NODE_FLAG, valuesOf } from "../model.js";
import { type Session, Skip } from "../session.js";
import { startModel } from "../start-model.js";
import { defineSubcommand } from "../subcommand.js";

const FLAGS = {
  frameSubsamplingFactor: integerFlag("input frames for each output row; 3 for most chain models", 1, { min: 1 }),
  framesPerChunk: integerFlag("input frames in each chunk (default: 50, or 24 with --looped)", undefined, { min: 1 }),
  extraLeftContext: integerFlag("frames of history for each chunk, beyond what the network needs", 0, { min: 0 }),
  extraRightContext: integerFlag("frames of future for each chunk, beyond what the network needs", 0, { min: 0 }),
  extraLeftContextInitial: integerFlag("from 0 up, replaces --extra-left-context in the first chunk", -1),
  extraRightContextFinal: integerFlag("from 0 up, replaces --extra-right-context in the last chunk", -1),
  ivectors: stringFlag("one i-vector for each utterance, or for each speaker with --utt2spk", "rspecifier"),
  utt2spk: stringFlag("the speaker of each utterance", "rspecifier"),
  onlineIvectors: stringFlag("a matrix of i-vectors over time for each utterance", "rspecifier"),
  onlineIvectorPeriod: integerFlag("frames between the rows of --online-ivectors", 0, { min: 0 }),
  usePriors: booleanFlag("subtract the logarithms of the model's priors"),
  acousticScale: numberFlag("multiply the output by this, after the priors", 1),
  applyExp: booleanFlag("exponentiate the output, last of all"),
  looped: booleanFlag("carry the network's state from chunk to chunk, as Kaldi's online decoders do"),
  outputNode: OUTPUT_NODE_FLAG,
  ...AUDIO_INPUT_FLAGS,
  precision: PRECISION_FLAG,
  ...ENGINE_FLAGS,
};

type Options = FlagValues<typeof FLAGS>;

/** One i-vector, a matrix of online ones, or none. */
type Ivectors = Float32Array | HostMatrix | undefined;

export const subcommand = defineSubcommand({
  arguments: {
    model: MODEL_ARGUMENT,
    features: "a table of matrices, such as scp:feats.scp; or with --mfcc-config, audio",
    output: "where to write a matrix for each utterance, such as ark:out.ark",
  },
  flags: FLAGS,
  ignored: KALDI_COMPILER_FLAGS,
  examples: [
    "--frame-subsampling-factor=3 --ivectors=ark:ivector.ark final.mdl ark:in.ark ark:out.ark",
    '--looped final.raw "ark:apply-cmvn-sliding scp:feats.scp ark:- |" ark,t:-',
  ],

  async run(args, flags, session) {
    checkFlags(flags);
    const { engine, model } = await startModel(args.model, flags, session);
    const ivectorsOf = await openIvectors(flags, session);
    const utterances = readFeatures(args.features, { ...flags, cmvnOf: args.model }, session);
    const results = session.mapEntries(utterances, async (features, key) => {
      if (features instanceof Skip) return features;
      if (features.rows === 0) return new Skip("it has no frames");
      const ivectors = await ivectorsOf(key);
      if (ivectors instanceof Skip) return ivectors;
      return compute(engine, model, [key, features], ivectors, flags, session);
    });
    await writeTable<HostMatrix | MatrixInPieces>(args.output, results, codecs.matrix, session.access);
  },
});

function checkFlags(flags: Options): void {
  if (flags.ivectors && flags.onlineIvectors) throw new ArgumentError("Give --ivectors or --online-ivectors, not both");
  if (flags.onlineIvectors && flags.onlineIvectorPeriod === 0) {
    throw new ArgumentError("--online-ivectors needs --online-ivector-period, which is 10 in most recipes");
  }
  if (flags.looped && (flags.extraLeftContext > 0 || flags.extraRightContext > 0 || flags.extraRightContextFinal > 0)) {
    throw new ArgumentError("With --looped, the only extra context is --extra-left-context-initial");
  }
}

async function openIvectors(flags: Options, session: Session): Promise<(key: string) => Promise<Ivectors | Skip>> {
  if (flags.onlineIvectors) return session.openLookup(flags.onlineIvectors, codecs.matrix, "online i-vectors");
  if (flags.ivectors) return session.openLookup(flags.ivectors, codecs.vector, "i-vector", flags.utt2spk);
  return async () => undefined;
}

/** Bad options throw at once. The rows are computed only as the table writer asks for them. */
function compute(
  engine: Engine,
  model: Model,
  [key, frames]: Entry<HostMatrix>,
  ivectors: Ivectors,
  flags: Options,
  session: Session,
): MatrixInPieces {
  const { frameSubsamplingFactor, framesPerChunk, usePriors, acousticScale, applyExp, looped } = flags;
  const { extraLeftContext, extraRightContext, extraLeftContextInitial, extraRightContextFinal } = flags;
  const context = looped
    ? { extraLeftContextInitial: Math.max(0, extraLeftContextInitial) }
    : { extraLeftContext, extraRightContext, extraLeftContextInitial, extraRightContextFinal };
  const features = engine.tensor(frames);
  const isOnline = flags.onlineIvectors !== "";
  const ivectorTensor = ivectors && engine.tensor(ivectors);
  const options = {
    frameSubsamplingFactor,
    framesPerChunk,
    usePriors,
    acousticScale,
    applyExp,
    output: flags.outputNode,
    ...(isOnline
      ? { onlineIvectors: ivectorTensor, onlineIvectorPeriod: flags.onlineIvectorPeriod }
      : { ivector: ivectorTensor }),
    ...context,
  };
  const { rows, cols, pieces } = model.computeInPieces(features, options, looped);
  if (4 * rows * cols > MAX_OBJECT_BYTES) {
    session.warn(`The output for ${JSON.stringify(key)} will be over 2 GiB: Kaldi can read it, but stridewise cannot`);
  }

  async function* readPieces(): AsyncGenerator<Float32Array> {
    try {
      for (const piece of pieces) {
        yield await valuesOf(engine, piece);
        piece.dispose();
        await session.yieldIfDue();
      }
    } catch (error) {
      throw locate(error, { key });
    }
    // After a failure the run ends, and the engine frees everything.
    features.dispose();
    ivectorTensor?.dispose();
  }
  return new MatrixInPieces(rows, cols, readPieces());
}
