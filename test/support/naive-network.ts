/** Kaldi's chunked and looped computing as their definitions go, a row at a time, for the networks of odd-network.ts. */

import { descriptorDim } from "../../src/nnet/model/dimensions.js";

/** No row this far from the start can be computed, so a recurrence through Failover ends here at the latest. */
const HORIZON = 300;

const add = (a, b) => a.map((value, i) => value + b[i]);

function applyComponent(component, inputs) {
  const { weights, bias } = component.parameters ?? {};
  const sum = () => inputs.reduce(add);
  switch (component.type) {
    case "TanhComponent":
      return inputs[0].map(Math.tanh);
    case "StatisticsExtractionComponent":
      return [inputs.length, ...sum()];
    case "StatisticsPoolingComponent":
      return sum()
        .slice(1)
        .map((value) => value / sum()[0]);
    default:
      return Array.from({ length: weights.rows }, (_, i) =>
        inputs.flat().reduce((total, value, j) => total + value * weights.data[i * weights.cols + j], bias?.[i] ?? 0),
      );
  }
}

/** Rows are kept once computed, while what cannot be computed is asked again after each supply. */
class Evaluator {
  #values = new Map();
  #computable = new Map();

  constructor(
    readonly network,
    readonly ivectorPeriod?,
  ) {}

  supply(node, t, row) {
    this.#values.set(`${node} ${t} 0`, row);
    this.#computable.clear();
  }

  output(name, t) {
    const row = this.#plan({ kind: "node", node: name }, t, 0);
    if (!row) throw new Error(`Frame ${t} cannot be computed`);
    return row();
  }

  /** A function that gives the value, if it can be computed. */
  #plan(d, t, x) {
    switch (d.kind) {
      case "node":
        return this.#planNode(d.node, t, x);
      case "append":
      case "sum": {
        const parts = [];
        for (const part of d.parts ?? d.terms) if (!parts[parts.push(this.#plan(part, t, x)) - 1]) return undefined;
        return () => parts.map((part) => part()).reduce(d.parts ? (a, b) => [...a, ...b] : add);
      }
      case "offset":
        return this.#plan(d.source, t + d.t, x + d.x);
      case "round":
        return this.#plan(d.source, Math.floor(t / d.modulus) * d.modulus, x);
      case "switch":
        return this.#plan(d.sources.at(t % d.sources.length), t, x);
      case "ifDefined":
        return this.#plan(d.source, t, x) ?? (() => Array(descriptorDim(this.network, d)).fill(0));
      case "failover":
        return this.#plan(d.source, t, x) ?? this.#plan(d.fallback, t, x);
      default:
        if (d.variable === "x") return this.#plan(d.source, t, d.value);
        return this.#plan(
          d.source,
          this.ivectorPeriod ? Math.floor(t / this.ivectorPeriod) * this.ivectorPeriod : d.value,
          x,
        );
    }
  }

  #planNode(name, t, x) {
    const node = this.network.nodes.get(name);
    const component = this.network.components.get(node.component);
    const input = (time) => this.#remember(`${name}_input ${time} ${x}`, () => this.#plan(node.input, time, x));
    return this.#remember(`${name} ${t} ${x}`, () => {
      if (node.kind === "input" || Math.abs(t) > HORIZON) return undefined;
      if (!component) return input(t);
      const visits = component.visitInputs ? [] : [{ row: input(t), required: true }];
      component.visitInputs?.(t, x, (time, _, required) => visits.push({ row: input(time), required }));
      const present = visits.filter(({ row }) => row);
      if (present.length === 0 || visits.some(({ row, required }) => required && !row)) return undefined;
      return () =>
        applyComponent(
          component,
          present.map(({ row }) => row()),
        );
    });
  }

  #remember(key, plan) {
    if (this.#values.has(key)) return () => this.#values.get(key);
    if (!this.#computable.has(key)) this.#computable.set(key, plan());
    const row = this.#computable.get(key);
    return row && (() => this.#values.get(key) ?? this.#values.set(key, row()).get(key));
  }
}

const clamped = (rows, i) => rows[Math.max(0, Math.min(rows.length - 1, i))];

/** `chunk` is already rounded up, and `ivectors`, if any, has a row for every `period` frames. */
export function naiveChunks(network, context, features, { ivectors, period, chunk, output, options }) {
  const { frameSubsamplingFactor: by, extraLeftContextInitial: initial, extraRightContextFinal: final } = options;
  const rows = [];
  for (let start = 0; start < features.length; start += chunk) {
    const last = (Math.ceil(Math.min(chunk, features.length - start) / by) - 1) * by;
    const left = context.left + (start === 0 && initial >= 0 ? initial : options.extraLeftContext);
    const right = context.right + (start + chunk >= features.length && final >= 0 ? final : options.extraRightContext);
    const evaluator = new Evaluator(network);
    for (let t = -left; t <= last + right; t++) evaluator.supply("input", t, clamped(features, start + t));
    if (ivectors) evaluator.supply("ivector", 0, clamped(ivectors, Math.floor((start + (last >> 1)) / period)));
    for (let t = 0; t <= last; t += by) rows.push(evaluator.output(output, t));
  }
  return rows;
}

export function naiveLoop(network, context, features, { ivectors, period, chunk, output, options }) {
  const evaluator = new Evaluator(network, chunk);
  const rows = [];
  let next = -context.left - options.extraLeftContextInitial;
  for (let start = 0, nextIvector = Math.floor(next / chunk) * chunk; start < features.length; start += chunk) {
    const end = start + chunk + context.right;
    for (; next < end; next++) evaluator.supply("input", next, clamped(features, next));
    for (; ivectors && nextIvector < end; nextIvector += chunk) {
      evaluator.supply("ivector", nextIvector, clamped(ivectors, Math.floor(end / period)));
    }
    for (let t = start; t < Math.min(start + chunk, features.length); t += options.frameSubsamplingFactor) {
      rows.push(evaluator.output(output, t));
    }
  }
  return rows;
}
