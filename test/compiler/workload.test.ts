import { describe, expect, it, vi } from "vitest";
import { LimitError, NetworkError } from "../../src/base/errors.js";
import { Random } from "../../src/base/random.js";
import { SizeCounter } from "../../src/compiler/computation-size.js";
import { Graph } from "../../src/compiler/graph.js";
import { RowGraph } from "../../src/compiler/row-graph.js";
import { checkRowCount, RowTable } from "../../src/compiler/row-table.js";
import { cutIntoSegments } from "../../src/compiler/segments.js";
import { workloadFloor } from "../../src/compiler/workload.js";
import { Compiler, frameIndexes, frameRequest, parseConfig, readModelFile } from "../../src/entries/nnet.js";
import { concatenateIndexes } from "../../src/nnet/indexes.js";
import { casesIn, FIXTURE_CASES } from "../support/cases.js";
import { oddNetwork } from "../support/odd-network.js";
import { randomNetwork } from "../support/random-network.js";

const fixtures = new Map(
  casesIn(FIXTURE_CASES).map(({ name, read, model }) => [name, readModelFile(read(model)).network]),
);

function floorOf(network, request) {
  const graph = Graph.of(network);
  const { rows, edges, depths } = workloadFloor(graph, request);
  const counter = new SizeCounter(graph);
  for (const [epoch, depth] of depths) counter.addRecurrence(epoch, depth);
  return { rows, edges, depths, size: counter.size };
}

function walk(network, { inputs, outputs }) {
  const graph = new RowGraph(network);
  const counter = new SizeCounter(graph.graph);
  const supplied = inputs.flatMap((input) => graph.supply(input)).length;
  const counts = { rows: supplied, edges: 0, depths: new Map() };
  const count = (row) => {
    const { epoch } = graph.rows.vertexOf(row);
    counter.addRow(graph, row);
    counts.rows++;
    counts.edges += graph.endEdge[row] - graph.firstEdge[row];
    counts.depths.set(epoch, Math.max(counts.depths.get(epoch) ?? 0, graph.depth[row]));
  };
  for (const output of outputs) graph.require(output, count);
  return { ...counts, size: counter.size };
}

/** Checks the floor against the walk, and returns the share of each count that it finds. */
function sharesFound(network, request, label) {
  const [walked, floor] = [walk(network, request), floorOf(network, request)];
  for (const [epoch, depth] of floor.depths) expect(depth, label).toBeLessThanOrEqual(walked.depths.get(epoch) ?? 0);
  const [rows, edges, size] = ["rows", "edges", "size"].map((count) => {
    expect(floor[count], `${count} of ${label}`).toBeLessThanOrEqual(walked[count]);
    return floor[count] / walked[count];
  });
  const total = ({ depths }) => [...depths.values()].reduce((sum, depth) => sum + depth, 1);
  return { rows, edges, size, depth: total(floor) / total(walked) };
}

function select(port, rows) {
  const [n, t, x] = ["n", "t", "x"].map((column) => Int32Array.from(rows, (row) => port.indexes[column][row]));
  return { ...port, indexes: { n, t, x } };
}

function shuffled(rows, random) {
  for (let i = rows.length - 1; i > 0; i--) {
    const j = random.integer(i + 1);
    [rows[i], rows[j]] = [rows[j], rows[i]];
  }
  return rows;
}

/** A request with ragged sequences, gaps, repeats, other orders, and inner nodes that are supplied or wanted. */
function oddRequest(network, random) {
  const chance = (p) => random.uniform() < p;
  const pick = (items) => items[random.integer(items.length)];
  const sequences = pick([1, 1, 2, 3]);
  const frames = 1 + random.integer(50);
  const usual = frameRequest(network, {
    frames,
    sequences,
    frameSubsamplingFactor: pick([1, 1, 2, 3, 7]),
    extraLeftContext: pick([0, 0, 5, 30]),
    extraRightContext: pick([0, 0, 5, 30]),
  });
  const disturb = (port, disturbances) => {
    const { n, t } = port.indexes;
    const rows = pick(disturbances(n, t))([...t.keys()]);
    return rows.length > 0 ? select(port, rows) : port;
  };
  const orders = [(rows) => rows, (rows) => rows, (rows) => rows.reverse(), (rows) => shuffled(rows, random)];
  const ofInputs = (_, t) => [...orders, (rows) => rows.filter((row) => t[row] !== -20 && t[row] !== frames + 20)];
  const ofOutputs = (n, t) => [
    ...orders,
    (rows) => rows.filter((row) => t[row] * (n[row] + 1) < frames),
    (rows) => rows.filter(() => chance(0.7)),
    (rows) => rows.map(() => pick(rows)),
    (rows) => rows.slice(-1),
    (rows) => rows.slice(0, 1),
  ];
  const components = [...network.nodes.values()].filter(({ kind }) => kind === "component");
  const inner = () => {
    const start = random.integer(frames + 6) - 6;
    const range = { start, end: start + pick([1, 3, 20]), step: pick([1, 1, 2]), sequences: pick([1, sequences]) };
    return chance(0.35) ? [{ node: pick(components).name, indexes: frameIndexes(range) }] : [];
  };
  return {
    inputs: [...usual.inputs.map((port) => disturb(port, ofInputs)), ...inner()],
    outputs: [...usual.outputs.map((port) => disturb(port, ofOutputs)), ...inner()],
  };
}

/** A few nodes that read one another in one direction of time, by cycles that cross, differ in length, and come and go. */
function tangle(seed) {
  const random = new Random(seed);
  const pick = (items) => items[random.integer(items.length)];
  const direction = pick([-1, 1]);
  const names = Array.from({ length: 1 + random.integer(4) }, (_, i) => `n${i}`);
  const delayed = () => `Offset(${pick(names)}, ${direction * pick([1, 1, 2, 3])})`;
  const nodes = names.map((name, i) => {
    const below = () => pick(["input", ...names.slice(0, i)]);
    const memory = () =>
      pick([
        () => below(),
        () => `IfDefined(${delayed()})`,
        () => `IfDefined(${delayed()})`,
        () => `IfDefined(Sum(${delayed()}, Offset(input, ${pick([-9, 9])})))`,
        () => `IfDefined(Switch(${delayed()}, ${delayed()}, ${below()}))`,
        () => `Failover(${delayed()}, ${below()})`,
        () => `Failover(Offset(input, 9), IfDefined(${delayed()}))`,
      ])();
    const input = `Sum(${below()}, ${pick([memory, () => `Sum(${memory()}, ${memory()})`])()})`;
    return `component-node name=${name} component=${pick(["same", "same", "tdnn"])} input=${input}`;
  });
  return parseConfig(`input-node name=input dim=1
    component name=same type=NoOpComponent dim=1
    component name=tdnn type=TdnnComponent input-dim=1 output-dim=1 time-offsets=0,${direction}
    ${nodes.join("\n")}
    output-node name=output input=${names.at(-1)}`);
}

/** Layers of one column. `input` makes a layer's descriptor from the names of the layer below and of itself. */
function stack(layers, component, input) {
  const nodes = Array.from({ length: layers }, (_, i) => {
    return `component-node name=n${i + 1} component=c input=${input(i > 0 ? `n${i}` : "input", `n${i + 1}`)}`;
  });
  return parseConfig(`input-node name=input dim=1
    component name=c type=${component}
    ${nodes.join("\n")}
    output-node name=output input=n${layers}`);
}

const recurrence = (delay) =>
  stack(10, "NoOpComponent dim=1", (below, own) => `Sum(${below}, IfDefined(Offset(${own}, ${delay})))`);
const wideSplice = stack(3, "AffineComponent input-dim=100 output-dim=1", (below) => {
  return `Append(${Array.from({ length: 100 }, (_, i) => `Offset(${below}, ${-i})`)})`;
});

describe("the floor on a request's workload", () => {
  const fixtureNetworks = [...fixtures.values()];
  it.each([
    ["random networks", 300, (seed) => randomNetwork(seed).network],
    ["odd networks", 400, (seed) => parseConfig(oddNetwork(seed).config)],
    ["tangled recurrences", 400, tangle],
    ["Kaldi's networks", 130, (seed) => fixtureNetworks[seed % fixtureNetworks.length]],
  ])("is never above what the walk counts, on %s", (_, seeds, networkOf) => {
    let compared = 0;
    for (let seed = 0; seed < seeds; seed++) {
      const network = networkOf(seed);
      try {
        sharesFound(network, oddRequest(network, new Random(seed)), `seed ${seed}`);
        compared++;
      } catch (error) {
        if (!(error instanceof NetworkError)) throw error;
      }
    }
    expect(compared).toBeGreaterThan(seeds / 2);
  });

  // The rows of a DistributeComponent are at other x than 0.
  it.each([...fixtures].filter(([name]) => name !== "distribute"))("is close to it, on %s", (name, network) => {
    for (const frameSubsamplingFactor of [1, 3]) {
      const request = frameRequest(network, { frames: 150, frameSubsamplingFactor });
      const { rows, edges, depth } = sharesFound(network, request, name);
      expect(Math.min(rows, edges, depth)).toBeGreaterThan(0.95);
    }
  });

  it.each([-3, -2, -1, 1, 4])("has nearly all the size of a loop with a delay of %i", (delay) => {
    const network = recurrence(delay);
    const context = { extraLeftContext: 300, extraRightContext: 300 };
    for (const options of [{ frames: 600 }, { frames: 600, frameSubsamplingFactor: 3 }, { frames: 1, ...context }]) {
      const { rows, edges, size } = sharesFound(network, frameRequest(network, options), JSON.stringify(options));
      expect(Math.min(rows, edges, size)).toBeGreaterThan(0.95);
    }
  });
});

it.each([
  ["constants", `Append(input, ${new Array(100).fill("Const(1, 1)")})`, 10_000],
  ["levels", `${"IfDefined(".repeat(400)}Sum(${new Array(100).fill("input")})${")".repeat(400)}`, 1000],
])("the floor leaves out a long period of a descriptor with many %s", (_, descriptor, step) => {
  const network = parseConfig(`input-node name=input dim=1
    output-node name=output input=${descriptor}`);
  const edgesWith = (step) =>
    floorOf(network, frameRequest(network, { frames: 2 * step, frameSubsamplingFactor: step })).edges;
  expect(edgesWith(3)).toBeGreaterThan(0);
  expect(edgesWith(step)).toBe(0);
});

it("the floor leaves out a sequence of the two times that are furthest apart", () => {
  const network = stack(1, "NoOpComponent dim=1", (below) => below);
  const indexes = { n: new Int32Array(2), t: Int32Array.of(-(2 ** 30), 2 ** 30), x: new Int32Array(2) };
  const request = { inputs: [{ node: "input", indexes }], outputs: [{ node: "output", indexes }] };
  expect(floorOf(network, request)).toMatchObject({ rows: 2, edges: 0 });
});

it("the limit on rows is 2²⁵ exactly", () => {
  expect(() => checkRowCount(2 ** 25)).not.toThrow();
  expect(() => checkRowCount(2 ** 25 + 1)).toThrow(LimitError);
});

describe("a request that is past a limit is refused before its rows are walked", () => {
  const SIZE = /^Unrolling ".*4194304/;
  const ROWS = /more than 33554432 rows/;
  const EDGES = /more than 33554432 dependencies/;
  const tdnn = stack(10, "TdnnComponent input-dim=1 output-dim=1 time-offsets=-1,0,1", (below) => below);
  const constants = parseConfig(`input-node name=input dim=1
    output-node name=output input=Append(input, ${new Array(99).fill("Const(1, 1)")})`);
  const endless = stack(20, "NoOpComponent dim=1", (below) =>
    below === "input" ? "IfDefined(Offset(n20, -1))" : below,
  );
  const subsampled = (frames, sequences = 1) => ({ frames, sequences, frameSubsamplingFactor: 3 });

  function expectRefused(attempt, message) {
    using _ = vi.spyOn(RowTable.prototype, "intern").mockImplementation(() => expect.unreachable("a row was numbered"));
    expect(attempt).toThrow(LimitError);
    expect(attempt).toThrow(message);
  }

  it.each([
    ["a recurrence", recurrence(-1), { frames: 84_000 }, SIZE],
    ["a backward one, subsampled", recurrence(1), subsampled(84_000), SIZE],
    ["one in many sequences", recurrence(-1), { frames: 84_000, sequences: 15 }, SIZE],
    ["the end of one", recurrence(-1), { frames: 1, extraLeftContext: 84_000 }, SIZE],
    ["LSTMs", fixtures.get("tdnn-lstm"), subsampled(600_000), SIZE],
    ["LSTMs in both directions", fixtures.get("blstm"), { frames: 300_000 }, SIZE],
    ["one that never starts", endless, { frames: 100_000 }, /^The recurrence through "n\d+" never starts/],
    ["Tdnn components", tdnn, subsampled(2_000_000), ROWS],
    ["constants", constants, { frames: 340_000 }, EDGES],
    ["wide splices", wideSplice, subsampled(1000, 130), EDGES],
  ])("%s", (_, network, options, message) => {
    const request = frameRequest(network, options);
    expectRefused(() => new Compiler(network, { expand: false }).compile(request), message);
  });

  it("but a recurrence without IfDefined is left to the walk, which names the row that is missing", () => {
    const network = stack(10, "NoOpComponent dim=1", (below, own) => `Sum(${below}, Offset(${own}, -1))`);
    const indexes = frameIndexes({ end: 30_000 });
    const request = { inputs: [{ node: "input", indexes }], outputs: [{ node: "output", indexes }] };
    expect(() => new Compiler(network).compile(request)).toThrow(/needs "input" at \(n=0, t=-1\)/);
  });

  it("ragged sequences", () => {
    const port = (node, start, step) => {
      const sequences = Array.from({ length: 150 }, (_, n) => {
        const indexes = frameIndexes({ start, end: 900 + n, step });
        indexes.n.fill(n);
        return indexes;
      });
      return { node, indexes: concatenateIndexes(sequences) };
    };
    const request = { inputs: [port("input", -297, 1)], outputs: [port("output", 0, 3)] };
    expectRefused(() => new Compiler(wideSplice).compile(request), EDGES);
  });

  it("shuffled rows", () => {
    const { inputs, outputs } = frameRequest(wideSplice, subsampled(1000, 130));
    const shuffle = (port) => select(port, shuffled([...port.indexes.t.keys()], new Random(1)));
    const request = { inputs: inputs.map(shuffle), outputs: outputs.map(shuffle) };
    expectRefused(() => new Compiler(wideSplice).compile(request), EDGES);
  });

  it("one that is to be cut into segments", () => {
    const network = recurrence(-1);
    const request = frameRequest(network, subsampled(2_000_000));
    expectRefused(() => cutIntoSegments(network, request), EDGES);
  });
});
