// Runs pack.py in Pyodide under Node: node pack.mjs WORK_FOLDER
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const work = process.argv[2];
const { loadPyodide } = await import(pathToFileURL(join(work, "package", "pyodide.mjs")));

// Panel expects a web worker's globals.
globalThis.self = globalThis;
globalThis.XMLHttpRequest = class {};

const pyodide = await loadPyodide();
pyodide.mountNodeFS("/work", work);
try {
  await pyodide.runPythonAsync(readFileSync(join(work, "pack.py"), "utf8") + "\nawait main()");
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
}
process.exit(); // Pyodide's event loop would keep Node alive
