// Downloads and boots Pyodide, then serves the page's Panel app, or one run of the reader's code.

const asset = (name) => new URL(name, import.meta.url).href;
const tell = (message) => postMessage(JSON.stringify(message));
const SANDBOX_MEMORY = 2 ** 30;
const DOWNLOAD_SHARE = 0.8; // of the progress bar; booting is the rest

// `files` are names and sizes: the runtime, the standard library, and then archives of packages.
async function boot(files) {
  const total = files.reduce((sum, [, size]) => sum + size, 0);
  let received = 0;
  const count = (chunk, stream) => {
    tell({ progress: (DOWNLOAD_SHARE * (received += chunk.length)) / total });
    stream.enqueue(chunk);
  };
  // The files are gzipped by the build, so a host needs no compression and no MIME types.
  const download = async (name) => {
    try {
      const response = await fetch(asset(name));
      if (!response.ok) throw new Error(`HTTP ${response.status}`);
      const counted = response.body.pipeThrough(new TransformStream({ transform: count }));
      return await new Response(counted.pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
    } catch (error) {
      throw new Error(`${name} could not be downloaded (${error.message})`);
    }
  };
  const downloads = files.map(([name]) => download(name));
  Promise.all(downloads).catch(fail);
  const [{ loadPyodide }, emscripten, wasm, stdlib] = await Promise.all([
    import(asset("pyodide.js")),
    import(asset("pyodide.asm.js")),
    ...downloads.slice(0, 2),
  ]);

  // Pyodide fetches these two by address; it is handed the copies above.
  const held = { "pyodide.asm.wasm": wasm, "python_stdlib.zip": stdlib };
  const headers = { "Content-Type": "application/wasm" };
  const realFetch = self.fetch;
  self.fetch = async (address) => new Response(held[String(address).split("/").at(-1)], { headers });
  const pyodide = await loadPyodide({
    indexURL: asset("."),
    createPyodideModule: emscripten.default,
    lockFileContents: (await import(asset("pyodide-lock.js"))).default,
  });
  pyodide._api.on_fatal = fail; // such as an overflow of the browser's own stack
  for (const archive of downloads.slice(2)) install(pyodide, new Uint8Array(await archive));
  self.fetch = realFetch; // lets go of the copies
  tell({ progress: 0.9 });
  return pyodide;
}

// The archive is a line of JSON that lists names and sizes, then the files.
function install({ FS, runPython }, archive) {
  const folder = runPython("import site; site.getsitepackages()[0]");
  let at = archive.indexOf(0x0a) + 1;
  for (const [name, size] of JSON.parse(new TextDecoder().decode(archive.subarray(0, at)))) {
    FS.mkdirTree(`${folder}/${name}`.replace(/\/[^/]*$/, ""));
    FS.writeFile(`${folder}/${name}`, archive.subarray(at, (at += size)), { canOwn: true });
  }
}

function serveSandbox(pyodide) {
  const run = pyodide.runPython("from floatlab.mutation.own import run_job; run_job");
  const { grow } = WebAssembly.Memory.prototype;
  WebAssembly.Memory.prototype.grow = function (pages) {
    if (this.buffer.byteLength + pages * 65536 > SANDBOX_MEMORY) throw new RangeError(); // a MemoryError
    return grow.call(this, pages);
  };
  // The reader's code has no use for the network, or for this site's storage.
  for (let scope = self; scope; scope = Object.getPrototypeOf(scope)) {
    for (const name of ["fetch", "XMLHttpRequest", "WebSocket", "Worker", "caches", "indexedDB"]) delete scope[name];
  }
  self.onmessage = ({ data }) => run(data, (text) => postMessage(text));
  tell({ ready: true });
}

function servePage(pyodide, page) {
  // Imports make no garbage worth looking for.
  const glue = pyodide.runPython(
    "import gc; gc.disable(); from floatlab.apps.kit import worker; gc.freeze(); gc.enable(); worker",
  );
  const receive = glue.connect(page, (text) => postMessage(text));
  pyodide.FS.mkdir("/uploads");
  self.onmessage = ({ data }) => {
    if (!data.bytes) return receive(data);
    pyodide.FS.writeFile(`/uploads/${data.id}`, new Uint8Array(data.bytes), { canOwn: true });
  };
}

const fail = (error) => tell({ error: error.message });
self.onmessage = ({ data: { page, files } }) =>
  boot(files).then((pyodide) => (page ? servePage(pyodide, page) : serveSandbox(pyodide))).catch(fail);
