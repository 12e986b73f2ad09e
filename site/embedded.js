// In someone else's page: shows one card, and tells the site's embed.js how tall it is.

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

// A link that leaves the card opens in a tab of its own.
const linkToState = () => (fullPage.href = `./${location.hash}`);
for (const type of ["pointerdown", "focus", "click"]) fullPage.addEventListener(type, linkToState);
document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]:not([href^='#'], [download])");
  if (!link) return;
  link.target = "_blank";
  link.addEventListener("click", () => event.stopPropagation(), { once: true });
}, { capture: true });

// A height is no secret, so any page may hear it.
const tellHeight = () => parent.postMessage({ floatlabHeight: Math.ceil(document.body.getBoundingClientRect().height) }, "*");
new ResizeObserver(tellHeight).observe(document.body);
addEventListener("message", ({ source, data }) => source === parent && data === "floatlabHeight" && tellHeight());
