// The projector view. The query says what is on the screen: `slide=2` is the chapter's second
// demonstration, `answer=1` reveals it, and `figure=ID` is a whole card, as the reader left it.
import { cardInView, isPlain, isTyping } from "./classroom.js";
import { markAgain } from "./outdated.js";
import { isElsewhere } from "./turning.js";
import { follow, send, visit } from "./wire.js";

const root = document.documentElement;
const element = (id) => document.getElementById(id);
const projecting = () => root.dataset.view === "projector";
const demos = () => [...element("demos").content.children];
const cardOf = (demo) => document.querySelector(`[data-figure="${demo.dataset.show.split(" ")[0]}"]`).closest("figure");
const STAGE = { width: 800, height: 430 }; // in the page's pixels, which are zoomed to fill the window
const LEAST_SHARE = 0.87; // any smaller would not read from the back, so what is still too long scrolls
const COVERED = `
  visibility: hidden; position: relative; --covered: all;
  &::after { content: "?" / ""; visibility: visible; position: absolute; inset: 1px; display: grid; place-content: center;
    border: 1.5px dashed var(--edge); border-radius: 0.4rem; color: var(--muted); font: 700 1rem / 1 var(--sans); }`;

// Python's repaints would undo classes on a figure's parts, so a style sheet picks them out.
const sheet = new CSSStyleSheet();
document.adoptedStyleSheets.push(sheet);
// While a control is in use the zoom never grows, or a slider would swing about under the pointer.
const repaints = new MutationObserver(() => (shown.card.matches(":focus-within, :active") ? shrinkToFit() : fit()));
let shown = null; // { card, slide, answered }; slide is 0 for a whole card

function readAddress() {
  const query = new URLSearchParams(location.search);
  root.toggleAttribute("data-staged", false);
  repaints.disconnect();
  shown = null;
  if (query.get("view") !== "projector") {
    delete root.dataset.view;
    return sheet.replaceSync("");
  }
  root.dataset.view = "projector";
  const cards = [...document.querySelectorAll("main > figure")];
  const card = cards.find(({ id }) => id === query.get("figure"));
  if (!query.has("slide") && (card || location.hash)) return stage(card ?? cards[0]);
  const asked = query.get("slide") === "last" ? Infinity : parseInt(query.get("slide")) || 1;
  const slide = Math.min(Math.max(asked, 1), demos().length);
  stage(cardOf(demos()[slide - 1]), slide, query.get("answer") === "1");
}

// A slide's address may leave out its state.
function arrive() {
  readAddress();
  if (!shown?.slide || location.hash) return;
  const { link } = demos()[shown.slide - 1].dataset;
  if (link) {
    history.replaceState(null, "", link);
    send("link", link);
  }
  if (shown.answered) press();
}

function stage(card, slide = 0, answered = true) {
  shown = { card, slide, answered };
  root.toggleAttribute("data-turned", true);
  const demo = demos()[slide - 1];
  const title = demo ?? [...document.querySelectorAll("main > :is(h1, h2)")].findLast((heading) => isBefore(heading, card));
  element("question").firstElementChild.replaceChildren(...title.cloneNode(true).childNodes);
  element("slide-number").textContent = slide ? `${slide} / ${demos().length}` : "";
  root.dataset.staged = answered ? "answer" : "question";
  sheet.replaceSync(`main > :not(#${card.id}) { display: none !important; }` + (demo ? rules(demo.dataset, answered) : ""));
  markAgain();
  fit();
  card.querySelector(".says")?.scrollIntoView({ block: "nearest" });
  repaints.observe(card, { childList: true, characterData: true, subtree: true });
}

const isBefore = (one, other) => one.compareDocumentPosition(other) & Node.DOCUMENT_POSITION_FOLLOWING;

function rules({ show, hide, omit, cover }, answered) {
  const figures = show.split(" ").map((name) => `[data-figure="${name}"]`);
  return `
    main figure [data-figure]:not(${figures}), main figure :is(details, .onward, ${omit}) { display: none !important; }
    ${answered ? "" : `:where(main figure :is(.says, ${hide})) { ${COVERED} } main figure { --covered: ${cover || "none"}; }`}`;
}

let zoom, leastZoom;
const setZoom = (value) => root.style.setProperty("--zoom", (zoom = Math.max(value, leastZoom)));

function fit() {
  const full = Math.min(innerWidth / STAGE.width, innerHeight / STAGE.height);
  leastZoom = Math.max(full * LEAST_SHARE, 1);
  setZoom(full);
  shrinkToFit();
}

function shrinkToFit() {
  const main = document.querySelector("main");
  const overflows = () => main.scrollHeight > main.clientHeight || main.scrollWidth > main.clientWidth;
  while (zoom > leastZoom && overflows()) setZoom(zoom * 0.97);
}

function setQuery(fields) {
  const query = String(new URLSearchParams(fields));
  history.replaceState(history.state, "", location.pathname + (query && `?${query}`) + location.hash);
  readAddress();
}

const showSlide = (slide, answered) => setQuery({ view: "projector", slide, ...(answered && { answer: 1 }) });

function go(slide, answered = false) {
  const { before, after } = element("demos").dataset;
  if (slide < 1) return before && visit(`${before}?view=projector&slide=last&answer=1`);
  if (slide > demos().length) return after && visit(`${after}?view=projector&slide=1`);
  follow(demos()[slide - 1].dataset.link);
  showSlide(slide, answered);
  if (answered) press();
}

// Some answers take the press of a control. A class that has `chosen` one already keeps it.
function press(chosen = () => false) {
  const selector = demos()[shown.slide - 1].dataset.press;
  const control = selector && shown.card.querySelector(selector);
  if (control && !chosen(control)) send(control.name, control.value);
}

// From a whole card, the demonstrations go on from its place in the chapter.
const passed = () => demos().filter((demo) => isBefore(cardOf(demo), shown.card)).length;

function forward() {
  if (shown.answered) return go((shown.slide || passed()) + 1);
  press(({ form, name }) => form.querySelector(`[name="${name}"]:checked`));
  showSlide(shown.slide, true);
}

function back() {
  if (!shown.slide) go(passed(), true);
  else if (shown.answered) go(shown.slide);
  else go(shown.slide - 1, true);
}

// Whatever the reader has set stays on the screen. An untouched page starts at its next question.
export function enter() {
  element("qr").close();
  const card = cardInView();
  const slide = demos().findIndex((demo) => cardOf(demo) === card) + 1;
  if (slide && !location.hash) go(slide);
  else setQuery({ view: "projector", figure: card.id });
}

function leave() {
  const { card } = shown;
  setQuery({});
  if (document.fullscreenElement) document.exitFullscreen();
  card.scrollIntoView({ behavior: "instant", block: "center" });
}

const fullscreen = () => (document.fullscreenElement ? document.exitFullscreen() : root.requestFullscreen?.());

// A key presses a button of the header, unless the focused control needs it. A clicker's always do.
function toolOf(event) {
  const { key, target } = event;
  const always = { PageDown: "forward", PageUp: "back", Escape: "leave" }[key];
  const arrow = { ArrowRight: "forward", ArrowDown: "forward", ArrowLeft: "back", ArrowUp: "back" }[key];
  if (key === "Escape" && (target.matches(".cm-editor *") || document.querySelector("dialog[open], :popover-open"))) return null;
  if (always || isTyping(event)) return always;
  if (arrow) return !target.matches("[type=range], [type=radio], [data-move], [role=toolbar] > *") && arrow;
  if (key === " ") return !target.matches("button, input, summary") && "forward";
  return { f: "fullscreen", q: "share", p: "leave" }[key.toLowerCase()];
}

addEventListener("keydown", (event) => {
  const tool = projecting() && isPlain(event) && event.key && toolOf(event);
  if (!tool) return;
  event.preventDefault();
  event.stopPropagation();
  if (event.repeat) return; // a held button would give every answer away
  if (tool !== "share") element("qr").close();
  document.activeElement.blur(); // frees the arrow keys
  document.querySelector(`[data-tool="${tool}"]`).click();
}, { capture: true });

addEventListener("click", (event) => {
  if (!projecting()) return;
  const link = event.target.closest("a[href]:not([href^='#'], [download])");
  if (link && !link.search) link.search = "view=projector";
  if (event.target.closest("#reset") && shown.slide) {
    event.stopPropagation();
    go(shown.slide);
  }
  const filled = element(event.target.closest("[data-shows]")?.dataset.shows); // a control may fill another card
  if (filled && filled !== shown.card) setQuery({ view: "projector", figure: filled.id });
  ({ forward, back, leave, fullscreen })[event.target.closest("[data-tool]")?.dataset.tool]?.();
}, { capture: true });

for (const type of ["input", "click"]) addEventListener(type, ({ target }) => target.closest("main") && root.removeAttribute("data-turned"), true);
addEventListener("resize", () => shown && fit());
addEventListener("popstate", () => isElsewhere(location.href) || readAddress());
document.addEventListener("pagechange", arrive);
arrive();
