// The build gzips its large files itself, so a host needs no compression and no MIME types.

export const asset = (name) => new URL(name, import.meta.url).href;

export async function download(name, onBytes = () => {}) {
  const transform = (chunk, stream) => (onBytes(chunk.length), stream.enqueue(chunk));
  const attempt = async (cache) => {
    const response = await fetch(asset(name), { cache });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    const counted = response.body.pipeThrough(new TransformStream({ transform }));
    return new Response(counted.pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
  };
  try {
    return await attempt("force-cache").catch(() => attempt("reload")); // a cut copy may be cached
  } catch (error) {
    throw new Error(`${name}: ${error.message}`, { cause: "download" });
  }
}
