// Fits Bokeh's figures into a page: its palette and type, its scrolling, and its actions.
// A slot is an element with data-bokeh (apps/kit/plots.py). A saved report inlines this file.

const VARIABLES = { good: "truth", bad: "loss", faint: "edge" }; // the other tints have their own name
const UNSYNCED = { sync: false }; // Python has no need to know
const DRAG = 5; // pixels, beyond which a click was a pan
const ZOOM_PAUSE = 150; // ms

const views = new WeakMap(); // by slot
const styles = new WeakMap(); // by figure: what it was last given, and its borders before that
const wired = new WeakSet();
const isOurs = (figure) => Boolean(figure.toolbar && paletteOf(figure));
const paletteOf = (figure) => [...figure.references()].find(({ name }) => name === "palette");
const nextFrames = () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
const slotsIn = (scope) => [...scope.querySelectorAll("[data-bokeh]")];

// Draws the figure whose JSON the slot holds. The result removes it.
export async function showSnapshot(slot) {
  const { snapshot } = slot.dataset;
  const figures = Bokeh.require("document").Document.from_json(JSON.parse(snapshot));
  styleFigure(figures.roots()[0], slot);
  const [view] = (await Bokeh.embed.add_document_standalone(figures, document.createElement("div"))).roots;
  if (slot.dataset.snapshot === snapshot) await mount(slot, view);
  return () => dispose(figures);
}

export function dispose(figures) {
  figures.views_manager?.clear();
  const place = Bokeh.documents.indexOf(figures);
  if (place >= 0) Bokeh.documents.splice(place, 1);
}

// What the slot held stays until the view has painted.
export async function mount(slot, view) {
  if (views.get(slot) === view && slot.contains(view.el)) return;
  views.set(slot, view);
  if (!slot.contains(view.el)) slot.append(view.el);
  if (isOurs(view.model) && !wired.has(view)) wire(view);
  // New data may come with the slot. Bokeh takes it up in several steps, and a paint between them throws.
  await new Promise(requestAnimationFrame);
  restyle(slot);
  await nextFrames();
  for (const child of slot.querySelectorAll(":scope > *")) if (!child.contains(views.get(slot).el)) child.remove();
}

// Call this when the theme, the zoom of the page or what it covers has changed.
export const restyleAll = (scope) => slotsIn(scope).forEach(restyle);

async function restyle(slot) {
  const view = views.get(slot);
  if (!view?.model.toolbar) return;
  styleFigure(view.model, slot);
  view.invalidate_layout();
  view.request_repaint(); // a paint outside the page had none of its variables
  if (!isCovered(slot)) return delete view.el.dataset.covered;
  await nextFrames(); // the page hides the whole figure until then
  view.el.toggleAttribute("data-covered", isCovered(slot));
}

const variable = (element, name) => getComputedStyle(element).getPropertyValue(`--${name}`).trim();
const isCovered = (slot) => !["", "none"].includes(variable(slot, "covered"));

export function styleFigure(figure, slot) {
  if (!isOurs(figure) || !slot.isConnected) return; // the reader may have turned the page meanwhile
  const palette = paletteOf(figure);
  const colours = Object.fromEntries(Object.keys(palette.args.colours).map((tint) => [tint, variable(slot, VARIABLES[tint] ?? tint)]));
  const factor = Number(variable(slot, "plot-scale") || 1);
  const { fontFamily, fontSize } = getComputedStyle(slot);
  const [size, covered] = [`${parseFloat(fontSize) * factor}px`, variable(slot, "covered").split(" ")];
  const style = JSON.stringify([colours, factor, fontFamily, size, covered]);
  const { given, borders = bordersOf(figure) } = styles.get(figure) ?? {};
  if (style === given) return;
  styles.set(figure, { given: style, borders });

  figure.setv(Object.fromEntries(borders.map(([name, pixels]) => [name, Math.round(pixels * factor)])), UNSYNCED);
  palette.setv({ args: { colours } }, UNSYNCED);
  for (const model of figure.references()) {
    if (model.name === "scale") model.setv({ args: { factor } }, UNSYNCED);
    if (model.type === "Text") model.setv({ text_font: { value: fontFamily }, text_font_size: { value: size } }, UNSYNCED);
    if (model.major_label_policy) model.setv({ major_label_text_font: fontFamily, major_label_text_font_size: size }, UNSYNCED);
  }
  for (const layer of figure.renderers) layer.setv({ visible: !covered.includes("all") && !covered.includes(layer.name) }, UNSYNCED);
}

const bordersOf = (figure) => ["top", "right", "bottom", "left"].map((side) => [`min_border_${side}`, figure[`min_border_${side}`]]).filter(([, pixels]) => pixels);

function wire(view) {
  wired.add(view);
  const { el, model: figure, canvas: { events_el: surface } } = view;
  const slot = () => el.closest("[data-bokeh]");
  const act = (action, value) => action && el.dispatchEvent(new CustomEvent("action", { bubbles: true, detail: [action, String(value)] }));

  // The page keeps the plain wheel and a finger's upward stroke. The slot speaks for the picture.
  el.addEventListener("wheel", (event) => event.ctrlKey || event.stopPropagation(), { capture: true, passive: true });
  surface.style.touchAction = "pan-y";
  surface.removeAttribute("tabindex");

  let pressed;
  el.addEventListener("pointerdown", (event) => (pressed = event));
  el.addEventListener("pointermove", (event) => {
    highlight(figure, nearest(view, event, "series", "Text"));
    if (slot().dataset.onPoint) surface.style.cursor = nearest(view, event, "key") === undefined ? "" : "pointer";
  });
  el.addEventListener("pointerleave", ({ pointerType }) => pointerType === "touch" || highlight(figure));
  el.addEventListener("click", (event) => {
    if (Math.hypot(event.x - pressed?.x, event.y - pressed?.y) > DRAG) return;
    if (pressed?.pointerType === "touch") hoverAt(surface, event);
    const [{ sx, sy }, { x_scale, y_scale, bbox }] = [placeOf(view, event), view.frame];
    const key = nearest(view, event, "key");
    if (key !== undefined && slot().dataset.onPoint) act(slot().dataset.onPoint, key);
    else if (bbox.contains(sx, sy)) act(slot().dataset.onClick, [x_scale.invert(sx), y_scale.invert(sy)]);
  });

  let clock;
  const ranges = [figure.x_range, figure.y_range];
  const onRange = () => {
    const isZoomed = ranges.some(({ start, end, reset_start, reset_end }) => Math.abs((end - start) / (reset_end - reset_start)) < 0.999);
    const wasZoomed = el.hasAttribute("data-zoomed");
    el.toggleAttribute("data-zoomed", isZoomed);
    // Labels may reach into the border, until a zoom would slide them over the axes.
    for (const layer of figure.renderers) if (layer.glyph.type === "Text" && !layer.tags.includes("pinned")) layer.setv({ level: isZoomed ? "glyph" : "overlay" }, UNSYNCED);
    if (!isZoomed && !wasZoomed) return;
    clearTimeout(clock);
    clock = setTimeout(() => act(slot()?.dataset.onZoom, ranges.flatMap(({ start, end }) => [start, end])), ZOOM_PAUSE);
  };
  onRange(); // a link may open the plot zoomed in
  for (const range of ranges) {
    range.change.connect(() => queueMicrotask(onRange));
    // New limits end a zoom.
    for (const name of ["reset_start", "reset_end"]) range.properties[name].change.connect(() => queueMicrotask(() => ranges.forEach((each) => each.reset())));
  }
}

function placeOf({ el }, { x, y }) {
  const { left, top } = el.getBoundingClientRect();
  return { type: "point", sx: x - left, sy: y - top };
}

// The value in `column` of the nearest mark under the pointer.
function nearest(view, event, column, glyphType) {
  const place = placeOf(view, event);
  const hits = view.model.renderers.flatMap((layer) => {
    const values = layer.data_source.data[column];
    if (!values || !layer.visible || (glyphType && layer.glyph.type !== glyphType)) return [];
    const drawn = view.views.find_one(layer);
    const distance = (n) => Math.hypot(drawn.glyph.sx?.[n] - place.sx, drawn.glyph.sy?.[n] - place.sy) || 0;
    return [...(drawn.hit_test(place)?.indices ?? [])].map((n) => ({ value: values[n], distance: distance(n) }));
  });
  return hits.sort((one, other) => one.distance - other.distance)[0]?.value;
}

// A finger cannot hover, so a tap stands in for that until the next touch.
function hoverAt(surface, { clientX, clientY }) {
  const tell = (type) => surface.dispatchEvent(new PointerEvent(type, { clientX, clientY, view: window, isPrimary: true, bubbles: true, composed: true }));
  tell("pointermove");
  addEventListener("pointerdown", () => tell("pointerout"), { capture: true, once: true });
}

// Dims the marks of every other series. With no series, or one that the figure lacks, it dims none.
function highlight(figure, series) {
  const layers = figure.renderers.filter(({ data_source }) => data_source.data.series);
  const rowsOf = ({ data_source }) => (series ? [...data_source.data.series].flatMap((each, n) => (each === series ? [n] : [])) : []);
  const isLit = layers.some((layer) => rowsOf(layer).length);
  for (const layer of layers) {
    const indices = rowsOf(layer);
    layer.data_source.selected.setv({ indices }, UNSYNCED);
    layer.setv({ muted: isLit && !indices.length }, UNSYNCED);
  }
}

// The zoom buttons, and the names of series in the words around a plot.
export function watchPlots(scope) {
  scope.addEventListener("click", ({ target }) => {
    const { zoom } = target.dataset;
    const figure = zoom && views.get(target.closest(".plot").querySelector("[data-bokeh]"))?.model;
    if (!figure) return;
    if (zoom === "reset") figure.reset.emit();
    else for (const tool of figure.toolbar.tools) if (tool.type === (zoom === "in" ? "ZoomInTool" : "ZoomOutTool")) tool.do.emit();
  });
  for (const type of ["pointerover", "pointerout"]) {
    scope.addEventListener(type, ({ target, pointerType }) => {
      const name = target.closest("[data-series]");
      if (!name || (type === "pointerout" && pointerType === "touch")) return;
      const figures = slotsIn(name.closest("figure, body")).map((slot) => views.get(slot)?.model).filter((figure) => figure?.toolbar);
      const light = (series) => figures.forEach((figure) => highlight(figure, series));
      light(type === "pointerover" && name.dataset.series);
      if (pointerType === "touch") name.addEventListener("pointerup", () => addEventListener("pointerdown", () => light(), { capture: true, once: true }), { once: true });
    });
  }
}

// For a copy of the page, which has no canvas.
export function pictureOf(slot) {
  const image = new Image();
  if (views.get(slot)?.model.toolbar) image.src = views.get(slot).export("png").canvas.toDataURL();
  image.style.cssText = "zoom: 1; width: 100%; height: 100%";
  return image;
}
