"""Every control of every page: python tests/benchmarks/pages.py [PAGE ...]

"Repaint" runs from the input to the frame that shows Python's first answer, with the plots that it
changed; "settled" until every figure is done and painted.
"""

import sys
import time
from pathlib import Path
from statistics import median

sys.path.append(str(Path(__file__).parents[1]))
import chromium
from floatlab.apps import PAGES

TIMED_INPUT = """async ([selector, value, place = 0]) => {
  const control = document.querySelectorAll(selector)[place];
  const root = document.documentElement;
  if (!control || control.disabled || (control.type === "radio" && control.checked)) return null;
  const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const change = (node, options) =>
    new Promise((done) => new MutationObserver(done).observe(node, options));
  // A view's `ready` promise is replaced whenever it takes on more work, such as a paint.
  const plotsPainted = async () => {
    const work = () => Bokeh.index.roots.map((view) => view.ready);
    for (let done = []; work().some((each) => !done.includes(each)); ) {
      await Promise.all((done = work()));
    }
  };
  let start = performance.now();
  if (value === null) control.click();
  else if (control.type === "textarea") {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text", value);
    control.select();
    control.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
  } else { control.value = value; control.dispatchEvent(new Event("input", { bubbles: true })); }
  if (control.type === "text") { // it is sent after a pause in the typing
    await change(root, { attributes: true });
    start = performance.now();
  }
  await change(root, { attributes: true }); // Python's answer ends with its status
  await Promise.all([frame(), plotsPainted().then(() => new Promise((done) => setTimeout(done)))]);
  const repaint = performance.now() - start;
  while (root.dataset.lab !== "live") await change(root, { attributes: true });
  await plotsPainted();
  return [repaint, performance.now() - start];
}"""


# By name: up to three uses of each control, as a selector, a value and a place.
USES = """() => Object.entries(Object.groupBy(
  document.querySelectorAll("main [name]:not([type=file], textarea)"), (each) => each.name
)).map(([name, [first, ...rest]]) => {
  const selector = `main [name="${name}"]`;
  const some = (count) => [...new Set([count >> 1, count - 1, 0])];
  const values = first.type === "range" ? some(+first.max + 1).map(String)
    : first.options ? some(first.length).map((place) => first[place].value)
    : first.type === "text" ? [first.value === "3" ? "4" : "3"] : null;
  return [name, values?.map((value) => [selector, value])
    ?? some(rest.length + 1).map((place) => [selector, null, place])];
})"""
PASTED = {
    "order": {"values": ", ".join(f"{n % 997}.25" for n in range(10**6))},
}


def settle(page):
    page.wait_for_selector("html[data-lab=live]", timeout=300_000)


def time_controls(page, name):
    uses = page.evaluate(USES)
    uses += [
        (f"{box}, a million pasted", [[f"[name={box}]", text]])
        for box, text in PASTED.get(name, {}).items()
    ]
    times = []
    for control, inputs in uses:
        taken = filter(None, (page.evaluate(TIMED_INPUT, each) for each in inputs))
        times += [(repaint, settled, control.partition(":")[0]) for repaint, settled in taken]
        page.click("#reset")
        settle(page)
    worst = {control: repaint for repaint, _settled, control in sorted(times)}
    slowest = sorted(worst, key=worst.get, reverse=True)[:3]
    _repaint, longest, control = max(times, key=lambda each: each[1])
    cells = [
        f"`{name}`",
        len(uses),
        f"{median(each[0] for each in times):.0f}",
        ", ".join(f"{worst[each]:.0f} ({each})" for each in slowest),
        f"{longest / 1000:.1f} ({control})",
    ]
    print("|", " | ".join(map(str, cells)), "|", flush=True)


print("| Page | Controls | Repaint, median ms | Worst three | Longest to settle, s |")
print("|---|---|---|---|---|")
with chromium.served_site() as site, chromium.launch() as browser:
    for name in sys.argv[1:] or PAGES[1:]:
        page = browser.new_page(service_workers="block")
        page.goto(f"{site}{name}/")
        settle(page)
        page.wait_for_function("() => !document.querySelector('[data-snapshot]')", timeout=300_000)
        time.sleep(2)  # the reader looks before touching
        time_controls(page, name)
        page.close()
