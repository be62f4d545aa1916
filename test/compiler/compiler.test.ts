import { describe, expect, it } from "vitest";
import { ArgumentError } from "../../src/base/errors.js";
import { Random } from "../../src/base/random.js";
import { frameIndexes, sliceIndexes } from "../../src/nnet/base/indexes.js";
import { compileRequest } from "../../src/nnet/compiler/compile.js";
import { Compiler } from "../../src/nnet/compiler/compiler.js";
import { optimizeComputation } from "../../src/nnet/compiler/passes/optimize.js";
import { requestKey } from "../../src/nnet/compiler/rows/request.js";
import { parseConfig } from "../../src/nnet/model/config.js";

const network = parseConfig(`input-node name=input dim=2
  component name=c type=TdnnComponent input-dim=2 output-dim=2 time-offsets=0,1
  component-node name=c component=c input=input
  output-node name=output input=c`);

const request = (frames: number, sequences = 1, derivative = false) => ({
  inputs: [{ node: "input", indexes: frameIndexes({ end: frames + 1, sequences }) }],
  outputs: [{ node: "output", indexes: frameIndexes({ end: frames, sequences }), derivative }],
});

/** The network, with a count of the rows whose inputs the compiler asks about. */
function watched() {
  const component = network.components.get("c");
  const spy = { visits: 0, network: { ...network, components: new Map() } };
  const visitInputs = (t, x, visit) => {
    spy.visits++;
    component.visitInputs(t, x, visit);
  };
  spy.network.components.set("c", { ...component, visitInputs });
  return spy;
}

describe("Compiler", () => {
  it("gives equal requests one computation, and different ones another", () => {
    const compiler = new Compiler(network);
    const requests = () => [
      request(3),
      request(4),
      request(3, 2),
      request(3, 4),
      request(3, 5),
      request(3, 1, true),
      { ...request(3, 1, true), modelDerivative: true },
      { ...request(3, 1, true), modelDerivative: [] },
      { ...request(3), mode: { batchNorm: "train", dropout: "test" } as const },
      { ...request(3), outputs: [{ ...request(3).outputs[0], node: "c" }] },
    ];
    const first = requests().map((each) => compiler.compile(each));
    expect(new Set(first).size).toBe(first.length);
    for (const [i, again] of requests().entries()) expect(compiler.compile(again)).toBe(first[i]);
  });

  it("has one key for each list of rows, and a short one for a regular batch", () => {
    const keyOf = (indexes) => requestKey({ inputs: [], outputs: [{ node: "output", indexes }] });
    // All the lists of up to three rows, with n of two values, t of three and x of two.
    const keys = [1, 2, 3].flatMap((length) =>
      Array.from({ length: 12 ** length }, (_, code) => {
        const column = (unit, values) =>
          Int32Array.from({ length }, (_, row) => Math.floor(code / 12 ** row / unit) % values);
        return keyOf({ n: column(1, 2), t: column(2, 3), x: column(6, 2) });
      }),
    );
    expect(new Set(keys).size).toBe(keys.length);
    for (const order of ["t-major", "n-major"] as const) {
      expect(keyOf(frameIndexes({ end: 10_000, step: 3, sequences: 2, order })).length).toBeLessThan(100);
    }
  });

  it("has a key no longer than the rows written out, if they are shuffled", () => {
    // Twice that would pass the longest string that there can be, on a request that is within the limits.
    const random = new Random(1);
    const column = (values) => Int32Array.from({ length: 10_000 }, () => random.integer(values));
    const indexes = { n: column(64), t: column(2 ** 21), x: column(1) };
    const key = requestKey({ inputs: [], outputs: [{ node: "output", indexes }] });
    expect(key.length).toBeLessThan(Object.values(indexes).join().length);
  });

  it("tells shuffled rows apart by any bit of any one", () => {
    const random = new Random(1);
    const times = Int32Array.from({ length: 10_001 }, () => random.integer(2 ** 21));
    const zeros = new Int32Array(10_000);
    const keyOf = (t) => requestKey({ inputs: [], outputs: [{ node: "output", indexes: { n: zeros, t, x: zeros } }] });
    const t = times.subarray(1);
    const changed = [0, 2047, 2048, 9999].flatMap((row) => [1, 2 ** 16].map((bit) => t.with(row, t[row] ^ bit)));
    expect(keyOf(t.slice())).toBe(keyOf(t));
    expect(new Set([t, ...changed].map(keyOf)).size).toBe(1 + changed.length);
  });

  it("is not misled by a caller that changes its indexes afterwards", () => {
    const compiler = new Compiler(network);
    const reused = request(3);
    const before = structuredClone(compiler.compile(reused).matrices);
    for (const { indexes } of [...reused.inputs, ...reused.outputs]) indexes.t.fill(7);
    expect(compiler.compile(request(3)).matrices).toEqual(before);
  });

  it("forgets what has gone unused for longest", () => {
    const compiler = new Compiler(network, { cacheCapacity: 2 });
    const [one, two] = [1, 2, 1, 3].map((frames) => compiler.compile(request(frames)));
    expect(compiler.compile(request(1))).toBe(one);
    expect(compiler.compile(request(2))).not.toBe(two);
    expect(() => new Compiler(network, { cacheCapacity: -1 })).toThrow(ArgumentError);
  });

  it("compiles two sequences once for any number of them", () => {
    const spy = watched();
    const compiler = new Compiler(spy.network);
    compiler.compile(request(3, 2));
    spy.visits = 0;
    const expanded = compiler.compile(request(3, 50));
    expect(spy.visits).toBe(0);
    expect(expanded).toEqual(new Compiler(spy.network, { expand: false }).compile(request(3, 50)));
    expect(spy.visits).toBeGreaterThan(0);
  });

  it("compiles an irregular request directly", () => {
    const { inputs, outputs } = request(3, 4);
    const ragged = { inputs, outputs: [{ node: "output", indexes: sliceIndexes(outputs[0].indexes, 1, 12) }] };
    expect(new Compiler(network).compile(ragged)).toEqual(optimizeComputation(compileRequest(network, ragged)));
  });

  it("can leave out some passes, or all", () => {
    const plain = compileRequest(network, request(3));
    expect(new Compiler(network, { optimize: false }).compile(request(3))).toEqual(plain);
    const optimize = { mergeVariables: false };
    expect(new Compiler(network, { optimize }).compile(request(3))).toEqual(optimizeComputation(plain, optimize));
    expect(() => optimizeComputation(plain, { mergeVariable: false })).toThrow('no option "mergeVariable"');
    expect(() => optimizeComputation(plain, { snipRows: 0 })).toThrow("snipRows must be true or false");
    for (const optimize of [0, "no", null, { mergeVariable: false }]) {
      expect(() => new Compiler(network, { optimize })).toThrow(ArgumentError);
    }
  });
});
