// A little of every entry point that runs anywhere, on two threads. `read` gives the bytes of a file in data/.

import { createEngine } from "stridewise";
import { createMfcc, parseMfccConfig, readWave } from "stridewise/audio";
import { rfft } from "stridewise/fft";
import { codecs, readArchive, readNpz, writeNpz } from "stridewise/io";
import { solve } from "stridewise/linalg";
import { conv1d } from "stridewise/nn";
import { loadModel } from "stridewise/nnet";
import { loadSpeechModel } from "stridewise/speech";
import { NetworkBuilder, Trainer } from "stridewise/train";

/** Large enough for a product to be shared between threads. */
const SIZE = 384;

export async function exercise(read, transcribe = transcribeHere) {
  const engine = await createEngine({ threads: 2 });
  const tensorIn = async (name, codec) => engine.tensor(readArchive(await read(name), codec)[0][1]);
  const differenceFrom = async (name, ours) => {
    const kaldi = await tensorIn(name, codecs.matrix);
    return ours.sub(kaldi).abs().max().item() / kaldi.abs().max().item();
  };

  const scores = loadModel(engine, await read("final.mdl")).compute(await tensorIn("input.ark", codecs.matrix), {
    frameSubsamplingFactor: 3,
    ivector: await tensorIn("ivector.ark", codecs.vector),
  });
  const mfcc = createMfcc(engine, parseMfccConfig(await read("mfcc-8k.conf")));
  const zipped = writeNpz([["a", { shape: [3], data: Int32Array.of(1, 2, 3) }]], { compress: true });

  return {
    info: engine.info,
    wrongProducts: countWrongProducts(engine),
    scoreDifference: await differenceFrom("output.ark", scores),
    mfccDifference: await differenceFrom("mfcc-8k.ark", mfcc.compute(readWave(await read("speech8k.wav")))),
    solved: solve(engine.eye(2).mul(2), engine.tensor([2, 6])).toArray(),
    convolved: conv1d(engine.tensor([[1, 2, 4]]), engine.tensor([[[-1, 1]]])).toArray(),
    bins: rfft(engine.arange(4)).re.toArray(),
    unzipped: [...readNpz(zipped).get("a").data],
    loss: await learnXor(engine),
    text: await transcribe(engine, read).catch((error) => error.code),
  };
}

async function transcribeHere(engine, read) {
  const model = await loadSpeechModel(engine, await read("english.tar.gz"));
  return (await model.transcribe(readWave(await read("sample.wav")))).text;
}

/** Row i of `a` is all i, so each element of a·aᵀ is i × j × SIZE. Float64 holds these exactly. */
function countWrongProducts(engine) {
  const data = Float64Array.from({ length: SIZE * SIZE }, (_, at) => Math.floor(at / SIZE));
  const a = engine.tensor(data, { shape: [SIZE, SIZE], dtype: "float64" });
  const product = a.matmul(a.t()).toTypedArray();
  return data.filter((row, at) => product[at] !== row * (at % SIZE) * SIZE).length;
}

async function learnXor(engine) {
  const net = new NetworkBuilder();
  net.output(net.logSoftmax(net.affine(net.tanh(net.affine(net.input(2), { dim: 16 })), { dim: 2 })));
  const trainer = new Trainer(engine, net.build(), { optimizer: { kind: "adam" }, learningRate: 0.05 });
  const xor = { sequences: 4, input: Float32Array.of(0, 0, 0, 1, 1, 0, 1, 1), target: Int32Array.of(0, 1, 1, 0) };
  let loss;
  await trainer.run(() => xor, { steps: 100, onProgress: (progress) => (loss = progress.loss) });
  return loss;
}
