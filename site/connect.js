// Starts the page's Panel app, in a worker or on the local server, and gives its Bokeh document
// with a way to hand it a file.

const asset = (name) => new URL(name, import.meta.url);

export async function connect(config, onProgress, onFailure) {
  const scripts = window.Bokeh?.Panel ? null : Promise.all(config.scripts.map(loadScript));
  return (config.files ? inWorker : onServer)(config, scripts, onProgress, onFailure);
}

function loadScript(name) {
  return new Promise((onload, reject) => {
    const onerror = () => reject(new Error(`${name} could not be downloaded`));
    const script = Object.assign(document.createElement("script"), { onload, onerror, async: false });
    document.head.append(Object.assign(script, { src: asset(name) }));
  });
}

function inWorker({ page, files }, scripts, onProgress, onFailure) {
  const worker = new Worker(asset("worker.js"), { type: "module" });
  const stop = (error) => (worker.terminate(), onFailure(error));
  worker.onerror = (event) => stop(new Error(event.message ?? "worker.js could not be started"));
  worker.postMessage({ page, files });
  scripts?.catch(stop);

  const upload = async (id, file) => {
    const bytes = await file.arrayBuffer();
    worker.postMessage({ id, bytes }, [bytes]);
  };
  return new Promise((resolve) => {
    let app;
    const receive = async (message) => {
      if (message.error) stop(new Error(message.error));
      if (message.progress) onProgress(message.progress);
      if (message.patch) app.apply_json_patch(message.patch);
      if (!message.document) return;
      await scripts;
      app = Bokeh.require("document").Document.from_json(message.document);
      app.on_change((event) => {
        if (event.model?.tags?.[0] !== "inbox") return;
        worker.postMessage(JSON.stringify(app.create_json_patch([event])));
      });
      resolve({ app, upload });
    };
    worker.onmessage = ({ data }) => receive(JSON.parse(data)).catch(stop);
  });
}

async function onServer({ page }, scripts, onProgress, onFailure) {
  await scripts;
  const token = await (await fetch("/token")).text();
  const address = `ws://${location.host}/live/${page}/ws`;
  const { document: app } = await Bokeh.require("client/connection").pull_session(address, token);
  app.on_event("connection_lost", () => onFailure(new Error("the local server has stopped")));
  return { app, upload: (id, body) => fetch(`/upload/${id}`, { method: "PUT", body }) };
}
