/** The flags of Kaldi's two programs, as the fields of a form. An empty field has Kaldi's default. */

import type { ComputeOptions, XvectorOptions } from "stridewise/nnet";
import { html } from "../shell/dom.js";

export type Program = "compute" | "xvector";

/** A number's default is its placeholder, and a checkbox's its state. */
type Defaults<Options> = { readonly [Name in keyof Options]?: number | boolean };

const DEFAULTS: { compute: Defaults<ComputeOptions>; xvector: Defaults<XvectorOptions> } = {
  compute: {
    frameSubsamplingFactor: 1,
    framesPerChunk: 50,
    extraLeftContext: 0,
    extraRightContext: 0,
    extraLeftContextInitial: -1,
    extraRightContextFinal: -1,
    onlineIvectorPeriod: Number.NaN,
    acousticScale: 1,
    usePriors: false,
    applyExp: false,
  },
  xvector: { chunkSize: -1, minChunkSize: 100, padInput: true },
};

export function makeFields(program: Program): HTMLElement[] {
  return Object.entries(DEFAULTS[program]).map(([name, fallback]) => {
    const flag = name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
    if (typeof fallback === "boolean") {
      const box = html("input", { type: "checkbox", name, ...(fallback && { checked: "" }) });
      return html("label", { class: "flag" }, flag, box);
    }
    const placeholder = Number.isNaN(fallback) ? "none" : fallback;
    return html("label", { class: "flag" }, flag, html("input", { type: "number", step: "any", name, placeholder }));
  });
}

/** The options that differ from their defaults or have been typed in. The library checks their values. */
export function readFields(fields: HTMLElement): ComputeOptions & XvectorOptions {
  const options: Record<string, number | boolean> = {};
  for (const { type, name, value, valueAsNumber, validity, checked, defaultChecked } of fields.querySelectorAll(
    "input",
  )) {
    if (type === "checkbox" && checked !== defaultChecked) options[name] = checked;
    if (type === "number" && (value !== "" || validity.badInput)) options[name] = valueAsNumber;
  }
  return options;
}
