"""The logits verdict on what it was not tuned on: python tests/benchmarks/flips_verdict.py

It was tuned on the named mutants and the pairwise and strided orders, on the prose text. Here are
the generated mutants and the other orders, on the other two texts. A generated mutant is a bug if
it moves a logit by over 1e-9 in FP64, and otherwise a correct variant; one that raises is left out.
Prints the table in docs/accuracy.md, and on stderr every wrong verdict.
"""

import sys
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import cycle

from floatlab.compare.logits_verdict import needs_rerun, second_opinion
from floatlab.experiments.flips.contenders import Contender
from floatlab.experiments.flips.forced import teacher_forced
from floatlab.model.text import HELD_OUT
from floatlab.mutation.sweep import engine_mutants
from floatlab.mutation.versions import Version

FORMATS = ("fp32", "fp16", "bf16")
ORDERS = ("reverse", "ascending", "descending", "shuffled", "kahan", "numpy")
TEXTS = [HELD_OUT[name][:129] for name in ("code", "dialogue")]
counts = defaultdict(Counter)


def count(truth, format, actual, expected, text):
    report = teacher_forced(actual, expected, text).report
    first = second = report.verdict
    if needs_rerun(report):
        rerun = teacher_forced(actual.in_fp32(), expected.in_fp32(), text).report
        second = second_opinion(report, rerun)
    tally = counts[truth, format]
    if report.compared == report.rows and not report.errors.max_abs:
        tally["identical"] += 1
        return
    for stage, verdict in enumerate((first, second)):
        outcome = {truth: "right", "cannot tell": "undecided"}.get(verdict.answer, "wrong")
        tally[stage, outcome] += 1
        if outcome == "wrong":
            print(actual.name, *actual.version.patch.diff, verdict, sep="\n", file=sys.stderr)


for text in TEXTS:
    for format in FORMATS:
        for order in ORDERS:
            for accumulator in {format, "fp32"}:
                variant = Contender.of("unchanged", format, order, accumulator)
                for other in {format, "fp32"}:
                    count("rounding", format, variant, Contender.of(format=other), text)

raising = 0
for mutant, text in zip(engine_mutants(), cycle(TEXTS)):
    version, exact = Version(mutant), Contender.of(format="fp64")
    try:
        report = teacher_forced(replace(exact, version=version), exact, text).report
    except Exception:
        raising += 1
        continue
    is_bug = report.compared < report.rows or report.errors.max_abs > 1e-9
    for format in FORMATS:
        sound = Contender.of(format=format)
        count("bug" if is_bug else "rounding", format, replace(sound, version=version), sound, text)

OUTCOMES = ("right", "wrong", "undecided")
print("| Truth | Format | Right | Wrong | Undecided | After a rerun in FP32 | Identical |")
print("|---|---|---|---|---|---|---|")
for (truth, format), tally in counts.items():
    first = " | ".join(str(tally[0, outcome]) for outcome in OUTCOMES)
    second = ", ".join(str(tally[1, outcome]) for outcome in OUTCOMES) * (format != "fp32")
    print(f"| {truth} | {format.upper()} | {first} | {second} | {tally['identical']} |")
print(f"\n{raising} of {len(engine_mutants())} generated mutants raise.")
