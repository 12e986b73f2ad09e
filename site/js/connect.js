// One Python, in a worker, serves every chapter. This module starts it as early as it can.
import { asset, loadScript } from "./download.js";

const SCRIPTS = ["bokeh.js", "bokeh-widgets.js", "bokeh-tables.js", "panel.js"];
const documentFrom = (json) => Bokeh.require("document").Document.from_json(json);

export const configOf = (page) => JSON.parse(page.getElementById("config").textContent);

let worker = null;
let visit = 0; // counts the pages opened, so that a late answer for an earlier one is dropped
let listener = null;

function start() {
  const stop = (error) => (worker?.terminate(), (worker = null), listener?.onFailure(error));
  worker = new Worker(asset("worker.js"), { type: "module" });
  worker.onerror = (event) => stop(new Error(event.message ?? "worker.js", { cause: event.message ? null : "download" }));
  worker.onmessage = ({ data }) => {
    const message = JSON.parse(data);
    if (!message.error) listener?.receive(message);
    else if (!message.visit) stop(new Error(message.error, message));
    else if (message.visit === visit) listener.onFailure(new Error(message.error, message));
  };
  worker.postMessage(configOf(document));
}

// Gives BokehJS's copy of the page's document, kept in step with Python's, and a way to send a file.
export async function connect(config, { drawn, onProgress, onFailure }) {
  if (config.scripts) return (await import("./server.js")).connect(config, onFailure);
  if (!worker) start();
  const [python, thisVisit] = [worker, ++visit];
  python.postMessage({ ...config, visit: thisVisit, drawn });

  let mirror, patched;
  await new Promise((resolve, reject) => {
    // A patch may have to wait for a script, and the later ones wait behind it.
    const apply = async ({ document, patch, widgets }) => {
      await Promise.all((widgets ? SCRIPTS : SCRIPTS.slice(0, 1)).map(loadScript));
      if (thisVisit !== visit) return;
      if (patch) mirror.apply_json_patch(patch);
      else resolve((mirror = documentFrom(document)));
    };
    const receive = (message) => {
      if (message.progress) onProgress(message.progress);
      // The page's thread is idle while Python starts. A failure here comes up again in `apply`.
      if (message.progress > 0.5) loadScript("bokeh.js").catch(() => {});
      if (message.visit !== thisVisit) return;
      patched = Promise.resolve(patched).then(() => apply(message));
      patched.catch(mirror ? onFailure : reject);
    };
    listener = { receive, onFailure };
  });

  mirror.on_change((event) => {
    if (event.sync) python.postMessage(JSON.stringify({ visit: thisVisit, patch: mirror.create_json_patch([event]) }));
  });
  const upload = async (id, file) => {
    const bytes = await file.arrayBuffer();
    python.postMessage({ id, bytes }, [bytes]);
  };
  return { document: mirror, upload };
}

if (!configOf(document).scripts) start();
