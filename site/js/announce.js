// Tells a screen reader what an input changed: the sentences of the reader's card, once at rest.
// One region that stays does the speaking, since a figure's own may be new, hidden or half drawn.
import { listen, rootOf } from "./dom.js";

const RESULTS = ".says:not([role=alert]), .told, .verdict, [data-says]";
const PAUSE = 400;

export function announceResults(scope) {
  const root = rootOf(scope);
  const voice = Object.assign(document.createElement("div"), { id: "voice", className: "unseen" });
  voice.setAttribute("aria-live", "polite");

  let heard = null; // each figure's results, as the reader last had them
  let [card, spoken, clock] = [null, false, null];

  function say(texts) {
    voice.replaceChildren(...texts.map((textContent) => Object.assign(document.createElement("p"), { textContent })));
  }

  function results() {
    const shown = (result) => result.getClientRects().length && getComputedStyle(result).visibility === "visible" && !result.closest("details:not([open])");
    const of = (slot) => [...slot.querySelectorAll(RESULTS)].filter(shown).map((result) => result.innerText).join(" ");
    return new Map([...scope.querySelectorAll("[data-figure]")].map((slot) => [slot, slot.dataset.outdated ?? of(slot)]));
  }

  function check() {
    const [now, idle] = [results(), !root.matches("[data-lab=loading], [data-lab=busy], .typing")];
    const changed = [...now.keys()].filter((slot) => now.get(slot) && now.get(slot) !== heard.get(slot) && (idle || !slot.dataset.outdated));
    const near = changed.filter((slot) => card?.contains(slot));
    // While other cards work, this one speaks once at most. If it has no news, the first that has does.
    const news = idle && !near.length && !spoken ? changed.slice(0, 1) : near;
    if (news.length && (idle || !(spoken || card.querySelector("[aria-busy]")))) {
      say([...new Set(news.map((slot) => now.get(slot)))]);
      news.forEach((slot) => heard.set(slot, now.get(slot)));
      spoken = true;
    }
    if (idle) [heard, clock] = [now, null];
    else clock = setTimeout(check, PAUSE);
  }

  function onInput({ type, target }) {
    const control = target.closest("input, select, textarea, button, a, [data-on-click], [data-on-point]");
    if (!control || (type === "keydown" && !control.matches("[data-move]"))) return;
    if (type === "click" && control.dataset.copy) return say([control.dataset.copy]);
    heard ??= results();
    [card, spoken] = [scope.getElementById(control.dataset.shows) ?? control.closest("figure"), false];
    clearTimeout(clock);
    clock = setTimeout(check, PAUSE);
  }

  function setUp() {
    clearTimeout(clock);
    [heard, clock] = [null, null];
    voice.replaceChildren();
    scope.querySelector("body").append(voice);
  }

  for (const type of ["input", "click", "keydown"]) listen(scope, type, onInput, true);
  // Before the input, since a tick in a box can show results with no help from Python.
  for (const type of ["pointerdown", "focusin"]) listen(scope, type, () => clock || (heard = results()), true);
  scope.addEventListener("pagechange", setUp);
  setUp();
}
