import { html } from "./dom.js";

export type State = "idle" | "running" | "done" | "failed" | "cancelled";

/** A job's status line, which screen readers also announce, with a button to cancel it. */
export class Status {
  readonly #root: HTMLElement;
  readonly #message = html("p", { role: "status", tabindex: -1 });
  readonly #progress = html("progress", { "aria-label": "Progress" });
  readonly #cancel = html("button", { type: "button" }, "Cancel");

  /** The text that `root` has becomes the first message. */
  constructor(root: HTMLElement, onCancel: () => void) {
    this.#root = root;
    this.show("idle", root.textContent?.trim() ?? "");
    root.replaceChildren(this.#message, this.#progress, this.#cancel);
    this.#cancel.addEventListener("click", onCancel);
  }

  show(state: State, message: string): void {
    const running = state === "running";
    // Keyboard focus must not be lost when the button disappears.
    if (!running && document.activeElement === this.#cancel) this.#message.focus();
    this.#root.dataset.state = state;
    // Screen readers would repeat a message that was set again.
    if (this.#message.textContent !== message) this.#message.textContent = message;
    this.#cancel.hidden = !running;
    this.#progress.hidden = true;
  }

  showProgress(part: number): void {
    this.#progress.hidden = false;
    this.#progress.value = part;
  }
}
