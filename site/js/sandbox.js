// Runs the reader's code in workers of its own, as apps/kit/sandbox.py asks.
// A worker is thrown away after its run, unless the run was a warm one and left it as it was.
import { configOf } from "./connect.js";

const GRACE = 200; // ms for a warm run that is no longer wanted to end by itself, and so save its worker
const PRINT_PAUSE = 200; // ms between reports of printing alone

// A worker made from a blob inherits the page's policy, so it can reach no other origin.
function startWorker(likelyJob) {
  // Firefox would look for a static import on the network, and not in the saved book.
  const source = JSON.stringify(new URL("worker.js", import.meta.url));
  const script = `onmessage = (message) => import(${source}).then(() => onmessage(message), reportError)`;
  const address = URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
  const worker = new Worker(address, { type: "module" });
  worker.postMessage({ ...configOf(document), sandbox: true, likelyJob });
  worker.ready = new Promise((resolve, reject) => {
    worker.onerror = (event) => reject(new Error(event.message ?? "worker.js"));
    worker.onmessage = ({ data }) => {
      const { ready, error } = JSON.parse(data);
      if (ready) resolve();
      if (error) reject(new Error(error));
    };
  }).finally(() => URL.revokeObjectURL(address));
  return worker;
}

export function sandbox(report) {
  const isAllowed = !configOf(document).scripts; // the native server runs no code
  let spare = null; // has run nothing
  let warm = null; // has run only warm jobs, and is idle
  let likelyJob = null;
  let current = null;
  let released = Promise.resolve(); // the last run has let go of its worker

  function setSpare(worker) {
    spare?.terminate();
    spare = worker;
    worker.ready.catch(() => worker === spare && (worker.terminate(), (spare = null)));
  }
  const keepSpare = () => isAllowed && !spare && setSpare(startWorker(likelyJob));
  addEventListener("focusin", ({ target }) => target.closest(".editor") && keepSpare());
  // The next page may have another language, and other archives.
  document.addEventListener("pagechange", () => {
    released = released.then(() => {
      [spare, warm].forEach((worker) => worker?.terminate());
      spare = warm = likelyJob = null;
    });
  });

  async function begin(run) {
    const tell = (text) => run === current && report(`report:${run.id}`, text);
    if (!isAllowed) return tell(JSON.stringify({ stopped: "server" }));
    if (run !== current) return;
    if (run.warm) likelyJob = run.request;
    let worker;
    if (run.warm && warm) [worker, warm] = [warm, null];
    else [worker, spare] = [spare ?? startWorker(likelyJob), null];

    const unwanted = new Promise((resolve) => (run.drop = resolve));
    try {
      await Promise.race([worker.ready, unwanted]);
    } catch (error) {
      worker.terminate();
      return tell(JSON.stringify({ stopped: "crash", reason: error.message }));
    }
    if (run !== current) return setSpare(worker); // it has run nothing
    if (await execute(worker, run, tell, unwanted)) warm = worker;
    else worker.terminate();
    if (run.warm) keepSpare();
  }

  // Python says which run it wants, if any.
  return (wanted) => {
    if (wanted?.id === current?.id) return;
    current?.drop?.();
    const run = (current = wanted && { ...wanted });
    if (run) released = released.then(() => begin(run));
  };
}

// Passes on the run's reports until it ends, and says whether the worker can be used again.
function execute(worker, { request, seconds, warm }, tell, unwanted) {
  let clock, printing, printed;
  return new Promise((resolve) => {
    const stop = (stopped, reason) => (tell(JSON.stringify({ stopped, reason, printed })), resolve(false));
    const wind = () => (clearTimeout(clock), (clock = setTimeout(stop, seconds * 1000, "time")));
    worker.onerror = (event) => (event.preventDefault(), stop("crash", event.message));
    worker.onmessage = ({ data }) => {
      if (typeof data === "string") stop("crash", JSON.parse(data).error);
      else if (data.report) {
        wind();
        tell(data.report);
      } else if (data.printed) {
        printed = data.printed;
        printing ??= setTimeout(() => ((printing = null), tell(JSON.stringify({ printed }))), PRINT_PAUSE);
      } else resolve(data.isReusable);
    };
    unwanted.then(() => setTimeout(resolve, warm ? GRACE : 0, false));
    worker.postMessage({ request, warm });
    wind();
  }).finally(() => {
    [clock, printing].forEach(clearTimeout);
    worker.onmessage = worker.onerror = null;
  });
}
