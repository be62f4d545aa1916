/**
 * The vocabulary of component schemas. The field `rankIn` is the token <RankIn> in a model file and, if
 * it is a setting, `rank-in=` in a config.
 *
 *     matrix                       must be in the file; `init` makes it
 *     double.default(0)            0 in a new component, and where a file lacks it
 *     dimension.setting()          must be in the file, and in the config
 *     float.default(4).setting()   may be in either
 */

import { FormatError } from "../../../base/errors.js";
import type { HostMatrix } from "../../../base/host-matrix.js";
import { nextMatrix, nextVector } from "../../../io/kaldi/matrix-reader.js";
import { dashedName } from "../../../io/kaldi/options-file.js";
import type { KaldiReader } from "../../../io/kaldi/reader.js";
import type { KaldiWriter } from "../../../io/kaldi/writer.js";
import { MAX_DIMENSION } from "../../base/limits.js";
import type { ComponentConfig } from "./component-config.js";
import { QuantizedMatrix } from "./quantized-matrix.js";

/** How one kind of value is read and written, after its token. */
export interface Codec<T> {
  read(reader: KaldiReader, componentName: string): T;
  write(writer: KaldiWriter, value: T): void;
  /** Needed for a setting. */
  parse?(config: ComponentConfig, key: string): T;
}

interface Traits<T> {
  readonly token?: string;
  readonly former?: { readonly token: string; readonly codec: Codec<T> };
  readonly default?: T;
  readonly setting?: true;
  readonly sparse?: true;
  readonly obsolete?: true;
}

/** `Preset` is true for a setting or a field with a default, which `init` therefore need not supply. */
export class Field<T, Preset extends boolean = false> {
  constructor(
    readonly codec: Codec<T>,
    readonly traits: Traits<T> = {},
  ) {}

  get preset(): Preset {
    return (this.traits.setting || "default" in this.traits) as Preset;
  }

  /** For a token, brackets included, that does not follow from the field's name. */
  tagged(token: string): Field<T, Preset> {
    return new Field(this.codec, { ...this.traits, token });
  }

  /** Older files have it under this token, and perhaps in another form. */
  formerly(token: string, codec = this.codec): Field<T, Preset> {
    return new Field(this.codec, { ...this.traits, former: { token, codec } });
  }

  default(value: T): Field<T, true> {
    return new Field(this.codec, { ...this.traits, default: value });
  }

  /** Like `default`, and the field is not written while it has that value. */
  sparse(value: T): Field<T, true> {
    return new Field(this.codec, { ...this.traits, default: value, sparse: true });
  }

  /** Undefined when absent, and then not written. */
  optional(): Field<T | undefined, true> {
    return new Field<T | undefined, Preset>(this.codec, this.traits).sparse(undefined);
  }

  /** Accepted in older files, and never written. */
  obsolete(): Field<T | undefined, true> {
    return new Field<T | undefined, true>(this.codec, { ...this.traits, default: undefined, obsolete: true });
  }

  /** A config line gives it, and must unless there is a default. */
  setting(): Field<T, true> {
    return new Field(this.codec, { ...this.traits, setting: true });
  }

  /** The value of the preset field `name` in a new component. */
  configure(config: ComponentConfig, name: string): T | undefined {
    const key = dashedName(name);
    const given = this.traits.setting && (config.has(key) || !("default" in this.traits));
    return given ? this.codec.parse?.(config, key) : this.traits.default;
  }
}

export const integer = new Field<number>({
  read: (reader) => reader.readInt(),
  write: (writer, value) => writer.writeInt(value),
  parse: (config, key) => config.integer(key),
});

/** An integer from 1 to `MAX_DIMENSION`. */
export const dimension = new Field<number>({
  ...integer.codec,
  read(reader) {
    const value = reader.readInt();
    if (value > 0 && value <= MAX_DIMENSION) return value;
    throw new FormatError(`A dimension must be from 1 to ${MAX_DIMENSION}, not ${value}`);
  },
  parse: (config, key) => config.dimension(key),
});

export const float = new Field<number>({
  read: (reader) => Math.fround(reader.readFloat()),
  write: (writer, value) => writer.writeFloat(value),
  parse: (config, key) => config.float(key),
});

export const double = new Field<number>({
  read: (reader) => reader.readFloat(),
  write: (writer, value) => writer.writeDouble(value),
});

export const boolean = new Field<boolean>({
  read: (reader) => reader.readBool(),
  write: (writer, value) => writer.writeBool(value),
  parse: (config, key) => config.boolean(key),
});

/** A token with no value, which is true by being there. */
export const flag = new Field<boolean>({ ...boolean.codec, read: () => true, write: () => {} }).sparse(false);

export const integers = new Field<Int32Array>({
  read: (reader) => reader.readIntVector(),
  write: (writer, value) => writer.writeIntVector(value),
  parse: (config, key) => config.integers(key),
});

export const vector = new Field<Float32Array>({
  read: (reader) => nextVector(reader, "float32"),
  write: (writer, value) => writer.writeVector(value),
});

export const matrix = new Field<HostMatrix>({
  read: (reader) => QuantizedMatrix.accept(reader) ?? nextMatrix(reader, "float32"),
  write: (writer, value) => (value instanceof QuantizedMatrix ? value.write(writer) : writer.writeMatrix(value)),
});

/** Two values after one token. */
export function pair<T>({ codec }: Field<T>): Field<readonly [T, T]> {
  return new Field<readonly [T, T]>({
    read: (reader, name) => [codec.read(reader, name), codec.read(reader, name)],
    write(writer, values) {
      for (const value of values) codec.write(writer, value);
    },
  });
}
