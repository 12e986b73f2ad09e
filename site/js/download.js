// The build gzips its large files itself, so a host needs no compression and no MIME types.

export const asset = (name) => new URL(name, import.meta.url).href;
export const downloadError = (name, error) => new Error(`${name}: ${error.message}`, { cause: "download" });

// `read` makes the result from a response, while the bytes are still arriving.
export async function download(name, read, onBytes = () => {}) {
  const transform = (chunk, stream) => (onBytes(chunk.length), stream.enqueue(chunk));
  const attempt = async (cache) => {
    const response = await fetch(asset(name), { cache });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    const unzipped = response.body.pipeThrough(new TransformStream({ transform })).pipeThrough(new DecompressionStream("gzip"));
    return read(new Response(unzipped));
  };
  return attempt("force-cache")
    .catch(() => attempt("reload")) // a damaged copy may be cached
    .catch((error) => Promise.reject(downloadError(name, error)));
}

const scripts = new Map();
let lastScript = null;

// Runs one of Bokeh's or Panel's scripts, once. They download together, and run in the order asked.
export function loadScript(name) {
  if (!scripts.has(name)) {
    const source = download(`${name}.bin`, (response) => response.text());
    // The page's policy allows eval, which BokehJS needs itself, and no script from a blob.
    // oxlint-disable-next-line no-eval
    const loaded = Promise.all([source, lastScript]).then(([text]) => void globalThis.eval(`${text}\n//# sourceURL=${asset(name)}`));
    scripts.set(name, (lastScript = loaded));
    loaded.catch(() => {
      scripts.delete(name); // so that a retry asks again
      if (lastScript === loaded) lastScript = null;
    });
  }
  return scripts.get(name);
}

// For Python, which cannot wait for a promise in an import. Only a worker may block like this.
export function downloadBlocking(name) {
  const request = Object.assign(new XMLHttpRequest(), { responseType: "arraybuffer" });
  request.open("GET", asset(name), false);
  try {
    request.send();
    if (request.status !== 200) throw new Error(`HTTP ${request.status}`);
  } catch (error) {
    throw downloadError(name, error);
  }
  return new Uint8Array(request.response);
}
