/** Small random networks that treat time in every odd way, with options to match. Not all can be computed. */

import { Random } from "../../src/base/random.js";

export function oddNetwork(seed: number) {
  const random = new Random(seed);
  const chance = (p: number) => random.uniform() < p;
  const between = (least: number, most: number) => least + random.integer(most - least + 1);
  const pick = <T>(items: readonly T[]) => items[random.integer(items.length)];
  const hasIvector = chance(0.4);
  const lines = ["input-node name=input dim=2", ...(hasIvector ? ["input-node name=ivector dim=2"] : [])];
  const node = (type: string, settings: string, input: string, name = `n${lines.length}`) => {
    lines.push(`component name=${name} type=${type}Component ${settings}`);
    lines.push(`component-node name=${name} component=${name} input=${input}`);
    return name;
  };
  const affine = (parts: string[]) =>
    node("Affine", `input-dim=${2 * parts.length} output-dim=2 param-stddev=0.5`, `Append(${parts.join(", ")})`);

  const sources = ["input"];
  const direction = pick([-1, 1, 0, 0]);
  const offset = () => (direction || pick([-1, 1])) * pick([1, 1, 2, 3, 5, 11]);
  const forward = (source: string, depth = 2): string =>
    depth === 0 || chance(0.3)
      ? source
      : pick([
          () => `Offset(${forward(source, depth - 1)}, ${offset()})`,
          () => `Offset(${forward(source, depth - 1)}, ${offset()})`,
          () => `Round(${forward(source, depth - 1)}, ${between(2, 4)})`,
          () => `Switch(${Array.from({ length: between(2, 3) }, () => forward(source, depth - 1)).join(", ")})`,
          () => `Offset(ReplaceIndex(${forward(source, depth - 1)}, x, 0), 0, 1)`,
        ])();
  const ivector = () =>
    pick([
      () => "ReplaceIndex(ivector, t, 0)",
      () => "ReplaceIndex(ivector, t, 0)",
      () => `ReplaceIndex(${affine(["ivector"])}, t, 0)`,
      () => `Offset(ReplaceIndex(ivector, t, 0), ${offset()})`,
      () => `IfDefined(${forward("ivector", 1)})`,
      () => "IfDefined(ReplaceIndex(Offset(ivector, 2), t, 0))",
    ])();
  const extra = () =>
    pick([
      () => forward(pick(sources)),
      () => forward(pick(sources)),
      () => `IfDefined(${forward(pick(sources))})`,
      () => `Failover(${forward(pick(sources))}, ${pick(sources)})`,
      () => (chance(0.2) ? `ReplaceIndex(${pick(sources)}, t, 0)` : pick(sources)),
      () => (hasIvector ? ivector() : pick(sources)),
      () => (hasIvector ? ivector() : pick(sources)),
    ])();

  const layers = [
    (last: string) => affine([forward(last), extra()]),
    (last: string) => affine([`Offset(${last}, -12)`, `Offset(${last}, 12)`, extra()]),
    (last: string) => {
      const input = chance(0.5) ? last : `Sum(${last}, ${extra()})`;
      return node("Tdnn", `input-dim=2 output-dim=2 time-offsets=${pick(["-1,0", "0,2", "-3,0,3", "2,4"])}`, input);
    },
    (last: string) => {
      const name = `n${lines.length}r`;
      const past = `Offset(${name}, ${pick([-1, -2, -3, -7, -7, 1])})`;
      const memory = chance(0.7) ? `IfDefined(${past})` : `Failover(${past}, ${pick(sources)})`;
      return node("Tanh", "dim=2", affine([forward(last, 1), memory]), name);
    },
    (last: string) => {
      const period = between(2, 5);
      const sums = node("StatisticsExtraction", `input-dim=2 output-period=${period} include-variance=false`, last);
      if (chance(0.3)) return affine([last, node("Linear", "input-dim=3 output-dim=2", sums)]);
      const window = `left-context=${period * between(1, 2)} right-context=${period * between(0, 1)}`;
      const means = node(
        "StatisticsPooling",
        `input-dim=3 input-period=${period} ${window} output-stddevs=false`,
        sums,
      );
      return affine([last, `Round(${means}, ${period})`]);
    },
  ];
  for (let depth = between(1, 3); depth > 0; depth--) sources.push(pick(layers)(sources.at(-1)));
  lines.push(`output-node name=output input=${forward(sources.at(-1), 1)}`);
  if (chance(0.2)) lines.push(`output-node name=other input=${forward(pick(sources))}`);

  return {
    config: `${lines.join("\n")}\n`,
    hasIvector,
    lastLayer: sources.at(-1),
    frames: pick([1, 7, between(20, 150), between(20, 150)]),
    /** 0 stands for one i-vector for the whole utterance. */
    onlineIvectorPeriod: hasIvector ? pick([0, 0, 3]) : 0,
    options: {
      frameSubsamplingFactor: pick([1, 1, 2, 3, 4]),
      framesPerChunk: pick([1, 1, 5, 20, 70]),
      extraLeftContext: pick([0, 0, 4]),
      extraRightContext: pick([0, 0, 3]),
      extraLeftContextInitial: pick([-1, 0, 6]),
      extraRightContextFinal: pick([-1, 0, 2]),
    },
  };
}
