import { expect, it } from "vitest";
import { createEngine } from "../../src/entries/index-node.js";
import { Computer } from "../../src/entries/nnet.js";
import { accept, add, allocate, build, copy, deallocate, part, provide, zero } from "../support/hand-built.js";

const [m0, m1, m2, m3] = [0, 1, 2, 3].map((matrix) => part(matrix, [0, 1], [0, 1]));
const label = (name) => ({ kind: "label", label: name });
const goto = (name) => ({ kind: "goto", label: name });
const swap = (matrix, other) => ({ kind: "swap", matrix, other });

/** The "y" of each round, given its "x", on matrices of one element. */
async function rounds(commands, xs) {
  using engine = await createEngine({ backend: "js" });
  using computer = new Computer(engine, build(Array(4).fill([1, 1]), commands));
  const run = (x) => computer.run(x === undefined ? {} : { x: engine.tensor([[x]]) });
  return xs.map((x) => run(x).get("y").item());
}

it("starts again from the first command, whatever labels there are", async () => {
  const commands = [accept("x", m0), label("idle"), add(m0, m0), provide("y", m0)];
  expect(await rounds(commands, [1, 5])).toEqual([2, 10]);
});

it("jumps to the goto's own label", async () => {
  const body = [accept("x", m0), label("idle"), add(m1, m0), provide("y", m1)];
  expect(await rounds([allocate(1), zero(m1), label("top"), ...body, goto("top")], [1, 2, 3])).toEqual([1, 3, 6]);
});

it("keeps what swaps rotate across a goto, while the loop's own matrices come and go", async () => {
  const prologue = [1, 2].flatMap((matrix) => [allocate(matrix), zero([m0, m1, m2][matrix])]);
  const delay = [accept("x", m0), swap(0, 1), swap(0, 2), allocate(3), copy(m3, m0, 10), deallocate(0)];
  const commands = [...prologue, label("top"), ...delay, provide("y", m3), deallocate(3), goto("top")];
  expect(await rounds(commands, [1, 2, 3, 4, 5])).toEqual([0, 0, 10, 20, 30]);
});

it("ends a round before it would give a node twice", async () => {
  const commands = [accept("x", m0), provide("y", m0), add(m0, m0), provide("y", m0)];
  expect(await rounds(commands, [3, undefined, 4])).toEqual([3, 6, 4]);
});
