// Downloads and boots Pyodide, then serves the book's Panel apps, or runs the reader's code.
import { asset, download, downloadBlocking, downloadError } from "./download.js";

const tell = (message) => postMessage(JSON.stringify(message));
const fail = (error) => tell({ error: error.message, cause: error.cause });
const downloadBytes = (name, onBytes) => download(name, async (response) => new Uint8Array(await response.arrayBuffer()), onBytes);
const LIBRARY = "/lib/python3.14";
const EARLY_IMPORTS = { "numpy.bin": "numpy", "bokeh.bin": "bokeh.models", "panel.bin": "panel" };
const SANDBOX_MEMORY = 2 ** 30;
const DOWNLOAD_SHARE = 0.85; // of the progress bar; booting is the rest

// Starts Python, and installs the archives in their order (bundle/archives.py).
async function boot({ sizes, language }, archives) {
  const total = ["wasm.bin", "boot.bin", ...archives].reduce((sum, name) => sum + (sizes[name] ?? 0), 0);
  let [received, told] = [0, 0];
  const count = (bytes) => {
    if ((received += bytes) - told > total / 40) tell({ progress: DOWNLOAD_SHARE * Math.min(1, (told = received) / total) });
  };
  const script = (name) => import(asset(name)).catch((error) => Promise.reject(downloadError(name, error)));
  const [wasm, firstFiles] = ["wasm.bin", "boot.bin"].map((name) => downloadBytes(name, count));
  // One at a time, so that each arrives while Python is busy with the one before.
  let last = Promise.all([wasm, firstFiles]);
  const downloads = archives.map((name) => [name, (last = last.then(() => downloadBytes(name, count)))]);
  last.catch(fail);
  const [{ loadPyodide }, emscripten, lock] = await Promise.all(["pyodide.js", "pyodide.asm.js", "pyodide-lock.js"].map(script));

  // Pyodide has no option to be handed its WebAssembly, which it would fetch uncompressed, and no
  // way to do without its zipped library. Those two requests are answered here.
  const [realFetch, wasmBytes] = [fetch, await wasm]; // so Pyodide never meets a failed download
  const answers = {
    [asset("pyodide.asm.wasm")]: async () => new Response(wasmBytes, { headers: { "Content-Type": "application/wasm" } }),
    [asset("python_stdlib.zip")]: async () => new Response(),
  };
  self.fetch = (address, options) => answers[address]?.() ?? realFetch(address, options);
  const pyodide = await loadPyodide({
    indexURL: asset("."),
    createPyodideModule: emscripten.default,
    lockFileContents: lock.default,
    env: { FLOATLAB_LANGUAGE: language, PANEL_CDN_ROOT: asset("panel/"), PYTHONPATH: LIBRARY, PYTHONDONTWRITEBYTECODE: "1" },
    fsInit: async (FS) => writeFiles(FS, await firstFiles),
  });
  self.fetch = realFetch;
  pyodide.runPython("import gc, importlib; gc.disable()"); // imports make no garbage worth looking for
  for (const [name, archive] of downloads) {
    install(pyodide, await archive);
    if (EARLY_IMPORTS[name]) pyodide.runPython(`import ${EARLY_IMPORTS[name]}`);
  }
  tell({ progress: 0.95 });
  return pyodide;
}

function install(pyodide, archive) {
  const isCompressed = archive[0] !== "[".charCodeAt(0);
  writeFiles(pyodide.FS, isCompressed ? decompress(pyodide, "compression.zstd", archive) : archive);
  pyodide.runPython("importlib.invalidate_caches()");
}

// By one of Python's modules, since a browser has no Zstandard, and no gzip that blocks.
function decompress(pyodide, module, bytes) {
  const content = pyodide.runPython(`lambda data: importlib.import_module("${module}").decompress(data.to_bytes())`)(bytes);
  try {
    return content.toJs();
  } finally {
    content.destroy();
  }
}

// An archive is a line of JSON that lists names and sizes, then the files.
function writeFiles(FS, archive) {
  let [at, made] = [archive.indexOf(0x0a) + 1, null];
  for (const [name, size] of JSON.parse(new TextDecoder().decode(archive.subarray(0, at)))) {
    const folder = `${LIBRARY}/${name}`.replace(/\/[^/]*$/, "");
    if (folder !== made) FS.mkdirTree((made = folder));
    FS.writeFile(`${LIBRARY}/${name}`, archive.subarray(at, (at += size)), { canOwn: true });
  }
}

// Lets Python fetch a module on its first import, and read the site's files (apps/kit/assets.py).
function allowDownloads(pyodide) {
  const unzipped = (name) => decompress(pyodide, "gzip", downloadBlocking(name));
  pyodide.pyimport("on_demand").enable((name) => install(pyodide, unzipped(name)));
  pyodide.registerJsModule("static_files", { read: (name, isGzipped) => (isGzipped ? unzipped(`${name}.bin`) : downloadBlocking(name)) });
}

async function serveSandbox(config) {
  // It will be cut off from the network, so it starts with all that the reader's code can use.
  const pyodide = await boot(config, ["stdlib.bin", "numpy.bin", "packages.bin", "weights.bin", "later-stdlib.bin", "later-numpy.bin"]);
  const [jobs, reuse] = ["jobs", "reuse"].map((name) => pyodide.pyimport(`floatlab.sandbox.${name}`));
  if (config.likelyJob) reuse.prepare(config.likelyJob);
  pyodide.runPython("gc.freeze(); gc.enable()");
  let hasGrownLarge = false; // WebAssembly never gives memory back
  const { grow } = WebAssembly.Memory.prototype;
  WebAssembly.Memory.prototype.grow = function (pages) {
    const size = this.buffer.byteLength + pages * 65536;
    if (size > SANDBOX_MEMORY) throw new RangeError(); // a MemoryError
    hasGrownLarge ||= size > SANDBOX_MEMORY / 4;
    return grow.call(this, pages);
  };
  // The reader's code has no use for the network, or for this site's storage.
  for (let scope = self; scope; scope = Object.getPrototypeOf(scope)) {
    for (const name of ["fetch", "XMLHttpRequest", "WebSocket", "Worker", "caches", "indexedDB"]) delete scope[name];
  }
  self.onmessage = ({ data: { request, warm } }) => {
    const run = warm ? reuse.run_reusably : jobs.run_job;
    const isUnchanged = run(request, (report) => postMessage({ report }), (printed) => postMessage({ printed }));
    postMessage({ isReusable: isUnchanged && !hasGrownLarge });
  };
  tell({ ready: true });
}

async function serveBook(config) {
  const installed = new Set(config.archives);
  let pyodide, book, wanted;
  const start = async () => {
    pyodide = await boot(config, ["stdlib.bin", "numpy.bin", "bokeh.bin", "panel.bin", ...config.archives]);
    pyodide.FS.mkdir("/uploads");
    allowDownloads(pyodide);
    book = pyodide.pyimport("floatlab.apps.kit.worker").Book((text) => postMessage(text));
  };
  // A download that fails or stalls holds up only the page that needs it.
  const open = async ({ archives, page, language, visit, drawn }) => {
    wanted = visit;
    book.close();
    try {
      for (const name of archives.filter((each) => !installed.has(each))) {
        install(pyodide, await downloadBytes(name));
        installed.add(name);
      }
    } catch (error) {
      return tell({ error: error.message, cause: error.cause, visit });
    }
    if (visit === wanted) book.open(page, language, visit, drawn);
    pyodide.runPython("if not gc.isenabled(): gc.freeze(); gc.enable()");
  };
  const take = (message) => {
    if (message.page) return open(message);
    if (message.bytes) pyodide.FS.writeFile(`/uploads/${message.id}`, new Uint8Array(message.bytes), { canOwn: true });
    else book.receive(message);
  };
  const started = start();
  self.onmessage = ({ data }) => started.then(() => take(data)).catch(fail);
  await started;
}

self.onunhandledrejection = ({ reason }) => fail(reason); // Python has crashed, as by overflowing the stack
self.onmessage = ({ data }) => (data.sandbox ? serveSandbox : serveBook)(data).catch(fail);
