"""An hour's worth of use: python tests/benchmarks/memory.py [MINUTES]

That is a slider move every second and a new chapter every half minute, made without the waits.
The page drives itself, since a test driver keeps what it sees. The figure is the renderer's private
memory after a collection (RssAnon, so Linux only).
"""

import re
import subprocess
import sys
import tempfile
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil

sys.path.append(str(Path(__file__).parents[1]))
import chromium
from floatlab.bundle.folder import write_site
from floatlab.bundle.static import static_site

MINUTES = int(sys.argv[1]) if sys.argv[1:] else 60
READER = """
delete Navigator.prototype.serviceWorker;
const all = (selector) => document.querySelectorAll(selector);
const pause = (ms) => new Promise((done) => setTimeout(done, ms));
const settle = async () => {
  do await pause(5); while (document.documentElement.dataset.lab !== "live");
};
// Plots are counted too: a page that is left must take its own with it.
const plots = () => Bokeh.index.roots.length;
let seed = 1;
const dice = (sides) => Math.floor(((seed = (seed * 48271) % 2147483647) / 2147483647) * sides);
const turnTo = async (place) => {
  const turned = new Promise((done) => document.addEventListener("pagechange", done, {once: true}));
  all("#chapters a")[place % all("#chapters a").length].click();
  await turned.then(settle);
};
settle().then(async () => {
  for (let halfMinutes = 1; ; halfMinutes++) {
    await turnTo(halfMinutes);
    for (let move = 0; move < 30 && all("[type=range]").length; move++) {
      const slider = all("[type=range]")[dice(all("[type=range]").length)];
      slider.value = dice(slider.max * 0.75); // the top stops take seconds
      slider.dispatchEvent(new Event("input", { bubbles: true }));
      await settle();
    }
    if (halfMinutes % 20) continue;
    await turnTo(0);
    while (all("[data-snapshot]").length) await pause(50);
    await gc({ type: "major", execution: "async", flavor: "last-resort" });
    await pause(1000).then(() => fetch(`/${halfMinutes / 2}/${plots()}`, { method: "POST" }));
  }
});"""
finished = threading.Event()


class Host(SimpleHTTPRequestHandler):
    def __init__(self, *arguments):
        super().__init__(*arguments, directory=folder)

    def do_POST(self):
        minutes, plots = map(int, self.path.split("/")[1:])
        children = psutil.Process(browser.pid).children(recursive=True)
        reports = (Path(f"/proc/{each.pid}/status").read_text() for each in children)
        private = max(
            int(size) for text in reports for size in re.findall(r"RssAnon:\s*(\d+)", text)
        )
        print(f"| {minutes} | {private // 1024} | {plots} |", flush=True)
        self.send_error(404)
        if minutes >= MINUTES:
            finished.set()

    def log_message(self, *_words):
        pass


with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
    files = static_site() | {"reader.js": READER.encode()}
    files["index.html"] += b'<script src="reader.js"></script>'
    write_site(files, Path(folder))
    server = ThreadingHTTPServer(("127.0.0.1", 0), Host)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    flags = [
        "--headless",
        "--no-sandbox",
        "--js-flags=--expose-gc",
        f"--user-data-dir={folder}/user",
    ]
    command = [
        chromium.installed(),
        *flags,
        *chromium.OFFLINE,
        f"http://127.0.0.1:{server.server_port}/",
    ]
    print("| Minutes' worth | MB | Plots held, on order/ |\n|---|---|---|")
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as browser:
        finished.wait()
        browser.terminate()
