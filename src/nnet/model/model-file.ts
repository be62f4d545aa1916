/**
 * Kaldi's nnet3 model files, in text or binary. A raw model (.raw) is the lines of its nodes followed by its
 * components. An acoustic model (.mdl) puts a transition model before that, and the context and priors after.
 * An int8 model, which is ours alone, has a mark and a version before its nodes, and rounded matrices among its components.
 */

import { checkFlag, checkOptions } from "../../base/checks.js";
import { ArgumentError, FormatError, UnsupportedError } from "../../base/errors.js";
import { located } from "../../base/locate.js";
import type { Bytes } from "../../io/bytes/bytes.js";
import { indexOfText, rejectOtherKinds } from "../../io/bytes/identify.js";
import { type FileContents, toBytes, unwrap } from "../../io/bytes/source.js";
import { byteString, encodeText } from "../../io/bytes/text.js";
import { nextVector } from "../../io/kaldi/matrix-reader.js";
import { KaldiReader } from "../../io/kaldi/reader.js";
import { KaldiWriter } from "../../io/kaldi/writer.js";
import { checkPrecision, type Precision } from "../../ops/precision.js";
import { ConfigLine } from "../base/config-line.js";
import type { Component } from "../components/core/component.js";
import { checkTypesKnown, readComponent, writeComponent } from "../components/registry.js";
import type { Network, NetworkNode } from "./network.js";
import { formatNode, parseNode } from "./node-lines.js";
import { expandNetwork, quantizeNetwork } from "./quantize.js";
import { readTransitionModel, type TransitionModel, writeTransitionModel } from "./transition-model.js";
import { addNamed, checkIsNetwork, validateNetwork } from "./validate.js";

const LONGEST_TAG = 80;

const INT8_MARK = "<StridewiseInt8>";
const INT8_VERSION = 1;

/** What a .mdl file has beyond its network. */
export interface AcousticModel {
  /** The HMMs, for a decoder. Computing does not use them. */
  readonly transitionModel: TransitionModel;
  /** As the file states it. Computing goes by the network itself, as in Kaldi. */
  readonly leftContext: number;
  /** As the file states it. */
  readonly rightContext: number;
  /** The prior probability of each output, or empty. */
  readonly priors: Float32Array;
}

/** What a Kaldi model file holds. */
export interface ModelFile {
  /** The nodes, and the components with their weights. */
  readonly network: Network;
  /** Present in an acoustic model (.mdl), and absent in a raw one. */
  readonly acoustic?: AcousticModel;
  /** "int8" for a file that was saved so. It is the default for computing with it, and for writing it again. */
  readonly precision?: Precision;
}

/** The options of `readModelFile`. */
export interface ReadModelOptions {
  /** Lets the weights of a binary model live in the given bytes, which are overwritten and must not be used again. */
  readonly consume?: boolean;
}

/** The options of `writeModelFile`. */
export interface WriteModelOptions {
  /** Kaldi's binary form, which is the default, or with `false` its text form. */
  readonly binary?: boolean;
  /** "int8" makes a binary file of about a quarter of the size, which Kaldi cannot read. By default, a binary file keeps its own. */
  readonly precision?: Precision;
}

/** Reads a raw or an acoustic model, in text or binary, and gzipped or not. */
export function readModelFile(contents: FileContents, options?: ReadModelOptions): ModelFile {
  const consume = checkFlag("consume", checkOptions("readModelFile", options, ["consume"]).consume);
  const given = toBytes(contents);
  const bytes = unwrap(given);
  // Bytes that `unwrap` made are not the caller's, so they may always be overwritten.
  const reader = KaldiReader.open(bytes, { consume: consume || bytes.buffer !== given.buffer });
  try {
    return readModel(reader);
  } catch (cause) {
    if (!(cause instanceof FormatError)) throw cause;
    // A damaged acoustic model is identified as "transitions", so that kind must not be reported as a wrong file.
    rejectOtherKinds(bytes, "an nnet3 model", ["nnet3", "transitions"]);
    if (!reader.binary || indexOfText(bytes, "<Nnet3> \r\n") < 0) throw cause;
    const reason =
      "This binary model has been damaged by a change to CRLF line ends, as Git or FTP may make: get it again";
    throw new FormatError(reason, cause.location, { cause });
  }
}

function readModel(reader: KaldiReader): ModelFile {
  const transitionModel = reader.peekToken() === "<TransitionModel>" && readTransitionModel(reader);
  const raw = { ...readPrecision(reader), network: readNetwork(reader) };
  if (!transitionModel) return raw;
  reader.expectToken("<LeftContext>");
  const leftContext = reader.readInt();
  reader.expectToken("<RightContext>");
  const rightContext = reader.readInt();
  reader.expectToken("<Priors>");
  return { ...raw, acoustic: { transitionModel, leftContext, rightContext, priors: nextVector(reader, "float32") } };
}

function readPrecision(reader: KaldiReader): Pick<ModelFile, "precision"> {
  if (!reader.acceptToken(INT8_MARK)) return {};
  const version = reader.readInt();
  if (version === INT8_VERSION) return { precision: "int8" };
  throw new UnsupportedError(
    `This int8 model has version ${version}, and this release of stridewise reads only version ${INT8_VERSION}`,
  );
}

function readNetwork(reader: KaldiReader): Network {
  reader.expectToken("<Nnet3>");
  const nodes = new Map<string, NetworkNode>();
  while (!reader.acceptToken("<NumComponents>")) {
    reader.skipSpace();
    const start = reader.position;
    const text = reader.readLine().split("#", 1)[0];
    if (text !== "")
      located(
        () => reader.location(start),
        () => addNamed(nodes, "nodes", parseNode(new ConfigLine(text))),
      );
  }
  const components = new Map<string, Component>();
  for (let count = reader.readSize(); count > 0; count--) {
    reader.expectToken("<ComponentName>");
    const name = reader.readToken("the name of a component");
    const start = reader.position;
    try {
      located(
        () => ({ ...reader.location(start), component: name }),
        () => addNamed(components, "components", readComponent(reader, name)),
      );
    } catch (error) {
      if (error instanceof UnsupportedError) checkTypesKnown(typesFrom(reader.bytes, start));
      throw error;
    }
  }
  reader.expectToken("</Nnet3>");
  const network = { nodes, components };
  validateNetwork(network);
  return network;
}

/** The component types named from `start` on. An unknown component cannot be parsed, so this looks for opening tags. */
function* typesFrom(bytes: Uint8Array, start: number): Generator<string> {
  const [first, last] = encodeText("C>");
  for (let at = bytes.indexOf(first, start); at >= 0; at = bytes.indexOf(first, at + 1)) {
    // Testing two bytes first skips nearly all of the weights without making a string.
    const end = at + "Component>".length;
    if (bytes[end - 1] !== last) continue;
    const from = Math.max(start, end - LONGEST_TAG);
    const tag = /<(\w+Component)>$/.exec(byteString(bytes, from, end - from));
    if (tag) yield tag[1];
  }
}

/** The file with its weights held as `precision` says. As int8, it keeps no hold on the bytes that it was read from. */
export function withPrecision(file: ModelFile, precision = file.precision): ModelFile {
  if (precision !== "int8") return { ...file, network: expandNetwork(file.network), precision };
  const acoustic = file.acoustic && { ...file.acoustic, priors: file.acoustic.priors.slice() };
  return { network: quantizeNetwork(file.network), acoustic, precision };
}

/** The bytes of a .mdl if `acoustic` is there, and otherwise of a .raw. Kaldi reads them, unless they are int8. */
export function writeModelFile(file: ModelFile, options?: WriteModelOptions): Bytes {
  const { binary = true, precision: asked } = checkOptions("writeModelFile", options, ["binary", "precision"]);
  checkIsNetwork("The network of a model file", file?.network);
  validateNetwork(file.network);
  const writer = KaldiWriter.open(checkFlag("binary", binary));
  const given = checkPrecision("writeModelFile", asked ?? (binary ? file.precision : undefined)) ?? "float32";
  if (given === "int8" && !binary) throw new ArgumentError("writeModelFile: an int8 model has no text form");
  const { network, acoustic } = withPrecision(file, given);
  if (acoustic) writeTransitionModel(writer, acoustic.transitionModel);
  if (given === "int8") {
    writer.writeToken(INT8_MARK);
    writer.writeInt(INT8_VERSION);
  }
  writeNetwork(writer, network);
  if (acoustic) {
    writer.writeToken("<LeftContext>");
    writer.writeInt(acoustic.leftContext);
    writer.writeToken("<RightContext>");
    writer.writeInt(acoustic.rightContext);
    writer.writeToken("<Priors>");
    writer.writeVector(acoustic.priors);
  }
  return writer.finish();
}

function writeNetwork(writer: KaldiWriter, { nodes, components }: Network): void {
  writer.writeLine("<Nnet3> ");
  for (const node of nodes.values()) writer.writeLine(formatNode(node));
  writer.writeLine("");
  writer.writeToken("<NumComponents>");
  writer.writeInt(components.size);
  writer.breakLine();
  for (const [name, component] of components) {
    writer.writeToken("<ComponentName>");
    writer.writeToken(name);
    writeComponent(writer, component);
    writer.breakLine();
  }
  writer.writeToken("</Nnet3>");
}
