/** Files and configs of the components that have more to them than a matrix. */

import { describe, expect, test } from "vitest";
import { FormatError } from "../../src/base/errors.js";
import { KaldiReader } from "../../src/io/kaldi/reader.js";
import { KaldiWriter } from "../../src/io/kaldi/writer.js";
import { COMPONENT_TYPES, readComponent, writeComponent } from "../../src/nnet/components/registry.js";
import { ODD_COMPONENTS } from "../support/odd-components.js";
import { makeComponent } from "../support/run-component.js";

function write(component, binary) {
  const writer = KaldiWriter.open(binary);
  writeComponent(writer, component);
  return writer.finish();
}

const read = (bytes) => readComponent(KaldiReader.open(bytes), "c");
const readText = (text) => read(new TextEncoder().encode(text));
const textOf = (component) => new TextDecoder().decode(write(component, false)).replace(/\s+/g, " ").trim();

test("all of Kaldi's types are there", () => {
  expect(COMPONENT_TYPES.size).toBe(46);
});

test.each(ODD_COMPONENTS)("%s comes back from text and from binary", (line) => {
  const component = makeComponent(line);
  for (const binary of [true, false])
    expect(write(read(write(component, binary)), true)).toEqual(write(component, true));
});

describe("older layouts", () => {
  test.each([
    ["<DropoutComponent> <Dim> 2 <DropoutProportion> 0.5 </DropoutComponent>", "<DropoutPerFrame> F <TestMode> F"],
    ["<SumGroupComponent> <Sizes> [ 1 2 ] <SumGroupComponent>", "[ 1 2 ] </SumGroupComponent>"],
    [
      "<ClipGradientComponent> <Dim> 2 <ClippingThreshold> 3 <NormBasedClipping> T <NumElementsClipped> 4 " +
        "<NumElementsProcessed> 5 </ClipGradientComponent>",
      "Threshold> 1 <SelfRepairTarget> 0 <SelfRepairScale> 0 <NumElementsClipped> 4",
    ],
  ])("%s", (text, written) => {
    expect(textOf(readText(text))).toContain(written);
  });

  test("a column map of floats, whose last was never set", () => {
    const writer = KaldiWriter.open(true);
    for (const token of ["<PermuteComponent>", "<ColumnMap>"]) writer.writeToken(token);
    writer.writeVector(Float32Array.of(2, 0, 1, 0));
    writer.writeToken("</PermuteComponent>");
    expect(textOf(read(writer.finish()))).toContain("[ 2 0 1 3 ]");
  });
});

const convolution = "TimeHeightConvolution num-filters-in=1 num-filters-out=2 height-in=3";
const attention = "RestrictedAttention key-dim=2 value-dim=2 num-right-inputs=1";
const pool = "Maxpooling input-y-dim=1 input-z-dim=1 pool-y-size=1 pool-z-size=1 pool-y-step=1 pool-z-step=1";
const filter = "Convolution input-y-dim=1 input-z-dim=1 filt-y-dim=1 filt-y-step=1 num-filters=1 filt-x-step=1";

// biome-ignore format: a table
test.each([
  ["Dropout dim=2 dropout-proportion=1.5", "from 0 to 1"],
  ["GeneralDropout dim=5 block-dim=2", "not a multiple"],
  ["GeneralDropout dim=4 specaugment-max-proportion=0.5 continuous=true", "cannot be continuous"],
  ["GeneralDropout dim=4 specaugment-max-proportion=0.5 specaugment-max-regions=2000000000", "regions"],
  ["Permute column-map=0,0", "not a permutation"],
  ["Permute column-map=0,2", "not a permutation"],
  ["Permute column-map=-1,0", "not a permutation"],
  ["SumGroup sizes=2,0", "must be positive"],
  ["SumGroup sizes=2147483647,2147483647,3", "at most"],
  ["ElementwiseProduct input-dim=3 output-dim=3", "factors"],
  ["ElementwiseProduct input-dim=4000000 output-dim=1", "factors"],
  ["Distribute input-dim=3 output-dim=2", "not a multiple"],
  ["BackpropTruncation dim=2 zeroing-interval=0", "intervals"],
  ["Composite num-components=2000000000", "1 to 4096 components"],
  ["Composite num-components=1 component1='type=CompositeComponent'", "cannot hold another"],
  ["Composite num-components=1 component1='type=ConstantComponent output-dim=2'", "row by row"],
  ["Composite num-components=2 component1='type=TanhComponent dim=2' component2='type=TanhComponent dim=3'", "given 2"],
  ["StatisticsExtraction input-dim=2 input-period=0", "input period"],
  ["StatisticsExtraction input-dim=2 output-period=2000000000", "window"],
  ["StatisticsPooling input-dim=3 left-context=0 right-context=2000000000", "window"],
  ["StatisticsPooling input-dim=3 left-context=3 right-context=0 input-period=2", "input period"],
  ["StatisticsPooling input-dim=4 left-context=1 right-context=1 output-stddevs=true", "odd input dimension"],
  [`${pool} input-x-dim=5 pool-x-size=2 pool-x-step=2`, "do not fit"],
  [`${pool} input-x-dim=5 pool-x-size=1 pool-x-step=2`, "skip inputs"],
  [`${pool} input-x-dim=4000000 pool-x-size=4000000 pool-x-step=1`, "limit"],
  [`${filter} input-x-dim=2 filt-x-dim=3`, "do not fit"],
  [`${filter} input-x-dim=4000000 filt-x-dim=1000`, "limit"],
  [`${filter} input-x-dim=2 filt-x-dim=1 input-vectorization-order=xyz`, "vectorization"],
  [`${convolution} height-out=3 offsets=0,0;0,0`, "all different"],
  [`${convolution} height-out=3 offsets=0,0;1`, "not time,height"],
  [`${convolution} height-out=3 offsets=0,0;0,3`, "outside the input"],
  [`${convolution} height-out=4 offsets=0,0`, "Output height 3"],
  [`${convolution} height-out=4000000 offsets=0,0`, "limit"],
  [`${convolution} height-out=3 offsets=0,0;2000000000,0`, "limit"],
  [`${convolution} height-out=3 offsets=0,0 required-time-offsets=1`, "not one of its offsets"],
  [`${convolution} height-out=3 offsets=0,0 init-unit=true`, "init-unit"],
  [`${attention} num-left-inputs=2000000000`, "window"],
  [`${attention} num-left-inputs=1 time-stride=2000000000`, "limit"],
  [`${attention} num-left-inputs=1 num-left-inputs-required=2`, "cannot require"],
  ["GruNonlinearity cell-dim=2 recurrent-dim=3", "exceeds"],
])("%s is refused", (line, reason) => {
  expect(() => makeComponent(line)).toThrow(FormatError);
  expect(() => makeComponent(line)).toThrow(reason);
});

// biome-ignore format: a table
test.each([
  ["GruNonlinearity cell-dim=1", "<CellDim> 1", "<CellDim> 2", "<w_h> must be 2×1"],
  ["OutputGruNonlinearity cell-dim=1", "<CellDim> 1", "<CellDim> 2", "<w_h> must have 2"],
  ["LstmNonlinearity cell-dim=1", "<Params> [", "<Params> [ 1 ;", "<Params> must be 3×1"],
  [`${convolution} height-out=3 offsets=0,0`, "<NumFiltersIn> 1", "<NumFiltersIn> 2", "weights must be 2×2"],
  [`${convolution} height-out=3 offsets=0,0`, "<BiasParams>  [", "<BiasParams> [ 1", "3 biases"],
  [`${filter} input-x-dim=2 filt-x-dim=1`, "<FiltXDim> 1", "<FiltXDim> 2", "needs 2 weights"],
  ["Composite num-components=1 component1='type=TanhComponent dim=1'", "<TanhComponent>", "<CompositeComponent>", "another"],
])("a file of %s is refused when %s becomes %s", (line, from, to, reason) => {
  const text = new TextDecoder().decode(write(makeComponent(line), false));
  const damaged = text.replace(new RegExp(from.replace("[", "\\[").replace(/ +/g, "\\s+")), to);
  expect(() => readText(damaged)).toThrow(FormatError);
  expect(() => readText(damaged)).toThrow(reason);
});
