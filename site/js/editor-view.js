// CodeMirror, set up for Python and kept in step with an editor's textarea. editor.js loads this late.
import * as cm from "./codemirror.js";

const UNTIL_ANOTHER_KEY = Number.MAX_SAFE_INTEGER; // ms, for setTabFocusMode
const LINES_ABOVE = 2; // a line that is scrolled to has this many above it
const INLINE_KINDS = ["value", "culprit"];
const COMMANDS = { undo: cm.undo, redo: cm.redo, indent: cm.indentMore, dedent: cm.indentLess };

// `replaced` lists earlier texts, oldest first, for undo to bring back.
export function createView(element, replaced) {
  const textarea = element.querySelector("textarea");
  const parent = element.querySelector("[data-own]");
  const root = element.getRootNode();
  // Read now: the textarea is hidden as soon as CodeMirror is in the page.
  const [focused, { scrollTop }, { scrollLeft, selectionStart, selectionEnd }] = [root.activeElement === textarea, textarea.parentElement, textarea];

  const report = ({ docChanged, state }) => {
    if (!docChanged || state.doc.toString() === textarea.value) return;
    textarea.value = state.doc.toString();
    textarea.dispatchEvent(new Event("input", { bubbles: true }));
  };
  const { ariaLabel, name } = textarea;
  let state = cm.EditorState.create({
    doc: replaced[0] ?? textarea.value,
    extensions: [
      EXTENSIONS,
      cm.EditorView.updateListener.of(report),
      cm.EditorState.phrases.of(JSON.parse(element.dataset.phrases)),
      cm.EditorView.contentAttributes.of({ "aria-label": ariaLabel, "aria-describedby": `${name}-keys`, tabindex: 0 }),
    ],
  });
  for (const text of [...replaced, textarea.value]) state = state.update(replacement(state, text)).state;
  state = state.update({ selection: { anchor: selectionStart, head: selectionEnd } }).state;
  const view = new cm.EditorView({ state, parent, root });
  if (focused) view.focus();
  // By line, and not by pixel: CodeMirror has only guessed its lines' heights so far.
  const topLine = 1 + Math.round(scrollTop / parseFloat(getComputedStyle(textarea).lineHeight));
  if (topLine > 1) scrollTo(state.doc.line(Math.min(topLine + LINES_ABOVE, state.doc.lines)).from);
  view.scrollDOM.scrollLeft = scrollLeft;

  // The search panel's controls have names, but are not for Python.
  for (const type of ["input", "click"]) view.dom.addEventListener(type, (event) => event.target.name && event.stopPropagation());
  const footer = element.querySelector(".keys");
  footer.onmousedown = (event) => event.preventDefault(); // the focus stays, and so a phone's keyboard
  footer.onclick = ({ target }) => COMMANDS[target.dataset.command]?.(view);

  // The editor scrolls, and not the page.
  function scrollTo(position) {
    const top = view.documentPadding.top + view.lineBlockAt(position).top;
    view.scrollDOM.scrollTop = (top - LINES_ABOVE * view.defaultLineHeight) / view.scaleY;
  }

  // Takes up the text and the annotations that Python has drawn.
  let [shown, shownOn] = ["[]", null]; // the annotations, and the document that they were placed in
  function update() {
    const isReplaced = textarea.value !== view.state.doc.toString();
    if (isReplaced) {
      const change = replacement(view.state, textarea.value);
      view.dispatch(change);
      if (!view.hasFocus) scrollTo(change.changes.from);
    }
    const drawn = textarea.value === textarea.defaultValue ? element.dataset.annotations : "[]"; // not those of an older text
    if (drawn === shown && (drawn === "[]" || shownOn === view.state.doc)) return;
    [shown, shownOn] = [drawn, view.state.doc];
    const annotations = JSON.parse(drawn).filter(({ line }) => line >= 1 && line <= view.state.doc.lines);
    view.dispatch({ effects: setAnnotations.of(annotations) });
    const error = annotations.find(({ kind }) => kind === "error");
    if (error && !view.hasFocus) scrollTo(view.state.doc.line(error.line).from);
  }

  function select(from, to) {
    view.dispatch({ selection: { anchor: from, head: to } });
    view.focus();
    view.setTabFocusMode(false);
    scrollTo(from);
  }

  update();
  return { update, select, destroy: () => view.destroy() };
}

// One step of undo. Only the part that differs is replaced, so the cursor and the scroll stay.
function replacement(state, text) {
  const old = state.doc.toString();
  const shorter = Math.min(old.length, text.length);
  let [start, end] = [0, 0]; // how many characters are the same at each end
  while (start < shorter && old[start] === text[start]) start++;
  while (start + end < shorter && old.at(-1 - end) === text.at(-1 - end)) end++;
  const changes = { from: start, to: old.length - end, insert: text.slice(start, text.length - end) };
  return { changes, annotations: cm.isolateHistory.of("full") };
}

class AnnotationWidget extends cm.WidgetType {
  constructor({ text, kind, remark }) {
    super();
    Object.assign(this, { text, kind, remark });
  }

  eq(other) {
    return other.text === this.text && other.kind === this.kind && other.remark === this.remark;
  }

  toDOM() {
    const element = document.createElement(INLINE_KINDS.includes(this.kind) ? "span" : "div");
    Object.assign(element, { className: `annotation ${this.kind}`, textContent: this.text });
    if (this.remark) element.prepend(Object.assign(document.createElement("b"), { textContent: this.remark }), " ");
    return element;
  }
}

function decorate(annotation, doc) {
  const { from, to } = doc.line(annotation.line);
  const block = !INLINE_KINDS.includes(annotation.kind);
  const widget = cm.Decoration.widget({ widget: new AnnotationWidget(annotation), block, side: 1 }).range(to);
  return [cm.Decoration.line({ class: `has-${annotation.kind}` }).range(from), widget];
}

const setAnnotations = cm.StateEffect.define();
const annotationField = cm.StateField.define({
  create: () => cm.Decoration.none,
  update(decorations, { effects, changes, newDoc }) {
    const annotations = effects.find((effect) => effect.is(setAnnotations))?.value;
    return annotations ? cm.Decoration.set(annotations.flatMap((each) => decorate(each, newDoc)), true) : decorations.map(changes);
  },
  provide: (field) => cm.EditorView.decorations.from(field),
});

// Within a line, Tab types spaces up to the next stop. With a selection, it indents whole lines.
function insertIndent(view) {
  const { state } = view;
  const { empty, head } = state.selection.main;
  if (!empty) return cm.indentMore(view);
  const unit = cm.getIndentUnit(state);
  const column = cm.countColumn(state.sliceDoc(state.doc.lineAt(head).from, head), state.tabSize);
  view.dispatch(state.replaceSelection(" ".repeat(unit - (column % unit))), { scrollIntoView: true, userEvent: "input" });
  return true;
}

const releaseTab = (view) => view.setTabFocusMode(UNTIL_ANOTHER_KEY);
const SEARCH_SCOPE = "editor search-panel";
const EXTENSIONS = [
  cm.pythonLanguage,
  cm.syntaxHighlighting(cm.classHighlighter),
  cm.indentUnit.of("    "),
  cm.indentOnInput(),
  cm.bracketMatching(),
  cm.lineNumbers(),
  cm.highlightActiveLine(),
  cm.highlightSpecialChars(), // code from a link can hide nothing
  cm.history(),
  annotationField,
  // Someone who is tabbing through the page goes on through, and changes no code.
  cm.EditorView.domEventObservers({ focus: (_, view) => releaseTab(view), click: (_, view) => view.setTabFocusMode(false) }),
  cm.keymap.of([
    { key: "Mod-f", run: cm.openSearchPanel, scope: SEARCH_SCOPE },
    { key: "Mod-g", run: cm.findNext, shift: cm.findPrevious, scope: SEARCH_SCOPE, preventDefault: true },
    { key: "Escape", run: cm.closeSearchPanel, scope: SEARCH_SCOPE },
    { key: "Escape", run: (view) => (releaseTab(view), true) },
    { key: "Tab", run: insertIndent, shift: cm.indentLess },
    ...cm.defaultKeymap,
    ...cm.historyKeymap,
  ]),
];
