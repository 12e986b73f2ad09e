// Keeps one whole build in the browser. The build puts two constants above this line: BUILD, which
// each of its pages is stamped with, and FILES, the hash of every file by its path.

const { scope } = registration;
const ANSWER_WAIT = 1500; // ms for the host to answer, before the saved page is shown
const UPDATE_WAIT = 6000; // ms for a new build to be saved, before the old one is shown once more
const DOWNLOADS = 3; // at a time, which leaves connections for the reader

// Sites on one origin share its storage, so each has a cache of its own.
const openCache = () => caches.open(`floatlab ${scope}`);
const isPage = (path) => path === "" || path.endsWith("/");
// A file is kept under its content's name, so saving one build cannot disturb another.
const version = (path) => `?${encodeURIComponent(isPage(path) ? BUILD : FILES[path])}`;
const key = (path) => scope + path + version(path);

// Saving

async function save() {
  const cache = await openCache();
  const held = (await cache.keys()).map(({ url }) => url);
  const missing = Object.keys(FILES).filter((path) => !held.includes(key(path)));
  const work = async () => {
    while (missing.length) {
      const path = missing.pop();
      const unchanged = !isPage(path) && held.find((url) => url.endsWith(version(path)));
      const { body, headers } = (unchanged && (await cache.match(unchanged))) || (await download(path));
      // A new response, or a script would find its neighbours by the address that it first came from.
      await cache.put(key(path), new Response(body, { headers }));
    }
  };
  await Promise.all(Array.from({ length: DOWNLOADS }, work));
}

async function download(path) {
  if (isPage(path)) {
    const page = await hostedPage(path);
    if (page.build !== BUILD || !page.text.includes("</html>")) throw new Error(`${path} is not of this build`);
    return page.response;
  }
  const from = (cache) => fetch(scope + path, { cache, integrity: FILES[path], priority: "low" });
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
  const [cache, ours] = [await openCache(), Object.keys(FILES).map(key)];
  const held = (await cache.keys()).map(({ url }) => url);
  for (const url of held.slice(0, held.findLastIndex((each) => ours.includes(each)))) {
    if (!ours.includes(url)) await cache.delete(url);
  }
}

// If any file fails, the browser discards this worker and keeps the one before.
addEventListener("install", (event) => event.waitUntil(save().then(() => skipWaiting())));
addEventListener("activate", (event) => event.waitUntil(clients.claim()));

// A page asks whether the book is saved. Whatever the cache has lost is fetched again first.
addEventListener("message", (event) => {
  const tidy = () => event.data === BUILD && removeOlderBuilds();
  const outcome = save().then(tidy).then(() => "saved", () => "interrupted");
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
  if (hosted && hosted.build !== BUILD && (await within(UPDATE_WAIT, update()))) return hosted.response;
  return saved(key(path), request);
}

// Whether a new build has been saved whole.
async function update() {
  const { installing, waiting } = await registration.update();
  if (!installing) return Boolean(waiting);
  await new Promise((resolve) => installing.addEventListener("statechange", resolve));
  return installing.state !== "redundant";
}

// Gives nothing if the promise fails, or takes too long.
function within(time, promise) {
  return Promise.race([promise.catch(() => {}), new Promise((resolve) => setTimeout(resolve, time))]);
}
