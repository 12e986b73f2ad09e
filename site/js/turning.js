// Turns to another page of the book without reloading, so that Python keeps running.
import { configOf } from "./connect.js";

const TOP = new URL("../../", import.meta.url).href;
const scrolls = new Map(); // by path, for Back and Forward
let [shown, turns] = [location.pathname, 0];

export const isElsewhere = (address) => new URL(address).pathname !== shown;
export const stay = () => turns++; // calls off a turn that is under way
export const isInBook = (address) => address.startsWith(TOP) && new URL(address).pathname.endsWith("/");

// `leave` is awaited once the new page is at hand. Gives false if the turn did not happen here.
export async function turnTo(address, { push, leave }) {
  const turn = ++turns;
  scrolls.set(shown, scrollY);
  const page = await fetchPage(address).catch(() => null);
  if (turn === turns && page) await leave();
  if (turn !== turns) return false;
  if (!page) return push ? location.assign(address) : location.reload(), false;

  const translates = configOf(page).page === configOf(document).page;
  const place = translates && [...document.querySelectorAll("main > *")].findIndex((part) => part.getBoundingClientRect().bottom > 60);
  const partTop = () => document.querySelector("main").children[place]?.getBoundingClientRect().top ?? 0;
  const offset = translates && partTop();
  if (push) history.pushState({ own: translates }, "", translates ? address.split("#")[0] + location.hash : address);
  shown = location.pathname;
  for (const old of document.querySelectorAll("link[data-page]")) {
    if (old === page.style) old.media = "all";
    else old.remove();
  }
  for (const part of ["title", "#config", "meta[name=description]", "body"]) document.querySelector(part).replaceWith(page.querySelector(part));
  document.querySelector("noscript").remove(); // it was parsed as if there were no scripts
  document.documentElement.lang = page.documentElement.lang;

  const top = translates ? scrollY + partTop() - offset : push ? 0 : (scrolls.get(shown) ?? 0);
  scrollTo({ top, behavior: "instant" });
  Object.assign(document.querySelector("h1"), { tabIndex: -1 }).focus({ preventScroll: true, focusVisible: false });
  return true;
}

// Fails for a page of another build, which needs its own Python.
async function fetchPage(address) {
  const page = new DOMParser().parseFromString(await (await fetch(address)).text(), "text/html");
  const now = configOf(document);
  if (now.scripts || configOf(page).static !== now.static) throw new Error("another build");
  const own = page.querySelector("link[data-page]");
  if (own) {
    page.style = Object.assign(own.cloneNode(), { href: new URL(own.getAttribute("href"), address), media: "print" });
    await new Promise((onload, onerror) => document.head.append(Object.assign(page.style, { onload, onerror })));
  }
  return page;
}

const icon = document.querySelector("link[rel=icon]");
icon.setAttribute("href", icon.href); // it must not move with the address
