/** A chain of components that acts as one. */

import type { KaldiReader } from "../../io/kaldi/reader.js";
import type { KaldiWriter } from "../../io/kaldi/writer.js";
import type { View } from "../../ops/view.js";
import { MAX_UNROLLED_PARTS } from "../base/limits.js";
import type { Behaviour, Component } from "./core/component.js";
import type { ComponentConfig } from "./core/component-config.js";
import { UPDATABLE } from "./core/field-groups.js";
import { Field, integer } from "./core/fields.js";
import { check, defineComponent } from "./core/schema.js";

const TYPE = "CompositeComponent";

/** The registry's functions, passed in because the registry holds this type too. */
interface Registry {
  readComponent(reader: KaldiReader, name: string): Component;
  writeComponent(writer: KaldiWriter, component: Component): void;
  configureComponent(config: ComponentConfig, name: string): Component;
}

/** Makes `count` parts, numbered from 1 as in a config. */
function makeParts(count: number, make: (key: string) => Component): Component[] {
  check(count > 0 && count <= MAX_UNROLLED_PARTS, `It needs 1 to ${MAX_UNROLLED_PARTS} components, not ${count}`);
  return Array.from({ length: count }, (_, part) => make(`component${part + 1}`));
}

/** One record for what all parts have, under keys such as "component2.bias". */
function merge<T>(records: readonly (Readonly<Record<string, T>> | undefined)[]): Record<string, T> {
  const entries = records.flatMap((record, part) =>
    Object.entries(record ?? {}).map(([key, value]) => [`component${part + 1}.${key}`, value] as const),
  );
  return Object.fromEntries(entries);
}

/** The records that `merge` was given. */
function unmerge<T>(merged: Readonly<Record<string, T>>, count: number): Record<string, T>[] {
  const records = Array.from({ length: count }, (): Record<string, T> => ({}));
  for (const [name, value] of Object.entries(merged)) {
    const dot = name.indexOf(".");
    records[Number(name.slice("component".length, dot)) - 1][name.slice(dot + 1)] = value;
  }
  return records;
}

function chain(parts: readonly Component[]): Behaviour {
  const last = parts.length - 1;
  parts.forEach(({ type, inputDim, visitInputs }, part) => {
    check(!visitInputs, `It cannot hold a ${type}, which does not work row by row`);
    const given = part > 0 ? parts[part - 1].outputDim : inputDim;
    check(given === inputDim, `Its component ${part + 1} takes ${inputDim} columns, but is given ${given}`);
  });
  const firstTrainable = parts.findIndex(({ parameters = {} }) => Object.keys(parameters).length > 0);
  return {
    inputDim: parts[0].inputDim,
    outputDim: parts[last].outputDim,
    parameters: merge(parts.map((part) => part.parameters)),
    forward(context) {
      let { input } = context;
      const memos = parts.map((part, i) => {
        const output = i < last ? context.ops.scratch([input.shape[0], part.outputDim]) : context.output;
        const memo = part.forward({ ...context, input, output }) ?? {};
        input = output;
        return i < last ? { ...memo, result: output } : memo;
      });
      return merge(memos);
    },
    backward(context) {
      const first = context.inputDeriv ? 0 : firstTrainable;
      if (first < 0) return;
      const memos = unmerge(context.memo, parts.length);
      let outputDeriv: View | undefined = context.outputDeriv;
      for (let i = last; outputDeriv; i--) {
        const input = i > 0 ? memos[i - 1].result : context.input;
        const output = i < last ? memos[i].result : context.output;
        const inputDeriv = i > first ? context.ops.scratch(input.shape) : context.inputDeriv;
        parts[i].backward({ ...context, input, output, memo: memos[i], outputDeriv, inputDeriv });
        outputDeriv = i > first ? inputDeriv : undefined;
      }
    },
  };
}

/** All rows go through each part at once: `maxRowsProcess`, with which Kaldi saves memory, is only kept. */
export function defineComposite({ readComponent, writeComponent, configureComponent }: Registry) {
  const checkNotNested = (nested: boolean) => check(!nested, `A ${TYPE} cannot hold another`);
  const parts = new Field<readonly Component[]>({
    read: (reader, name) =>
      makeParts(reader.readInt(), (key) => {
        checkNotNested(reader.peekToken() === `<${TYPE}>`);
        return readComponent(reader, `${name}.${key}`);
      }),
    write(writer, components) {
      writer.writeInt(components.length);
      for (const component of components) writeComponent(writer, component);
    },
  });
  const { learningRateFactor, isGradient, learningRate } = UPDATABLE;
  return defineComponent({
    type: TYPE,
    fields: {
      learningRateFactor,
      isGradient,
      learningRate,
      maxRowsProcess: integer.default(4096).setting(),
      parts: parts.tagged("<NumComponents>"),
    },
    init: (config) => ({
      parts: makeParts(config.integer("num-components"), (key) => {
        const line = config.nested(key);
        checkNotNested(line.string("type") === TYPE);
        return configureComponent(line, key);
      }),
    }),
    behaviour: (values) => chain(values.parts),
  });
}
