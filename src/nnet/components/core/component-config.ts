import { FormatError, LimitError } from "../../../base/errors.js";
import type { HostMatrix } from "../../../base/host-matrix.js";
import type { Random } from "../../../base/random.js";
import { ConfigLine } from "../../base/config-line.js";
import { MAX_CONFIG_PARAMETERS } from "../../base/limits.js";

/** A normal distribution. The mean is 0 unless given. */
export interface Distribution {
  readonly mean?: number;
  readonly stddev: number;
}

/** What the components of one config draw on. */
export interface ParameterSource {
  /** Absent in a trial run, which checks the config and leaves random parameters at zero. */
  readonly random?: Random;
  readMatrix(path: string): HostMatrix;
  readVector(path: string): Float32Array;
  /** How many numbers have been initialised so far. */
  allocated: number;
}

/** A `component` line of a config, with the means to make parameters. */
export class ComponentConfig extends ConfigLine {
  readonly #source: ParameterSource;

  constructor(text: string, source: ParameterSource) {
    super(text);
    this.#source = source;
  }

  /** The line that is quoted in the value of `key`. */
  nested(key: string): ComponentConfig {
    return new ComponentConfig(this.string(key), this.#source);
  }

  /** Checks a dimension that may be given although a file has settled it. */
  confirm(key: string, actual: number): void {
    const given = this.integer(key, actual);
    if (given !== actual) throw new FormatError(`${key} is ${given}, but the file has ${actual}`);
  }

  /** The settings `<prefix>-mean` and `<prefix>-stddev`. */
  distribution(prefix: string, defaults: Distribution): Distribution {
    return {
      mean: this.float(`${prefix}-mean`, defaults.mean ?? 0),
      stddev: this.float(`${prefix}-stddev`, defaults.stddev),
    };
  }

  matrixFile(key: string): HostMatrix {
    const { rows, cols, data } = this.#source.readMatrix(this.string(key));
    this.#reserve(data.length);
    return { rows, cols, data };
  }

  vectorFile(key: string): Float32Array {
    const data = this.#source.readVector(this.string(key));
    this.#reserve(data.length);
    return data;
  }

  /** With a `stddev` of 0 this is the way to make any constant vector, since it keeps to the size limit. */
  randomVector(length: number, { mean = 0, stddev }: Distribution): Float32Array {
    if (!Number.isInteger(length) || length < 0) throw new FormatError("Its dimensions do not fit together");
    if (stddev < 0) throw new FormatError(`A standard deviation cannot be negative, as ${stddev} is`);
    this.#reserve(length);
    const values = new Float32Array(length);
    const { random } = this.#source;
    if (stddev === 0) return mean === 0 ? values : values.fill(mean);
    if (random) for (let i = 0; i < length; i++) values[i] = mean + stddev * random.normal();
    return values;
  }

  randomMatrix(rows: number, cols: number, distribution: Distribution): HostMatrix {
    return { rows, cols, data: this.randomVector(rows * cols, distribution) };
  }

  #reserve(count: number): void {
    this.#source.allocated += count;
    if (this.#source.allocated <= MAX_CONFIG_PARAMETERS) return;
    throw new LimitError(`The config asks for more than the limit of ${MAX_CONFIG_PARAMETERS} parameters`);
  }
}
