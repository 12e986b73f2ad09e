"""The pages in Chromium: python tests/benchmarks/pages.py

"Repaint" runs from the input to the frame that shows Python's first answer; "settled" until every
figure is done. Memory is the renderer's peak private memory (RssAnon, so Linux only).
"""

import re
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

sys.path.append(str(Path(__file__).parents[1]))
import chromium

TIMED_INPUT = """async ([selector, value]) => {
  const control = document.querySelector(selector), root = document.documentElement;
  const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const change = (node, options) =>
    new Promise((done) => new MutationObserver(done).observe(node, options));
  const start = performance.now();
  if (value === null) control.click();
  else if (control.type === "textarea") {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text", value);
    control.select();
    control.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
  } else { control.value = value; control.dispatchEvent(new Event("input", { bubbles: true })); }
  await change(root, { attributes: true }); // Python's answer ends with its status
  await frame();
  const repaint = performance.now() - start;
  while (root.dataset.lab !== "live") await change(root, { attributes: true });
  return [repaint, performance.now() - start];
}"""


def clicks(name, *values):
    return [(f'[name="{name}"][value^="{value}"]', None) for value in values]


def sets(name, *values):
    return [(f'[name="{name}"]', str(value)) for value in values]


SCRIPTS = {
    "order": {
        "order": sets("b", "reverse", "kahan", "pairwise"),
        "step": clicks("advance", 1, 1, 1),
        "format": clicks("format", "fp16", "bf16", "fp32"),
        "preset": clicks("set", "preset=near", "preset=overflow", "preset=dot", "preset=random"),
        "preset of 1000 terms": clicks("set", "preset=tenths", "preset=ones", "preset=lost"),
        "error up to a million terms": clicks("longest", "1000000"),
        "a million pasted terms": sets("values", ", ".join(f"{n % 997}.25" for n in range(10**6))),
    },
    "bits": {
        "flip a bit": clicks("flip:fp32", 30, 22, 31),
        "all 2^32 patterns, right": clicks("converter", "right") + clicks("sweep", 1),
    },
    "tolerance": {
        "rtol": sets("rtol:stop", 10, 30, 50),
        "threshold": sets("threshold:stop", 10, 30, 50),
        "format": clicks("format", "fp16", "bf16"),
    },
    "hardware": {
        "lanes": sets("lanes:stop", 1, 2, 3),
        "format": clicks("format", "fp16", "bf16"),
        "detective": sets("suspect", "pairwise", "strided", "reverse"),
    },
    "mutants": {
        "cell": clicks("cell", "stale-input:diff-exact", "weight-twice:weak", "reordered:diff-tol"),
        "atol": sets("atol:stop", 10, 30, 50),
        "fresh table": clicks("format", "fp16", "bf16", "fp32"),
        "the reader's test": [('[name="run"]', None)] * 2,
        "four new samples": clicks("draw", 1),
    },
    "scoring": {
        "question": sets("question", 20, 63, 81, 85, 5),
        "bug": clicks("bug", "prefix", "uniform", "overwrite"),
        "confidence": sets("sure:stop", 2, 8, 14),
        "scores": clicks("set", "own=16", "own=800"),
        "clients": sets("clients:stop", 2, 4, 8, 12),
        "batch": sets("batch:stop", 0, 2, 6, 7),
    },
    "sampling": {
        "draw": clicks("draw", 1, 1000, 1000),
        "drag a bar": sets("drag:0", 30, 50, 70),
        "chance of stopping": sets("stop:stop", 1, 3, 8),
        "calls": sets("calls:stop", 1, 8, 13),
        "runs a side": sets("runs:stop", 8, 11, 14),
        "rerun": [('[name="redraw"]', None)] * 3,
        "10,000 requests": sets("requests:stop", 9),
        "100,000 pasted timings": clicks("source", "own")
        + [each for side in ("before", "after") for each in sets(side, "12.5\n13\n" * 50_000)],
    },
    "timing": {
        "run": [('[name="run"]', None)] * 3,
        "a sin of reading": [(f'[name="sin:{sin}"]', None) for sin in ("minimum", "drop-slow")],
        "a sin that needs a run": [('[name="sin:wrong-cache"]', None)],
        "simulated sin": clicks("hazard", "minimum", "loading", "drop-slow"),
    },
}


def watch_memory(browser, peak):
    """Keeps peak[0] at the most that any renderer has held, until `peak` is emptied."""
    processes = browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    reports = [Path(f"/proc/{p['id']}/status") for p in processes if p["type"] == "renderer"]

    def poll():
        while peak:
            with suppress(OSError, TypeError, IndexError):
                sizes = [int(re.search(r"RssAnon:\s*(\d+)", r.read_text())[1]) for r in reports]
                peak[0] = max(peak[0], max(sizes, default=0) // 1024)
            time.sleep(0.05)

    threading.Thread(target=poll, daemon=True).start()


print("| Page | Input | Repaint, median ms | Repaint, worst | Settled, worst | Peak MB |")
print("|---|---|---|---|---|---|")
with chromium.served_site() as site, chromium.launch() as browser:
    for name in sys.argv[1:] or SCRIPTS:
        page, start = browser.new_page(), time.perf_counter()
        page.goto(f"{site}{name}/")
        watch_memory(browser, peak := [0])
        page.wait_for_selector("html[data-lab=live]")
        loaded = 1000 * (time.perf_counter() - start)
        print(f"| {name} | cold load | | | {loaded:.0f} | {peak[0] or ''} |")
        for label, inputs in SCRIPTS[name].items():
            repaints, settled = zip(
                *(page.evaluate(TIMED_INPUT, each) for each in inputs), strict=True
            )
            figures = f"{median(repaints):.0f} | {max(repaints):.0f} | {max(settled):.0f}"
            print(f"| {name} | {label} | {figures} | {peak[0] or ''} |", flush=True)
        peak.clear()
        page.close()
