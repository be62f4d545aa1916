/** The transcript on the page: its words, the player that they lead into, and its downloads. */

import { formatSrt, formatVtt, type Utterance } from "stridewise/speech";
import { find, html } from "../shell/dom.js";
import { download } from "../shell/files.js";
import { formatPercent } from "../shell/format.js";

const FORMATS: Readonly<Record<string, (transcript: { utterances: Utterance[] }) => string>> = {
  txt: ({ utterances }) => utterances.map(({ text }) => `${text}\n`).join(""),
  srt: formatSrt,
  vtt: formatVtt,
};

/** As 0:07 or 1:02:03. */
export function formatClock(seconds: number): string {
  return new Date(1000 * seconds)
    .toISOString()
    .slice(11, 19)
    .replace(/^0(0:0?)?/, "");
}

export class TranscriptView {
  readonly #box = find("words", HTMLElement);
  readonly #list = find("utterances", HTMLElement);
  readonly #partial = find("partial", HTMLElement);
  readonly #player = find("player", HTMLAudioElement);
  readonly #downloads = find("downloads", HTMLFieldSetElement);
  #utterances: Utterance[] = [];
  /** The element of each word, in order of time. */
  #words: { start: number; end: number; element: HTMLElement }[] = [];
  /** Absent for the microphone. */
  #file: File | undefined;

  constructor() {
    this.#list.addEventListener("click", ({ target }) => this.#playFrom((target as HTMLElement).dataset.start));
    this.#player.addEventListener("timeupdate", () => this.#markPlaying());
    for (const button of this.#downloads.querySelectorAll("button")) {
      button.addEventListener("click", () => this.#download(button.value));
    }
  }

  get wordCount(): number {
    return this.#words.length;
  }

  /** Empties it, for the words of a file or else of the microphone. */
  begin(file?: File): void {
    this.#utterances = [];
    this.#words = [];
    this.#list.replaceChildren();
    this.#list.classList.toggle("playable", file !== undefined);
    this.#downloads.disabled = true;
    this.showPartial("");
    find("source", HTMLElement).textContent = file?.name ?? "From the microphone";
    if (file === this.#file) return;
    this.#file = file;
    this.#player.pause();
    this.#player.hidden = !file;
    URL.revokeObjectURL(this.#player.src);
    if (file) this.#player.src = URL.createObjectURL(file);
  }

  add(utterance: Utterance): void {
    const line = html("p", { dir: "auto" });
    for (const { word, start, end, confidence } of utterance.words) {
      const title = `Confidence ${formatPercent(confidence)}`;
      const element = html("span", { "data-start": start, style: `--confidence: ${confidence}`, title }, word);
      this.#words.push({ start, end, element });
      line.append(element, " ");
    }
    const time = html("button", { type: "button", "data-start": utterance.start }, formatClock(utterance.start));
    time.disabled = !this.#file;
    this.#utterances.push(utterance);
    this.#downloads.disabled = false;
    this.#follow(() => this.#list.append(html("li", {}, time, line)));
  }

  /** The words of the utterance under way. */
  showPartial(text: string): void {
    this.#follow(() => this.#partial.replaceChildren(text));
  }

  /** Keeps the microphone's newest words in view, unless the visitor has scrolled back. A file is read from the top. */
  #follow(change: () => void): void {
    const box = this.#box;
    const isAtEnd = !this.#file && box.scrollHeight - box.scrollTop - box.clientHeight < 8;
    change();
    if (isAtEnd) box.scrollTop = box.scrollHeight;
  }

  #playFrom(start: string | undefined): void {
    if (start === undefined || !this.#file) return;
    this.#player.currentTime = Number(start);
    // It rejects if it is paused before it starts. The player itself shows any other failure.
    this.#player.play().catch(() => {});
  }

  #markPlaying(): void {
    const time = this.#player.currentTime;
    this.#list.querySelector(".playing")?.classList.remove("playing");
    this.#words.find(({ start, end }) => start <= time && time < end)?.element.classList.add("playing");
  }

  #download(extension: string): void {
    const name = this.#file?.name.replace(/\.\w+$/, "") || "transcript";
    download(`${name}.${extension}`, FORMATS[extension]({ utterances: this.#utterances }));
  }
}
