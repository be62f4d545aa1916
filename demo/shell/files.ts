/** Files in and out of a page. */

import type { Bytes } from "stridewise/io";
import { html } from "./dom.js";

/** Takes files that are dropped anywhere on the page. Those in a folder have their paths for names. */
export function onDrop(accept: (files: File[], target: EventTarget | null) => void): void {
  const highlight = (on: boolean) => document.body.classList.toggle("dropping", on);
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    highlight(true);
  });
  addEventListener("dragleave", () => highlight(false));
  addEventListener("drop", async (event) => {
    const { dataTransfer, target } = event;
    if (!dataTransfer?.files.length) return;
    event.preventDefault();
    highlight(false);
    const entries = Array.from(dataTransfer.items).flatMap((item) => item.webkitGetAsEntry() ?? []);
    const hasFolder = entries.some(({ isDirectory }) => isDirectory);
    const files = hasFolder ? (await Promise.all(entries.map(filesIn))).flat() : [...dataTransfer.files];
    if (files.length > 0) accept(files, target);
  });
}

async function filesIn(entry: FileSystemEntry): Promise<File[]> {
  const path = entry.fullPath.slice(1);
  if (entry.isFile) {
    // A link that leads nowhere is given as an empty file, so that the page can name it.
    const file = await new Promise<File | undefined>((resolve) =>
      (entry as FileSystemFileEntry).file(resolve, () => resolve(undefined)),
    );
    return [file ? renamed(file, path) : new File([], path)];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const children: FileSystemEntry[] = [];
  // A folder is listed in batches, of which the last is empty.
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (batch.length === 0) return (await Promise.all(children.map(filesIn))).flat();
    children.push(...batch);
  }
}

const renamed = (file: File, path: string) => new File([file], path, { type: file.type });

/** As with a drop, a file from a folder has its path for a name. */
export function onPick(input: HTMLInputElement, accept: (files: File[]) => void): void {
  input.addEventListener("change", () => {
    const files = Array.from(input.files ?? [], (file) => renamed(file, file.webkitRelativePath || file.name));
    // So that the same file can be picked again.
    input.value = "";
    if (files.length > 0) accept(files);
  });
}

/** The last part of a path. */
export const baseName = (path: string) => path.slice(path.lastIndexOf("/") + 1);

export function download(name: string, contents: Bytes | string): void {
  const href = URL.createObjectURL(new Blob([contents]));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
