// The header's tools: the theme, the QR code, and the way into the projector view.
import { send } from "./wire.js";

const root = document.documentElement;
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
export const isLoopback = /^(127(\.\d+){3}|0\.0\.0\.0|\[::1?\]|\[::ffff:7f..:.+|(.+\.)?localhost\.?)$/.test(location.hostname);

const isDark = () => (root.dataset.theme ? root.dataset.theme === "dark" : systemIsDark.matches);
const showTheme = () => (document.querySelector('[data-tool="theme"]').ariaPressed = isDark());

// Switching back to the system's theme forgets the choice, so the page follows the system again.
function switchTheme() {
  if (isDark() !== systemIsDark.matches) delete root.dataset.theme;
  else root.dataset.theme = isDark() ? "light" : "dark";
  showTheme();
  try {
    localStorage.setItem("floatlab-theme", root.dataset.theme ?? "");
  } catch {
    // Storage may be forbidden. The choice then lasts for this visit.
  }
}

// The card on the projector, or else the first that reaches a third of the way down the window.
export function cardInView() {
  const cards = [...document.querySelectorAll("main > figure")];
  return cards.find((card) => card.getBoundingClientRect().bottom > innerHeight / 3) ?? cards.at(-1);
}

export function share() {
  const dialog = document.getElementById("qr");
  if (dialog.open) return dialog.close();
  dialog.showModal();
  if (dialog.classList.toggle("loopback", isLoopback)) return;
  const card = cardInView();
  const query = card === document.querySelector("main > figure") ? "" : `?figure=${card.id}`;
  send("share", location.origin + location.pathname + query);
  dialog.onclose = () => send("share", "");
}

export const isTyping = ({ target }) => target.matches("textarea, select, input[type=text], .cm-editor *");
export const isPlain = (key) => !(key.ctrlKey || key.metaKey || key.altKey || key.isComposing);
const project = async () => (await import("./projector.js")).enter();

function setUp() {
  showTheme();
  if (new URLSearchParams(location.search).get("view") === "projector") import("./projector.js");
}

addEventListener("click", ({ target }) => {
  ({ theme: switchTheme, share, project })[target.closest("[data-tool]")?.dataset.tool]?.();
});
addEventListener("keydown", (event) => {
  const elsewhere = root.dataset.view === "projector" || root.dataset.embed || isTyping(event);
  if (event.key?.toLowerCase() === "p" && isPlain(event) && !elsewhere) project();
});
systemIsDark.addEventListener("change", showTheme);
document.addEventListener("pagechange", setUp);
addEventListener("popstate", setUp);
setUp();
document.getElementById(new URLSearchParams(location.search).get("figure"))?.scrollIntoView({ behavior: "instant" });
