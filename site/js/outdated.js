// A result never outlives its input unmarked. A figure that is out of date gets `data-outdated`,
// whose text says why; `figures.css` shows it. This is the one place that decides.
import { listen, rootOf, showNotice } from "./dom.js";

const RESULT = ".says, .verdict, .result, .told, .plot, .number-line, table";
const TYPING_GRACE = 1200; // ms after a keystroke, before a half-typed value counts as a mistake
const isLink = ([name]) => name === "link" || name === "set";
const markers = new WeakMap(); // by scope

// Call this when figures have been hidden or shown.
export const markAgain = (scope = document) => markers.get(scope)?.();

// Gives the function that marks the figures of `scope`.
export function watchOutdated(scope) {
  const root = rootOf(scope);
  const element = (id) => scope.getElementById(id);
  const slots = (part = scope) => [...part.querySelectorAll("main [data-figure]")];
  const named = (names) => slots().filter(({ dataset }) => names.includes(dataset.figure));
  const controlsNamed = (name, more = "") => [...scope.querySelectorAll(`main [name="${CSS.escape(name)}"]${more}`)];
  const resultsIn = (part) => slots(part).filter((slot) => slot.querySelector(RESULT));
  const resultsBeside = (controls) => controls.flatMap((control) => resultsIn(control.closest("figure")));
  let latest, clock;

  // `status` is Python's last word, `answered` the input that led to it, and `waiting` the input since.
  function markOutdated(status, answered, waiting) {
    latest = [status, answered, waiting];
    const reasons = new Map();
    const mark = (reason, figures) => figures.forEach((slot) => reasons.set(slot, element("outdated").dataset[reason]));

    // Until Python has the input, it cannot say which figures depend on it.
    for (const event of waiting) {
      if (!isLink(event)) mark("pending", resultsBeside(controlsNamed(event[0])));
      else if (event[1].replace(/^#/, "") !== (status.link ?? "")) mark("pending", resultsIn(scope));
    }
    mark("pending", named(status.pending ?? []));
    mark("changed", named(status.changed ?? []));
    // A refusal counts while it is on show: in its box or, for a file, in the notice.
    for (const [name, figures] of Object.entries(status.refused ?? {})) {
      const boxes = controlsNamed(name, "[aria-invalid]:not(.typing *)");
      if (boxes.length) mark("refused", [...named(figures), ...resultsBeside(boxes)]);
    }
    for (const [name] of element("notice").hidden ? [] : answered) {
      mark("refused", resultsBeside(controlsNamed(name.replace(/^extra_files:/, ""), "[type=file]")));
    }

    for (const slot of slots()) {
      if (!reasons.has(slot) || !slot.offsetHeight) delete slot.dataset.outdated;
      else if (slot.dataset.outdated !== reasons.get(slot)) slot.dataset.outdated = reasons.get(slot);
    }
  }

  const again = () => latest && markOutdated(...latest);
  markers.set(scope, again);

  function setTyping(typing) {
    clearTimeout(clock);
    if (typing) clock = setTimeout(setTyping, TYPING_GRACE, false);
    root.classList.toggle("typing", typing);
    again();
  }

  // On the way to 1e-7 the box holds "1e" and "1e-". A refusal that is already on show stays.
  listen(scope, "input", ({ data, inputType = "" }) => {
    const isKeystroke = data?.length === 1 || /^(insertCompositionText|insertLineBreak|deleteContent)/.test(inputType);
    setTyping(isKeystroke && (root.classList.contains("typing") || !scope.querySelector("[aria-invalid]")));
  });
  // Not on leaving the box: the message would move a control from under the pointer, in mid-click.
  for (const type of ["click", "submit"]) listen(scope, type, () => root.classList.contains("typing") && setTyping(false), true);

  // A file or a copy would leave the mark behind. A saved image carries it.
  listen(scope, "click", (event) => {
    const slot = event.target.closest("a[download], [data-copy]")?.closest("[data-outdated]");
    if (!slot) return;
    event.preventDefault();
    event.stopPropagation();
    showNotice(scope, slot.dataset.outdated);
  }, { capture: true });
  listen(scope, "click", ({ target }) => target.id === "dismiss" && ((element("notice").hidden = true), again()));

  return markOutdated;
}
