import { type BackendName, createEngine, type Engine } from "stridewise";
import { codecs, type HostMatrix, readArchive } from "stridewise/io";
import {
  type ComputeOptions,
  countParameters,
  describeNodes,
  loadModel,
  type Model,
  type XvectorOptions,
} from "stridewise/nnet";
import bundledModel from "../../examples/data/tdnnf/final.mdl?url";
import bundledOutput from "../../examples/data/tdnnf/output.ark?url";
import { formatNames, messageOf } from "../shell/format.js";
import { THREADS } from "../worker/engine.js";
import { errorIn, read, type Source } from "../worker/read.js";
import { bestTime } from "../worker/timing.js";
import { framesOf, readUtterances } from "./features.js";
import { addIvectors, type Example } from "./ivectors.js";
import type { Program } from "./options.js";
import type { Files, Remark } from "./slots.js";

export interface Run {
  readonly files: Files;
  readonly program: Program;
  readonly options: ComputeOptions & XvectorOptions;
  readonly zeroIvectors: boolean;
  readonly backend: BackendName;
}

export type ModelResult = Awaited<ReturnType<typeof runModel>>;

/** An x-vector is a matrix of one row. */
type Outputs = [key: string, output: HostMatrix][];

export async function runModel(run: Run) {
  const { files } = run;
  using engine = await createEngine({ backend: run.backend, threads: THREADS });
  const { model, loadMs, dim, context } = await read(files.model?.[0] ?? bundledModel, (bytes) => {
    const start = performance.now();
    const model = loadModel(engine, bytes, { consume: true });
    const loadMs = performance.now() - start;
    return { model, loadMs, dim: model.inputDim, context: { left: model.leftContext, right: model.rightContext } };
  });
  const remarks = new Set<string>();
  const remark: Remark = (sentence) => remarks.add(sentence);
  const examples = await gatherExamples(model, dim, run, remark);
  remarkOnOptions(model, run, remark);

  const start = performance.now();
  const outputs = await computeAll(engine, model, examples, run).catch((cause) => {
    // What was assumed may well be why.
    throw new Error([`${messageOf(cause)}.`, ...remarks].join(" "), { cause });
  });
  const firstMs = performance.now() - start;
  const warmMs = await bestTime(async (calls) => {
    for (let i = 0; i < calls; i++) await computeAll(engine, model, examples, run);
  }, 100);

  const asRecorded = Object.keys(files).length === 0 && JSON.stringify(run.options) === '{"frameSubsamplingFactor":3}';
  const expected = files.expected?.[0] ?? (asRecorded ? bundledOutput : undefined);
  return {
    engine: engine.info,
    nodes: describeNodes(model.network),
    parameters: countParameters(model.network),
    context,
    frames: examples.reduce((sum, example) => sum + framesOf(example), 0),
    outputs,
    areVectors: run.program === "xvector",
    loadMs,
    firstMs,
    warmMs,
    differenceFromKaldi: expected ? await compare(outputs, expected, run.program, remark) : undefined,
    remarks: [...remarks],
  };
}

/** Leaves out the utterances that Kaldi's programs do. */
async function gatherExamples(model: Model, dim: number, run: Run, remark: Remark): Promise<readonly Example[]> {
  const { padInput = true, minChunkSize = 100, onlineIvectorPeriod } = run.options;
  const least = padInput ? 1 : minChunkSize;
  const all = await readUtterances(run.files, dim, remark);
  const short = all.filter((utterance) => framesOf(utterance) < least).map(({ key }) => key);
  const shortage = `${least === 1 ? "no" : `fewer than ${least}`} frames`;
  if (short.length === all.length) {
    const names = formatNames(run.files.input?.map(({ name }) => name) ?? []);
    throw errorIn(
      names || "The features",
      all.length > 0 ? `Every utterance has ${shortage}` : "There is no utterance",
    );
  }
  if (short.length > 0) remark(`Left out, for having ${shortage}: ${formatNames(short)}.`);
  const kept = all.filter((utterance) => !(framesOf(utterance) < least));
  const examples = await addIvectors(kept, run.files, { dim: model.ivectorDim, zeros: run.zeroIvectors }, remark);
  if (onlineIvectorPeriod === undefined && examples.some(({ ivectors }) => ivectors && "rows" in ivectors)) {
    const question = "These are online i-vectors: set online-ivector-period, which is 10 in most recipes";
    throw errorIn(run.files.ivectors?.[0].name ?? "", question);
  }
  return examples;
}

/** A model's file does not say how it is meant to be run. Kaldi's defaults hold, but its shape may speak against them. */
function remarkOnOptions({ network }: Model, { program, options }: Run, remark: Remark) {
  if (program !== "compute") return;
  if (options.frameSubsamplingFactor === undefined && network.nodes.has("output-xent")) {
    remark("This looks like a chain model, and most of those want a frame-subsampling-factor of 3.");
  }
  if ([...network.components.values()].some(({ type }) => type === "StatisticsPoolingComponent")) {
    remark("This network pools statistics. If it is an x-vector model, choose nnet3-xvector-compute.");
  }
}

async function computeAll(engine: Engine, model: Model, examples: readonly Example[], { program, options }: Run) {
  const { onlineIvectorPeriod, ...others } = options;
  const outputs: Outputs = [];
  for (const { key, file, features, ivectors } of examples) {
    try {
      using output = engine.scope(() => {
        const input = engine.tensor(features, { dtype: "float32" });
        if (program === "xvector") return model.xvector(input, options).unsqueeze(0);
        const given = ivectors && engine.tensor(ivectors);
        const isOnline = given?.shape.length === 2;
        return model.compute(input, {
          ...others,
          ...(isOnline ? { onlineIvectors: given, onlineIvectorPeriod } : { ivector: given }),
        });
      });
      outputs.push([key, await output.toHostMatrix({ dtype: "float32" })]);
    } catch (cause) {
      throw errorIn(`${file}, utterance “${key}”`, cause);
    }
  }
  return outputs;
}

/** The greatest difference from what Kaldi gave, relative to its largest value. Remarks on why there is none to give. */
async function compare(outputs: Outputs, source: Source, program: Program, remark: Remark) {
  try {
    return await read(source, (bytes) => {
      const recorded = new Map<string, Float32Array>(
        program === "xvector"
          ? readArchive(bytes, codecs.vector)
          : readArchive(bytes, codecs.matrix).map(([key, { data }]) => [key, data]),
      );
      let [difference, largest] = [0, 0];
      for (const [key, { data }] of outputs) {
        const kaldi = recorded.get(key);
        if (kaldi?.length !== data.length) {
          throw new Error(`It has ${kaldi?.length ?? "no"} values for “${key}”, and this run has ${data.length}`);
        }
        for (const [i, value] of kaldi.entries()) {
          difference = Math.max(difference, Math.abs(value - data[i]));
          largest = Math.max(largest, Math.abs(value));
        }
      }
      return difference && difference / largest;
    });
  } catch (error) {
    remark(`Not compared with ${messageOf(error)}. Are the options those that Kaldi was given?`);
    return undefined;
  }
}
