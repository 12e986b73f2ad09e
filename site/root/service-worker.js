// Keeps one whole build in the browser. Above this line the build writes BUILD and FILES: the stamp
// of its pages, and the hash of every file by its path.

const { scope } = registration;
const ANSWER_WAIT = 1500; // ms for the host to answer, before the saved page is shown
const UPDATE_WAIT = 6000; // ms for a new build to be saved, before the old one is shown once more
const DOWNLOADS = 3; // at a time, which leaves connections for the reader

// Sites on one origin share its storage, so each has a cache of its own.
const openCache = () => caches.open(`floatlab ${scope}`);
const isPage = (path) => path === "" || path.endsWith("/");
// A file is kept under its content's name, so saving one build cannot disturb another.
const version = (path, build = BUILD, files = FILES) => `?${encodeURIComponent(isPage(path) ? build : files[path])}`;
const key = (path, build, files) => scope + path + version(path, build, files);
let successor = null; // a newer build that is saved, and whose worker is about to take over

// Saving

async function save(build, files) {
  const cache = await openCache();
  const held = (await cache.keys()).map(({ url }) => url);
  const missing = Object.keys(files).filter((path) => !held.includes(key(path, build, files)));
  const work = async () => {
    while (missing.length) {
      const path = missing.pop();
      const unchanged = !isPage(path) && held.find((url) => url.endsWith(version(path, build, files)));
      const { body, headers } = (unchanged && (await cache.match(unchanged))) || (await download(path, build, files[path]));
      // A new response, or a script would find its neighbours by the address that it first came from.
      await cache.put(key(path, build, files), new Response(body, { headers }));
    }
  };
  await Promise.all(Array.from({ length: DOWNLOADS }, work));
}

async function download(path, build, integrity) {
  if (isPage(path)) {
    const page = await hostedPage(path);
    if (page.build !== build || !page.text.includes("</html>")) throw new Error(`${path} is not of this build`);
    return page.response;
  }
  const from = (cache) => fetch(scope + path, { cache, integrity, priority: "low" });
  return from("force-cache").catch(() => from("reload"));
}

// A page is known by its stamp and not by its hash, because some hosts add to the HTML.
async function hostedPage(path) {
  const answer = await fetch(scope + path, { cache: "no-cache" });
  if (!answer.ok) throw new Error(`${path}: HTTP ${answer.status}`);
  const text = await answer.text();
  const response = new Response(text, { headers: { "Content-Type": "text/html; charset=utf-8" } });
  return { text, response, build: text.match(/floatlab-build"? content="?(\w+)/)?.[1] };
}

// A cache lists files in the order of saving, so any after ours are of a build that is on its way.
async function removeOlderBuilds() {
  if ((await clients.matchAll()).length > 1) return; // another tab may still be running one
  const [cache, ours] = [await openCache(), Object.keys(FILES).map((path) => key(path))];
  const held = (await cache.keys()).map(({ url }) => url);
  for (const url of held.slice(0, held.findLastIndex((each) => ours.includes(each)))) {
    if (!ours.includes(url)) await cache.delete(url);
  }
}

// If any file fails, the browser discards this worker and keeps the one before.
addEventListener("install", (event) => event.waitUntil(save(BUILD, FILES).then(() => skipWaiting())));
addEventListener("activate", (event) => event.waitUntil(clients.claim()));

// A page asks whether the book is saved. Whatever the cache has lost is fetched again first.
addEventListener("message", (event) => {
  if (event.data === successor) return; // its own worker will answer
  const tidy = () => event.data === BUILD && removeOlderBuilds();
  const outcome = save(BUILD, FILES).then(tidy).then(() => "saved", () => "interrupted");
  event.waitUntil(outcome.then((word) => event.source.postMessage(word)));
});

// Serving

addEventListener("fetch", (event) => {
  const { request } = event;
  const { origin, pathname, search } = new URL(request.url);
  if (request.method !== "GET" || !request.url.startsWith(scope)) return;
  const path = (origin + pathname).slice(scope.length).replace(/(^|\/)index\.html$/, "$1");
  if (Object.hasOwn(FILES, path)) {
    event.respondWith(request.mode === "navigate" && isPage(path) ? newestPage(path, request) : saved(key(path), request));
  } else if (Object.hasOwn(FILES, `${path}/`)) {
    event.respondWith(Response.redirect(`${scope}${path}/${search}`));
  } else if (path.startsWith("static/")) {
    event.respondWith(saved(request.url, request, { ignoreSearch: true })); // for a tab of another build
  }
});

async function saved(address, request, options) {
  return (await (await openCache()).match(address, { ignoreVary: true, ...options })) ?? fetch(request);
}

async function newestPage(path, request) {
  const hosted = await within(ANSWER_WAIT, hostedPage(path));
  if (hosted && !hosted.build) return fetch(request); // something else is served at this address now
  if (hosted && hosted.build !== BUILD) {
    await within(UPDATE_WAIT, saveHostedBuild());
    if (successor === hosted.build) return hosted.response;
  }
  return saved(key(path), request);
}

// This worker does it, because a browser that has just started puts off installing the next one.
async function saveHostedBuild() {
  const script = await (await fetch(location, { cache: "no-cache" })).text();
  const [build, files] = JSON.parse(script.match(/= (.*);/)[1]);
  if (build === BUILD) return;
  await save(build, files);
  successor = build;
  registration.update().catch(() => {}); // the browser tries again on every visit
}

// Gives nothing if the promise fails, or takes too long.
function within(time, promise) {
  return Promise.race([promise.catch(() => {}), new Promise((resolve) => setTimeout(resolve, time))]);
}
