import { checkArray, checkFinite, checkInteger, checkOptions } from "../../base/checks.js";
import { describe } from "../../base/describe.js";
import { ArgumentError } from "../../base/errors.js";
import { isName } from "../base/config-line.js";
import { parseConfig } from "../model/config.js";
import { FEATURES, type Network, OUTPUT } from "../model/network.js";
import { checkFraction } from "./checks.js";
import { checkLoss, type LossName } from "./task/loss.js";

/** Rows that a further layer can take. */
export interface Layer {
  /** In the syntax of a config, such as a node's name or `Append(a, Offset(b, -1))`. */
  readonly descriptor: string;
  /** The columns of a row. */
  readonly dim: number;
}

/** The options that every layer has. */
export interface LayerOptions {
  /**
   * Names the component and its node, or starts the names of several. By default, the kind and a number, as in
   * "affine1".
   */
  readonly name?: string;
}

/** The options of a layer that has a size of its own. */
export interface SizedLayerOptions extends LayerOptions {
  /** The columns of its output. */
  readonly dim: number;
}

/** The options of `NetworkBuilder.tdnn`. */
export interface TdnnOptions extends SizedLayerOptions {
  /** The frames that it reads, such as [-1, 0, 1]. */
  readonly offsets: readonly number[];
}

/** The options of `NetworkBuilder.tdnnf`. */
export interface TdnnfOptions extends LayerOptions {
  /** The columns between its two factors. */
  readonly bottleneckDim: number;
  /** It reads this many frames back and ahead; 1 by default. */
  readonly timeStride?: number;
  /** How much of the input is added to the output; 0.66 by default. */
  readonly bypassScale?: number;
}

/** The options of `NetworkBuilder.dropout`. */
export interface DropoutOptions extends LayerOptions {
  /** The chance that an element is zeroed: at least 0 and below 1. */
  readonly proportion: number;
}

/** The options of `NetworkBuilder.output`. */
export interface OutputLayerOptions extends LayerOptions {
  /** The loss that a trainer uses unless it is given another. "cross-entropy" by default. */
  readonly loss?: LossName;
}

/** The options of `NetworkBuilder.build`. */
export interface BuildOptions {
  /** The same seed gives the same parameters. 0 by default. */
  readonly seed?: number;
}

/** As in Kaldi's x-vector recipes, pooling reaches this far. */
const POOLED_FRAMES = 10_000;

/**
 * Writes a network's config, layer by layer, and keeps track of the dimensions.
 *
 * ```ts
 * const net = new NetworkBuilder();
 * const hidden = net.relu(net.affine(net.input(2), { dim: 16 }));
 * net.output(net.logSoftmax(net.affine(hidden, { dim: 2 })));
 * const network = net.build({ seed: 1 });
 * ```
 */
export class NetworkBuilder {
  readonly #lines: string[] = [];
  readonly #counts = new Map<string, number>();

  /** An input node, named "input" by default. For an embedding, `dim` is the size of the vocabulary. */
  input(dim: number, options?: LayerOptions): Layer {
    const name = this.#name("input", options);
    this.#lines.push(`input-node name=${name} dim=${checkInteger("input: dim", dim, 1)}`);
    return { descriptor: name, dim };
  }

  /** A row of weights for each token: the first layer of a network that is trained with the `tokens` option. */
  embedding(input: Layer, options: SizedLayerOptions): Layer {
    const name = this.#name("embedding", options, "dim");
    return this.#project(name, "LinearComponent", input, options?.dim, "param-stddev=1");
  }

  /** Wx + b, with a bias that starts at 0. */
  affine(input: Layer, options: SizedLayerOptions): Layer {
    return this.#affine(this.#name("affine", options, "dim"), input, options?.dim);
  }

  /** An affine map of several frames. */
  tdnn(input: Layer, options: TdnnOptions): Layer {
    const name = this.#name("tdnn", options, "dim", "offsets");
    return this.#tdnn(name, input, options?.dim, checkArray("tdnn: offsets", options?.offsets), "bias-stddev=0");
  }

  /** Kaldi's factorised layer: down to a bottleneck and up again, ReLU, batch-norm, and a bypass. */
  tdnnf(input: Layer, options: TdnnfOptions): Layer {
    const name = this.#name("tdnnf", options, "bottleneckDim", "timeStride", "bypassScale");
    const stride = checkInteger("tdnnf: timeStride", options?.timeStride ?? 1, 0);
    const bypass = checkFinite("tdnnf: bypassScale", options?.bypassScale ?? 0.66);
    const [past, future] = stride === 0 ? [[], []] : [[-stride], [stride]];
    const narrow = this.#tdnn(`${name}.linear`, input, options?.bottleneckDim, [...past, 0], "use-bias=false");
    const wide = this.#tdnn(`${name}.affine`, narrow, input.dim, [0, ...future], "bias-stddev=0");
    const { descriptor, dim } = this.batchNorm(this.relu(wide, { name: `${name}.relu` }), {
      name: `${name}.batchnorm`,
    });
    const sum = { descriptor: `Sum(Scale(${bypass}, ${input.descriptor}), ${descriptor})`, dim };
    return this.#keepDim(`${name}.noop`, "NoOpComponent", sum);
  }

  /** An LSTM with neither peepholes nor a projection. Its input's half is one product, outside the recurrence. */
  lstm(input: Layer, options: SizedLayerOptions): Layer {
    const name = this.#name("lstm", options, "dim");
    const dim = checkInteger("lstm: dim", options?.dim, 1);
    const previous = (part: string) => `IfDefined(Offset(${name}.${part}, -1))`;
    const drive = this.#affine(`${name}.input`, input, 4 * dim);
    const feedback = this.#affine(`${name}.recurrent`, { descriptor: previous("m"), dim }, 4 * dim);
    const gates = `Append(Sum(${drive.descriptor}, ${feedback.descriptor}), ${previous("c")})`;
    // The peepholes are zeros that never learn.
    const settings = `cell-dim=${dim} param-stddev=0 learning-rate-factor=0`;
    this.#component(`${name}.cell`, "LstmNonlinearityComponent", gates, settings);
    this.#lines.push(
      `dim-range-node name=${name}.c input-node=${name}.cell dim-offset=0 dim=${dim}`,
      `dim-range-node name=${name}.m input-node=${name}.cell dim-offset=${dim} dim=${dim}`,
    );
    return { descriptor: `${name}.m`, dim };
  }

  /** The mean and standard deviation of each column over the whole input, up to 10,000 frames, as one frame. */
  statisticsPooling(input: Layer, options?: LayerOptions): Layer {
    const name = this.#name("pooling", options);
    const { descriptor, dim } = checkLayer(input);
    this.#component(`${name}.sums`, "StatisticsExtractionComponent", descriptor, `input-dim=${dim}`);
    const window = `left-context=0 right-context=${POOLED_FRAMES}`;
    const settings = `input-dim=${1 + 2 * dim} ${window} output-stddevs=true variance-floor=1e-5`;
    this.#component(name, "StatisticsPoolingComponent", `${name}.sums`, settings);
    return { descriptor: name, dim: 2 * dim };
  }

  /** Gives each column mean 0 and variance 1: over the batch in training, and by stored statistics afterwards. */
  batchNorm(input: Layer, options?: LayerOptions): Layer {
    return this.#keepDim(this.#name("batchnorm", options), "BatchNormComponent", input);
  }

  /** In training, zeros that proportion of the elements and scales the rest up. In test mode it does nothing. */
  dropout(input: Layer, options: DropoutOptions): Layer {
    const name = this.#name("dropout", options, "proportion");
    const proportion = checkFraction("dropout: proportion", options?.proportion);
    return this.#keepDim(name, "GeneralDropoutComponent", input, `dropout-proportion=${proportion}`, "time-period=1");
  }

  /** max(0, x) of each element. */
  relu(input: Layer, options?: LayerOptions): Layer {
    return this.#keepDim(this.#name("relu", options), "RectifiedLinearComponent", input);
  }

  /** The hyperbolic tangent of each element. */
  tanh(input: Layer, options?: LayerOptions): Layer {
    return this.#keepDim(this.#name("tanh", options), "TanhComponent", input);
  }

  /** The logistic function of each element. */
  sigmoid(input: Layer, options?: LayerOptions): Layer {
    return this.#keepDim(this.#name("sigmoid", options), "SigmoidComponent", input);
  }

  /** Turns each row into log-probabilities. */
  logSoftmax(input: Layer, options?: LayerOptions): Layer {
    return this.#keepDim(this.#name("log-softmax", options), "LogSoftmaxComponent", input);
  }

  /** An output node, named "output" by default. */
  output(input: Layer, options?: OutputLayerOptions): void {
    const name = this.#name("output", options, "loss");
    const objective = checkLoss(options?.loss ?? "cross-entropy") === "squared-error" ? "quadratic" : "linear";
    this.#lines.push(`output-node name=${name} input=${checkLayer(input).descriptor} objective=${objective}`);
  }

  /** The text for `parseConfig`, `stridewise init` or Kaldi's nnet3-init. */
  config(): string {
    return this.#lines.map((line) => `${line}\n`).join("");
  }

  /** The network so far, with newly drawn parameters. */
  build(options?: BuildOptions): Network {
    return parseConfig(this.config(), checkOptions("build", options, ["seed"]));
  }

  #name<Options extends LayerOptions>(
    kind: string,
    options: Options | undefined,
    ...others: (keyof Options & string)[]
  ) {
    const count = (this.#counts.get(kind) ?? 0) + 1;
    const usual = kind === FEATURES || kind === OUTPUT ? kind : kind + count;
    const { name = usual } = checkOptions(kind, options, ["name", ...others]);
    if (typeof name !== "string" || !isName(name)) throw new ArgumentError(`${describe(name)} cannot name a layer`);
    this.#counts.set(kind, count);
    return name;
  }

  #component(name: string, type: string, descriptor: string, ...settings: string[]): void {
    this.#lines.push(
      `component name=${name} type=${type} ${settings.join(" ")}`,
      `component-node name=${name} component=${name} input=${descriptor}`,
    );
  }

  #keepDim(name: string, type: string, input: Layer, ...settings: string[]): Layer {
    const { descriptor, dim } = checkLayer(input);
    this.#component(name, type, descriptor, `dim=${dim}`, ...settings);
    return { descriptor: name, dim };
  }

  #project(name: string, type: string, input: Layer, dim: number, ...settings: string[]): Layer {
    const dims = `input-dim=${checkLayer(input).dim} output-dim=${checkInteger(`${name}: the dimension`, dim, 1)}`;
    this.#component(name, type, input.descriptor, dims, ...settings);
    return { descriptor: name, dim };
  }

  #affine(name: string, input: Layer, dim: number): Layer {
    return this.#project(name, "AffineComponent", input, dim, "bias-stddev=0");
  }

  #tdnn(name: string, input: Layer, dim: number, offsets: readonly number[], bias: string): Layer {
    for (const offset of offsets) checkInteger(`${name}: an offset`, offset);
    return this.#project(name, "TdnnComponent", input, dim, `time-offsets=${offsets}`, bias);
  }
}

function checkLayer(layer: Layer): Layer {
  if (typeof layer?.descriptor === "string" && Number.isInteger(layer.dim)) return layer;
  throw new ArgumentError(`Expected a layer, with a descriptor and a dim, not ${describe(layer)}`);
}
