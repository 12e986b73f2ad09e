"""A cold visit, beside `panel convert`: python tests/benchmarks/loading.py [ROUNDS]

Each visit has a new browser. The server gzips, counts the bytes that it sends, and can share
20 Mbit/s among all requests. Times are medians, in seconds from the start of the navigation.

On both sides, "live" is when BokehJS has Python's document, and Python will answer the next input.
`order/` has pre-rendered plots by then. Python builds its own in idle time, which is also measured.
"""

import gzip
import mimetypes
import sys
import tempfile
import threading
import time
from collections import defaultdict
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median

sys.path.append(str(Path(__file__).parents[1]))
import baseline

import chromium
from floatlab.apps import CONTENTS
from floatlab.bundle.folder import write_site
from floatlab.bundle.static import static_site

CHUNK = 16384
LIVE = "document.documentElement.dataset.lab === 'live'"
PLOTS_LIVE = (
    "!document.querySelector('[data-snapshot]') && Bokeh.index.roots.every((v) => v.is_idle)"
)
WATCH = """
window.shift = 0;
new PerformanceObserver((list) => list.getEntries().forEach((entry) => (shift += entry.value)))
  .observe({ type: "layout-shift", buffered: true });
window.when = (holds) => new Promise(function poll(done) {
  holds() ? done(performance.now() / 1000) : setTimeout(poll, 10, done);
});"""


class Host(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    bodies, rate, sent, free_at, line = {}, None, 0, 0, threading.Lock()

    def do_GET(self):
        path = self.path.partition("?")[0]
        path += "index.html" * path.endswith("/")
        body, zipped = self.bodies.get(path, (b"", False))
        self.send_response(200 if path in self.bodies else 404)
        self.send_header(
            "Content-Type", mimetypes.guess_type(path)[0] or "application/octet-stream"
        )
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "max-age=600")
        self.send_header("Content-Encoding", "gzip" if zipped else "identity")
        self.end_headers()
        with suppress(ConnectionError):
            for at in range(0, len(body), CHUNK):
                self.wait_for_the_line(len(chunk := body[at : at + CHUNK]))
                self.wfile.write(chunk)

    def wait_for_the_line(self, size):
        with self.line:
            Host.sent += size
            Host.free_at = max(Host.free_at, time.perf_counter() - 0.02) + size / Host.rate
        time.sleep(max(0, Host.free_at - time.perf_counter()))

    def log_message(self, *_words):
        pass


def visit(address, live, then=None):
    """Gives the figures of one cold visit, by name."""
    with chromium.launch() as browser:
        page = browser.new_page(service_workers="block")  # it saves the book only once it is live
        page.add_init_script(WATCH)
        time.sleep(1)  # the browser finishes starting
        Host.sent = 0
        page.goto(address, wait_until="commit")
        early = then(page) if then is click_a_preset else {}
        figures = {"live": page.evaluate(f"when(() => {live})"), "MB": Host.sent / 1e6}
        painted = "performance.getEntriesByName('first-contentful-paint')[0].startTime / 1000"
        figures |= {"first paint": page.evaluate(painted), "layout shift": page.evaluate("shift")}
        return figures | early | (then(page) if then is turn_the_pages else {})


def click_a_preset(page):
    page.get_by_role("radio", name="BF16", exact=True).first.check()
    answered = (
        "when(() => document.querySelector('[data-figure=story]').innerText.includes('BF16'))"
    )
    return {"a preset is answered": page.evaluate(answered)}


def turn_the_pages(page):
    taken = {"every plot is Python's": page.evaluate(f"when(() => {PLOTS_LIVE})")}
    for name in list(CONTENTS)[1:]:
        time.sleep(2)
        taken[f"on to {name}/"] = page.evaluate(f"""async () => {{
          const start = performance.now() / 1000;
          const turned = new Promise((done) => document.addEventListener("pagechange", done));
          document.querySelector(".next").click();
          return turned.then(() => when(() => {LIVE})).then((end) => end - start);
        }}""")
    return taken


with tempfile.TemporaryDirectory() as folder:
    write_site(static_site(), Path(folder, "book"))
    baseline.build(Path(folder, "baseline"))
    for path in filter(Path.is_file, Path(folder).rglob("*")):
        zipped = path.suffix not in (".bin", ".whl", ".zip")
        body = gzip.compress(path.read_bytes(), 6) if zipped else path.read_bytes()
        Host.bodies["/" + path.relative_to(folder).as_posix()] = body, zipped

server = ThreadingHTTPServer(("127.0.0.1", 0), Host)
threading.Thread(target=server.serve_forever, daemon=True).start()
site = f"http://127.0.0.1:{server.server_port}/"
BASELINE = f"`panel convert` {baseline.PINS['panel'].version}"
VISITS = {
    BASELINE: (site + "baseline/", baseline.LIVE),
    "`order/`": (site + "book/order/", LIVE, turn_the_pages),
    "`order/`, clicked at once": (site + "book/order/", LIVE, click_a_preset),
    "`order/`, a link with own numbers": (site + "book/order/#values=0.1,0.2,0.3&b=kahan", LIVE),
}
results = defaultdict(lambda: defaultdict(list))
for _round in range(int(sys.argv[1]) if sys.argv[1:] else 5):
    for line, Host.rate in (("loopback", 1e12), ("20 Mbit/s", 2.5e6)):
        for label, arguments in VISITS.items():
            for measure, value in visit(*arguments).items():
                results[label, measure][line].append(value)

print("| Visit | Measure | Loopback | 20 Mbit/s |\n|---|---|---|---|")
for (label, measure), lines in results.items():
    print(f"| {label} | {measure} | {' | '.join(f'{median(v):.2f}' for v in lines.values())} |")
print()
for line in results[BASELINE, "live"]:
    seconds, size = (
        median(results["`order/`", measure][line]) / median(results[BASELINE, measure][line])
        for measure in ("live", "MB")
    )
    print(f"{line}: `order/` is live {1 / seconds:.1f} times sooner, on {size:.0%} of the bytes")
