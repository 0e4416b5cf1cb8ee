// CodeMirror, set up for the source and for read-only listings.

import { defaultKeymap, history, historyKeymap, isolateHistory } from "@codemirror/commands";
import { cpp } from "@codemirror/lang-cpp";
import {
  bracketMatching,
  HighlightStyle,
  indentOnInput,
  StreamLanguage,
  syntaxHighlighting,
} from "@codemirror/language";
import { type Diagnostic, setDiagnostics } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { Compartment, EditorState, type Extension, Transaction } from "@codemirror/state";
import {
  drawSelection,
  EditorView,
  highlightActiveLine,
  keymap,
  lineNumbers,
} from "@codemirror/view";
import { tags } from "@lezer/highlight";
import type { Draft, Language } from "./messages.js";

/** A remark on `length` characters from a place, or on the token there. */
export interface Mark {
  line: number;
  column: number;
  length?: number;
  severity: Diagnostic["severity"];
  message: string;
}

const notation = StreamLanguage.define({
  token(stream) {
    if (stream.match(/#.*/)) return "comment";
    if (stream.match(/(and|or|not|exists|mod|floor|ceil|min|max|true|false)\b/)) return "keyword";
    if (stream.match(/[a-z_]+(?=:)/)) return "typeName";
    if (stream.match(/\d+/)) return "number";
    if (stream.match(/\w+(?=\[)/)) return "variableName.function";
    if (!stream.match(/\w+/)) stream.next();
    return null;
  },
});

const colours = HighlightStyle.define([
  { tag: [tags.keyword, tags.processingInstruction], color: "var(--keyword)" },
  { tag: tags.typeName, color: "var(--type)" },
  { tag: [tags.number, tags.string], color: "var(--number)" },
  { tag: tags.function(tags.variableName), color: "var(--accent)" },
  { tag: tags.comment, color: "var(--muted)" },
]);

function basics(language: Language, label: string): Extension {
  return [
    language === "c" ? cpp() : notation,
    syntaxHighlighting(colours),
    keymap.of(searchKeymap),
    EditorView.contentAttributes.of({ "aria-label": label }),
  ];
}

/** The editor of the source. */
export class Editor {
  readonly #view: EditorView;
  readonly #syntax = new Compartment();
  #language: Language = "c";

  constructor(parent: Element, onEdit: () => void, onRun: () => void) {
    const run = () => {
      onRun();
      return true;
    };
    const extensions = [
      this.#syntax.of([]),
      [lineNumbers(), history(), drawSelection(), highlightActiveLine(), bracketMatching()],
      [indentOnInput(), EditorView.lineWrapping],
      keymap.of([{ key: "Mod-Enter", run }, ...defaultKeymap, ...historyKeymap]),
      EditorView.updateListener.of((update) => update.docChanged && onEdit()),
    ];
    this.#view = new EditorView({ parent, extensions });
  }

  get draft(): Draft {
    return { language: this.#language, source: this.#view.state.doc.toString() };
  }

  /** A new text is an edit like any other, so undoing it brings the old one back. */
  set draft({ language, source }: Draft) {
    this.#language = language;
    this.#view.dispatch({ effects: this.#syntax.reconfigure(basics(language, "Source")) });
    if (source === this.draft.source) return;
    const { length } = this.#view.state.doc;
    this.#view.dispatch({
      changes: { from: 0, to: length, insert: source },
      selection: { anchor: 0 },
      scrollIntoView: true,
      annotations: [isolateHistory.of("full"), Transaction.addToHistory.of(length > 0)],
    });
  }

  /** Underlines these places, and no others. */
  mark(marks: Mark[]): void {
    const diagnostics = marks.map(({ line, column, length, severity, message }) => {
      const from = this.#offset(line, column);
      const end = length ? from + length : (this.#view.state.wordAt(from)?.to ?? from + 1);
      return { from, to: Math.min(end, this.#view.state.doc.length), severity, message };
    });
    this.#view.dispatch(setDiagnostics(this.#view.state, diagnostics));
  }

  goTo(line: number, column: number): void {
    this.#view.dispatch({
      selection: { anchor: this.#offset(line, column) },
      scrollIntoView: true,
    });
    this.#view.focus();
  }

  /** Columns count code points after any byte order mark, and offsets UTF-16 units. */
  #offset(line: number, column: number): number {
    const { doc } = this.#view.state;
    const { from, text } = doc.line(Math.min(Math.max(line, 1), doc.lines));
    const before = column - 1 + Number(from === 0 && text.startsWith("\ufeff"));
    return from + [...text].slice(0, before).join("").length;
  }
}

/** A listing. Only its visible part is laid out, so a long one does not stall the page. */
export function listing(text: string, language: Language, label: string): EditorView {
  const wrapping = language === "sets" ? EditorView.lineWrapping : [];
  const extensions = [basics(language, label), wrapping, EditorState.readOnly.of(true)];
  return new EditorView({ doc: text.trimEnd(), extensions });
}
