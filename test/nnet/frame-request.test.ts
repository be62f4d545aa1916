import { expect, test } from "vitest";
import { ArgumentError, LimitError, NetworkError } from "../../src/base/errors.js";
import {
  Compiler,
  countParameters,
  describeNodes,
  formatCommand,
  formatComputation,
  formatMatrix,
  frameIndexes,
  frameRequest,
  optimizeComputation,
  parseConfig,
  passNames,
} from "../../src/entries/nnet.js";

const network = parseConfig(`input-node name=input dim=2
  input-node name=ivector dim=3
  component name=c type=AffineComponent input-dim=7 output-dim=4
  component-node name=c component=c input=Append(Offset(input, -2), Offset(input, 1), ReplaceIndex(ivector, t, 0))
  output-node name=output input=Offset(c, 4)`);

const times = (ports) => Object.fromEntries(ports.map(({ node, indexes }) => [node, [...new Set(indexes.t)]]));

test("frameRequest supplies the context of the frames that it wants, and no more", () => {
  const request = frameRequest(network, { frames: 5, sequences: 2, frameSubsamplingFactor: 3, output: "c" });
  expect(times(request.inputs)).toEqual({ input: [-2, -1, 0, 1, 2, 3, 4], ivector: [0] });
  expect(times(request.outputs)).toEqual({ c: [0, 3] });
  expect([...request.outputs[0].indexes.n]).toEqual([0, 1, 0, 1]);
  const wider = frameRequest(network, { frames: 1, extraLeftContext: 1, extraRightContext: 2, output: "c" });
  expect(times(wider.inputs).input).toEqual([-3, -2, -1, 0, 1, 2, 3]);
});

test.each([false, true])("with train %s, its computation prints whole or line by line", (train) => {
  const computation = new Compiler(network).compile(frameRequest(network, { frames: 3, train }));
  const { matrices, commands } = computation;
  expect(commands.some(({ kind }) => kind === "backprop")).toBe(train);
  expect(formatComputation(computation).match(/(?<=^[mc]\d+: ).*/gm)).toEqual([
    ...matrices.map(formatMatrix),
    ...commands.map((command) => formatCommand(command, matrices)),
  ]);
});

test("passNames switches off every pass", () => {
  const plain = new Compiler(network, { optimize: false }).compile(frameRequest(network, { frames: 3 }));
  expect(optimizeComputation(plain, Object.fromEntries(passNames.map((name) => [name, false])))).toBe(plain);
});

test.each([
  [() => frameRequest(network), ArgumentError],
  [() => frameRequest(network, { frames: 2, subsampling: 3 }), ArgumentError],
  [() => frameRequest(network, { frames: 2, extraLeftContext: -1 }), ArgumentError],
  [() => frameRequest(network, { frames: 2, output: "nowhere" }), NetworkError],
  [() => frameRequest(network, { frames: 2 ** 40 }), LimitError],
  [() => frameRequest({ network }, { frames: 2 }), ArgumentError],
  [() => frameIndexes(), ArgumentError],
  [() => frameIndexes({ end: 3, sequence: 2 }), ArgumentError],
  [() => frameIndexes({ start: 2 ** 32, end: 2 ** 32 + 1 }), LimitError],
  [() => countParameters({ network }), ArgumentError],
  [() => describeNodes({ network }), ArgumentError],
])("%s is refused", (call, type) => expect(call).toThrow(type));
