// Saves a card as a PNG. The browser draws it, from a copy of the page and its own style sheets.
import { configOf } from "./connect.js";
import { pictureOf } from "./plots.js";
import { showViews } from "./views.js";

const SCALE = 2;
const NOT_XML = /[^\t\n\r\u{20}-\u{d7ff}\u{e000}-\u{fffd}\u{10000}-\u{10ffff}]/gu; // a reader may have pasted these
// Nothing scrolls there, and Firefox draws no slider of its own.
const IN_A_PICTURE = `
  * { scrollbar-width: none; }
  @supports selector(::-moz-range-track) { [type="range"] { background: none; } }
  ::-moz-range-track, ::-moz-range-progress { height: 6px; border-radius: 3px; background: var(--rule); }
  ::-moz-range-progress, ::-moz-range-thumb { border: 0; background: var(--a); }`;

export async function saveImage(card) {
  await showViews(card);
  const sheets = [...document.styleSheets].map(async ({ href, ownerNode }) => {
    if (!href) return ownerNode.textContent;
    const response = await fetch(href, { cache: "force-cache" });
    if (!response.ok) throw new Error(`${href}: HTTP ${response.status}`);
    return response.text();
  });
  const styles = (await Promise.all(sheets)).join("\n");
  const { width, height } = card.getBoundingClientRect();
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(drawing(card, styles, width, height))}`;
  await image.decode();

  const canvas = Object.assign(document.createElement("canvas"), { width: SCALE * Math.ceil(width), height: SCALE * Math.ceil(height) });
  const context = canvas.getContext("2d");
  context.scale(SCALE, SCALE);
  context.drawImage(image, 0, 0);
  const download = `floatlab-${configOf(document).page}-${card.id.replace(/_settings?$/, "")}.png`;
  Object.assign(document.createElement("a"), { href: canvas.toDataURL(), download }).click();
}

// The whole page is copied, because a rule for this card may look at another. Only the card shows.
function drawing(card, styles, width, height) {
  const root = document.documentElement;
  const copy = root.cloneNode(true);
  const twins = [...copy.querySelectorAll("*")];
  root.querySelectorAll("*").forEach((node, index) => {
    copyState(node, twins[index]);
    if (card.contains(node) && node.matches("[data-bokeh]")) twins[index].replaceChildren(pictureOf(node));
    if (node === card) twins[index].style.cssText = `position: fixed; inset: 0 auto auto 0; width: ${width}px; margin: 0`;
    else if (!card.contains(node) && !node.contains(card)) twins[index].setAttribute("hidden", "");
  });
  copy.querySelector("head").replaceChildren(Object.assign(document.createElement("style"), { textContent: styles + IN_A_PICTURE }));
  copy.querySelectorAll(".card-tools, .zoom, template, noscript").forEach((node) => node.remove());

  // The picture is as wide as the window, so that the same rules apply, and it stands in for :root.
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  for (const { name, value } of root.attributes) svg.setAttribute(name, value);
  const { colorScheme, fontSize } = getComputedStyle(root);
  svg.dataset.theme = colorScheme;
  for (const each of [svg, copy]) Object.assign(each.style, { fontSize, colorScheme });
  svg.innerHTML = '<foreignObject width="100%" height="100%"></foreignObject>';
  svg.setAttribute("width", innerWidth);
  svg.setAttribute("height", Math.ceil(height));
  svg.firstChild.append(copy);
  return new XMLSerializer().serializeToString(svg).replace(NOT_XML, "\ufffd");
}

// Markup holds only how a control began.
function copyState(node, twin) {
  if (node.matches("input")) {
    twin.setAttribute("value", node.value);
    twin.toggleAttribute("checked", node.checked);
  }
  if (node.matches("option")) twin.toggleAttribute("selected", node.selected);
  if (node.matches("textarea")) twin.textContent = node.value;
  if (node.closest("figure") && (node.scrollLeft || node.scrollTop)) {
    for (const child of twin.children) child.style.translate = `${-node.scrollLeft}px ${-node.scrollTop}px`;
  }
}
