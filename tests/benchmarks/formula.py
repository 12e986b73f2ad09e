"""How soon formula/ answers an edit of each preset: python tests/benchmarks/formula.py

Times start when the pause in typing ends. The first edit, which starts the sandbox, is left out.
"""

import sys
from pathlib import Path
from statistics import median

sys.path.append(str(Path(__file__).parents[1]))
import chromium
from floatlab.experiments.formulas.presets import PRESETS

EDITS = 3
TIMED_EDIT = """async () => {
  const root = document.documentElement;
  const until = (condition) => new Promise((done) => {
    const observer = new MutationObserver(() => condition() && done(observer.disconnect()));
    observer.observe(root, { attributes: true, subtree: true });
  });
  const isStale = () => document.querySelector(".formula.stale");
  const box = document.querySelector("[name='edit:b']");
  box.value += " #";
  box.dispatchEvent(new Event("input", { bubbles: true }));
  const start = performance.now() + 250;
  await until(isStale);
  await until(() => !isStale());
  const annotated = performance.now() - start;
  if (root.dataset.lab !== "live") await until(() => root.dataset.lab === "live");
  return [annotated, performance.now() - start];
}"""

print("| Preset | Annotated, median ms | Plotted, median ms |\n|---|---|---|")
with chromium.served_site() as site, chromium.launch() as browser:
    page = browser.new_page(service_workers="block")
    page.goto(f"{site}formula/")
    for preset in PRESETS.values():
        page.get_by_role("radio", name=preset.label, exact=True).check()
        page.wait_for_selector("html[data-lab=live]", timeout=300_000)
        times = [page.evaluate(TIMED_EDIT) for _edit in range(1 + EDITS)][1:]
        annotated, plotted = map(median, zip(*times, strict=True))
        print(f"| {preset.label} | {annotated:.0f} | {plotted:.0f} |", flush=True)
