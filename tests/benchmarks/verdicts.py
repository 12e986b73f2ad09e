"""How often the verdict is right: python tests/benchmarks/verdicts.py

Its thresholds were set on seeds below 50 of the kernels in tests/verdict_cases.py. This takes
other seeds, and two further kernels.
"""

import sys
from collections import Counter
from pathlib import Path

import torch
import torch.nn.functional as F  # noqa: N812

sys.path.append(str(Path(__file__).parents[1]))
from verdict_cases import DTYPES, FAMILIES, activations, cases

SEEDS = range(1000, 1040)
TOLD = {"nothing": "The pair", "format": "With `--format`", "reference": "With `--reference`"}


def convolution(draw):
    channels, side = draw.choice([4, 32]), draw.choice([7, 20])
    gains = torch.randn(8, 1, 1, 1).exp() / channels
    inputs = torch.randn(2, channels, side, side), torch.randn(8, channels, 3, 3) * gains

    def convolve(x, w):
        return F.conv2d(x, w, padding=1)

    variants = {
        "unfolded": lambda x, w: (w.flatten(1) @ F.unfold(x, 3, padding=1)).view(2, 8, side, side),
        "by halves": lambda x, w: sum(map(convolve, x.chunk(2, 1), w.chunk(2, 1))),
    }
    bugs = {
        "flipped kernel": lambda x, w: convolve(x, w.flip(-1, -2)),
        "wrong padding": lambda x, w: F.conv2d(F.pad(x, [1] * 4, "circular"), w),
        "drops a channel": lambda x, w: convolve(x[:, 1:], w[:, 1:]),
    }
    return inputs, convolve, variants, bugs


def attention(draw):
    tokens, width = draw.choice([16, 100]), draw.choice([16, 64])
    inputs = (
        *torch.randn(2, 2, tokens, width),
        activations(draw, 2 * tokens, width).view(2, -1, width),
    )

    def by_hand(q, k, v, reach=1, scale=width**-0.5):
        later = torch.ones(tokens, tokens, dtype=torch.bool).triu(reach)
        return (q @ k.mT * scale).masked_fill(later, -torch.inf).softmax(-1) @ v

    bugs = {
        "sees one ahead": lambda *args: by_hand(*args, reach=2),
        "wrong scale": lambda *args: by_hand(*args, scale=(2 * width) ** -0.5),
        "heads swapped": lambda q, k, v: by_hand(q, k.flip(0), v),
    }

    def fused(q, k, v):
        return F.scaled_dot_product_attention(q[None], k[None], v[None], is_causal=True)[0]

    return inputs, fused, {"by hand": by_hand}, bugs


def main():
    torch.set_num_threads(1)
    families = FAMILIES | {"convolution": convolution, "attention": attention}
    counts, wrong, missed = Counter(), Counter(), Counter()
    for case in cases(SEEDS, families):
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
    rows = [("nothing", group) for group in (*families, *DTYPES)] + [(told, "all") for told in TOLD]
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
