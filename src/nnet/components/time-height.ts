/**
 * Convolution over time and height (frequency). A row holds, for each height, a value of each filter. Heights
 * outside the input count as zeros, and so do frames that are not required and do not exist.
 */

import { quote } from "../../base/describe.js";
import { parseInteger } from "../../io/bytes/decimal.js";
import { evenlySpacedRows } from "../../ops/builder.js";
import { MAX_OFFSET } from "../base/limits.js";
import { AFFINE } from "./affine.js";
import type { Behaviour, ComponentRows, ForwardContext } from "./core/component.js";
import type { ComponentConfig } from "./core/component-config.js";
import { configureRanks, UPDATABLE } from "./core/field-groups.js";
import { boolean, dimension, Field, flag, float, integer, integers, pair } from "./core/fields.js";
import { linksOf, rowsBySlot } from "./core/links.js";
import { check, defineComponent, type Presets, type Values } from "./core/schema.js";
import { checkTapCount, FilterBank } from "./filter-bank.js";

type Offset = readonly [time: number, height: number];

/** A token that is always there, and holds nothing. */
const marker = new Field(flag.codec).default(true);

const FIELDS = {
  ...UPDATABLE,
  model: marker,
  convolutionModel: marker,
  numFiltersIn: dimension.setting(),
  numFiltersOut: dimension.setting(),
  heightIn: dimension.setting(),
  heightOut: dimension.setting(),
  heightSubsampleOut: dimension.default(1).setting(),
  offsets: new Field<readonly Offset[]>({
    read: (reader) => reader.readIntPairs(),
    write: (writer, offsets) => writer.writeIntPairs(offsets),
  }),
  requiredTimeOffsets: integers,
  endOfModel: marker.tagged("</ConvolutionModel>"),
  ...AFFINE,
  maxMemoryMb: float.default(200).setting(),
  useNaturalGradient: boolean.default(true).setting(),
  numMinibatchesHistory: float.default(4).setting(),
  alphaInOut: pair(float),
  rankInOut: pair(integer),
};

function compareOffsets(a: Offset, b: Offset): number {
  return a[0] - b[0] || a[1] - b[1];
}

function timesOf(offsets: readonly Offset[]): number[] {
  return [...new Set(offsets.map(([time]) => time))];
}

/** From `offsets=-1,0;0,0;…`, or else every pair from `time-offsets` and `height-offsets`. */
function configureOffsets(config: ComponentConfig, heightOut: number): Offset[] {
  if (!config.has("offsets")) {
    const [times, heights] = [config.integers("time-offsets"), config.integers("height-offsets")];
    checkTapCount(heightOut, times.length * heights.length);
    return [...times].flatMap((time) => Array.from(heights, (height): Offset => [time, height]));
  }
  const parse = (text: string): Offset => {
    const [time, height, ...rest] = text.split(",").map((item) => parseInteger(item.trim()));
    check(time !== undefined && height !== undefined && rest.length === 0, `${quote(text)} is not time,height`);
    return [time, height];
  };
  return config.string("offsets").split(";").map(parse).sort(compareOffsets);
}

function init(config: ComponentConfig, { numFiltersIn, numFiltersOut, heightOut }: Presets<typeof FIELDS>) {
  const offsets = configureOffsets(config, heightOut);
  const cols = offsets.length * numFiltersIn;
  const given = config.float("param-stddev", -1);
  const identity = config.boolean("init-unit", false);
  const stddev = given >= 0 ? given : 1 / Math.sqrt(cols);
  const linearParams = config.randomMatrix(numFiltersOut, cols, { stddev: identity ? 0 : stddev });
  if (identity) {
    const centre = offsets.findIndex(([time, height]) => time === 0 && height === 0);
    check(
      centre >= 0 && numFiltersIn === numFiltersOut,
      "init-unit needs the offset 0,0 and as many filters out as in",
    );
    for (let filter = 0; filter < numFiltersOut; filter++)
      linearParams.data[filter * cols + centre * numFiltersIn + filter] = 1;
  }
  const allRequired = config.string("required-time-offsets", "undef") === "undef";
  return {
    offsets,
    requiredTimeOffsets: allRequired ? Int32Array.from(timesOf(offsets)) : config.integers("required-time-offsets"),
    linearParams,
    biasParams: config.randomVector(numFiltersOut, { stddev: config.float("bias-stddev", 0) }),
    alphaInOut: [config.float("alpha-in", 4), config.float("alpha-out", 4)] as const,
    rankInOut: configureRanks(config, cols + 1, numFiltersOut, 80),
  };
}

function behaviour(values: Values<typeof FIELDS>): Behaviour {
  const { numFiltersIn, numFiltersOut, heightIn, heightOut, offsets, linearParams: weights } = values;
  const times = timesOf(offsets);
  const frameAt = new Map(times.map((time, frame) => [time, frame]));
  const required = new Set(values.requiredTimeOffsets);
  const inOrder = offsets.every((offset, i) => i === 0 || compareOffsets(offsets[i - 1], offset) < 0);
  check(offsets.length > 0 && inOrder, "It needs one or more offsets, in order and all different");
  check(
    Math.max(-times[0], times[times.length - 1]) <= MAX_OFFSET,
    `A time offset is past the limit of ±${MAX_OFFSET}`,
  );
  for (const time of required) check(frameAt.has(time), `The required time offset ${time} is not one of its offsets`);
  const cols = offsets.length * numFiltersIn;
  const fits = weights.rows === numFiltersOut && weights.cols === cols;
  check(fits, `Its weights must be ${numFiltersOut}×${cols}, not ${weights.rows}×${weights.cols}`);
  checkTapCount(heightOut, offsets.length);

  const tapsAt = (position: number) =>
    offsets.flatMap(([time, shift], i) => {
      const height = position * values.heightSubsampleOut + shift;
      if (height < 0 || height >= heightIn) return [];
      const frame = frameAt.get(time) as number;
      return [{ frame, inputColumn: height * numFiltersIn, weightColumn: i * numFiltersIn, width: numFiltersIn }];
    });
  const used = new Set<number>();
  for (let position = 0; position < heightOut; position++) {
    const taps = tapsAt(position);
    const fed = taps.some(({ frame }) => required.has(times[frame]));
    check(fed, `Output height ${position} has no input at a required time offset`);
    for (const tap of taps) used.add(tap.weightColumn);
  }
  check(used.size === offsets.length, "An offset lies outside the input at every output height");

  const filters = new FilterBank(weights, values.biasParams, heightOut, tapsAt);
  const rowsByFrame = (rows: ComponentRows) => rowsBySlot(linksOf(rows), times.length);
  const framesOf = ({ ops, rows, input }: ForwardContext) => rowsByFrame(rows).map((frame) => ops.rowsOf(input, frame));
  return {
    inputDim: heightIn * numFiltersIn,
    outputDim: filters.outputDim,
    parameters: filters.parameters,
    visitInputs(t, x, visit) {
      for (const time of times) visit(t + time, x, required.has(time));
    },
    forward(context) {
      filters.apply(context.ops, context.output, framesOf(context));
    },
    backward(context) {
      const { ops, rows, outputDeriv, inputDeriv, update } = context;
      if (update) filters.addGradients(ops, framesOf(context), outputDeriv);
      if (!inputDeriv) return;
      ops.map("copy", inputDeriv, 0);
      const frames = rowsByFrame(rows);
      const direct = frames.map((frame) => evenlySpacedRows(inputDeriv, frame));
      const derivs = direct.map(
        (view) => view ?? ops.map("copy", ops.scratch([outputDeriv.shape[0], inputDeriv.shape[1]]), 0),
      );
      filters.addInputDerivs(ops, derivs, outputDeriv);
      frames.forEach((frame, i) => {
        if (!direct[i]) ops.addToRows(inputDeriv, derivs[i], frame);
      });
    },
  };
}

export const timeHeightConvolution = defineComponent({
  type: "TimeHeightConvolutionComponent",
  fields: FIELDS,
  init,
  behaviour,
});
