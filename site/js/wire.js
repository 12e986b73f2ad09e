// Wires the pre-rendered page to its Panel app: input goes to Python, and figures come back.
import { Client } from "./client.js";
import { configOf, connect } from "./connect.js";
import { watchInput } from "./dom.js";
import { drafts } from "./drafts.js";
import { watchEditors } from "./editor.js";
import { previews } from "./previews.js";
import { sandbox } from "./sandbox.js";
import { isElsewhere, isInBook, stay, turnTo } from "./turning.js";
import { showLiveViews } from "./views.js";

const root = document.documentElement;
const element = (id) => document.getElementById(id);

const client = new Client(document, { onStatus, onUnconnected: showPreview });
export const { send } = client;

const keepRunning = sandbox(send);
let config, kept, preview; // of the page on show
const unsent = {}; // by page: input that was left before Python arrived

function showPreview() {
  const shown = preview?.(client.queue);
  client.previewed = shown?.answered ?? 0;
  const unanswered = client.queue.slice(client.previewed).filter(([name, value]) => name !== "link" || value.length > 1);
  if (shown && (shown.link || preview.used)) {
    preview.used = true;
    for (const [name, markup] of shown.figures) client.paint(name, markup, unanswered);
    if (!unanswered.length) keepLink(shown.link);
  }
  root.classList.toggle("linked", unanswered.some(([name]) => name === "link"));
  root.classList.toggle("unanswered", unanswered.length > 0);
  client.markOutdated({ link: shown?.link }, [], [...unanswered, ...client.uploading]);
}

function onStatus(status) {
  kept.save();
  keepRunning(status.sandbox_job);
  if (client.isAnswered) keepLink(status.link);
  root.classList.remove("linked", "unanswered");
}

function keepLink(link) {
  const own = location.hash.slice(1) !== link; // the page wrote it, and no one sent it
  if (link === undefined || isElsewhere(location.href) || (!own && history.state?.seen)) return;
  try {
    history.replaceState({ own: own || history.state?.own, seen: true }, "", link ? `#${link}` : location.pathname + location.search);
  } catch {
    setTimeout(() => keepLink(client.status.link), 1000); // Safari limits how often the address may change
  }
}

function open(resumes) {
  if (config?.page !== configOf(document).page) client.dropUploads();
  [config, preview] = [configOf(document), null];
  kept = drafts(config.page, send);
  const isRevisit = history.state?.own || (resumes && history.state?.seen);
  const revisited = isRevisit && kept.events().length ? [["revisited", ""]] : [];
  client.queue = (resumes && unsent[config.page]) || [...kept.events(), ...revisited, ["link", location.hash]];
  delete unsent[config.page];
  const [opened, isFirst] = [config, !client.python];
  start({ drawn: true });
  if (!isFirst || !config.previews) return;
  previews(config.previews).then((answers) => {
    if (opened !== config || client.python) return;
    preview = answers;
    client.flush();
  }, () => {}); // Python answers soon enough
}

async function start({ drawn }) {
  disconnect();
  root.dataset.lab = "loading";
  client.flush();
  const onProgress = (fraction) => (element("loaded").value = fraction);
  const connection = await connect(config, { drawn, onProgress, onFailure }).catch(onFailure);
  if (connection) {
    const channel = connection.document.get_model_by_name("channel");
    channel.properties.reply.change.connect(() => client.receive(channel.reply));
    await showLiveViews(connection.document);
    preview = null;
    client.connect({ request: (request) => (channel.request = request), upload: connection.upload });
  }
  client.flush();
}

function disconnect() {
  keepRunning(null);
  client.disconnect();
}

function onFailure(error) {
  const { status, latest, queue } = client;
  if (status.serial) {
    // The next Python starts from nothing: give it the link, and any input too long for one.
    const unlinked = status.unlinked.filter((name) => name in latest).map((name) => [name, latest[name]]);
    queue.unshift(...kept.events(), ["link", location.hash], ...unlinked);
  }
  disconnect();
  const detail = String(error.message ?? error).trim().split("\n").at(-1);
  element("reason").textContent = (element("reason").dataset[error.cause] ?? "{detail}").replace("{detail}", () => detail);
  root.dataset.lab = "failed";
}

export function follow(hash) {
  history.pushState(null, "", hash || location.pathname + location.search);
  send("link", hash);
}

export async function visit(address, push = true) {
  const leave = () => client.catchUp();
  if (!(await turnTo(new URL(address, location).href, { push, leave }))) return;
  if (client.queue.length) unsent[config.page] = client.queue;
  open(!push || configOf(document).page === config.page);
  document.dispatchEvent(new Event("pagechange"));
}

open();
document.addEventListener("pagechange", watchEditors(document));
watchInput(document, send, follow, client.sendBytes);
import("./announce.js").then(({ announceResults }) => announceResults(document)); // not before it is needed: the first load does not wait for it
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
  const actions = { reset: () => follow(""), retry: () => start({ drawn: false }) };
  if (event.target.matches("button")) actions[event.target.id]?.();
});
// The other language's link also has the state when it is copied, or opened in a new tab.
for (const type of ["pointerdown", "focusin"]) {
  addEventListener(type, ({ target }) => target.matches?.("a[hreflang]") && Object.assign(target, { search: location.search, hash: location.hash }));
}
