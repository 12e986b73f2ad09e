"""The logits report and its peers; flips/ in Chromium: python tests/benchmarks/flips_speed.py

The peers work out the report's main figures as a user would, in float64, on one thread.
"""

import math
import sys
from pathlib import Path
from statistics import median

import numpy as np
import torch
from scipy import special

from floatlab.compare.logits import compare_logits
from floatlab.stats.timing import median_seconds

sys.path.append(str(Path(__file__).parents[1]))
import chromium

TIMED_LINK = """async (link) => {
  const root = document.documentElement, text = document.querySelector('[data-figure="marked"]');
  const change = (node, options) =>
    new Promise((done) => new MutationObserver(done).observe(node, options));
  const start = performance.now();
  location.hash = link;
  await change(text, { subtree: true, characterData: true, childList: true });
  const first = performance.now() - start;
  do await change(root, { attributes: true }); while (root.dataset.lab !== "live");
  return [first, performance.now() - start];
}"""


@np.errstate(divide="ignore")
def with_scipy(actual, expected, targets):
    a, b, rows = actual.astype(float), expected.astype(float), np.arange(len(targets))
    log_q, log_p, gaps = special.log_softmax(a, 1), special.log_softmax(b, 1), abs(a - b)
    margins = np.diff(np.partition(b, -2)[:, -2:])
    errors = (
        gaps.max(),
        gaps.mean(),
        (gaps / abs(b)).max(),
        np.linalg.norm(gaps) / np.linalg.norm(b),
    )
    losses = log_q[rows, targets], log_p[rows, targets]
    kl = (np.exp(log_p) * (log_p - log_q)).sum(1)
    return kl.mean(), a.argmax(1) == b.argmax(1), margins, errors, losses


def with_torch(actual, expected, targets):
    a, b = torch.from_numpy(actual).double(), torch.from_numpy(expected).double()
    log_q, log_p, gaps = a.log_softmax(1), b.log_softmax(1), (a - b).abs()
    errors = gaps.max(), gaps.mean(), (gaps / b.abs()).max(), gaps.norm() / b.norm()
    losses = [x.gather(1, torch.from_numpy(targets)[:, None]) for x in (log_q, log_p)]
    kl = torch.nn.functional.kl_div(log_q, log_p, log_target=True, reduction="batchmean")
    return kl, a.argmax(1) == b.argmax(1), b.topk(2), errors, losses


def with_floatlab(actual, expected, targets):
    report = compare_logits(actual, expected, targets)
    return report.kl.mean, report.to_json()


def library():
    torch.set_num_threads(1)
    random = np.random.default_rng(0)
    print("| Positions × vocabulary | floatlab | SciPy | PyTorch | Over the best peer |")
    print("|---|---|---|---|---|")
    for shape in [(256, 96), (256, 50_257), (64, 256_000)]:
        expected = 3 * random.standard_normal(shape, np.float32)
        actual = expected + random.standard_normal(shape, np.float32) / 30
        given = actual, expected, random.integers(shape[1], size=shape[0])
        rivals = {
            f: lambda f=f, given=given: f(*given) for f in (with_floatlab, with_scipy, with_torch)
        }
        kl, *others = (run()[0] for run in rivals.values())
        assert all(math.isclose(kl, other, rel_tol=1e-9) for other in others)
        ours, *peers = times = median_seconds(rivals).values()
        cells = " | ".join(f"{1000 * each:,.1f} ms" for each in times)
        print(f"| {shape[0]} × {shape[1]:,} | {cells} | {min(peers) / ours:.1f}x |")


def page():
    print("\n| 256 positions | First result | Both sides | One side changed |")
    print("|---|---|---|---|")
    with chromium.served_site() as site, chromium.launch() as browser:
        tab = browser.new_page()
        tab.goto(site + "flips/")
        tab.wait_for_selector("html[data-lab=live]")
        for format in ("fp32", "fp16", "bf16"):
            both, one = [], []
            for text in ("prose", "code", "dialogue"):
                link = f"text={text}&expected_format={format}&actual_format={format}"
                both.append(tab.evaluate(TIMED_LINK, link + "&actual_order=pairwise"))
                one.append(tab.evaluate(TIMED_LINK, link + "&actual=weight-twice")[1])
            cells = " | ".join(
                f"{median(ms) / 1000:.2f} s" for ms in (*zip(*both, strict=True), one)
            )
            print(f"| {format.upper()} | {cells} |")


library()
page()
