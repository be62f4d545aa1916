/** Small configs and models for the tests of their readers. */

import { gzipSync } from "node:zlib";

/** The dense and element-wise types, with settings that recipes seldom use. Each line starts with the type, less "Component". */
export const DENSE_COMPONENTS = [
  "Affine input-dim=5 output-dim=3 param-stddev=0.5 bias-stddev=2 orthonormal-constraint=-1 max-change=0.75",
  "NaturalGradientAffine input-dim=50 output-dim=3 bias-mean=3 rank-out=1 alpha=2 l2-regularize=0.01",
  "Linear input-dim=4 output-dim=7 use-natural-gradient=false update-period=2 learning-rate-factor=0.5",
  "FixedAffine input-dim=3 output-dim=4",
  "BlockAffine input-dim=6 output-dim=9 num-blocks=3 bias-mean=1",
  "RepeatedAffine input-dim=6 output-dim=4 num-repeats=2 bias-stddev=1",
  "NaturalGradientRepeatedAffine input-dim=3 output-dim=9 num-repeats=3",
  "Tdnn input-dim=3 output-dim=5 time-offsets=-2,0,1 alpha-in=3 learning-rate=0.02",
  "Tdnn input-dim=4 output-dim=2 time-offsets=2,-1 use-bias=false orthonormal-constraint=1",
  "RectifiedLinear dim=6 block-dim=3 self-repair-scale=1e-05",
  "Sigmoid dim=4 self-repair-lower-threshold=0.1",
  "Tanh dim=3",
  "Softmax dim=5",
  "LogSoftmax dim=5",
  "Pnorm input-dim=6 output-dim=2",
  "NoOp dim=3",
  "Normalize dim=5 target-rms=0.5",
  "Normalize input-dim=6 block-dim=3 target-rms=2 add-log-stddev=true",
  "BatchNorm dim=3",
  "BatchNorm dim=6 block-dim=2 epsilon=0.1 target-rms=0.25",
  "PerElementScale dim=4 param-stddev=1",
  "NaturalGradientPerElementScale dim=4 param-mean=-2 rank=2",
  "FixedScale dim=4",
  "FixedScale dim=4 scale=3",
  "PerElementOffset dim=6 block-dim=2 param-stddev=1 use-natural-gradient=false",
  "FixedBias dim=4",
  "ScaleAndOffset dim=6 block-dim=3 rank=2",
];

/** A config that has these components, and no node that uses them. */
export function configHolding(lines) {
  const components = lines.map((line, index) => `component name=c${index} ${line.replace(/^\w+/, "type=$&Component")}`);
  return [...components, "input-node name=input dim=1", "output-node name=output input=input", ""].join("\n");
}

export const SMALL_CONFIG = `# Two layers.
input-node name=input dim=2
component name=tdnn type=TdnnComponent input-dim=2 output-dim=4 time-offsets=-1,1
component name=relu type=RectifiedLinearComponent dim=4
component name=final type=NaturalGradientAffineComponent input-dim=6 output-dim=3
component-node name=tdnn component=tdnn input=input
component-node name=relu component=relu input=tdnn
dim-range-node name=half input-node=relu dim-offset=2 dim=2
component-node name=final component=final input=Append(relu, Sum(Offset(half, -2), Scale(0.5, input)))
output-node name=output input=final objective=quadratic
`;

/** An acoustic model as Kaldi prints it, with one pdf class for each state or, as in chain models, two. */
export function acousticModelText(twoClasses) {
  const [classes, tag, states] = twoClasses
    ? ["<ForwardPdfClass> 0 <SelfLoopPdfClass> 1", "Tuples", "1 0 0 1 \n3 0 1 0 "]
    : ["<PdfClass> 0", "Triples", "1 0 0 \n3 0 1 "];
  return [
    "<TransitionModel> \n<Topology> \n<TopologyEntry> \n<ForPhones> \n1 3 \n</ForPhones> ",
    `<State> 0 ${classes} <Transition> 0 0.75 <Transition> 1 0.25 </State> \n<State> 1 </State> `,
    `</TopologyEntry> \n</Topology> \n<${tag}> 2 \n${states}\n</${tag}> `,
    "<LogProbs> \n [ 0 -0.5 -1.5 -0.25 -2 ]\n</LogProbs> \n</TransitionModel> ",
    "<Nnet3> \ninput-node name=input dim=2\ncomponent-node name=a component=a input=Offset(input, 1)",
    "output-node name=output input=a objective=linear\n\n<NumComponents> 1 ",
    "<ComponentName> a <AffineComponent> <LearningRate> 0.001 <LinearParams>  [\n  1 2 \n  3 4.5 ]",
    "<BiasParams>  [ 5 6 ]\n</AffineComponent> ",
    "</Nnet3> <LeftContext> 0 <RightContext> 1 <Priors>  [ 0.25 0.75 ]\n",
  ].join("\n");
}

/** Changes that networks' files survive, beyond those that all text does. */
export const MORE_VARIANTS = {
  tabs: (text) => Buffer.from(text.replaceAll(" ", "\t")),
  gzip: (text) => gzipSync(text),
};
