import { LimitError, NetworkError } from "../../base/errors.js";
import { hasIvector, networkContext } from "../../nnet/compiler/rows/context.js";
import { nodeDim } from "../../nnet/model/dimensions.js";
import { FEATURES, IVECTOR, type Network, OUTPUT } from "../../nnet/model/network.js";
import { countParameters, summarizeNetwork } from "../../nnet/model/summary.js";
import { networkModulus } from "../../nnet/model/validate.js";
import { MODEL_ARGUMENT, readModel } from "../model.js";
import type { Session } from "../session.js";
import { defineSubcommand } from "../subcommand.js";

export const subcommand = defineSubcommand({
  arguments: { model: MODEL_ARGUMENT },
  flags: {},
  ignored: ["print-detailed-info"],
  examples: ["final.mdl", "final.raw | grep context"],

  async run({ model }, _, session) {
    const { network, acoustic } = await readModel(model, session);
    // Kaldi's scripts take the first four lines of nnet3-info by position, even for an acoustic model.
    // They find the lines of nnet3-am-info by name.
    const lines = [
      ...contextLines(network, session),
      `num-parameters: ${countParameters(network)}`,
      `modulus: ${networkModulus(network)}`,
      ...(acoustic ? acousticLines(network, acoustic.priors) : []),
      ...summarizeNetwork(network),
    ];
    await session.print(`${lines.join("\n")}\n`);
  },
});

/** What nnet3-am-info adds, where −1 stands for a node that is not there. */
function acousticLines(network: Network, priors: Float32Array): string[] {
  const dim = (name: string) => (network.nodes.has(name) ? nodeDim(network, name) : -1);
  const fold = (combine: (a: number, b: number) => number) => Number(priors.reduce(combine).toPrecision(6));
  const priorLines = () => [
    `prior-sum: ${fold((a, b) => a + b)}`,
    `prior-min: ${fold((a, b) => Math.min(a, b))}`,
    `prior-max: ${fold((a, b) => Math.max(a, b))}`,
  ];
  return [
    `input-dim: ${dim(FEATURES)}`,
    `ivector-dim: ${dim(IVECTOR)}`,
    `num-pdfs: ${dim(OUTPUT)}`,
    `prior-dimension: ${priors.length}`,
    ...(priors.length > 0 ? priorLines() : []),
  ];
}

/** Only a network with the usual inputs and output has a context. One whose context cannot be found is still shown. */
function contextLines(network: Network, session: Session): string[] {
  const inputs = [...network.nodes.values()].filter(({ kind }) => kind === "input");
  const usualInputs = network.nodes.get(FEATURES)?.kind === "input" && (inputs.length === 1 || hasIvector(network));
  if (!usualInputs || network.nodes.get(OUTPUT)?.kind !== "output") return [];
  try {
    const { left, right } = networkContext(network, OUTPUT);
    return [`left-context: ${left}`, `right-context: ${right}`];
  } catch (error) {
    if (!(error instanceof NetworkError || error instanceof LimitError)) throw error;
    session.warn(`The context is unknown: ${error.message}`);
    return [];
  }
}
