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
const version = (path, build, files) => `?${encodeURIComponent(isPage(path) ? build : files[path])}`;
const key = (path, build, files) => scope + path + version(path, build, files);

// The running worker goes on to serve newer builds, and a newer worker waits until no tab is open:
// Chromium can hang a page that loads just after one worker has taken over from another.
const NEWEST = `${scope}?newest`;
const newest = async () => (await (await openCache()).match(NEWEST))?.json() ?? [BUILD, FILES];
const adopt = async (build, files) => {
  await save(build, files);
  await (await openCache()).put(NEWEST, Response.json([build, files]));
};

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
async function removeOlderBuilds(build, files) {
  if ((await clients.matchAll()).length > 1) return; // another tab may still be running one
  const [cache, ours] = [await openCache(), Object.keys(files).map((path) => key(path, build, files))];
  const held = (await cache.keys()).map(({ url }) => url);
  for (const url of held.slice(0, held.findLastIndex((each) => ours.includes(each)))) {
    if (!ours.includes(url) && url !== NEWEST) await cache.delete(url);
  }
}

// If any file fails, the browser discards this worker and keeps the one before.
addEventListener("install", (event) => event.waitUntil(adopt(BUILD, FILES)));
addEventListener("activate", (event) => event.waitUntil(clients.claim()));

// A page asks whether the book is saved. Whatever the cache has lost is fetched again first.
addEventListener("message", (event) => {
  const check = async ([build, files]) => {
    await save(build, files);
    if (event.data === build) await removeOlderBuilds(build, files);
  };
  const outcome = newest().then(check).then(() => "saved", () => "interrupted");
  event.waitUntil(outcome.then((word) => event.source.postMessage(word)));
});

// Serving

addEventListener("fetch", (event) => {
  const { request } = event;
  if (request.method === "GET" && request.url.startsWith(scope)) event.respondWith(answer(request));
});

async function answer(request) {
  const { origin, pathname, search } = new URL(request.url);
  const path = (origin + pathname).slice(scope.length).replace(/(^|\/)index\.html$/, "$1");
  const [build, files] = await newest();
  if (Object.hasOwn(files, path)) {
    return request.mode === "navigate" && isPage(path) ? newestPage(path, request, build) : saved(key(path, build, files), request);
  }
  if (Object.hasOwn(files, `${path}/`)) return Response.redirect(`${scope}${path}/${search}`);
  // A tab of another build asks for its own files.
  return path.startsWith("static/") ? saved(request.url, request, { ignoreSearch: true }) : fetch(request);
}

async function saved(address, request, options) {
  return (await (await openCache()).match(address, { ignoreVary: true, ...options })) ?? fetch(request);
}

async function newestPage(path, request, build) {
  const hosted = await within(ANSWER_WAIT, hostedPage(path));
  if (hosted && !hosted.build) return fetch(request); // something else is served at this address now
  if (hosted && hosted.build !== build) await within(UPDATE_WAIT, adoptHostedBuild());
  return saved(key(path, ...(await newest())), request);
}

async function adoptHostedBuild() {
  const script = await (await fetch(location, { cache: "no-cache" })).text();
  await adopt(...JSON.parse(script.match(/= (.*);/)[1]));
}

// Gives nothing if the promise fails, or takes too long.
function within(time, promise) {
  return Promise.race([promise.catch(() => {}), new Promise((resolve) => setTimeout(resolve, time))]);
}
