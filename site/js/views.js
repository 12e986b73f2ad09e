// Fills the page's slots (apps/kit/views.py): from the build's JSON at first, then from Python's document.
import { loadScript } from "./download.js";
import { dispose, mount, restyleAll, showSnapshot, styleFigure, watchPlots } from "./plots.js";

const NEAR = "600px";
const slotsIn = (scope) => [...scope.querySelectorAll("[data-bokeh]")];
const snapshots = new Map(); // by slot: the JSON on show, and a promise of the way to remove it
let live = null; // Python's document

const observer = new IntersectionObserver((entries) => {
  // If BokehJS does not arrive, the connection to Python reports it.
  for (const { target, isIntersecting } of entries) if (isIntersecting) show(target).catch(() => {});
}, { rootMargin: NEAR });

async function show(slot) {
  const { snapshot, bokeh: name } = slot.dataset;
  const old = snapshots.get(slot);
  if (snapshot && snapshot === old?.json) return old.shown;
  if (snapshot) {
    const shown = loadScript("bokeh.js").then(() => slot.dataset.snapshot === snapshot && showSnapshot(slot));
    snapshots.set(slot, { json: snapshot, shown });
    await shown.catch((error) => (snapshots.delete(slot), Promise.reject(error)));
  } else {
    const view = live?.views_manager?.roots.findLast(({ model }) => model.name === name);
    if (!view) return; // it is still being built
    snapshots.delete(slot);
    await mount(slot, view);
  }
  remove(old);
}

const remove = (snapshot) => snapshot?.shown.then((removeView) => removeView && removeView(), () => {});

// Also those that are far from the screen.
export const showViews = (scope) => Promise.all(slotsIn(scope).map(show));

function update() {
  for (const [slot, snapshot] of snapshots) {
    if (slot.isConnected) continue;
    remove(snapshot);
    snapshots.delete(slot);
  }
  observer.disconnect();
  for (const slot of slotsIn(document.body)) {
    if (slot.dataset.snapshot) observer.observe(slot);
    else show(slot);
  }
}

export async function showLiveViews(figures) {
  if (live) dispose(live);
  live = figures;
  figures.on_change(({ kind, model }) => {
    const slot = kind === "RootAdded" && document.querySelector(`[data-bokeh="${model.name}"]`);
    if (slot) styleFigure(model, slot); // before its first paint
  });
  const waiting = document.createElement("div"); // Bokeh puts each new root here
  new MutationObserver(update).observe(waiting, { childList: true });
  await Bokeh.embed.add_document_standalone(figures, waiting);
}

const restyle = () => restyleAll(document.body);
new MutationObserver(restyle).observe(document.documentElement, { attributeFilter: ["data-theme", "data-view", "data-staged", "style"] });
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", restyle);
document.addEventListener("redraw", update);
document.addEventListener("pagechange", update);
watchPlots(document);
update();
