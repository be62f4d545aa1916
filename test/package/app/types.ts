// Compiled, never run. Each expected error shows that the types have not collapsed to `any`.

import { createEngine, type Tensor } from "stridewise";
import { createMfcc, readWave } from "stridewise/audio";
import { irfft, rfft } from "stridewise/fft";
import { codecs, readArchive } from "stridewise/io";
import { qr, solve } from "stridewise/linalg";
import { conv1d } from "stridewise/nn";
import { loadModel } from "stridewise/nnet";
import { writeOutput } from "stridewise/node";
import { formatSrt, loadSpeechModel } from "stridewise/speech";
import { NetworkBuilder } from "stridewise/train";
import { Model, Recognizer } from "stridewise/vosk";

export async function score(bytes: Uint8Array): Promise<Tensor> {
  using engine = await createEngine({ threads: 2 });
  using model = loadModel(engine, bytes);
  const [[, ivector]] = readArchive(bytes, codecs.vector);
  await writeOutput("copy.mdl", bytes);

  // @ts-expect-error
  await createEngine({ backend: "cuda" });
  // @ts-expect-error
  ivector satisfies Float64Array;
  // @ts-expect-error
  new NetworkBuilder().input("2");

  return model.compute(createMfcc(engine).compute(readWave(bytes)), { ivector: engine.tensor(ivector) });
}

export async function subtitle(bytes: Uint8Array): Promise<string> {
  using model = await loadSpeechModel(await createEngine(), "model.zip");
  // @ts-expect-error
  model.recognizer({ sampleRate: 16000 });
  return formatSrt(await model.transcribe(readWave(bytes)));
}

export function hear(pcm: Uint8Array): string {
  const recognizer = new Recognizer({ model: new Model("model"), sampleRate: 16000 });
  // @ts-expect-error
  recognizer.setMaxAlternatives("3");
  return recognizer.acceptWaveform(pcm) ? recognizer.result().text : recognizer.partialResult().partial;
}

export function filter(signal: Tensor, weight: Tensor): Tensor {
  // @ts-expect-error
  solve(qr(signal), weight);
  // @ts-expect-error
  conv1d(rfft(signal), weight);
  return conv1d(irfft(rfft(signal)), weight, { padding: "same" });
}
