// The parts of CodeMirror that site/js/editor-view.js uses. The bundler leaves out the rest.
export { defaultKeymap, history, historyKeymap, indentLess, indentMore, isolateHistory, redo, undo } from "@codemirror/commands";
export { pythonLanguage } from "@codemirror/lang-python";
export { bracketMatching, getIndentUnit, indentOnInput, indentUnit, syntaxHighlighting } from "@codemirror/language";
export { closeSearchPanel, findNext, findPrevious, openSearchPanel } from "@codemirror/search";
export { countColumn, EditorState, StateEffect, StateField } from "@codemirror/state";
export { Decoration, EditorView, highlightActiveLine, highlightSpecialChars, keymap, lineNumbers, WidgetType } from "@codemirror/view";
export { classHighlighter } from "@lezer/highlight";
