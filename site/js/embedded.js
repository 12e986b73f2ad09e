// In someone else's page: shows one card, and tells the site's embed.js how tall it is.
import { follow } from "./wire.js";

const figure = (name) => document.querySelector(`[data-figure="${CSS.escape(name)}"]`);
const card = figure(document.documentElement.dataset.embed)?.closest("figure");
const fullPage = document.getElementById("full-page");

card?.classList.add("embedded");
document.getElementById("no-such-figure").hidden = Boolean(card);
for (const [cards, names] of Object.entries(JSON.parse(fullPage.parentElement.dataset.borrowed))) {
  if (cards.split(" ").includes(card?.id)) for (const name of names.split(" ")) figure(name).classList.add("borrowed");
}

// A frame shares its history with the page around it, whose Back button must stay its own.
history.pushState = history.replaceState;
const embeddedState = location.hash;
document.getElementById("reset-embed").onclick = () => follow(embeddedState);

// A link to another page opens in a tab of its own. A control that fills another card shows it.
const linkToState = () => (fullPage.href = `./${location.hash}`);
for (const type of ["pointerdown", "focus", "click"]) fullPage.addEventListener(type, linkToState);
document.addEventListener("click", ({ target }) => {
  target.closest("a[href]:not([href^='#'], [download])")?.setAttribute("target", "_blank");
  document.getElementById(target.closest("[data-shows]")?.dataset.shows)?.classList.add("embedded");
});

// A height is no secret, so any page may hear it.
const tellHeight = () => parent.postMessage({ floatlabHeight: Math.ceil(document.body.getBoundingClientRect().height) }, "*");
new ResizeObserver(tellHeight).observe(document.body);
addEventListener("message", ({ source, data }) => source === parent && data === "floatlabHeight" && tellHeight());
