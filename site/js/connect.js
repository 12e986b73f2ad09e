// One Python, in a worker, serves every chapter. This module starts it as early as it can.
import { asset } from "./download.js";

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

// Gives a way to write to the app's inbox, and to hand it a file. Its panes arrive by `onPane`.
export async function connect(config, { drawn, onPane, onProgress, onFailure }) {
  if (config.scripts) return (await import("./server.js")).connect(config, onPane, onFailure);
  if (!worker) start();
  worker.postMessage({ ...config, visit: ++visit, drawn });

  // Of Bokeh's document the page needs only the tagged models, and the changes to their text.
  const tagged = new Map();
  const collect = (part) => {
    if (part?.attributes?.tags) tagged.set(part.id, part.attributes.tags);
    if (part && typeof part === "object") Object.values(part).forEach(collect);
  };
  await new Promise((connected) => {
    const receive = (message) => {
      if (message.progress) onProgress(message.progress);
      if (message.visit === visit) connected(collect(message.document));
      for (const { model, attr, new: text } of message.patch?.events ?? []) {
        if (attr === "text" && tagged.has(model.id)) onPane(tagged.get(model.id), text);
      }
    };
    listener = { receive, onFailure };
  });

  const id = [...tagged.keys()].find((each) => tagged.get(each)[0] === "inbox");
  const post = (text) => worker.postMessage(JSON.stringify({ events: [{ kind: "ModelChanged", model: { id }, attr: "value", new: text }] }));
  const upload = async (id, file) => {
    const bytes = await file.arrayBuffer();
    worker.postMessage({ id, bytes }, [bytes]);
  };
  return { post, upload };
}

if (!configOf(document).scripts) start();
