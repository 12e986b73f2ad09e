// Awaits a module's main() in Pyodide under Node: node run.mjs LIBRARIES WORK MODULE [LANGUAGE]
// Python sees the two folders as /libraries and /work, and this one as /inside.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const [libraries, work, module, language = "en"] = process.argv.slice(2);
const { loadPyodide } = await import(pathToFileURL(join(libraries, "pyodide", "pyodide.mjs")));

// Panel expects a web worker's globals.
globalThis.self = globalThis;
globalThis.XMLHttpRequest = class {};

const env = {
  FLOATLAB_LANGUAGE: language,
  PANEL_CDN_ROOT: "https://static.invalid/panel/", // site/js/worker.js gives the site's own address
  PYTHONDONTWRITEBYTECODE: "1",
  PYTHONNODEBUGRANGES: "1", // tracebacks keep their lines, and do without columns
};
const pyodide = await loadPyodide({ env });
pyodide.mountNodeFS("/libraries", libraries);
pyodide.mountNodeFS("/work", work);
pyodide.mountNodeFS("/inside", fileURLToPath(new URL(".", import.meta.url)));
pyodide.registerJsModule("static_files", { read: (name) => new Uint8Array(readFileSync(join(work, "static", name))) });
try {
  await pyodide.runPythonAsync(`
    import sys
    sys.path[:0] = ["/work/site-packages", "/inside", "/libraries/python", "/libraries/python/site-packages"]
    import ${module}
    await ${module}.main()`);
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
process.exit(); // Pyodide's event loop would keep Node alive
