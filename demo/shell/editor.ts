import { defaultKeymap, history, historyKeymap, isolateHistory } from "@codemirror/commands";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import type { Extension } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";

export interface EditorOptions {
  /** What a screen reader calls it. */
  readonly label: string;
  readonly text: string;
  /** Called when the visitor changes the text, but not when the page does. */
  readonly onEdit: () => void;
  /** More of CodeMirror, such as a language or keys. They take precedence over the usual ones. */
  readonly extensions?: Extension;
}

const THEME = EditorView.theme({
  "&": { height: "100%", border: "1px solid var(--edge)", borderRadius: "4px", background: "var(--paper)" },
  "&.cm-focused": { outline: "2px solid var(--accent)", outlineOffset: "2px" },
  ".cm-scroller": { font: "0.75rem / 1.6 var(--mono)", borderRadius: "inherit" },
  ".cm-content": { caretColor: "var(--ink)" },
  ".cm-gutters": { borderColor: "var(--rule)", background: "var(--surface)", color: "var(--muted)" },
  ".cm-tooltip": { maxWidth: "min(30rem, 90vw)", borderColor: "var(--edge)", background: "var(--surface)" },
  ".cm-lintRange-error": { backgroundColor: "color-mix(in srgb, var(--accent) 14%, transparent)" },
});

/** A code editor with line numbers and undo, in which an error can be marked. It is as tall as its element. */
export class Editor {
  readonly #view: EditorView;

  constructor(parent: HTMLElement, { label, text, onEdit, extensions = [] }: EditorOptions) {
    this.#view = new EditorView({
      parent,
      doc: text,
      extensions: [
        extensions,
        lineNumbers(),
        lintGutter(),
        history(),
        keymap.of([...defaultKeymap, ...historyKeymap]),
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ "aria-label": label }),
        EditorView.updateListener.of(({ transactions }) => {
          if (transactions.some((change) => change.docChanged && !change.isUserEvent("page"))) onEdit();
        }),
        THEME,
      ],
    });
  }

  get text(): string {
    return this.#view.state.doc.toString();
  }

  /** One undo brings the old text back. */
  set text(insert: string) {
    this.#view.dispatch({
      changes: { from: 0, to: this.#view.state.doc.length, insert },
      userEvent: "page",
      annotations: isolateHistory.of("full"),
    });
    this.#view.scrollDOM.scrollTo(0, 0);
  }

  /** Marks a line, counted from 1, in place of any earlier mark. It is scrolled to, unless the visitor is typing. */
  markError(line: number, message: string): void {
    const { state, hasFocus } = this.#view;
    const { from, to } = state.doc.line(Math.min(line, state.doc.lines));
    this.#view.dispatch(setDiagnostics(state, [{ from, to, severity: "error", message }]));
    if (!hasFocus) this.#view.dispatch({ effects: EditorView.scrollIntoView(from, { y: "center" }) });
  }

  clearError(): void {
    this.#view.dispatch(setDiagnostics(this.#view.state, []));
  }
}
