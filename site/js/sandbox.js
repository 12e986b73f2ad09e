// Runs the reader's code in a second worker, which is thrown away after every run.
import { configOf } from "./connect.js";

export function sandbox(report) {
  const isAllowed = !configOf(document).scripts; // the native server runs no code
  let [spare, running] = [null, null];

  // A worker made from a blob inherits the page's policy, so it can reach no other origin.
  const start = () => {
    // Firefox would look for a static import on the network, and not in the saved book.
    const source = JSON.stringify(new URL("worker.js", import.meta.url));
    const script = `onmessage = (message) => import(${source}).then(() => onmessage(message), reportError)`;
    const address = URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
    const worker = new Worker(address, { type: "module" });
    worker.postMessage({ ...configOf(document), sandbox: true });
    worker.ready = new Promise((resolve, reject) => {
      worker.onerror = (event) => reject(new Error(event.message ?? "worker.js"));
      worker.onmessage = ({ data }) => {
        const { ready, error } = JSON.parse(data);
        if (ready) resolve();
        if (error) reject(new Error(error));
      };
    }).finally(() => URL.revokeObjectURL(address));
    worker.ready.catch(() => worker === spare && (worker.terminate(), (spare = null)));
    return worker;
  };
  addEventListener("focusin", ({ target }) => isAllowed && target.closest(".editor") && (spare ??= start()));
  document.addEventListener("pagechange", () => (spare?.terminate(), (spare = null)));

  const end = (run) => (clearTimeout(run.clock), run.worker?.terminate());

  async function begin(run) {
    const tell = (text) => report(`report:${run.id}`, text);
    const stop = (stopped, reason) => (end(run), tell(JSON.stringify({ stopped, reason })));
    if (!isAllowed) return stop("server");
    [run.worker, spare] = [spare ?? start(), null];
    const wind = () => (clearTimeout(run.clock), (run.clock = setTimeout(stop, run.seconds * 1000, "time")));
    try {
      await run.worker.ready;
    } catch (error) {
      return stop("crash", error.message);
    }
    run.worker.onerror = (event) => (event.preventDefault(), stop("crash", event.message));
    run.worker.onmessage = ({ data }) => {
      const { error } = JSON.parse(data);
      if (error) return stop("crash", error);
      wind();
      tell(data);
    };
    run.worker.postMessage(run.request);
    wind();
  }

  // Python says which run it wants, if any.
  return (wanted) => {
    if (wanted?.id === running?.id) return;
    if (running) end(running);
    running = wanted;
    if (wanted) begin(wanted);
  };
}
