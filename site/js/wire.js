// Wires the pre-rendered page to its Panel app: input goes to Python, and figures come back.
import { configOf, connect } from "./connect.js";
import { morph, watchInput } from "./dom.js";
import { drafts } from "./drafts.js";
import { watchEditors } from "./editor.js";
import { markAgain, markOutdated } from "./outdated.js";
import { previews } from "./previews.js";
import { sandbox } from "./sandbox.js";
import { isElsewhere, isInBook, stay, turnTo } from "./turning.js";
import { showLiveViews } from "./views.js";

const root = document.documentElement;
const element = (id) => document.getElementById(id);
const TYPING_PAUSE = 250;

const keepRunning = sandbox(send);
let config, kept, preview; // of the page on show
let queue; // input that Python has not been sent, in order
const latest = {}; // the last input to each control
let python, onConnected; // the connection, once it is made
const unsent = {}; // by page: input that was left before Python arrived
let sent, status;
let previewed = 0; // how much of the queue was answered without Python
let [posted, answered] = [[], []]; // the input in the message that is in flight, and in the one before
let [uploads, uploading, typing, onCaughtUp] = [Promise.resolve(), [], null, null];

export function send(name, value, { replaces = false, waits = false } = {}) {
  if (replaces && queue.at(-1)?.[0] === name) queue.pop();
  queue.push([name, value]);
  latest[name] = value;
  clearTimeout(typing);
  typing = waits ? setTimeout(() => ((typing = null), flush()), TYPING_PAUSE) : null;
  flush();
}

// The bytes of files go beside the messages, to where Python can open them. Their event follows.
function sendBytes(name, files, { limit, total }) {
  const { page } = config;
  const listed = files.map(({ name, size }) => ({ name, size, id: crypto.getRandomValues(new Uint32Array(4)).join("") }));
  const fits = files.every(({ size }) => size <= limit) && files.reduce((sum, { size }) => sum + size, 0) <= total;
  uploading.push([name]);
  flush();
  uploads = uploads.then(async () => {
    const { upload } = python ?? (await new Promise((done) => (onConnected = done)));
    for (const [n, file] of files.entries()) if (fits && page === config.page) await upload(listed[n].id, file);
  }).catch(() => {}).then(() => {
    uploading.shift(); // if the bytes did not arrive, Python says so
    page === config.page ? send(name, JSON.stringify(listed)) : flush();
  });
}

// One message is in flight at a time; what comes meanwhile waits in the queue.
function flush() {
  if (!python) return showPreview();
  if (queue.length && !typing && status.serial === sent) {
    python.channel.request = { serial: ++sent, events: queue };
    [posted, queue, previewed] = [queue.slice(previewed), [], 0];
  }
  markOutdated(status, answered, [...posted, ...(typing ? queue.slice(0, -1) : queue), ...uploading]);
  const caughtUp = !queue.length && !uploading.length && status.serial === sent;
  if (caughtUp) onCaughtUp?.();
  if (status.serial) root.dataset.lab = caughtUp && !status.sandbox_job && !Object.keys(status.progress).length ? "live" : "busy";
}

function showPreview() {
  const shown = preview?.(queue);
  previewed = shown?.answered ?? 0;
  const unanswered = queue.slice(previewed).filter(([name, value]) => name !== "link" || value.length > 1);
  if (shown && (shown.link || preview.used)) {
    preview.used = true;
    for (const [name, markup] of shown.figures) paint(name, markup, unanswered);
    if (!unanswered.length) keepLink(shown.link);
  }
  root.classList.toggle("linked", unanswered.some(([name]) => name === "link"));
  root.classList.toggle("unanswered", unanswered.length > 0);
  markOutdated({ link: shown?.link }, [], [...unanswered, ...uploading]);
}

function paint(name, markup, waiting) {
  morph(document.querySelector(`[data-figure="${name}"]`), markup, (control) => waiting.some(([target]) => target === control.name));
}

function onReply({ figures, ...news }) {
  for (const [name, markup] of Object.entries(figures)) paint(name, markup, queue);
  onStatus(news);
}

function onStatus(news) {
  if (news.serial > status.serial) [answered, posted] = [posted, []];
  status = news;
  kept.save();
  keepRunning(status.sandbox_job);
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
  if (!queue.length && status.serial === sent) keepLink(status.link);
  root.classList.remove("linked", "unanswered");
  flush();
}

function keepLink(link) {
  const own = location.hash.slice(1) !== link; // the page wrote it, and no one sent it
  if (link === undefined || isElsewhere(location.href) || (!own && history.state?.seen)) return;
  try {
    history.replaceState({ own: own || history.state?.own, seen: true }, "", link ? `#${link}` : location.pathname + location.search);
  } catch {
    setTimeout(() => keepLink(status.link), 1000); // Safari limits how often the address may change
  }
}

function open(resumes) {
  [config, preview] = [configOf(document), null];
  kept = drafts(config.page, send);
  const isRevisit = history.state?.own || (resumes && history.state?.seen);
  const revisited = isRevisit && kept.events().length ? [["revisited", ""]] : [];
  queue = (resumes && unsent[config.page]) || [...kept.events(), ...revisited, ["link", location.hash]];
  delete unsent[config.page];
  const [opened, isFirst] = [config, !python];
  start({ drawn: true });
  if (!isFirst || !config.previews) return;
  previews(config.previews).then((answers) => {
    if (opened === config && !python && !sent) (preview = answers), flush();
  }, () => {}); // Python answers soon enough
}

async function start({ drawn }) {
  disconnect();
  root.dataset.lab = "loading";
  flush();
  const onProgress = (fraction) => (element("loaded").value = fraction);
  const connection = await connect(config, { drawn, onProgress, onFailure }).catch(onFailure);
  if (connection) {
    const channel = connection.document.get_model_by_name("channel");
    channel.properties.reply.change.connect(() => onReply(channel.reply));
    await showLiveViews(connection.document);
    [python, preview] = [{ ...connection, channel }, null];
    onConnected?.(python);
  }
  flush();
}

function disconnect() {
  keepRunning(null);
  [python, sent, status, posted, answered] = [null, 0, { serial: 0, progress: {} }, [], []];
}

function onFailure(error) {
  if (status.serial) {
    // The next Python starts from nothing: give it the link, and any input too long for one.
    const unlinked = status.unlinked.filter((name) => name in latest).map((name) => [name, latest[name]]);
    queue.unshift(...kept.events(), ["link", location.hash], ...unlinked);
  }
  disconnect();
  onCaughtUp?.();
  const detail = String(error.message ?? error).trim().split("\n").at(-1);
  element("reason").textContent = (element("reason").dataset[error.cause] ?? "{detail}").replace("{detail}", () => detail);
  root.dataset.lab = "failed";
}

export function follow(hash) {
  history.pushState(null, "", hash || location.pathname + location.search);
  send("link", hash);
}

export async function visit(address, push = true) {
  const leave = () => python && new Promise((done) => ((onCaughtUp = done), flush()));
  if (!(await turnTo(new URL(address, location).href, { push, leave }))) return;
  if (queue.length) unsent[config.page] = queue;
  open(!push || configOf(document).page === config.page);
  document.dispatchEvent(new Event("pagechange"));
}

open();
document.addEventListener("pagechange", watchEditors(document));
watchInput(send, follow, sendBytes);
addEventListener("input", () => kept.save());
addEventListener("popstate", () => {
  if (isElsewhere(location.href)) return visit(location.href, false);
  stay();
  if (history.state?.seen && kept.hasBoxes) send("revisited", "");
  send("link", location.hash);
});
addEventListener("click", (event) => {
  const link = event.target.closest("a[href]:not([href^='#'], [target], [download])");
  if (link && isInBook(link.href) && !(event.ctrlKey || event.metaKey || event.shiftKey || event.altKey)) {
    event.preventDefault();
    visit(link.href);
  }
  const actions = { reset: () => follow(""), dismiss: () => ((element("notice").hidden = true), markAgain()), retry: () => start({ drawn: false }) };
  if (event.target.matches("button")) actions[event.target.id]?.();
});
// The other language's link also has the state when it is copied, or opened in a new tab.
for (const type of ["pointerdown", "focusin"]) {
  addEventListener(type, ({ target }) => target.matches?.("a[hreflang]") && Object.assign(target, { search: location.search, hash: location.hash }));
}
