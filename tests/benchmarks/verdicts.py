"""How often the verdict is right: python tests/benchmarks/verdicts.py

Its thresholds were set on seeds below 300 of the kernels in tests/verdict_cases.py. This takes
other seeds.
"""

import sys
from collections import Counter
from pathlib import Path

import torch

sys.path.append(str(Path(__file__).parents[1]))
from verdict_cases import COLUMNS, DTYPES, FAMILIES, cases

SEEDS = range(1000, 1040)
TOLD = {"nothing": "The pair", "format": "With `--format`", "reference": "With `--reference`"}


def main():
    torch.set_num_threads(1)
    counts, wrong = Counter(), []
    for case in cases(SEEDS):
        for told in TOLD:
            found = case.comparison(told)
            answer = found.verdict.answer
            for group in (case.format, case.family, "all"):
                counts[told, group, case.is_bug, answer] += 1
            if answer == ("rounding" if case.is_bug else "bug"):
                shape = "×".join(map(str, case.actual.shape))
                size = f"{case.own_error:.2g} epsilons"
                wrong.append(f"{told}: {case.family}, {case.name}, {case.format}, {shape}, {size}")
    print(
        "| Given | Cases | Correct: right | undecided | wrong | Buggy: right | undecided | wrong |"
    )
    print("|---" * 8 + "|")
    rows = [("nothing", group) for group in (*FAMILIES, *DTYPES)] + [(told, "all") for told in TOLD]
    for told, group in rows:
        cells = [counts[told, group, *column] for column in COLUMNS]
        name = group.upper() if group in DTYPES else group
        print(f"| {TOLD[told]} | {name} | {' | '.join(f'{cell:,}' for cell in cells)} |")
    print("\nThe wrong verdicts, with the error that the change makes by itself:")
    print(*sorted(wrong), sep="\n")


if __name__ == "__main__":
    main()
