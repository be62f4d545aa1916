/** Every component type, by Kaldi's name for it. */

import { quote } from "../../base/describe.js";
import { UnsupportedError } from "../../base/errors.js";
import type { KaldiReader } from "../../io/kaldi/reader.js";
import type { KaldiWriter } from "../../io/kaldi/writer.js";
import { affine, fixedAffine, linear, naturalGradientAffine } from "./affine.js";
import { restrictedAttention } from "./attention.js";
import { blockAffine, naturalGradientRepeatedAffine, repeatedAffine } from "./block-affine.js";
import { backpropTruncation, clipGradient } from "./clipping.js";
import { distribute, elementwiseProduct, permute, sumBlock, sumGroup } from "./columns.js";
import { defineComposite } from "./composite.js";
import { constant, constantFunction } from "./constant.js";
import type { Component } from "./core/component.js";
import type { ComponentConfig } from "./core/component-config.js";
import { type ComponentType, check } from "./core/schema.js";
import { dropout, dropoutMask, generalDropout, specAugmentTimeMask } from "./dropout.js";
import { convolution, maxpooling } from "./image.js";
import { logSoftmax, noOp, pnorm, rectifiedLinear, sigmoid, softmax, tanh } from "./nonlinearity.js";
import { batchNorm, normalize } from "./normalize.js";
import {
  fixedBias,
  fixedScale,
  naturalGradientPerElementScale,
  perElementOffset,
  perElementScale,
  scaleAndOffset,
} from "./per-element.js";
import { gruNonlinearity, lstmNonlinearity, outputGruNonlinearity } from "./recurrent.js";
import { statisticsExtraction, statisticsPooling } from "./statistics.js";
import { tdnn } from "./tdnn.js";
import { timeHeightConvolution } from "./time-height.js";

const composite = defineComposite({ readComponent, writeComponent, configureComponent });

const TYPES: readonly ComponentType[] = [
  affine,
  naturalGradientAffine,
  linear,
  fixedAffine,
  blockAffine,
  repeatedAffine,
  naturalGradientRepeatedAffine,
  tdnn,
  rectifiedLinear,
  sigmoid,
  tanh,
  softmax,
  logSoftmax,
  pnorm,
  noOp,
  normalize,
  batchNorm,
  perElementScale,
  naturalGradientPerElementScale,
  fixedScale,
  perElementOffset,
  fixedBias,
  scaleAndOffset,
  dropout,
  generalDropout,
  specAugmentTimeMask,
  dropoutMask,
  constant,
  constantFunction,
  permute,
  sumGroup,
  sumBlock,
  elementwiseProduct,
  distribute,
  clipGradient,
  backpropTruncation,
  statisticsExtraction,
  statisticsPooling,
  convolution,
  maxpooling,
  timeHeightConvolution,
  restrictedAttention,
  lstmNonlinearity,
  gruNonlinearity,
  outputGruNonlinearity,
  composite,
];

export const COMPONENT_TYPES: ReadonlyMap<string, ComponentType> = new Map(TYPES.map((it) => [it.type, it]));

/** The fields of a component of any type. */
export function fieldsOf(component: Component): Readonly<Record<string, unknown>> {
  return COMPONENT_TYPES.get(component.type)?.valuesOf(component) ?? {};
}

/** A component of the same name and type with these fields. */
export function withFields(component: Component, fields: Record<string, unknown>): Component {
  return typeNamed(component.type).create(component.name, fields);
}

/** The parts of a composite. Any other component is its own only part. */
export function partsOf(component: Component): readonly Component[] {
  return composite.valuesOf(component)?.parts ?? [component];
}

/** The component with these in place of what `partsOf` gives. */
export function withParts(component: Component, parts: readonly Component[]): Component {
  const values = composite.valuesOf(component);
  return values ? composite.create(component.name, { ...values, parts }) : parts[0];
}

/** Refuses, all at once, the names that are not those of component types. */
export function checkTypesKnown(types: Iterable<string>): void {
  const unknown = [...new Set(types)].filter((type) => !COMPONENT_TYPES.has(type));
  if (unknown.length > 0) throw new UnsupportedError(`Unknown component types: ${unknown.map(quote).join(", ")}`);
}

function typeNamed(type: string): ComponentType {
  checkTypesKnown([type]);
  return COMPONENT_TYPES.get(type) as ComponentType;
}

/** Reads a component from its opening tag to its closing one. */
export function readComponent(reader: KaldiReader, name: string): Component {
  const tag = reader.readToken();
  check(/^<\w+>$/.test(tag), `Expected the type of a component, but found ${quote(tag)}`);
  return typeNamed(tag.slice(1, -1)).read(reader, name);
}

export function writeComponent(writer: KaldiWriter, component: Component): void {
  const type = typeNamed(component.type);
  const values = type.valuesOf(component);
  if (!values) throw new UnsupportedError(`Component ${quote(component.name)} came from neither a file nor a config`);
  type.write(writer, values);
}

/** Makes the component that a line describes by `type=` and that type's settings. */
export function configureComponent(config: ComponentConfig, name: string): Component {
  return typeNamed(config.string("type")).configure(config, name);
}
