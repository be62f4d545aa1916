/**
 * A component type is one declaration. Its `fields`, in the order of the file, drive reading, writing and
 * most of config parsing; `init` supplies the rest; `behaviour` checks that the fields agree and gives
 * forward and backward.
 *
 * Reading goes by token and not by position, so older layouts, which lack, move or add fields, need no
 * code of their own.
 */

import { quote } from "../../../base/describe.js";
import { FormatError } from "../../../base/errors.js";
import type { KaldiReader } from "../../../io/kaldi/reader.js";
import type { KaldiWriter } from "../../../io/kaldi/writer.js";
import { MAX_DIMENSION } from "../../base/limits.js";
import type { Behaviour, Component } from "./component.js";
import type { ComponentConfig } from "./component-config.js";
import type { Field } from "./fields.js";

export type Schema = Readonly<Record<string, Field<unknown, boolean>>>;

/** What a component holds: a value for each field. */
export type Values<S extends Schema> = { [Key in keyof S]: S[Key] extends Field<infer T, boolean> ? T : never };

type PresetKey<S extends Schema> = { [Key in keyof S]: S[Key]["preset"] extends true ? Key : never }[keyof S];

/** The fields that are settings or have defaults. */
export type Presets<S extends Schema> = Pick<Values<S>, PresetKey<S>>;

/** The other fields, and any presets that are to be overridden. */
export type Initialised<S extends Schema> = Omit<Values<S>, PresetKey<S>> & Partial<Presets<S>>;

export interface Declaration<S extends Schema> {
  readonly type: string;
  readonly fields: S;
  /** Needed unless every field is preset. */
  init?(config: ComponentConfig, presets: Presets<S>): Initialised<S>;
  /** Must `check` the values, which may come from a damaged file, before it allocates anything. */
  behaviour(values: Values<S>, name: string): Behaviour;
}

/** Refuses a component whose fields do not agree. The caller adds its name and place. */
export function check(condition: boolean, reason: string): asserts condition {
  if (!condition) throw new FormatError(reason);
}

/** How many blocks of `blockDim` make up `dim`, which must be a whole number of them. */
export function countBlocks(dim: number, blockDim: number): number {
  check(blockDim > 0 && dim % blockDim === 0, `Dimension ${dim} is not a multiple of ${blockDim}`);
  return dim / blockDim;
}

interface Entry {
  readonly key: string;
  readonly token: string;
  readonly field: Field<unknown, boolean>;
}

export class ComponentType<S extends Schema = Schema> {
  readonly type: string;
  readonly #declaration: Declaration<S>;
  readonly #fields: readonly Entry[];
  readonly #values = new WeakMap<Component, Values<S>>();

  constructor(declaration: Declaration<S>) {
    this.type = declaration.type;
    this.#declaration = declaration;
    this.#fields = Object.entries(declaration.fields).map(([key, field]) => ({
      key,
      token: field.traits.token ?? `<${key[0].toUpperCase()}${key.slice(1)}>`,
      field,
    }));
  }

  create(name: string, values: Values<S>): Component {
    const component = { ...this.#declaration.behaviour(values, name), name, type: this.type };
    for (const dim of [component.inputDim, component.outputDim]) {
      const valid = Number.isInteger(dim) && dim > 0 && dim <= MAX_DIMENSION;
      check(valid, `Its dimensions must be integers from 1 to ${MAX_DIMENSION}, but one is ${dim}`);
    }
    this.#values.set(component, values);
    return component;
  }

  /** The fields of a component, if it is of this type. */
  valuesOf(component: Component): Values<S> | undefined {
    return this.#values.get(component);
  }

  /** Reads what follows the opening tag. */
  read(reader: KaldiReader, name: string): Component {
    const values: Record<string, unknown> = {};
    // Some older writers left the slash out of the closing tag.
    for (let token = reader.readToken(); token.replace("/", "") !== `<${this.type}>`; token = reader.readToken()) {
      const entry = this.#fields.find((it) => it.token === token || it.field.traits.former?.token === token);
      check(entry !== undefined, `Expected a field of ${this.type} or </${this.type}>, but found ${quote(token)}`);
      const { key, field } = entry;
      values[key] = ((token !== entry.token && field.traits.former?.codec) || field.codec).read(reader, name);
    }
    for (const { key, token, field } of this.#fields) {
      if (key in values) continue;
      check("default" in field.traits, `${token} is missing`);
      values[key] = field.traits.default;
    }
    return this.create(name, values as Values<S>);
  }

  /** The fields that a file gets, in order. */
  writtenFields(values: Values<S>): Entry[] {
    return this.#fields.filter(
      ({ key, field: { traits } }) => !traits.obsolete && !(traits.sparse && values[key] === traits.default),
    );
  }

  write(writer: KaldiWriter, values: Values<S>): void {
    writer.writeToken(`<${this.type}>`);
    for (const { key, token, field } of this.writtenFields(values)) {
      writer.writeToken(token);
      field.codec.write(writer, values[key]);
    }
    writer.writeToken(`</${this.type}>`);
  }

  configure(config: ComponentConfig, name: string): Component {
    const presets: Record<string, unknown> = {};
    for (const { key, field } of this.#fields) if (field.preset) presets[key] = field.configure(config, key);
    const values = { ...presets, ...this.#declaration.init?.(config, presets as Presets<S>) };
    config.finish();
    return this.create(name, values as Values<S>);
  }
}

export function defineComponent<S extends Schema>(declaration: Declaration<S>): ComponentType<S> {
  return new ComponentType(declaration);
}
