// Runs in the page: the bundled model, whole and as a stream, against Kaldi's recorded output.

import { createEngine } from "stridewise";
import { codecs, readArchive } from "stridewise/io";
import { loadModel } from "stridewise/nnet";

const read = async (name) => new Uint8Array(await (await fetch(`/examples/data/tdnnf/${name}`)).arrayBuffer());

export async function runModel(engineOptions) {
  const engine = await createEngine(engineOptions);
  const tensorIn = async (name, codec) => engine.tensor(readArchive(await read(name), codec)[0][1]);
  const model = loadModel(engine, await read("final.mdl"));
  const features = await tensorIn("input.ark", codecs.matrix);
  const kaldi = await tensorIn("output.ark", codecs.matrix);
  const options = { frameSubsamplingFactor: 3, ivector: await tensorIn("ivector.ark", codecs.vector) };
  const stream = model.stream(options);
  const results = [model.compute(features, options), engine.concat([stream.push(features), stream.end()])];

  const differences = [];
  for (const scores of results)
    differences.push((await scores.sub(kaldi).abs().max().div(kaldi.abs().max()).read())[0]);
  // Large enough to be shared between threads.
  const square = engine.normal([300, 300], { seed: 1 });
  const product = [...(await square.matmul(square).sum({ axis: 0 }).read())];
  const { info } = engine;
  engine.dispose();
  return { info, differences, product };
}
