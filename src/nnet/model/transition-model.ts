/**
 * The HMM half of an acoustic model, which a decoder needs and a network does not. It is read so that it can be
 * written back. Unlike other Kaldi objects, its topology is laid out differently in text and in binary.
 */

import { nextVector } from "../../io/kaldi/matrix-reader.js";
import type { KaldiReader } from "../../io/kaldi/reader.js";
import type { KaldiWriter } from "../../io/kaldi/writer.js";
import { MAX_PHONE } from "../base/limits.js";

/** A state of a phone's HMM. */
export interface HmmState {
  /** The class of pdf that scores the transitions to other states; −1 in a state that emits nothing. */
  readonly forwardPdfClass: number;
  /** The same for the transition to itself. */
  readonly selfLoopPdfClass: number;
  /** Where it can go, by position among the HMM's states, with the probability before any training. */
  readonly transitions: readonly { readonly state: number; readonly probability: number }[];
}

/** The HMM that some phones share. */
export interface TopologyEntry {
  /** Their numbers, which count from 1. */
  readonly phones: readonly number[];
  /** From the first state to the final one. */
  readonly states: readonly HmmState[];
}

/** A state of a phone's HMM in some context, with the network outputs that score its transitions. */
export interface TransitionState {
  /** The phone's number. */
  readonly phone: number;
  /** A position among the states of the phone's HMM. */
  readonly hmmState: number;
  /** The column of the output that scores the transitions to other states. */
  readonly forwardPdf: number;
  /** The column that scores the transition to itself. */
  readonly selfLoopPdf: number;
}

/** The HMM half of an acoustic model. */
export interface TransitionModel {
  /** The HMM of each phone. */
  readonly topology: readonly TopologyEntry[];
  /** Kaldi's transition states. Their transitions, in this order, have the transition ids from 1 up. */
  readonly states: readonly TransitionState[];
  /** The log-probability of each transition, by its id. Element 0 is unused. */
  readonly logProbs: Float32Array;
}

const NO_PDF = -1;

/** Stands before the number of entries in a binary topology whose states have two pdf classes. */
const TWO_CLASSES = -1;

export function readTransitionModel(reader: KaldiReader): TransitionModel {
  reader.expectToken("<TransitionModel>");
  reader.expectToken("<Topology>");
  const topology = reader.binary ? readBinaryTopology(reader) : readTextTopology(reader);
  const twoPdfs = reader.acceptToken("<Tuples>");
  if (!twoPdfs) reader.expectToken("<Triples>");
  const states = readList(reader.readSize(), () => {
    const [phone, hmmState, forwardPdf] = [reader.readSize(), reader.readSize(), reader.readSize()];
    return { phone, hmmState, forwardPdf, selfLoopPdf: twoPdfs ? reader.readSize() : forwardPdf };
  });
  reader.expectToken(twoPdfs ? "</Tuples>" : "</Triples>");
  reader.expectToken("<LogProbs>");
  const model = { topology, states, logProbs: nextVector(reader, "float32") };
  checkConsistent(reader, model);
  reader.expectToken("</LogProbs>");
  reader.expectToken("</TransitionModel>");
  return model;
}

/** Grows item by item, so that a false count runs out of bytes before it runs out of memory. */
function readList<T>(count: number, read: () => T): T[] {
  const items: T[] = [];
  while (items.length < count) items.push(read());
  return items;
}

function readTransition(reader: KaldiReader): HmmState["transitions"][number] {
  return { state: reader.readSize(), probability: Math.fround(reader.readFloat()) };
}

function readBinaryTopology(reader: KaldiReader): TopologyEntry[] {
  // The list of phones says nothing that the table after it does not.
  reader.readIntVector();
  const entryOfPhone = reader.readIntVector();
  const first = reader.readInt();
  const twoClasses = first === TWO_CLASSES;
  const readState = (): HmmState => {
    const forwardPdfClass = reader.readInt();
    const selfLoopPdfClass = twoClasses ? reader.readInt() : forwardPdfClass;
    return {
      forwardPdfClass,
      selfLoopPdfClass,
      transitions: readList(reader.readSize(), () => readTransition(reader)),
    };
  };
  const readEntry = () => ({ phones: [] as number[], states: readList(reader.readSize(), readState) });
  const entries = readList(twoClasses ? reader.readSize() : first, readEntry);
  entryOfPhone.forEach((entry, phone) => {
    entries[entry]?.phones.push(phone);
  });
  reader.expectToken("</Topology>");
  return entries;
}

function readTextTopology(reader: KaldiReader): TopologyEntry[] {
  const until = <T>(closing: string, read: (index: number) => T): T[] => {
    const items: T[] = [];
    while (!reader.acceptToken(closing)) items.push(read(items.length));
    return items;
  };
  const after = <T>(token: string, read: () => T): T => {
    reader.expectToken(token);
    return read();
  };
  const readInt = () => reader.readInt();
  const readState = (index: number): HmmState => {
    if (after("<State>", readInt) !== index) throw reader.error(`Expected state ${index} of the topology entry`);
    const twoClasses = reader.acceptToken("<ForwardPdfClass>");
    const forwardPdfClass = twoClasses || reader.acceptToken("<PdfClass>") ? readInt() : NO_PDF;
    const selfLoopPdfClass = twoClasses ? after("<SelfLoopPdfClass>", readInt) : forwardPdfClass;
    const transitions = until("</State>", () => after("<Transition>", () => readTransition(reader)));
    return { forwardPdfClass, selfLoopPdfClass, transitions };
  };
  const readEntry = (): TopologyEntry => ({
    phones: after("<ForPhones>", () => until("</ForPhones>", readInt)),
    states: until("</TopologyEntry>", readState),
  });
  return until("</Topology>", () => after("<TopologyEntry>", readEntry));
}

function checkConsistent(reader: KaldiReader, { topology, states, logProbs }: TransitionModel): void {
  const hmms = new Map<number, readonly HmmState[]>();
  for (const entry of topology) {
    for (const phone of entry.phones) {
      if (phone < 1 || phone > MAX_PHONE) throw reader.error(`A phone must be from 1 to ${MAX_PHONE}, not ${phone}`);
      if (hmms.has(phone)) throw reader.error(`The topology lists phone ${phone} twice`);
      hmms.set(phone, entry.states);
    }
  }
  let transitions = 0;
  for (const { phone, hmmState } of states) {
    const state = hmms.get(phone)?.[hmmState];
    if (!state) throw reader.error(`The topology has no state ${hmmState} for phone ${phone}`);
    transitions += state.transitions.length;
  }
  if (logProbs.length !== transitions + 1) {
    throw reader.error(`Expected ${transitions + 1} log-probabilities of transitions, but found ${logProbs.length}`);
  }
}

export function writeTransitionModel(writer: KaldiWriter, { topology, states, logProbs }: TransitionModel): void {
  const twoClasses = topology.some((entry) => entry.states.some((it) => it.forwardPdfClass !== it.selfLoopPdfClass));
  writeAlone(writer, "<TransitionModel>");
  writeAlone(writer, "<Topology>");
  if (writer.binary) writeBinaryTopology(writer, topology, twoClasses);
  else writeTextTopology(writer, topology, twoClasses);
  writeAlone(writer, "</Topology>");
  writer.writeToken(twoClasses ? "<Tuples>" : "<Triples>");
  writer.writeInt(states.length);
  writer.breakLine();
  for (const { phone, hmmState, forwardPdf, selfLoopPdf } of states) {
    for (const value of [phone, hmmState, forwardPdf]) writer.writeInt(value);
    if (twoClasses) writer.writeInt(selfLoopPdf);
    writer.breakLine();
  }
  writeAlone(writer, twoClasses ? "</Tuples>" : "</Triples>");
  writeAlone(writer, "<LogProbs>");
  writer.writeVector(logProbs);
  writeAlone(writer, "</LogProbs>");
  writeAlone(writer, "</TransitionModel>");
}

/** Writes a token and ends the line. */
function writeAlone(writer: KaldiWriter, token: string): void {
  writer.writeToken(token);
  writer.breakLine();
}

function writeTransitions(writer: KaldiWriter, { transitions }: HmmState): void {
  if (writer.binary) writer.writeInt(transitions.length);
  for (const { state, probability } of transitions) {
    if (!writer.binary) writer.writeToken("<Transition>");
    writer.writeInt(state);
    writer.writeFloat(probability);
  }
}

function writeBinaryTopology(writer: KaldiWriter, topology: readonly TopologyEntry[], twoClasses: boolean): void {
  const phones = Int32Array.from(topology.flatMap((entry) => entry.phones)).sort();
  const entryOfPhone = new Int32Array((phones.at(-1) ?? -1) + 1).fill(-1);
  topology.forEach((entry, index) => {
    for (const phone of entry.phones) entryOfPhone[phone] = index;
  });
  writer.writeIntVector(phones);
  writer.writeIntVector(entryOfPhone);
  if (twoClasses) writer.writeInt(TWO_CLASSES);
  writer.writeInt(topology.length);
  for (const { states } of topology) {
    writer.writeInt(states.length);
    for (const state of states) {
      writer.writeInt(state.forwardPdfClass);
      if (twoClasses) writer.writeInt(state.selfLoopPdfClass);
      writeTransitions(writer, state);
    }
  }
}

function writeTextTopology(writer: KaldiWriter, topology: readonly TopologyEntry[], twoClasses: boolean): void {
  for (const { phones, states } of topology) {
    writeAlone(writer, "<TopologyEntry>");
    writeAlone(writer, "<ForPhones>");
    for (const phone of phones) writer.writeInt(phone);
    writer.breakLine();
    writeAlone(writer, "</ForPhones>");
    states.forEach((state, index) => {
      writer.writeText(`<State> ${index} `);
      if (state.forwardPdfClass !== NO_PDF) {
        writer.writeText(`${twoClasses ? "<ForwardPdfClass>" : "<PdfClass>"} ${state.forwardPdfClass} `);
        if (twoClasses) writer.writeText(`<SelfLoopPdfClass> ${state.selfLoopPdfClass} `);
      }
      writeTransitions(writer, state);
      writeAlone(writer, "</State>");
    });
    writeAlone(writer, "</TopologyEntry>");
  }
}
