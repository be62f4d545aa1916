import { quote } from "../../base/describe.js";
import { FormatError, LimitError } from "../../base/errors.js";
import { parseInteger } from "../../io/bytes/decimal.js";
import { isName, parseReal } from "../base/config-line.js";
import { MAX_DESCRIPTOR_DEPTH, MAX_DESCRIPTOR_SIZE, MAX_DIMENSION, MAX_MODULUS, MAX_OFFSET } from "../base/limits.js";
import type { Descriptor } from "./network.js";

/** Parses text such as `Append(Offset(input, -1), input)`. Whether the nodes exist is not its concern. */
export function parseDescriptor(text: string): Descriptor {
  const parser = new DescriptorParser(text);
  const descriptor = parser.descriptor();
  parser.expect("");
  return descriptor;
}

class DescriptorParser {
  readonly #tokens: Iterator<RegExpMatchArray, undefined>;
  /** Empty at the end. */
  #next = "";
  #depth = 0;
  #size = 0;

  constructor(text: string) {
    this.#tokens = text.matchAll(/[(),]|[^\s(),]+/g);
    this.#advance();
  }

  descriptor(): Descriptor {
    const name = this.#take("a node or an expression", (token) => (isName(token) ? token : undefined));
    const isNode = !this.#accept("(");
    if (isNode || name === "Const") this.#size += this.#depth;
    if (this.#size > MAX_DESCRIPTOR_SIZE) {
      throw new LimitError(`A descriptor is larger than the limit of ${MAX_DESCRIPTOR_SIZE} terms times levels`);
    }
    if (isNode) return { kind: "node", node: name };
    if (++this.#depth > MAX_DESCRIPTOR_DEPTH) {
      throw new LimitError(`A descriptor is nested more deeply than the limit of ${MAX_DESCRIPTOR_DEPTH} levels`);
    }
    const descriptor = this.#form(name);
    this.#depth--;
    this.expect(")");
    return descriptor;
  }

  expect(wanted: string): this {
    this.#take(wanted === "" ? "nothing more" : quote(wanted), (token) => token === wanted || undefined);
    return this;
  }

  /** What stands between the brackets after `name`. Properties are evaluated in the order of the text. */
  #form(name: string): Descriptor {
    switch (name) {
      case "Append":
        return { kind: "append", parts: this.#list() };
      case "Sum":
        return { kind: "sum", terms: this.#list() };
      case "Switch":
        return { kind: "switch", sources: this.#list() };
      case "IfDefined":
        return { kind: "ifDefined", source: this.descriptor() };
      case "Failover":
        return { kind: "failover", source: this.descriptor(), fallback: this.expect(",").descriptor() };
      case "Scale":
        return { kind: "scale", factor: this.#take("a number", parseReal), source: this.expect(",").descriptor() };
      case "Const":
        return {
          kind: "const",
          value: this.#take("a number", parseReal),
          dim: this.expect(",").#integer(1, MAX_DIMENSION),
        };
      case "Round":
        return { kind: "round", source: this.descriptor(), modulus: this.expect(",").#integer(1, MAX_MODULUS) };
      case "Offset":
        return {
          kind: "offset",
          source: this.descriptor(),
          t: this.expect(",").#integer(),
          x: this.#accept(",") ? this.#integer() : 0,
        };
      case "ReplaceIndex":
        return {
          kind: "replaceIndex",
          source: this.descriptor(),
          variable: this.expect(",").#take("t or x", (token) => (token === "t" || token === "x" ? token : undefined)),
          value: this.expect(",").#integer(),
        };
      default:
        throw new FormatError(`There is no descriptor form called ${quote(name)}`);
    }
  }

  #list(): Descriptor[] {
    const items = [this.descriptor()];
    while (this.#accept(",")) items.push(this.descriptor());
    return items;
  }

  #integer(least = -MAX_OFFSET, most = MAX_OFFSET): number {
    return this.#take(`an integer from ${least} to ${most}`, (token) => {
      const value = parseInteger(token);
      return value !== undefined && value >= least && value <= most ? value : undefined;
    });
  }

  #accept(token: string): boolean {
    const found = this.#next === token;
    if (found) this.#advance();
    return found;
  }

  #take<T>(what: string, parse: (token: string) => T | undefined): T {
    const value = parse(this.#next);
    if (value === undefined) {
      throw new FormatError(
        `Expected ${what} in the descriptor, but found ${this.#next ? quote(this.#next) : "its end"}`,
      );
    }
    this.#advance();
    return value;
  }

  #advance(): void {
    this.#next = this.#tokens.next().value?.[0] ?? "";
  }
}
