// Wires the pre-rendered page to its Panel app: input goes to Python, and panes come back.
import { connect } from "./connect.js";
import { morph, watchInput } from "./dom.js";
import { drafts } from "./drafts.js";
import { sandbox } from "./sandbox.js";

const root = document.documentElement;
const config = JSON.parse(document.getElementById("config").textContent);
const element = (id) => document.getElementById(id);
const TYPING_PAUSE = 250;

const [kept, keepRunning] = [drafts(config.page, send), sandbox(config, send)];
const reloaded = history.state?.own && kept.events().length ? [["reloaded", ""]] : [];
let queue = [...kept.events(), ...reloaded, ["link", location.hash]]; // input that Python has not been sent, in order
let inbox = null; // the app's TextInput, once it is running
let python = null; // resolves to the connection
let [uploads, uploading] = [Promise.resolve(), 0];
let sent = 0;
let status = { serial: 0, progress: {} };
let typing = null;
const latest = {}; // the last input to each control

export function send(name, value, { replaces = false, waits = false } = {}) {
  if (replaces && queue.at(-1)?.[0] === name) queue.pop();
  queue.push([name, value]);
  latest[name] = value;
  clearTimeout(typing);
  typing = waits ? setTimeout(() => ((typing = null), flush()), TYPING_PAUSE) : null;
  flush();
}

// A file's bytes go beside the messages, to where Python can open them. Its event follows.
function sendBytes(name, file, limit) {
  const id = [...crypto.getRandomValues(new Uint32Array(4))].join("");
  uploading++;
  flush();
  uploads = uploads.then(async () => {
    if (file.size <= limit) await (await python).upload(id, file);
  }).catch(() => {}).then(() => {
    uploading--; // if the bytes did not arrive, Python says so
    send(name, JSON.stringify({ name: file.name, size: file.size, id }));
  });
}

// One message is in flight at a time; what comes meanwhile waits in the queue.
function flush() {
  if (!inbox) return;
  if (queue.length && !typing && status.serial === sent) {
    inbox.value = JSON.stringify({ serial: ++sent, events: queue });
    queue = [];
  }
  const idle = !queue.length && !uploading && status.serial === sent && !status.errand && !Object.keys(status.progress).length;
  if (status.serial) root.dataset.lab = idle ? "live" : "busy";
}

function onStatus(text) {
  status = JSON.parse(text);
  keepRunning(status.errand);
  for (const slot of document.querySelectorAll("[data-figure]")) {
    const done = status.progress[slot.dataset.figure];
    slot.ariaBusy = done === undefined ? null : "true";
    slot.style.setProperty("--done", done ?? 0);
  }
  const notices = status.notices.join(" ");
  if (element("notices").textContent !== notices) {
    element("notices").textContent = notices;
    element("notice").hidden = !notices;
  }
  if (!queue.length && status.serial === sent) keepLink();
  root.classList.remove("linked");
  flush();
}

function keepLink() {
  if (location.hash.slice(1) === status.link) return;
  try {
    history.replaceState({ own: true }, "", status.link ? `#${status.link}` : location.pathname + location.search);
  } catch {
    setTimeout(keepLink, 1000); // Safari limits how often the address may change
  }
}

function onFigure(name, markup) {
  const unsent = (control) => queue.some(([target]) => target === control.name);
  morph(document.querySelector(`[data-figure="${name}"]`), markup, unsent);
  kept.save();
}

async function start() {
  root.dataset.lab = "loading";
  root.classList.toggle("linked", location.hash.length > 1);
  python = connect(config, (fraction) => (element("loaded").value = fraction), fail);
  for (const model of (await python).app.all_models) {
    const [role, name] = model.tags ?? [];
    // Panel sends a pane's markup escaped.
    const text = () => new DOMParser().parseFromString(model.text, "text/html").body.textContent;
    if (role === "figure") model.properties.text.change.connect(() => onFigure(name, text()));
    if (role === "status") model.properties.text.change.connect(() => onStatus(text()));
    if (role === "inbox") inbox = model;
  }
  flush();
}

function fail(error) {
  if (status.serial) {
    // The next Python starts from nothing: give it the link, and any input too long for one.
    queue.unshift(...kept.events(), ["link", location.hash], ...status.unlinked.map((name) => [name, latest[name]]));
  }
  keepRunning(null);
  [inbox, sent, status] = [null, 0, { serial: 0, progress: {} }];
  element("reason").textContent = String(error.message ?? error).trim().split("\n").at(-1);
  root.dataset.lab = "failed";
}

export const visit = (address) => location.assign(address);

export function follow(hash) {
  history.pushState(null, "", hash || location.pathname + location.search);
  send("link", hash);
}

watchInput(send, follow, sendBytes);
addEventListener("hashchange", () => send("link", location.hash));
element("reset").onclick = () => follow("");
element("dismiss").onclick = () => (element("notice").hidden = true);
element("retry").onclick = () => start().catch(fail);
start().catch(fail);
