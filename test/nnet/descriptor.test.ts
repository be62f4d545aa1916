import { expect, test } from "vitest";
import { FormatError, LimitError, NetworkError } from "../../src/base/errors.js";
import { MAX_DESCRIPTOR_DEPTH } from "../../src/nnet/base/limits.js";
import {
  appendedParts,
  descriptorModulus,
  formatDescriptor,
  inKaldiOrder,
  referencedNodes,
} from "../../src/nnet/model/descriptor.js";
import { parseDescriptor } from "../../src/nnet/model/descriptor-parser.js";
import { testMutations } from "../support/mutate.js";

const EVERY_FORM =
  "Append(Sum(Offset(a, -1), Scale(0.5, b.c-1), Const(-2, 3)), Failover(Round(a, 3), IfDefined(Offset(d, 0, 2))), Switch(a, ReplaceIndex(d, x, -4)))";

test("every form is printed as it was parsed, whatever the spacing", () => {
  for (const text of [EVERY_FORM, EVERY_FORM.replaceAll(" ", ""), EVERY_FORM.replace(/[(),]/g, " $&\t")]) {
    expect(formatDescriptor(parseDescriptor(text))).toBe(EVERY_FORM);
  }
  expect(referencedNodes(parseDescriptor(EVERY_FORM))).toEqual(["a", "b.c-1", "d"]);
  expect(parseDescriptor("Offset(a, -1, 2)")).toEqual({
    kind: "offset",
    source: { kind: "node", node: "a" },
    t: -1,
    x: 2,
  });
});

test("Append moves outward, and the operands of other forms pair up", () => {
  const parts = (text) => appendedParts(parseDescriptor(text)).map(formatDescriptor);
  expect(parts("Append(a, Offset(Sum(Append(b, c), Append(d, e)), 1))")).toEqual([
    "a",
    "Offset(Sum(b, d), 1)",
    "Offset(Sum(c, e), 1)",
  ]);
  expect(() => parts("Sum(Append(a, b), c)")).toThrow(/different numbers of parts: 2, 1/);
});

test.each([
  ["Scale(2, IfDefined(Offset(Scale(3, a), -1)))", "IfDefined(Offset(Scale(6, a), -1))"],
  ["Round(Offset(Failover(a, Const(1, 2)), 1), 3)", "Failover(Round(Offset(a, 1), 3), Const(1, 2))"],
  ["Scale(-1, Append(Switch(a, b), Const(2, 1)))", "Append(Switch(Scale(-1, a), Scale(-1, b)), Const(-2, 1))"],
])("%s is nested for Kaldi as %s", (given, expected) => {
  expect(formatDescriptor(inKaldiOrder(parseDescriptor(given)))).toBe(expected);
});

test("a Switch of sums has no form that Kaldi reads", () => {
  expect(() => inKaldiOrder(parseDescriptor("Switch(a, Offset(Sum(a, b), 1))"))).toThrow(NetworkError);
});

test.each([
  ["Offset(a, 5)", 1],
  ["Append(Round(a, 4), Switch(a, b, Round(a, 2)))", 12],
  ["Round(Switch(a, b), 3)", 3],
  ["ReplaceIndex(Round(a, 10), t, 0)", 1],
])("the modulus of %s is %i", (text, modulus) => {
  expect(descriptorModulus(parseDescriptor(text))).toBe(modulus);
});

test.each([
  ["", /a node or an expression .* its end/],
  ["Append(a, b", /Expected "\)" .* its end/],
  ["a b", /nothing more .* "b"/],
  ["Ofset(a, 1)", /no descriptor form called "Ofset"/],
  ["Offset(a, 1.5)", /an integer .* "1.5"/],
  ["Offset(a, 99999999)", /an integer from -1048576 to 1048576/],
  ["Round(a, 0)", /an integer from 1/],
  ["Scale(nan, a)", /a number/],
  ["Scale(0,5, a)", /a node or an expression .* "5"/],
  ["ReplaceIndex(a, n, 0)", /t or x/],
  ["Failover(a, b, c)", /Expected "\)"/],
])("%j is refused", (text, message) => {
  expect(() => parseDescriptor(text)).toThrow(FormatError);
  expect(() => parseDescriptor(text)).toThrow(message);
});

test("nesting works up to its limit, and size and period have theirs", () => {
  const nested = (depth) => `${"Offset(".repeat(depth)}a${", 1)".repeat(depth)}`;
  expect(formatDescriptor(inKaldiOrder(parseDescriptor(nested(MAX_DESCRIPTOR_DEPTH))))).toBe(
    nested(MAX_DESCRIPTOR_DEPTH),
  );
  expect(() => parseDescriptor(nested(100_000))).toThrow(LimitError);
  expect(() => parseDescriptor(nested(400).replace("a", `Append(a${", a".repeat(1000)})`))).toThrow(LimitError);
  expect(() => descriptorModulus(parseDescriptor("Sum(Round(a, 1009), Round(a, 1013))"))).toThrow(LimitError);
});

testMutations("the descriptor parser", [EVERY_FORM], (bytes) => {
  const descriptor = parseDescriptor(new TextDecoder().decode(bytes));
  expect(formatDescriptor(parseDescriptor(formatDescriptor(descriptor)))).toBe(formatDescriptor(descriptor));
});
