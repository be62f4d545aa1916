import { expect, it } from "vitest";
import { ComputationError } from "../../src/entries/index-node.js";
import {
  compileRequest,
  countParameters,
  describeNodes,
  frameIndexes,
  measureMemory,
  optimizeComputation,
  parseConfig,
} from "../../src/entries/nnet.js";

const network = parseConfig(`
  input-node name=input dim=16
  component name=affine type=AffineComponent input-dim=16 output-dim=16
  component-node name=a component=affine input=input
  component-node name=b component=affine input=a
  dim-range-node name=half input-node=b dim-offset=0 dim=8
  output-node name=output input=Append(half, Offset(half, 1), input)`);

it("describes each kind of node, and counts a shared component once", () => {
  const affine = { kind: "component", dim: 16, componentType: "AffineComponent", parameterCount: 272 };
  expect(describeNodes(network)).toEqual([
    { name: "input", kind: "input", dim: 16, sources: [], parameterCount: 0 },
    { name: "a", ...affine, sources: ["input"] },
    { name: "b", ...affine, sources: ["a"] },
    { name: "half", kind: "dimRange", dim: 8, sources: ["b"], parameterCount: 0 },
    { name: "output", kind: "output", dim: 32, sources: ["half", "input"], parameterCount: 0 },
  ]);
  expect(countParameters(network)).toBe(272);
});

it("says where each matrix lies in the arena, and when", () => {
  const indexes = frameIndexes({ end: 2 });
  const plain = compileRequest(network, { inputs: [{ node: "input", indexes }], outputs: [{ node: "b", indexes }] });
  const { arenaBytes, placements } = measureMemory(optimizeComputation(plain, { reuseMatrices: false }));
  // The input, two products and the output: the second product takes the input's place.
  expect(arenaBytes).toBe(256);
  expect(placements).toEqual([
    { matrix: 0, byteOffset: 0, bytes: 128, firstStep: 0, lastStep: 1 },
    { matrix: 1, byteOffset: 128, bytes: 128, firstStep: 1, lastStep: 2 },
    { matrix: 2, byteOffset: 0, bytes: 128, firstStep: 2, lastStep: 3 },
  ]);
});

it("refuses to measure a faulty computation", () => {
  expect(() => measureMemory({ matrices: [], commands: [{ kind: "allocate", matrix: 0 }] })).toThrow(ComputationError);
});
