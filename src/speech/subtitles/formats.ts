/** Transcripts as SubRip, WebVTT and CTM. Whatever a word or a key holds, it stays text in the file. */

import { checkArray, checkString } from "../../base/checks.js";
import type { Transcript, Utterance } from "../recognizer/transcript.js";
import { type Cue, createCueMaker, type InOrder, type SubtitleOptions } from "./cues.js";

type Utterances = Pick<Transcript, "utterances">;

/** Breaks a transcript at pauses into subtitles of at most two lines and seven seconds, which never overlap. */
export function subtitleCues(transcript: Utterances, options?: SubtitleOptions): Cue[] {
  return mapInOrder(transcript, createCueMaker("subtitleCues", options)).flat();
}

/** The text of a SubRip (.srt) file, with the subtitles of `subtitleCues`. */
export function formatSrt(transcript: Utterances, options?: SubtitleOptions): string {
  return mapInOrder(transcript, createSrtFormatter(options)).join("");
}

/** The text of a WebVTT (.vtt) file, with the subtitles of `subtitleCues`. */
export function formatVtt(transcript: Utterances, options?: SubtitleOptions): string {
  return VTT_HEADER + mapInOrder(transcript, createVttFormatter(options)).join("");
}

/** NIST's CTM, a line for each word: the recording's `key`, channel 1, the start, the length, the word, its confidence. */
export function formatCtm(transcript: Utterances, key: string): string {
  checkString("The key of a CTM", key);
  return utterancesOf(transcript)
    .map((utterance) => ctmLines(utterance, key))
    .join("");
}

export const VTT_HEADER = "WEBVTT\n\n";

/** Gives a function that formats one utterance after another. */
export function createSrtFormatter(options?: SubtitleOptions): InOrder<string> {
  const cuesOf = createCueMaker("formatSrt", options);
  let count = 0;
  // SubRip has no escapes. An invisible word joiner keeps players from seeing a tag, a style code or a line of times.
  const neutralize = (line: string) => line.replace(/[<{\\]|&(?=#?\w+;)|--(?=>)/g, "$&\u2060");
  const format = (cue: Cue) => `${++count}\n${cueText(cue, ",", neutralize)}`;
  return (utterance, next) => cuesOf(utterance, next).map(format).join("");
}

/** Gives a function that formats one utterance after another. `VTT_HEADER` goes before them. */
export function createVttFormatter(options?: SubtitleOptions): InOrder<string> {
  const cuesOf = createCueMaker("formatVtt", options);
  const escapeLine = (line: string) => line.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  const format = (cue: Cue) => cueText(cue, ".", escapeLine);
  return (utterance, next) => cuesOf(utterance, next).map(format).join("");
}

/** `channel` counts from 1. */
export function ctmLines({ words }: Utterance, key: string, channel = 1): string {
  // A line that starts with ";;" is a comment.
  const place = `${asField(key).replace(/^;;/, "_;")} ${channel}`;
  const lines = words.map(({ word, start, end, confidence }) => {
    const [from, to] = [start, end].map((seconds) => Math.round(100 * seconds) / 100);
    return `${place} ${from.toFixed(2)} ${(to - from).toFixed(2)} ${asField(word)} ${confidence.toFixed(2)}\n`;
  });
  return lines.join("");
}

/** Makes text one field of a line whose fields are separated by spaces. */
export function asField(text: string): string {
  return text.replace(/[\s\p{Cc}]/gu, "_") || "_";
}

function cueText({ start, end, lines }: Cue, decimalMark: string, protect: (line: string) => string): string {
  return `${timestamp(start, decimalMark)} --> ${timestamp(end, decimalMark)}\n${lines.map(protect).join("\n")}\n\n`;
}

function timestamp(seconds: number, decimalMark: string): string {
  const ms = Math.round(seconds * 1000);
  const pad = (value: number, digits = 2) => String(Math.floor(value)).padStart(digits, "0");
  return `${pad(ms / 3_600_000)}:${pad((ms / 60_000) % 60)}:${pad((ms / 1000) % 60)}${decimalMark}${pad(ms % 1000, 3)}`;
}

export function mapInOrder<Result>(transcript: Utterances, take: InOrder<Result>): Result[] {
  return utterancesOf(transcript).map((utterance, i, all) => take(utterance, all[i + 1]));
}

function utterancesOf(transcript: Utterances): readonly Utterance[] {
  return checkArray("A transcript's utterances", transcript?.utterances);
}
