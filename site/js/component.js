// Wires a chapter inside a notebook or a Panel app (apps/kit/component.py), as wire.js does a page.
// A shadow root keeps its styles and events apart from the host's, and it leaves the address alone.
import { announceResults } from "./announce.js";
import { Client, newId } from "./client.js";
import { rootOf, showNotice, watchInput } from "./dom.js";
import { followTheme } from "./host.js";
import { mount, restyleAll, watchPlots } from "./plots.js";

const PIECE = 2 ** 20; // bytes: Jupyter closes its socket at a message of 10 MiB, and Panel at 20
const PATIENCE = 5000; // ms, before the reader is told that Python is silent

export function render({ model, el }) {
  const scope = el.appendChild(document.createElement("div")).attachShadow({ mode: "open" });
  const root = document.importNode(new DOMParser().parseFromString(model.markup, "text/html").documentElement, true);
  scope.append(root, Object.assign(document.createElement("style"), { textContent: model.css }));

  let refusedJob;
  const client = new Client(scope, {
    onUnconnected() {},
    onStatus({ sandbox_job: job }) {
      root.classList.remove("unanswered");
      if (!job || job.id === refusedJob) return;
      refusedJob = job.id;
      client.send(`report:${job.id}`, JSON.stringify({ stopped: "app" }));
    },
  });
  const follow = (link) => client.send("link", link);

  watchLinks(scope);
  watchInput(scope, client.send, follow, client.sendBytes);
  watchPlots(scope);
  announceResults(scope);
  showViews(scope, model);
  scope.getElementById("reset").addEventListener("click", () => follow(""));
  scope.addEventListener("keydown", (event) => event.target.matches("input, select, textarea, button, summary") && event.stopPropagation()); // from Jupyter's shortcuts
  model.on("remove", followTheme(el, root, () => restyleAll(scope)));

  client.connect(connect(model, client));
  client.send("set", ""); // Python answers even this
  setTimeout(() => root.classList.toggle("unanswered", !client.status.serial), PATIENCE);
}

// Several views may show one output. Python answers the one that spoke last.
function connect(model, client) {
  const display = newId();
  let onStored;
  let sending = Promise.resolve();

  model.on("msg:custom", (message) => {
    if (message.display !== display) {
      if (!client.status.serial) return;
      client.disconnect();
      rootOf(client.scope).dataset.lab = "failed";
    } else if (message.stored) onStored();
    else client.receive(message.reply);
  });

  async function sendPieces(file, blob) {
    let start = 0;
    do {
      const piece = await base64Of(blob.slice(start, (start += PIECE)));
      await new Promise((done) => ((onStored = done), model.send_msg({ display, file, piece })));
    } while (start < blob.size);
  }
  const upload = (file, blob) => (sending = sending.catch(() => {}).then(() => sendPieces(file, blob)));

  function request(request) {
    const [file, blob] = [newId(), new Blob([JSON.stringify(request)])];
    if (blob.size <= PIECE) model.send_msg({ display, request });
    else upload(file, blob).then(() => model.send_msg({ display, file }));
  }
  return { request, upload };
}

function base64Of(blob) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(blob);
  });
}

// Panel renders the views in a column, out of sight. Each moves to the slot of its name.
function showViews(scope, model) {
  // A notebook echoes each change to Python, where a late echo of this list would drop a newer plot.
  model.views.syncable = false;
  const column = model.get_child("views");
  scope.appendChild(Object.assign(document.createElement("div"), { hidden: true })).append(column);
  const update = () => {
    for (const child of model.views.children) {
      const [view, slot] = [Bokeh.index.find_one(child), scope.querySelector(`[data-bokeh="${child.name}"]`)];
      if (slot && view?.el.parentNode) mount(slot, view);
    }
  };
  new MutationObserver((changes) => changes.some(({ addedNodes }) => addedNodes.length) && update()).observe(column.shadowRoot, { childList: true });
  scope.addEventListener("redraw", update);
}

// A link must not take the host page away.
function watchLinks(scope) {
  scope.addEventListener("click", (event) => {
    const link = event.target.closest("a[href]:not([href^='#'], [download])");
    const [, chapter, fields] = link?.getAttribute("href").match(/^(?:\.\.\/)?(\w+)\/#?(.*)$/) ?? [];
    if (!chapter) return link && Object.assign(link, { target: "_blank", rel: "noopener" });
    event.preventDefault();
    const code = `floatlab.app("${chapter}"${fields && `, link=${JSON.stringify(fields)}`})`;
    showNotice(scope, scope.getElementById("elsewhere").dataset.text.replace("{code}", () => code));
  });
}
