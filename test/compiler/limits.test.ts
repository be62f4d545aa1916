import { expect, it } from "vitest";
import { LimitError } from "../../src/base/errors.js";
import { Compiler, compileRequest, frameIndexes, frameRequest, parseConfig } from "../../src/entries/nnet.js";

/** Layers of one column. `input` makes a layer's descriptor from the names of the layer below and of itself. */
function stack(layers, input, type = "NoOpComponent dim=1") {
  const nodes = Array.from({ length: layers }, (_, i) => {
    return `component-node name=n${i + 1} component=c input=${input(i > 0 ? `n${i}` : "input", `n${i + 1}`)}`;
  });
  return parseConfig(`input-node name=input dim=1
    component name=c type=${type}
    ${nodes.join("\n")}
    output-node name=output input=n${layers}`);
}

function refusal(network, request) {
  try {
    new Compiler(network).compile(request);
  } catch (error) {
    expect(error).toBeInstanceOf(LimitError);
    return error.message;
  }
  return "accepted";
}

/** Of size 204 for each frame: 3 for the node, and 201 terms. */
const wideRecurrence = (type) =>
  stack(1, (_, own) => `Sum(${Array(200).fill("input")}, IfDefined(Offset(${own}, -1)))`, type);

it.each(["NoOpComponent dim=1", "TdnnComponent input-dim=1 output-dim=1 time-offsets=0"])(
  "refuses a recurrence through a %s that would unroll to more than a heap holds",
  (type) => {
    const network = wideRecurrence(type);
    expect(refusal(network, frameRequest(network, { frames: 21_000 }))).toMatch(/^Unrolling "n1".*4194304/);
  },
);

it("allows a quarter of that size with derivatives", () => {
  const network = wideRecurrence();
  const request = frameRequest(network, { frames: 5200, train: true });
  expect(refusal(network, request)).toMatch(/^Unrolling "n1".*1048576/);
});

/** Its descriptors make 500 cuts between columns. */
const finelyCut = () =>
  parseConfig(`input-node name=input dim=1
    component name=wide type=NoOpComponent dim=500
    component-node name=wide component=wide input=Append(${Array(500).fill("input")})
    component name=y type=AffineComponent input-dim=501 output-dim=1
    component-node name=y component=y input=Append(wide, IfDefined(Offset(y, -1)))
    output-node name=output input=y`);

it("refuses a recurrence that would cut a wide matrix into too many variables", () => {
  const network = finelyCut();
  expect(refusal(network, frameRequest(network, { frames: 9000 }))).toMatch(/^Unrolling "y".*variables, 4194304/);
  expect(refusal(network, frameRequest(network, { frames: 4500, train: true }))).toMatch(/variables, 2097152/);
});

it("compiles a request whose variables pass the limit only after the estimate", () => {
  const network = finelyCut();
  expect(refusal(network, frameRequest(network, { frames: 8385 }))).toBe("accepted");
});

it("refuses too many rows over all nodes", () => {
  const network = stack(60, (below) => below);
  expect(refusal(network, frameRequest(network, { frames: 100_000 }))).toMatch(/more than 6000000 rows/);
});

it("refuses too many dependencies", () => {
  const network = parseConfig(`input-node name=input dim=1
    output-node name=output input=Append(input, ${Array(999).fill("Const(1, 1)")})`);
  expect(refusal(network, frameRequest(network, { frames: 17_000 }))).toMatch(/more than 16777216 dependencies/);
});

it("refuses many rows of a wide node without looking for their inputs", () => {
  const network = parseConfig(`input-node name=input dim=1
    output-node name=output input=Append(${Array(400).fill("input")})`);
  const request = {
    inputs: [{ node: "input", indexes: frameIndexes({ end: 1 }) }],
    outputs: [{ node: "output", indexes: frameIndexes({ end: 100_000 }) }],
  };
  expect(refusal(network, request)).toMatch(/wants 100000 rows of "output", each of which may read 400/);
});

it("counts two sequences of a request that it expands", () => {
  const network = stack(60, (below) => below);
  const { matrices } = new Compiler(network).compile(frameRequest(network, { frames: 100, sequences: 2000 }));
  expect(matrices[0].rows).toBe(200_000);
});

it("names the missing row of a long recurrence that lacks IfDefined", () => {
  const network = stack(10, (below, own) => `Sum(${below}, Offset(${own}, -1))`);
  const indexes = frameIndexes({ end: 30_000 });
  const request = { inputs: [{ node: "input", indexes }], outputs: [{ node: "output", indexes }] };
  expect(() => compileRequest(network, request)).toThrow(/needs "input" at \(n=0, t=-1\)/);
});
