// Each shortcut for plain networks must give exactly what walking the rows gives, or else decline.

import { describe, expect, it } from "vitest";
import { Random } from "../../src/base/random.js";
import { frameIndexes } from "../../src/nnet/base/indexes.js";
import { reachOf } from "../../src/nnet/compiler/graph/reach.js";
import { contextByTrial, networkContext, plainContext } from "../../src/nnet/compiler/rows/context.js";
import { groupRequestFrames } from "../../src/nnet/compiler/rows/frame-groups.js";
import { groupRequestRows } from "../../src/nnet/compiler/rows/row-groups.js";
import { Loop } from "../../src/nnet/compiler/streaming/loop.js";
import { traceFrames, traceRows } from "../../src/nnet/compiler/streaming/trace.js";
import { parseConfig } from "../../src/nnet/model/config.js";
import { networkModulus } from "../../src/nnet/model/validate.js";
import { oddNetwork } from "../support/odd-network.js";

const CHUNK = 6;

function plainConfig(seed: number): string {
  const random = new Random(seed);
  const pick = (items) => items[random.integer(items.length)];
  const lines = ["input-node name=input dim=2", "input-node name=ivector dim=2"];
  const sources = ["input"];
  const shifted = (source = pick(sources)) => `Offset(${source}, ${pick([-9, -3, -1, 0, 1, 2, 8])})`;
  const part = () =>
    pick([
      shifted,
      () => `Sum(Scale(0.5, ${shifted()}), ${shifted()})`,
      () => `Sum(Const(1, 2), Sum(${shifted()}, Const(2, 2)))`,
      () => `Offset(Round(${shifted()}, ${pick([2, 3])}), ${pick([0, 1])})`,
      () => "Sum(ReplaceIndex(ivector, t, 0), input)",
    ])();
  for (let layer = 0; layer <= seed % 4; layer++) {
    const type = pick(["AffineComponent", `TdnnComponent time-offsets=${pick(["-1,0", "3,-3,0", "2,4"])}`]);
    lines.push(
      `component name=n${layer} type=${type} input-dim=4 output-dim=3`,
      `component-node name=n${layer} component=n${layer} input=Append(${shifted(sources.at(-1))}, ${part()})`,
      `dim-range-node name=part${layer} input-node=n${layer} dim-offset=${pick([0, 1])} dim=2`,
    );
    sources.push(`part${layer}`);
  }
  return [...lines, `output-node name=output input=${shifted(sources.at(-1))}`].join("\n");
}

function loopOf(network, subsampling) {
  const [context, reach] = [networkContext(network), reachOf(network, "output")];
  return new Loop(network, { context, reach, output: "output", framesPerChunk: CHUNK, subsampling, extraLeft: 0 });
}

/** Groups with names and ids in place of their references, so that comparing them does not walk the whole network. */
const spelled = (groups) =>
  groups.map(({ vertex, component, assembly, ...rest }) => ({
    ...rest,
    names: [vertex.name, component?.name],
    assembly: assembly && { ...assembly, addends: undefined },
    addends: assembly?.addends.map(({ lane, sources, which, rows }) => ({
      lane,
      sources: sources.map(({ group, colOffset }) => [group.id, colOffset]),
      which,
      rows,
    })),
  }));

const carriedRows = ({ rows, madeIn, lastUse }) =>
  Array.from(lastUse, ([row, last]) => `${rows.describe(row)} ${madeIn[row]} ${last}`).sort();

describe.each(Array.from({ length: 40 }, (_, seed) => seed))("plain network %i", (seed) => {
  const config = plainConfig(seed);
  const network = parseConfig(config, { seed });
  const loop = loopOf(network, seed % 3 ? 3 : 1);

  it("has the same groups by frames as by rows, at the start of a stream and later", () => {
    for (const request of [loop.request(0, 1, 1), loop.request(1, 1, 1), loop.request(50, 3, 1)]) {
      const expected = spelled(groupRequestRows(loop.network, request));
      expect(spelled(groupRequestFrames(loop.network, request)), config).toEqual(expected);
    }
  });

  it("carries the same rows", () => {
    const chunks = loop.chunks(9);
    expect(carriedRows(traceFrames(loop.network, chunks)), config).toEqual(
      carriedRows(traceRows(loop.network, chunks)),
    );
  });

  it("has the same context, unless it has a period", () => {
    const reach = reachOf(network, "output");
    const expected =
      reach.periods.length > 0 ? undefined : contextByTrial(network, "output", reach, 200, networkModulus(network));
    expect(plainContext(network, "output", reach), config).toEqual(expected);
  });
});

it("declines the odd networks that are not plain, and agrees on the rest", () => {
  const taken = Array.from({ length: 300 }, (_, seed) => oddNetwork(seed)).filter(({ config, hasIvector }) => {
    const network = parseConfig(config);
    const rows = (node, start, end) => ({ node, indexes: frameIndexes({ start, end }) });
    const request = {
      inputs: [rows("input", -90, 90), ...(hasIvector ? [rows("ivector", 0, 1)] : [])],
      outputs: [rows("output", 0, 5)],
    };
    const groups = groupRequestFrames(network, request);
    if (groups) expect(spelled(groups), config).toEqual(spelled(groupRequestRows(network, request)));
    const reach = reachOf(network, "output");
    const context = plainContext(network, "output", reach);
    if (context)
      expect(context, config).toEqual(contextByTrial(network, "output", reach, 400, networkModulus(network)));
    return groups;
  });
  expect(taken.length).toBeGreaterThan(15);
  expect(taken.length).toBeLessThan(150);
});

it("declines several sequences, frames out of order, and an input that is missing or late", () => {
  const network = parseConfig("input-node name=input dim=1\noutput-node name=output input=Offset(input, 1)");
  const request = (given, wanted = frameIndexes({ end: 2 })) => ({
    inputs: [{ node: "input", indexes: given }],
    outputs: [{ node: "output", indexes: wanted }],
  });
  const three = frameIndexes({ end: 3 });
  expect(groupRequestFrames(network, request(three))).toHaveLength(2);
  for (const given of [
    frameIndexes({ end: 3, sequences: 2 }),
    { ...three, t: three.t.toReversed() },
    frameIndexes({ end: 2 }),
  ]) {
    expect(groupRequestFrames(network, request(given))).toBeUndefined();
  }
  const chunk = (start, end, wanted) => ({
    inputs: [{ node: "input", indexes: frameIndexes({ start, end }) }],
    output: { node: "output", indexes: frameIndexes({ start: wanted, end: wanted + 1 }) },
  });
  expect(traceFrames(network, [chunk(0, 2, 0), chunk(2, 3, 1)])).toBeDefined();
  expect(traceFrames(network, [chunk(0, 1, 0), chunk(1, 3, 1)])).toBeUndefined();
});

it("leaves long requests and wide networks to the walk that checks the limits", () => {
  const takes = (reads, frames) => {
    const spliced = `Append(${Array(reads).fill("input").join(", ")})`;
    const network = parseConfig(`input-node name=input dim=1\noutput-node name=output input=${spliced}`);
    const rows = (node, end) => [{ node, indexes: frameIndexes({ end }) }];
    return groupRequestFrames(network, { inputs: rows("input", frames), outputs: rows("output", 1) }) !== undefined;
  };
  expect([takes(1000, 4000), takes(2000, 10), takes(2, 5000)]).toEqual([true, false, false]);
});

it.each([
  "TimeHeightConvolutionComponent num-filters-in=1 num-filters-out=1 height-in=5 height-out=5 height-offsets=0 time-offsets=-2,1",
  "RestrictedAttentionComponent key-dim=1 value-dim=1 num-left-inputs=1 num-right-inputs=0 time-stride=2",
  "DistributeComponent input-dim=5 output-dim=1",
])("has the same groups through a %s", (type) => {
  const network = parseConfig(`input-node name=input dim=5
    component name=c type=${type}
    component-node name=c component=c input=input
    output-node name=output input=c`);
  const request = {
    inputs: [{ node: "input", indexes: frameIndexes({ start: -5, end: 9 }) }],
    outputs: [{ node: "output", indexes: frameIndexes({ end: 6, step: 2 }) }],
  };
  expect(spelled(groupRequestFrames(network, request))).toEqual(spelled(groupRequestRows(network, request)));
});
