// A result never outlives its input unmarked. A figure that is out of date gets `data-outdated`,
// whose text says why; `figures.css` shows it. This is the one place that decides.

const RESULT = ".says, .verdict, .result, .told, .plot, .number-line, table";
const TYPING_GRACE = 1200; // ms after a keystroke, before a half-typed value counts as a mistake
const root = document.documentElement;
const element = (id) => document.getElementById(id);
const slots = (scope = document) => [...scope.querySelectorAll("main [data-figure]")];
const named = (names) => slots().filter(({ dataset }) => names.includes(dataset.figure));
const controlsNamed = (name, more = "") => [...document.querySelectorAll(`main [name="${CSS.escape(name)}"]${more}`)];
const resultsIn = (scope) => slots(scope).filter((slot) => slot.querySelector(RESULT));
const resultsBeside = (controls) => controls.flatMap((control) => resultsIn(control.closest("figure")));
const isLink = ([name]) => name === "link" || name === "set";

let latest, clock;

// `status` is Python's last word, `answered` the input that led to it, and `waiting` the input since.
export function markOutdated(status, answered, waiting) {
  latest = [status, answered, waiting];
  const reasons = new Map();
  const mark = (reason, figures) => figures.forEach((slot) => reasons.set(slot, element("outdated").dataset[reason]));

  // Until Python has the input, it cannot say which figures depend on it.
  for (const event of waiting) {
    if (!isLink(event)) mark("pending", resultsBeside(controlsNamed(event[0])));
    else if (event[1].replace(/^#/, "") !== (status.link ?? "")) mark("pending", resultsIn(document));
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

export const markAgain = () => latest && markOutdated(...latest);

function setTyping(typing) {
  clearTimeout(clock);
  if (typing) clock = setTimeout(setTyping, TYPING_GRACE, false);
  root.classList.toggle("typing", typing);
  markAgain();
}

// On the way to 1e-7 the box holds "1e" and "1e-". A refusal that is already on show stays.
addEventListener("input", ({ data, inputType = "" }) => {
  const isKeystroke = data?.length === 1 || /^(insertCompositionText|insertLineBreak|deleteContent)/.test(inputType);
  setTyping(isKeystroke && (root.classList.contains("typing") || !document.querySelector("[aria-invalid]")));
});
// Not on leaving the box: the message would move a control from under the pointer, in mid-click.
for (const type of ["click", "submit"]) addEventListener(type, () => root.classList.contains("typing") && setTyping(false), true);

// A file or a copy would leave the mark behind. A saved image carries it.
addEventListener("click", (event) => {
  const slot = event.target.closest("a[download], [data-copy]")?.closest("[data-outdated]");
  if (!slot) return;
  event.preventDefault();
  event.stopPropagation();
  element("notices").textContent = slot.dataset.outdated;
  element("notice").hidden = false;
}, { capture: true });
