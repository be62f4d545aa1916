// The full-size networks, with their input.

import { codecs, readArchive } from "stridewise/io";
import { parseConfig, readModelFile } from "stridewise/nnet";
import { randomMatrix } from "./inputs.js";
import { Skip } from "./row.js";

export const SUBSAMPLING = 3;

export const NO_MODELS = "It needs the full-size models: pass --models=DIR (bench/README.md says how to make them).";

/** A model of the folder, and its utterances of `{ frames, ivector }` from shortest to longest. */
export async function readModel({ readModels }, name) {
  if (!readModels) throw new Skip(NO_MODELS);
  const ivectors = new Map(readArchive(await readModels(`${name}/ivector.ark`), codecs.vector));
  const features = readArchive(await readModels(`${name}/input.ark`), codecs.matrix);
  return {
    name,
    file: readModelFile(await readModels(`${name}/model.raw`)),
    utterances: Array.from(features, ([key, frames]) => ({ frames, ivector: ivectors.get(key) })),
  };
}

/** tdnnf-vosk, or without the folder, a network of its size with random weights and input. */
export async function readTdnnf(context) {
  if (context.readModels) return readModel(context, "tdnnf-vosk");
  return {
    name: "own TDNN-F",
    file: { network: parseConfig(tdnnfConfig()) },
    utterances: [{ frames: randomMatrix(500, 40, 1), ivector: randomMatrix(1, 40, 2).data }],
  };
}

/** Twelve layers of 512 with bottlenecks of 96. A scale and offset stand for each batch-norm, which would need statistics. */
function tdnnfConfig() {
  const lines = ["input-node name=input dim=40", "input-node name=ivector dim=40"];
  const add = (name, input, type, fields) => {
    lines.push(`component name=${name} type=${type}Component ${fields}`);
    lines.push(`component-node name=${name} component=${name} input=${input}`);
    return name;
  };
  const dims = (input, output) => `input-dim=${input} output-dim=${output}`;
  const activate = (input) => {
    const relu = add(`${input}.relu`, input, "RectifiedLinear", "dim=512");
    return add(`${input}.norm`, relu, "ScaleAndOffset", "dim=512");
  };

  const spliced = "Append(Offset(input, -1), input, Offset(input, 1), ReplaceIndex(ivector, t, 0))";
  let top = activate(add("tdnn1", spliced, "Affine", dims(160, 512)));
  for (const [i, stride] of [1, 1, 1, 0, 3, 3, 3, 3, 3, 3, 3].entries()) {
    const name = `tdnnf${i + 2}`;
    const [past, future] = stride > 0 ? [`-${stride},0`, `0,${stride}`] : ["0", "0"];
    const narrow = add(`${name}.linear`, top, "Tdnn", `${dims(512, 96)} use-bias=false time-offsets=${past}`);
    const wide = activate(add(`${name}.affine`, narrow, "Tdnn", `${dims(96, 512)} time-offsets=${future}`));
    top = add(name, `Sum(Scale(0.75, ${top}), ${wide})`, "NoOp", "dim=512");
  }
  top = activate(add("prefinal.affine", add("prefinal", top, "Linear", dims(512, 192)), "Affine", dims(192, 512)));
  top = add("final", add("prefinal.linear", top, "Linear", dims(512, 192)), "Affine", dims(192, 2500));
  return [...lines, `output-node name=output input=${top}`].join("\n");
}
