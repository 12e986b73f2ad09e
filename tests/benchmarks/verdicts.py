"""How often the verdict is right: python tests/benchmarks/verdicts.py

Its thresholds were set on seeds below 50 of the kernels in tests/verdict_cases.py. This takes
other seeds, and two further kernels.
"""

import sys
from collections import Counter
from pathlib import Path

import torch

sys.path.append(str(Path(__file__).parents[1]))
from verdict_cases import DTYPES, FAMILIES, cases

SEEDS = range(1000, 1040)
TOLD = {"nothing": "The pair", "format": "With `--format`", "reference": "With `--reference`"}


def main():
    torch.set_num_threads(1)
    counts, wrong, missed = Counter(), Counter(), Counter()
    for case in cases(SEEDS):
        for told in TOLD:
            found = case.comparison(told)
            answer = found.verdict.answer
            for group in (case.format, case.family, "all"):
                counts[told, group, case.is_bug, answer] += 1
            if answer == ("rounding" if case.is_bug else "bug"):
                wrong[told, case.family, case.name] += 1
                missed[case.format] = max(missed[case.format], found.scan.errors.normalised_l2)
    print(
        "| Given | Cases | Correct: right | undecided | wrong | Buggy: right | undecided | wrong |"
    )
    print("|---" * 8 + "|")
    rows = [("nothing", group) for group in (*FAMILIES, *DTYPES)] + [(told, "all") for told in TOLD]
    for told, group in rows:
        answers = ("rounding", "cannot tell", "bug")
        cells = [counts[told, group, False, answer] for answer in answers]
        cells += [counts[told, group, True, answer] for answer in reversed(answers)]
        name = group.upper() if group in DTYPES else group
        print(f"| {TOLD[told]} | {name} | {' | '.join(f'{cell:,}' for cell in cells)} |")
    print("\nThe wrong verdicts:", *(f"  {n} {key}" for key, n in sorted(wrong.items())), sep="\n")
    print("Their largest normalised L2 error:", {name: f"{x:.2g}" for name, x in missed.items()})


if __name__ == "__main__":
    main()
