import { type BackendName, createEngine, type Engine } from "stridewise";
import { codecs, type HostMatrix, readArchive } from "stridewise/io";
import { countParameters, describeNodes, loadModel, type Model } from "stridewise/nnet";
import bundledModel from "../../examples/data/tdnnf/final.mdl?url";
import kaldiOutput from "../../examples/data/tdnnf/output.ark?url";
import { THREADS } from "../worker/engine.js";
import { read } from "../worker/read.js";
import { bestTime } from "../worker/timing.js";
import { type Files, readUtterances, type Utterance } from "./inputs.js";

export type Mode = "chain" | "frames" | "xvector";

export type ModelResult = Awaited<ReturnType<typeof runModel>>;

export async function runModel({ files, mode, backend }: { files: Files; mode: Mode; backend: BackendName }) {
  using engine = await createEngine({ backend, threads: THREADS });
  const { model, loadMs } = await read(files.model ?? bundledModel, (bytes) => {
    const start = performance.now();
    return { model: loadModel(engine, bytes, { consume: true }), loadMs: performance.now() - start };
  });
  const remarks: string[] = [];
  const utterances = await readUtterances(files, model, (sentence) => remarks.push(sentence));

  const start = performance.now();
  const outputs = await computeAll(engine, model, utterances, mode);
  const firstMs = performance.now() - start;
  const warmMs = await bestTime(async (calls) => {
    for (let i = 0; i < calls; i++) await computeAll(engine, model, utterances, mode);
  }, 300);

  const asRecorded = mode === "chain" && !files.model && !files.input && !files.ivectors;
  return {
    engine: engine.info,
    nodes: describeNodes(model.network),
    parameters: countParameters(model.network),
    context: { left: model.leftContext, right: model.rightContext },
    frames: utterances.reduce((sum, { features }) => sum + ("rows" in features ? features.rows : features.shape[0]), 0),
    outputs,
    loadMs,
    firstMs,
    warmMs,
    differenceFromKaldi: asRecorded ? await differenceFromKaldi(engine, outputs[0][1]) : undefined,
    remarks,
  };
}

async function computeAll(engine: Engine, model: Model, utterances: readonly Utterance[], mode: Mode) {
  const outputs: [key: string, output: HostMatrix][] = [];
  for (const { key, features, ivector } of utterances) {
    using output = engine.scope(() => {
      const input = engine.tensor(features, { dtype: "float32" });
      if (mode === "xvector") return model.xvector(input).unsqueeze(0);
      const frameSubsamplingFactor = mode === "chain" ? 3 : 1;
      return model.compute(input, { frameSubsamplingFactor, ivector: ivector && engine.tensor(ivector) });
    });
    outputs.push([key, await output.toHostMatrix({ dtype: "float32" })]);
  }
  return outputs;
}

/** The greatest difference from what nnet3-compute gave, relative to its largest value. */
async function differenceFromKaldi(engine: Engine, output: HostMatrix): Promise<number> {
  const [[, recorded]] = await read(kaldiOutput, (bytes) => [...readArchive(bytes, codecs.matrix)]);
  const kaldi = engine.tensor(recorded);
  const [difference] = await engine.tensor(output).sub(kaldi).abs().max().div(kaldi.abs().max()).read();
  return difference;
}
