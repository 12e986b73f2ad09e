// Runs pack.py in Pyodide under Node: node pack.mjs WORK_FOLDER LANGUAGE
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const [work, language] = process.argv.slice(2);
const { loadPyodide } = await import(pathToFileURL(join(work, "package", "pyodide.mjs")));

// Panel expects a web worker's globals.
globalThis.self = globalThis;
globalThis.XMLHttpRequest = class {};

const env = {
  FLOATLAB_LANGUAGE: language,
  PYTHONPATH: "/work/packages",
  PYTHONDONTWRITEBYTECODE: "1",
  PYTHONNODEBUGRANGES: "1", // tracebacks keep their lines, and do without columns
};
const pyodide = await loadPyodide({ env });
pyodide.mountNodeFS("/work", work);
try {
  await pyodide.runPythonAsync("import sys; sys.path_importer_cache.clear(); import pack; await pack.main()");
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
process.exit(); // Pyodide's event loop would keep Node alive
