/** Small random networks, recurrent ones too, with requests to them. All are smooth, so finite differences hold. */

import { Random } from "../../src/base/random.js";
import { allocateIndexes, type RowIndexes } from "../../src/nnet/base/indexes.js";
import type { ComputationRequest } from "../../src/nnet/compiler/rows/request.js";
import { parseConfig } from "../../src/nnet/model/config.js";
import type { Network } from "../../src/nnet/model/network.js";

/** How many frames of one sequence are adjacent: 1 is t-major order, and "all" is n-major. */
export type RowOrder = 1 | 2 | "all";

export interface RandomNetwork {
  readonly config: string;
  readonly network: Network;
  /** With every derivative, unless `train` is false. */
  request(options: { sequences: number; order?: RowOrder; train?: boolean }): ComputationRequest;
}

interface Source {
  readonly text: string;
  readonly dim: number;
}

/** No layer looks further than this in either direction. */
const LAYER_REACH = 3;

export function randomNetwork(seed: number): RandomNetwork {
  const random = new Random(seed);
  const chance = (p: number) => random.uniform() < p;
  const between = (least: number, most: number) => least + random.integer(most - least + 1);
  const pick = <T>(items: readonly T[]) => items[random.integer(items.length)];
  const hasIvector = chance(0.3);
  const sources: Source[] = [{ text: "input", dim: between(2, 4) }];
  const lines = [
    `input-node name=input dim=${sources[0].dim}`,
    ...(hasIvector ? ["input-node name=ivector dim=2"] : []),
  ];

  const unique = () => `n${lines.length}`;
  const node = (type: string, settings: string, input: string, dim: number, name = unique()): Source => {
    lines.push(`component name=${name} type=${type}Component ${settings}`);
    lines.push(`component-node name=${name} component=${name} input=${input}`);
    return { text: name, dim };
  };
  const affine = (input: Source, dim = between(2, 4)) =>
    node("Affine", `input-dim=${input.dim} output-dim=${dim}`, input.text, dim);
  const sameSize = (type: string, { text, dim }: Source, more = "") => node(type, `dim=${dim} ${more}`, text, dim);
  const columns = ({ text }: Source, offset: number, dim: number, name = unique()): Source => {
    lines.push(`dim-range-node name=${name} input-node=${text} dim-offset=${offset} dim=${dim}`);
    return { text: name, dim };
  };
  const append = (...parts: Source[]): Source => ({
    text: `Append(${parts.map(({ text }) => text).join(", ")})`,
    dim: parts.reduce((sum, { dim }) => sum + dim, 0),
  });
  const shifted = ({ text }: Source) => (chance(0.5) ? text : `Offset(${text}, ${pick([-2, -1, 1, 2])})`);
  const term = (source: Source): Source => {
    const other = pick(sources.filter(({ dim }) => dim === source.dim));
    const forms = [
      () => source.text,
      () => shifted(source),
      () => `Sum(Scale(0.66, ${shifted(other)}), ${source.text})`,
      () => `Scale(-1.5, ${shifted(source)})`,
      () => `Sum(${shifted(source)}, Const(0.25, ${source.dim}))`,
      () => `Sum(${source.text}, IfDefined(Offset(${other.text}, ${pick([-3, 3])})))`,
      () => `Failover(Offset(${other.text}, ${pick([-3, 3])}), ${source.text})`,
      () => `Switch(${shifted(source)}, ${shifted(other)})`,
      () => `Round(${source.text}, 2)`,
    ];
    return { text: pick(forms)(), dim: source.dim };
  };
  const descriptor = (): Source => {
    const parts = [term(sources.at(-1)), ...Array.from({ length: random.integer(3) }, () => term(pick(sources)))];
    if (hasIvector && chance(0.4)) parts.push({ text: "ReplaceIndex(ivector, t, 0)", dim: 2 });
    return parts.length === 1 ? parts[0] : append(...parts);
  };
  const past = (name: string, dim: number, delay: number) => ({ text: `IfDefined(Offset(${name}, ${delay}))`, dim });

  const layers = [
    () => sameSize(pick(["Tanh", "Sigmoid", "LogSoftmax", "NoOp"]), affine(descriptor())),
    () => sameSize(pick(["Tanh", "Softmax", "PerElementScale", "NoOp"]), descriptor()),
    () => sameSize("Dropout", sameSize("Tanh", affine(descriptor())), "dropout-proportion=0.25"),
    () => columns(affine(descriptor(), 4), between(0, 2), 2),
    () => {
      const { text, dim } = sources.at(-1);
      const spliced = node(
        "Tdnn",
        `input-dim=${dim} output-dim=${dim} time-offsets=${pick(["-1,0", "-3,0,3"])}`,
        text,
        dim,
      );
      return sameSize("NoOp", { text: `Sum(Scale(0.66, ${text}), ${sameSize("Tanh", spliced).text})`, dim });
    },
    () => {
      const name = `${unique()}r`;
      return node("Tanh", "dim=3", affine(append(descriptor(), past(name, 3, pick([-1, -2, 1]))), 3).text, 3, name);
    },
    () => {
      const [cell, output, delay] = [`${unique()}c`, `${unique()}m`, pick([-1, -3, 1])];
      const gates = affine(append(descriptor(), past(output, 2, delay)), 8);
      const both = node("LstmNonlinearity", "cell-dim=2", append(gates, past(cell, 2, delay)).text, 4);
      columns(both, 0, 2, cell);
      return columns(both, 2, 2, output);
    },
    () => {
      const name = `${unique()}h`;
      const gate = sameSize("Sigmoid", affine(append(descriptor(), past(name, 2, -1)), 2));
      const kept = node("ElementwiseProduct", "input-dim=4 output-dim=2", append(gate, past(name, 2, -1)).text, 2);
      return node("NoOp", "dim=2", `Sum(${kept.text}, ${gate.text})`, 2, name);
    },
  ];
  const depth = between(1, 3);
  for (let i = 0; i < depth; i++) sources.push(pick(layers)());
  lines.push(`output-node name=output input=${term(sources.at(-1)).text}`);

  const config = lines.join("\n");
  const network = parseConfig(config, { seed });
  const [step, frames, inner] = [pick([1, 1, 3]), pick([2, 4]), chance(0.3) ? pick(sources.slice(1)).text : undefined];
  const reach = (depth + 1) * LAYER_REACH;
  const usesIvector = config.includes("(ivector");
  return {
    config,
    network,
    request({ sequences, order = 1, train = true }) {
      const rows = (node: string, start: number, count: number, by = 1) => ({
        node,
        indexes: regularIndexes(start, count, by, sequences, order),
        derivative: train,
      });
      return {
        inputs: [rows("input", -reach, 2 * reach + frames * step), ...(usesIvector ? [rows("ivector", 0, 1)] : [])],
        outputs: [rows("output", 0, frames, step), ...(inner ? [rows(inner, 0, 2)] : [])],
        modelDerivative: train,
      };
    },
  };
}

function regularIndexes(start: number, frames: number, step: number, sequences: number, order: RowOrder): RowIndexes {
  const stride = order === "all" ? frames : Math.min(order, frames);
  const indexes = allocateIndexes(frames * sequences);
  for (let row = 0; row < frames * sequences; row++) {
    indexes.n[row] = Math.floor(row / stride) % sequences;
    indexes.t[row] = start + step * (Math.floor(row / (stride * sequences)) * stride + (row % stride));
  }
  return indexes;
}
