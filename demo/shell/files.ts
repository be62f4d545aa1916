/** Files in and out of a page. */

import type { Bytes } from "stridewise/io";
import { html } from "./dom.js";

/** Takes files that are dropped anywhere on the page. */
export function onDrop(accept: (files: File[], target: EventTarget | null) => void): void {
  const highlight = (on: boolean) => document.body.classList.toggle("dropping", on);
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    highlight(true);
  });
  addEventListener("dragleave", () => highlight(false));
  addEventListener("drop", (event) => {
    const files = [...(event.dataTransfer?.files ?? [])];
    if (files.length === 0) return;
    event.preventDefault();
    highlight(false);
    accept(files, event.target);
  });
}

export function onPick(input: HTMLInputElement, accept: (file: File) => void): void {
  input.addEventListener("change", () => {
    const file = input.files?.[0];
    // So that the same file can be picked again.
    input.value = "";
    if (file) accept(file);
  });
}

export function download(name: string, bytes: Bytes): void {
  const href = URL.createObjectURL(new Blob([bytes]));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
