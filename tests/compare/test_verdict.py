"""The verdict and the causes, on pairs whose story is known."""

import re
from pathlib import Path

import numpy as np
import pytest
import scipy.stats
import torch
import torch.nn.functional as F  # noqa: N812

import verdict_cases
from comparing import evidence_on, report_on
from floatlab.compare import findings
from floatlab.compare.words.sentences import COUNTED, SENTENCES

torch.manual_seed(0)
X, W = torch.randn(96, 256), torch.randn(256, 96)
Y, OTHER_ORDER, EXACT = X @ W, X.flip(1) @ W.flip(0), X.double() @ W.double()
IN_BF16 = X.bfloat16() @ W.bfloat16()
NOISE, CAUSAL = torch.randn(96, 96), torch.ones(96, 96).triu(1).bool()
NORMED, WIDE = F.layer_norm(X, [256]), (8 * NOISE).exp()
HIDDEN, PIXELS = IN_BF16.float() + NOISE, (255 * torch.rand(96, 96)).round()
OFFSETS = torch.cat([torch.full([60, 1], -900.0), torch.tensor([[-900.0], [1.0]] * 18)])
INDEX, TINY_TAIL = 1e13 + np.arange(96), torch.tensor([0.5, 0.3, 0.2, 4e-5, 3e-5, 1e-5]).half()


def with_value(tensor, index, value):
    copy = tensor.clone()
    copy[index] = value
    return copy


def quantised(tensor, step):
    return (tensor / step).round() * step


def judged(actual, expected, **options):
    found = report_on(actual, expected, **options)["tensors"][0]
    return found["verdict"]["answer"], [cause["kind"] for cause in found["causes"]]


ROUNDING = {
    "identical": (Y, Y),
    "equal integers": ([1, 2], [1, 2]),
    "another order": (OTHER_ORDER, Y),
    "FP32 saved as FP64": (Y.double(), EXACT),
    "BF16 saved as FP32": (IN_BF16.float(), Y),
    "BF16 with a scale": (IN_BF16.float() * 1.1, Y * 1.1),
    "FP32 printed in 17 digits": ("0.027112668380141258", "0.02711271122097969"),
    "BF16 printed as FP32": (str(IN_BF16[:6, :8].float()), Y[:6, :8]),
    "four printed decimals": (str(Y[:4, :6] / 16), repr(OTHER_ORDER[:4, :6].numpy() / 16)),
    "one step of a scalar": (np.float32(1), np.float32(1.0000001)),
    "tiny values": (OTHER_ORDER * 1e-20, Y * 1e-20),
    "after a ReLU": (OTHER_ORDER.relu(), Y.relu()),
    "masked by -inf": (OTHER_ORDER.masked_fill(CAUSAL, -np.inf), Y.masked_fill(CAUSAL, -np.inf)),
    "nearly the identity": (torch.linalg.qr(Y).Q.T @ torch.linalg.qr(Y).Q, torch.eye(96)),
}
NOT_BUGS = {
    "a long sum of tenths": (np.full(10**5, 0.1, "f4").cumsum(), np.arange(1, 10**5 + 1) / 10),
    "a BF16 step inside FP32": (HIDDEN, Y + NOISE),
    "eight-bit pixels": (PIXELS / 255, (PIXELS + NOISE / 3) / 255),
    "the softmax of BF16 logits": (IN_BF16.float().softmax(1), Y.softmax(1)),
    "8-bit weights": (X @ quantised(W, 0.03), Y),
    "3-bit weights": (X @ quantised(W, 1.3), Y),
    "a residual against 0": (Y - OTHER_ORDER, torch.zeros(96, 96)),
    "two residuals": (Y - OTHER_ORDER, Y - EXACT.float()),
    "means that should be 0": (NORMED.bfloat16().float().mean(1), NORMED.mean(1)),
    "the book's four-number sum": ([1.0], [0.0]),
    "near poles": (1 / OTHER_ORDER, 1 / Y),
    "near poles in BF16": (1 / IN_BF16, 1 / Y),
    "later tokens, with the logits near 0": (
        Y + NOISE / 10 + OFFSETS + OFFSETS.sign(),
        Y + OFFSETS,
    ),
    "a row of logits that moves as one": ((Y[0] / 4 - 30.4).bfloat16(), Y[0] / 4 - 30),
    "a BF16 cache from some token on": (with_value(Y, np.s_[70:], IN_BF16[70:].float()), Y),
    "an argmax": (Y.bfloat16().argmax(1), Y.argmax(1)),
    "a threshold": (Y.bfloat16() > 1, Y > 1),
    "too few digits": ("tensor([0.0012, 0.0003, 0.0001])", [0.00123, 0.00026, 0.00014]),
    "an overflow": ((Y * 2000).half(), Y * 2000),
    "NaN on both sides": ([1, np.nan], [1, np.nan]),
}
BUGS = {
    "one value": (with_value(OTHER_ORDER, (5, 7), Y[5, 7] + 1), Y),
    "one value in BF16": (with_value(IN_BF16, (5, 7), Y[5, 7] + 30), Y),
    "one value beside masks": (
        with_value(OTHER_ORDER, (90, 3), 99).masked_fill(CAUSAL, -1e4),
        Y.masked_fill(CAUSAL, -1e4),
    ),
    "an ordinary value among huge ones": (with_value(WIDE, NOISE.median() == NOISE, 3), WIDE),
    "one NaN": (with_value(Y, (3, 3), np.nan), Y),
    "unrelated": (NOISE, Y / 16),
    "three typed numbers": ("1 2 3", "1 2 4"),
    "four values, all far off": (
        torch.ones(2, 2).half(),
        torch.tensor([[4.8, 36.3], [11, 20]]).half(),
    ),
    "one value of a range": (with_value(torch.arange(20.0), 7, 8), torch.arange(20.0)),
    "a factor on small whole numbers": (1.02 * Y.round(), Y.round()),
    "a mask inverted": (~CAUSAL, CAUSAL),
    "a mask transposed": (CAUSAL.T, CAUSAL),
    "huge values against zeros": (Y.double() * 1e306, Y.double() * 0),
    "ReLU for GELU": (X.relu(), F.gelu(X)),
    "half the rows of a product": (with_value(OTHER_ORDER, np.s_[:, :60], 9 * NOISE[:, :60]), Y),
    "unrelated integers": (Y.long(), (16 * NOISE).long()),
}
NOT_ROUNDING = {
    "the last printed digit": ("1.0000 2.0000 3.0001", "1.0000 2.0000 3.0000"),
    "a tiny value among huge ones": (with_value(WIDE, WIDE.min() == WIDE, 1e-9), WIDE),
    "noise under huge masks": (
        (Y + NOISE).masked_fill(CAUSAL, -3e38),
        Y.masked_fill(CAUSAL, -3e38),
    ),
    "a small column beside an index": (
        np.c_[INDEX, NOISE[0] + NOISE[1] / 9],
        np.c_[INDEX, NOISE[0]],
    ),
    "a softmax's tail of tiny values": (with_value(TINY_TAIL, np.s_[-3:], 0), TINY_TAIL),
    "another GELU": (F.gelu(X, approximate="tanh"), F.gelu(X)),
    "whole numbers are no sign of BF16": (
        torch.arange(200.0) + NOISE.ravel()[:200] / 50,
        torch.arange(200.0),
    ),
}


@pytest.mark.parametrize(
    ("cases", "name", "answers"),
    [
        pytest.param(cases, name, answers, id=name)
        for cases, answers in [
            (ROUNDING, ["rounding"]),
            (NOT_BUGS, ["cannot tell"]),
            (BUGS, ["bug"]),
            (NOT_ROUNDING, ["bug", "cannot tell"]),
        ]
        for name in cases
    ],
)
def test_the_verdict(cases, name, answers):
    assert judged(*cases[name])[0] in answers


TERMS = np.random.default_rng(0).random((16, 8000)).astype("f2")
CAUSES = {
    "Actual is expected rounded to BF16": (Y.bfloat16().float(), Y, "rounding"),
    "Expected is actual rounded to E4M3": (Y, Y.to(torch.float8_e4m3fn), "rounding"),
    "truncated to BF16": ((Y.view(torch.int32) & -65536).view(torch.float32), Y, "rounding"),
    "constant factor, 1.001": (OTHER_ORDER * 1.001, Y, "bug"),
    "constant factor, -1": (-Y * 1e-9, Y * 1e-9, "bug"),
    "constant factor, 1.05": (IN_BF16 * 1.05, Y, "bug"),
    "constant factor, 1.02": (IN_BF16 * 1.02, Y, "bug"),
    "constant factor, 0.9": (IN_BF16 * 0.98, Y, "bug"),
    "constant offset, 0.01": (OTHER_ORDER + 0.01, Y, "bug"),
    "constant offset, 1.": (np.arange(1, 51), np.arange(50), "bug"),
    "Actual is 0": (Y * 0, Y, "bug"),
    "transposed: axes 0 and 1": (OTHER_ORDER.T, Y, "bug"),
    "transposed: axes 1 and 2": (
        X.view(4, 24, 256).mT.reshape(4, 24, 256),
        X.view(4, 24, 256),
        "bug",
    ),
    "shifted by -2 along axis 1": (F.pad(IN_BF16[:, 2:], (0, 2)), Y, "bug"),
    "reversed along axis 0": (Y.flip(0), Y, "bug"),
    "one row, from [5, 0] to [5, 95]": (with_value(OTHER_ORDER, 5, Y[4]), Y, "bug"),
    "one column, 9": (with_value(OTHER_ORDER, (..., 9), 0), Y, "bug"),
    "tail of the rows, from column 91": (with_value(Y, np.s_[:, -5:], Y[:, -5:] * 1.01), Y, "bug"),
    "tail, the last 192 values from [94, 0]": (with_value(Y, np.s_[-2:], 999), Y, "bug"),
    "tail of actual is 0, the last 6": (
        with_value(Y.softmax(1), np.s_[-1, -6:], 0),
        Y.softmax(1),
        "bug",
    ),
    "stretch from [10, 0] to [13, 95]": (with_value(Y, np.s_[10:14], 999), Y, "bug"),
    "rank 1": (X[:, 1:] @ W[1:], Y, "bug"),
    "rank 4": (X[:, 4:] @ W[4:], Y, "bug"),
    "Each row is off by a factor": (Y * (1 + NOISE[:, :1] / 20), Y, "bug"),
    "The errors lean one way": ((OTHER_ORDER * 1.002).bfloat16(), Y, "cannot tell"),
    "Most of the error is one factor": (0.8 * Y + NOISE, Y, "bug"),
    "to the power 0.5": ((NOISE / 2).softmax(1), NOISE.softmax(1), "bug"),
    "stop at 2048": (TERMS.cumsum(1)[:, -1], TERMS.sum(1, dtype="f8"), "cannot tell"),
    "on a grid": (quantised(Y + NOISE / 100, 6), quantised(Y, 6), "cannot tell"),
    "write a mask differently": (
        Y.masked_fill(CAUSAL, -1e4),
        Y.masked_fill(CAUSAL, -1e9),
        "cannot tell",
    ),
}


@pytest.mark.parametrize("words", CAUSES)
def test_the_cause_is_named(words):
    actual, expected, answer = CAUSES[words]
    verdict = report_on(actual, expected)["verdict"]
    assert words in " ".join(verdict["evidence"])
    assert verdict["answer"] == answer


def test_noise_has_no_cause():
    assert judged(OTHER_ORDER, Y) == judged(IN_BF16, Y) == ("rounding", [])
    assert judged(Y + NOISE, Y) == ("cannot tell", [])


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_cause_that_leaves_much_of_the_error_is_not_named(dtype):
    assert "offset" not in judged(X.relu().to(dtype), F.gelu(X).to(dtype))[1]


@pytest.mark.parametrize("step", [1, 1e3, 1e6])
@pytest.mark.parametrize("column", [np.linspace(1, 2, 200), np.logspace(-8, -1, 200)])
def test_a_large_index_does_not_make_a_wrong_column_look_moved(step, column):
    index = step * np.arange(200)
    sides = (np.c_[index, each].astype("f4") for each in (2 * column, column))
    answer, causes = judged(*sides)
    assert answer != "rounding"
    assert not {"reversal", "shift", "transpose"} & {*causes}


def test_every_finding_has_words_and_none_are_spare():
    folder = Path(findings.__file__).parent
    source = "".join(
        path.read_text() for path in [*folder.glob("*.py"), *folder.parent.glob("*.py")]
    )
    named = set(re.findall(r'finding\(\s*"([^"]+)"', source))
    assert named <= SENTENCES.keys() | COUNTED.keys()
    assert not [
        n for n in SENTENCES | COUNTED if f'"{n}"' not in source and not n.startswith("size, by")
    ]


def test_saying_the_format_settles_it_either_way():
    assert judged(HIDDEN, Y + NOISE, format="bf16")[0] == "rounding"
    assert judged(Y + NOISE / 20, Y, format="fp32")[0] == "bug"


def test_a_reference_settles_it_either_way():
    means = NORMED.mean(1), NORMED.flip(1).mean(1)
    assert judged(*means, reference=F.layer_norm(X.double(), [256]).mean(1))[0] == "rounding"
    assert judged(Y + NOISE, OTHER_ORDER, reference=EXACT)[0] == "bug"
    assert judged(OTHER_ORDER, Y + NOISE, reference=EXACT)[0] == "bug"


def test_a_reference_does_not_blame_a_narrower_format_or_excuse_a_bug_that_it_dwarfs():
    assert judged(IN_BF16, Y, reference=EXACT)[0] == "rounding"
    assert judged(HIDDEN, Y + NOISE, reference=EXACT + NOISE)[0] == "cannot tell"
    assert judged(Y + NOISE / 100, Y, reference=EXACT + NOISE.T)[0] == "cannot tell"


def test_a_side_in_a_wider_format_is_no_yardstick_for_a_deep_narrow_one():
    deep = (Y + NOISE / 2).bfloat16()
    assert report_on(deep, Y, reference=EXACT, fail_on="bug")["passed"]
    found = report_on(Y + NOISE / 100, EXACT, reference=EXACT, fail_on="bug")
    assert found["failures"] == ["less accurate"]


def test_odd_references_are_used_or_refused():
    assert "far from the reference" in evidence_on(X.relu(), X.relu(), reference=F.gelu(X))[1]
    assert judged(2 * Y, Y, reference=EXACT + 0j)[0] == "bug"
    assert judged(OTHER_ORDER * 1j, Y * 1j, reference=EXACT * 1j)[0] == "rounding"
    with pytest.raises(ValueError, match="the reference is NaN"):
        judged(OTHER_ORDER, Y, reference=EXACT * np.nan)


def test_half_a_sum_is_no_stall_in_fp32():
    assert judged(np.full((8, 8), 128.0), np.full((8, 8), 256.0), format="fp32")[0] == "bug"


def test_errors_that_are_everywhere_are_not_said_to_be_confined():
    assert judged(Y + with_value(NOISE, 5, 40 * NOISE[5]), Y)[1] == []


def test_nan_on_both_sides_does_not_pass_a_gate():
    assert report_on([np.nan], [np.nan], fail_on="bug")["failures"] == ["nan"]


def test_the_tolerance_has_no_say():
    assert judged(Y * 1.001, Y, rtol=1)[0] == "bug"
    assert judged(OTHER_ORDER, Y, rtol=0, atol=0)[0] == "rounding"


def test_one_wrong_value_among_millions_is_found_wherever_it_is():
    expected = torch.randn(1500, 1500, generator=torch.manual_seed(0))
    for index in ((0, 1), (777, 1234), (1499, 1499)):
        actual = with_value(expected.bfloat16(), index, expected[index] + 3)
        assert judged(actual, expected) == ("bug", [])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("told", "row"),
    [("nothing", "The pair"), ("format", "With `--format`"), ("reference", "With `--reference`")],
)
def test_real_kernels_are_judged_as_well_as_the_manual_says(told, row):
    manual = (Path(__file__).parents[2] / "docs/accuracy.md").read_text(encoding="utf-8")
    cells = re.search(rf"\| {row} \| all \|(.*)\|", manual)[1].replace(",", "").split("|")
    published = np.array(cells, int).reshape(2, 3)
    cases = list(verdict_cases.cases(range(2000, 2004)))
    answers = [(case.is_bug, case.comparison(told).verdict.answer) for case in cases]
    found = np.reshape([answers.count(column) for column in verdict_cases.COLUMNS], (2, 3))
    rates, promised = (each / each.sum(axis=1, keepdims=True) for each in (found, published))
    assert found[0, 2] == 0
    assert (rates[:, 0] > promised[:, 0] - 0.04).all()  # four seeds vary by about that much
    # A bug may pass for rounding only if it is smaller than one rounding, and as rarely as said.
    missed = [
        case for case, answer in zip(cases, answers, strict=True) if answer == (True, "rounding")
    ]
    assert len(missed) <= scipy.stats.poisson.ppf(0.99, promised[1, 2] * found[1].sum())
    assert all(case.own_error < 1 for case in missed)
