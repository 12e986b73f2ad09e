// Has the service worker save the book. <html data-offline> is unsaved, saving, saved or interrupted.

const root = document.documentElement;
const workers = navigator.serviceWorker; // only a secure context has them
const build = document.querySelector('meta[name="floatlab-build"]')?.content; // the native server has none
const script = new URL("../../service-worker.js", import.meta.url).href;
const show = (state) => (root.dataset.offline = state);

// Not before, so that saving never competes with the first load.
export function saveOnceLive() {
  if (!workers || !build) return;
  workers.onmessage = ({ data }) => show(data);
  addEventListener("online", () => root.dataset.offline === "interrupted" && saveOffline());
  const check = async () => {
    if (root.dataset.lab !== "live") return;
    watcher.disconnect();
    if (navigator.connection?.saveData && !(await activeWorker())) show("unsaved");
    else saveOffline();
  };
  const watcher = new MutationObserver(check);
  watcher.observe(root, { attributeFilter: ["data-lab"] });
  check();
}

export async function saveOffline() {
  show("saving");
  try {
    ((await activeWorker()) ?? (await install())).postMessage(build);
  } catch {
    show("interrupted");
  }
}

// The registration that covers this page may be that of another site, in a folder above.
async function activeWorker() {
  const registration = await workers.getRegistration().catch(() => {}); // storage may be forbidden
  return registration?.active?.scriptURL === script ? registration.active : null;
}

async function install() {
  const { installing, waiting, active } = await workers.register(script);
  if (installing) await new Promise((resolve) => installing.addEventListener("statechange", resolve));
  if (installing?.state === "redundant") throw new Error("a file could not be saved");
  return installing ?? waiting ?? active;
}
