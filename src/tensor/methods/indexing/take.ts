/** The ways to name elements. Each gives the indexes of a `Selection`, which both reads and writes them. */

import { checkArray, checkFlag, checkOptions } from "../../../base/checks.js";
import { ShapeError } from "../../../base/errors.js";
import { broadcastTo, formatShape, sameNumbers } from "../../../base/layout.js";
import type { View } from "../../../ops/view.js";
import type { Device } from "../../memory/device.js";
import { Call, type Out } from "../call.js";
import { checkAxis, requireAxis } from "../checks.js";
import { inputOf } from "../elementwise.js";
import type { AxisOptions, PutOptions } from "../options.js";
import { commonShape } from "../views.js";
import { Selection } from "./selection.js";
import { uploaded, valuesForShape } from "./staging.js";

/** Gives the first axis that is indexed, and the positions on that and the following ones. */
type Naming = (call: Selection, view: View, indexes: unknown, axis?: number) => [first: number, positions: View[]];

export const onOneAxis: Naming = (call, { shape }, indexes, axis) => {
  const at = requireAxis(call.name, axis, shape);
  return [at, [call.positions(indexes, shape[at])]];
};

export const onSeveralAxes: Naming = (call, { shape }, indexes, axis = 0) => {
  const lists = Array.from(checkArray(`${call.name}: the indexes of each axis`, indexes as unknown[]));
  const first = checkAxis(call.name, axis, shape);
  if (lists.length === 0 || first + lists.length > shape.length) {
    const room = `from axis ${first} of shape ${formatShape(shape)}`;
    throw new ShapeError(
      `${call.name} needs indexes for 1 to ${shape.length - first} axes ${room}, not ${lists.length}`,
    );
  }
  return [first, lists.map((list, i) => call.positions(list, shape[first + i]))];
};

export const alongAxis: Naming = (call, { shape }, indexes, axis = -1) => {
  const at = checkAxis(call.name, axis, shape);
  const given = call.positions(indexes, shape[at]);
  const picked = commonShape([given.shape, shape.with(at, 1)]);
  if (given.shape.length !== shape.length || !picked) {
    const shapes = `indexes of shape ${formatShape(given.shape)} do not match shape ${formatShape(shape)}`;
    throw new ShapeError(`${call.name}: ${shapes} on the axes other than ${at}`);
  }
  // An empty result may have a long axis, whose positions nothing reads.
  if (picked.includes(0)) return [0, shape.map(() => broadcastTo(given, picked))];
  return [0, shape.map((length, i) => (i === at ? given : call.everyPosition(length, shape.length - 1 - i)))];
};

export const byMask: Naming = (call, { shape }, indexes) => {
  const mask = call.viewOf(indexes);
  if (!sameNumbers(mask.shape, shape.slice(0, mask.shape.length))) {
    const shapes = `a mask of shape ${formatShape(mask.shape)} does not match the first axes of ${formatShape(shape)}`;
    throw new ShapeError(`${call.name}: ${shapes}`);
  }
  return [0, nonzeroPositions(call, mask).map((positions) => call.constant(positions))];
};

export function take(
  device: Device,
  name: string,
  naming: Naming,
  source: View,
  indexes: unknown,
  options?: AxisOptions & Out,
): View {
  const { axis, out } = checkOptions(name, options, ["axis", "out"]);
  const call = new Selection(device, name);
  return call.read(source, ...naming(call, source, indexes, axis), out);
}

export function put(
  device: Device,
  name: string,
  naming: Naming,
  receiver: unknown,
  indexes: unknown,
  values: unknown,
  options?: PutOptions,
): void {
  const { axis, accumulate } = checkOptions(name, options, ["axis", "accumulate"]);
  const add = checkFlag(`${name}: accumulate`, accumulate);
  const call = new Selection(device, name);
  const target = call.target(receiver);
  call.write(target, ...naming(call, target, indexes, axis), inputOf(device, name, values), add);
}

/** For each axis, where the elements that are not 0 lie on it, in row-major order. */
function nonzeroPositions(call: Call, view: View): Int32Array[] {
  if (view.shape.length === 0) throw new ShapeError(`${call.name} needs a tensor with an axis, not shape []`);
  const values = valuesForShape(call, view);
  const found = new Int32Array(values.length);
  let count = 0;
  for (let i = 0; i < values.length; i++) {
    found[count] = i;
    count += Number(values[i] !== 0);
  }
  const positions = view.shape.map((_, axis) => (axis === 0 ? found.subarray(0, count) : new Int32Array(count)));
  for (let axis = view.shape.length - 1; axis > 0; axis--) {
    const [along, length] = [positions[axis], view.shape[axis]];
    for (let i = 0; i < count; i++) {
      const rest = (found[i] / length) | 0;
      along[i] = found[i] - rest * length;
      found[i] = rest;
    }
  }
  return positions;
}

export function nonzero(device: Device, view: View): View[] {
  const call = new Call(device, "nonzero");
  return call.finishAll(nonzeroPositions(call, view).map((positions) => uploaded(call, positions)));
}
