import { createEngine, type Engine } from "stridewise";
import { createFbank, createMfcc, parseMfccConfig, type Recording, readWave } from "stridewise/audio";
import { loadModel } from "stridewise/nnet";
import modelUrl from "../../examples/data/spoken-digits/final.raw?url";
import mfccConfig from "../../examples/data/spoken-digits/mfcc.conf?raw";
import { read } from "../worker/read.js";
import { FRAMES_PER_SECOND, findWord } from "./endpoints.js";

/** The model was trained on no fewer frames than this. */
const MIN_CHUNK_SIZE = 28;
const MAX_SECONDS = 60;

export type Recognition = Awaited<ReturnType<typeof recognise>>;

/** Kept between calls, since a live recording makes ten a second. */
let loaded: Awaited<ReturnType<typeof load>> | undefined;

async function load() {
  const engine = await createEngine();
  const options = { ...parseMfccConfig(mfccConfig), allowUpsample: true };
  const { sampleFrequency, allowDownsample, allowUpsample, lowFreq, highFreq, numMelBins } = options;
  return {
    engine,
    model: await read(modelUrl, (bytes) => loadModel(engine, bytes)),
    mfcc: createMfcc(engine, options),
    fbank: createFbank(engine, { sampleFrequency, allowDownsample, allowUpsample, lowFreq, highFreq, numMelBins }),
  };
}

export async function recognise(sound: File | Recording) {
  loaded ??= await load();
  const { engine, model, mfcc, fbank } = loaded;
  const recording = sound instanceof File ? await read(sound, readWave) : sound;
  const [samples] = recording.channels;
  if (samples.length > MAX_SECONDS * recording.sampleRate) {
    throw new Error(`The recording is longer than ${MAX_SECONDS} seconds: cut it down to one digit`);
  }
  const frameLength = Math.ceil(recording.sampleRate / FRAMES_PER_SECOND);
  const levels = measureLevels(engine, recording, frameLength);
  const word = findWord(levels);
  if (!word) return { levels };

  const spoken = { ...recording, channels: [samples.subarray(word.start * frameLength, word.end * frameLength)] };
  const start = performance.now();
  using features = mfcc.compute(spoken);
  if (features.shape[0] === 0) return { levels };
  const probabilities = engine.scope(() =>
    model.xvector(features, { minChunkSize: MIN_CHUNK_SIZE }).exp().toTypedArray(),
  );
  const ms = performance.now() - start;
  using energies = fbank.compute(spoken);
  return {
    levels,
    heard: { ...word, probabilities, ms, mfcc: await features.toHostMatrix(), fbank: await energies.toHostMatrix() },
  };
}

/** The standard deviation of each frame, as a fraction of full volume. */
function measureLevels(engine: Engine, { channels: [samples], sampleScale }: Recording, frameLength: number) {
  const frames = Math.floor(samples.length / frameLength);
  return engine.scope(() => {
    const framed = engine.tensor(samples.subarray(0, frames * frameLength), { shape: [frames, frameLength] });
    const levels = framed.variance({ axis: 1 }).sqrt();
    return levels.div(sampleScale === "unit" ? 1 : 32768).toTypedArray({ dtype: "float32" });
  });
}
