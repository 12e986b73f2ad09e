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
    return read(new Response(unzipped, { headers: { "Content-Type": "application/wasm" } }));
  };
  return attempt("force-cache")
    .catch(() => attempt("reload")) // a damaged copy may be cached
    .catch((error) => Promise.reject(downloadError(name, error)));
}
