"""The verdict, on logits whose story is known because the test made it."""

import ml_dtypes
import numpy as np
import pytest

from floatlab.compare.logits import compare_logits
from floatlab.compare.logits_verdict import needs_rerun, second_opinion

random = np.random.default_rng(1)
HIDDEN = random.normal(size=(200, 64)).astype(np.float32)
HEAD = (random.normal(size=(64, 500)) / 3).astype(np.float32)
EXPECTED = HIDDEN @ HEAD
REORDERED = (HIDDEN.astype(float) @ HEAD).astype(np.float32)
TARGETS = (EXPECTED + random.gumbel(size=EXPECTED.shape)).argmax(axis=1)
NOISE = random.normal(size=EXPECTED.shape).astype(np.float32)


def bf16(values):
    return values.astype(ml_dtypes.bfloat16).astype(np.float32)


def edited(place, values, logits=REORDERED):
    logits = logits.copy()
    logits[place] = values
    return logits


def with_changed_expert(position):
    logits = REORDERED + 1e-3 * NOISE * (np.arange(200) > position)[:, None]
    return edited(position, logits[position] + 0.1 * NOISE[position], logits).astype(np.float32)


NOISY_BF16 = bf16(EXPECTED + 0.03 * NOISE)
BEST = EXPECTED.max(axis=1).argmax()

CASES = {
    "another order": (REORDERED, None, "rounding", "No position stands out"),
    "stored in BF16": (bf16(EXPECTED), None, "rounding", "Merely storing the logits in BF16"),
    "a bug as large as the storing": (bf16(EXPECTED + 0.005 * NOISE), None, "cannot tell", "hide"),
    "stored in FP16": (EXPECTED.astype(np.float16), None, "rounding", "FP16"),
    "identical": (EXPECTED, "fp32", "cannot tell", "identical"),
    "BF16's noise, or a bug under it": (NOISY_BF16, "bf16", "cannot tell", "both sides in FP32"),
    "BF16 weights": (HIDDEN @ bf16(HEAD), None, "cannot tell", "quantised weights"),
    "the same, in what should be FP32": (HIDDEN @ bf16(HEAD), "fp32", "bug", "400 steps"),
    "a little much for FP32": (EXPECTED + 2e-5 * NOISE, "fp32", "cannot tell", "Long sums"),
    "rows that move": (REORDERED + 3e-5 * NOISE[:, :1], "fp32", "cannot tell", "a lot for FP32"),
    "a changed expert": (with_changed_expert(9), "fp32", "cannot tell", "at position 9,"),
    "one row a little off": (edited(7, EXPECTED[7] + 0.01 * NOISE[7]), None, "cannot tell", "7"),
    "one stale row": (edited(7, EXPECTED[6]), None, "bug", "at 1 position, 7,"),
    "one stale row in BF16": (bf16(edited(7, EXPECTED[6])), None, "cannot tell", "at position 7,"),
    "wrong past a window, in BF16": (bf16(edited(np.s_[150:], EXPECTED[:50])), None, "bug", "150"),
    "rows shifted by one": (np.roll(EXPECTED, 1, axis=0), None, "bug", "another answer"),
    "the answer leaks in": (bf16(EXPECTED + np.eye(500)[TARGETS]), "bf16", "bug", "Perplexity"),
    "anything in 8 bits": (EXPECTED + 2 * NOISE, "e4m3", "cannot tell", "E4M3"),
    "log-probabilities": (EXPECTED - 9, None, "cannot tell", "log-probabilities"),
    "NaN": (edited((5, 5), np.nan), None, "bug", "Only one side has a distribution at position 5"),
    "NaN in FP16": (edited((5, 5), np.nan), "fp16", "cannot tell", "overflow FP16"),
    "masked padding": (
        edited(np.s_[:, -1], -np.inf, edited(np.s_[:, -1], 0)),
        None,
        "cannot tell",
        "Padding",
    ),
    "a likely token masked": (edited((BEST, EXPECTED[BEST].argmax()), -1e4), None, "bug", "masks"),
}


@pytest.mark.parametrize("name", CASES)
def test_the_verdict_and_its_evidence(name):
    actual, format, answer, evidence = CASES[name]
    verdict = compare_logits(actual, EXPECTED, TARGETS, format=format).verdict
    assert (verdict.answer, evidence in " ".join(verdict.evidence)) == (answer, True), verdict


def test_a_few_logits_are_too_little_to_judge_by_and_one_long_row_is_enough():
    assert compare_logits(-EXPECTED[0, :9], EXPECTED[0, :9]).verdict.answer == "cannot tell"
    assert compare_logits(-EXPECTED[0], EXPECTED[0]).verdict.answer == "bug"


@pytest.mark.parametrize(
    ("narrow", "wide", "answer", "evidence"),
    [
        (NOISY_BF16, REORDERED, "rounding", "times smaller"),
        (NOISY_BF16, EXPECTED, "rounding", "vanishes"),
        (NOISY_BF16, EXPECTED + 0.003 * NOISE, "bug", "stays"),
        (NOISY_BF16, EXPECTED + 2e-5 * NOISE, "cannot tell", "still in doubt"),
        (bf16(edited(7, EXPECTED[6])), EXPECTED, "cannot tell", "comes from BF16"),
    ],
)
def test_a_rerun_in_fp32_settles_what_bf16_could_not(narrow, wide, answer, evidence):
    report = compare_logits(narrow, EXPECTED, format="bf16")
    assert needs_rerun(report)
    verdict = second_opinion(report, compare_logits(wide, EXPECTED, format="fp32"))
    assert (verdict.answer, evidence in " ".join(verdict.evidence)) == (answer, True), verdict


def test_a_rerun_cannot_clear_a_bug_that_only_the_narrow_format_shows():
    report = compare_logits(bf16(-EXPECTED), EXPECTED, format="bf16")
    assert second_opinion(report, compare_logits(EXPECTED, EXPECTED)).answer == "bug"
