// The editors of apps/kit/editor.py. Each is a plain textarea until it is near the screen and Python
// has loaded. Then CodeMirror takes its place, and the textarea stays on as the control that reports.

const NEAR = "400px";

// `scope` is a document, a shadow root or an element. Call the result after replacing its content.
export function watchEditors(scope) {
  const editors = new Map(); // by element

  function update() {
    for (const [element, editor] of editors) {
      if (editor.isOnPage()) continue;
      editor.destroy();
      editors.delete(element);
    }
    for (const element of scope.querySelectorAll(".editor")) {
      if (editors.has(element)) editors.get(element).update();
      else editors.set(element, new Editor(element));
    }
  }

  scope.addEventListener("redraw", update);
  scope.addEventListener("click", ({ target }) => {
    const [, name, line] = target.closest("[data-goto]")?.dataset.goto.match(/(.*):(\d+)/) ?? [];
    if (name) [...editors.values()].find((editor) => editor.name === name)?.selectLine(Number(line));
  });
  update();
  return update;
}

class Editor {
  view = null; // CodeMirror, once it has loaded
  replaced = []; // the texts that the page replaced until then, for its undo history
  composing = false;

  constructor(element) {
    this.element = element;
    this.textarea = element.querySelector("textarea");
    this.name = this.textarea.name;
    this.text = this.textarea.value;
    this.textarea.addEventListener("input", () => (this.text = this.textarea.value));
    this.textarea.addEventListener("compositionstart", () => (this.composing = true));
    this.textarea.addEventListener("compositionend", () => (this.composing = false));
    this.observer = new IntersectionObserver((entries) => entries.at(-1).isIntersecting && this.load(), { rootMargin: NEAR });
    this.observer.observe(element);
  }

  // A repaint may give the same elements to another editor.
  isOnPage() {
    return this.textarea.isConnected && this.textarea.name === this.name;
  }

  async load() {
    this.observer.disconnect();
    if (!("eager" in this.element.dataset)) await pythonLoaded(this.element);
    const module = await import("./editor-view.js").catch(() => null); // the textarea still works
    if (this.composing) await new Promise((done) => this.textarea.addEventListener("compositionend", done, { once: true }));
    if (module && this.isOnPage()) this.view = module.createView(this.element, this.replaced);
  }

  update() {
    if (this.view) {
      this.view.update();
    } else if (this.text !== this.textarea.value) {
      this.replaced.push(this.text);
      const old = this.text.split("\n");
      this.scrollPlainBoxTo(1 + this.textarea.value.split("\n").findIndex((line, n) => line !== old[n]));
    }
    this.text = this.textarea.value;
  }

  scrollPlainBoxTo(line) {
    this.textarea.parentElement.scrollTop = (line - 3) * parseFloat(getComputedStyle(this.textarea).lineHeight);
  }

  selectLine(number) {
    const lines = this.textarea.value.split("\n").slice(0, number);
    const to = lines.join("\n").length;
    const from = to - lines.at(-1).trimStart().length;
    if (this.view) {
      this.view.select(from, to);
    } else {
      this.textarea.focus({ preventScroll: true });
      this.textarea.setSelectionRange(from, to);
      this.scrollPlainBoxTo(number);
    }
    this.element.scrollIntoView({ block: "nearest" });
  }

  destroy() {
    this.observer.disconnect();
    this.view?.destroy();
  }
}

function pythonLoaded(element) {
  const root = element.closest("[data-lab=loading]");
  if (!root) return Promise.resolve();
  return new Promise((resolve) => {
    const observer = new MutationObserver(() => root.dataset.lab !== "loading" && resolve(observer.disconnect()));
    observer.observe(root, { attributeFilter: ["data-lab"] });
  });
}
