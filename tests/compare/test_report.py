"""Named tensors, calibration and logits."""

from functools import partial

import ml_dtypes
import numpy as np
import pytest
import safetensors.torch
import scipy.special
import torch
import torch.nn.functional as F  # noqa: N812

from comparing import report_on
from floatlab.compare.report import compare
from floatlab.compare.request import Request
from floatlab.compare.work import finish
from floatlab.errors import InputError
from floatlab.readers import read_bytes

RANDOM = np.random.default_rng(0)
EXPECTED = RANDOM.standard_normal((30, 40)).astype("f4")


@pytest.fixture(autouse=True)
def reseed():
    """Otherwise a test's data would depend on which tests its worker happened to run before."""
    RANDOM.bit_generator.state = np.random.default_rng(1).bit_generator.state


def off_by(size):
    return EXPECTED + (size * RANDOM.standard_normal(EXPECTED.shape)).astype("f4")


def test_layers_are_taken_in_natural_order_and_the_first_bad_one_is_named():
    names = ["layer.10", "layer.9", "layer.2", "Layer.1", "head"]
    expected = dict.fromkeys(sorted([*names, "gone"]), EXPECTED)
    actual = dict.fromkeys(sorted([*names, "new"]), EXPECTED) | dict.fromkeys(names[:2], -EXPECTED)
    found = report_on(actual | {"layer.2": off_by(3e-7)}, expected, atol=0)
    assert [tensor["name"] for tensor in found["tensors"]] == names[::-1]
    assert (found["first_failing"], found["first_beyond_rounding"]) == ("layer.2", "layer.9")
    assert (found["verdict"]["answer"], found["verdict"]["tensor"]) == ("bug", "layer.9")
    assert (found["only_actual"], found["only_expected"]) == (["new"], ["gone"])
    assert (found["count"], found["max_abs"]) == (6000, 2 * abs(EXPECTED).max())


def test_among_doubtful_layers_the_one_where_the_error_jumps_is_shown():
    sizes = enumerate([1e-2, 2e-2, 2e-1, 3e-1])
    actual = {f"{n}": torch.tensor(off_by(size)).bfloat16() for n, size in sizes}
    found = report_on(actual, dict.fromkeys(actual, EXPECTED))
    assert (found["first_beyond_rounding"], found["verdict"]["tensor"]) == ("0", "2")


def dump(activation):
    torch.manual_seed(0)
    x, outputs = torch.randn(32, 64), {}
    for block in range(3):
        up = outputs[f"h.{block}.mlp.up"] = x @ torch.randn(64, 256) / 8
        act = outputs[f"h.{block}.mlp.act"] = (F.gelu if block else activation)(up)
        x = outputs[f"h.{block}"] = F.layer_norm(x + act @ torch.randn(256, 64) / 8, [64])
    return outputs


@pytest.mark.parametrize("wrong", [F.relu, F.silu, partial(F.gelu, approximate="tanh")])
@pytest.mark.parametrize("format", [None, "fp32"])
def test_the_first_wrong_layer_is_blamed_or_the_order_is_said_to_be_unknown(wrong, format):
    actual, expected = dump(wrong), dump(F.gelu)
    verdict = report_on(actual, expected, format=format)["verdict"]
    assert (verdict["tensor"], verdict["answer"] != "rounding") == ("h.0.mlp.act", True)
    assert "computed first" not in " ".join(verdict["evidence"])
    saved = (read_bytes("x.safetensors", safetensors.torch.save(x)) for x in (actual, expected))
    verdict = finish(compare(Request(*saved))).verdict
    assert "do not record which tensor was computed first" in " ".join(verdict.evidence)


def test_the_verdict_on_a_dump_is_that_of_its_gravest_layer():
    actual = {"0": off_by(1e-3), "1": off_by(2e-3), "2": EXPECTED[::-1]}
    verdict = report_on(actual, dict.fromkeys(actual, EXPECTED))["verdict"]
    assert (verdict["answer"], verdict["tensor"]) == ("bug", "0")
    assert "by '2' it is beyond rounding" in verdict["evidence"][-1]


def test_what_could_not_be_compared_fails_the_report_and_does_not_stop_it():
    same = {"a": [1.0], "z": np.zeros(0)}
    assert report_on(same, same)["passed"]
    assert not report_on(same | {"b": [1.0]}, same)["passed"]
    found = report_on(same | {"b": [1.0]}, same | {"b": [1.0, 1.0]})
    assert (found["passed"], found["mismatched"], list(found["skipped"])) == (False, 0, ["b"])


def test_tables_with_the_same_headings_are_matched_by_column():
    assert report_on("x,y\n1.5,2.5\n3.5,4.5", "Y;X\n2,5;1,5\n4,5;3,5")["passed"]
    with pytest.raises(InputError, match="only actual has 'x', 'y'"):
        report_on("x,y\n1.5,2.5", "a,b\n2.5,1.5")


def test_a_lone_array_meets_a_named_one():
    assert report_on([1.0], {"x": [1.0]})["tensors"][0]["name"] == "x"
    assert report_on([2.0], {"x": [1.0], "y": [2.0]}, tensor="y")["passed"]
    assert report_on("1\n2", np.array([[1.0], [2.0]]))["passed"]


@pytest.mark.parametrize(
    ("actual", "expected", "options", "message"),
    [
        ([[1.0, 2.0]], [1.0, 2.0], {}, r"\(1, 2\) against \(2,\), and nothing is broadcast"),
        (EXPECTED, EXPECTED.T, {}, "transposed"),
        ("1 2 3 4", np.eye(2), {}, "the shapes differ"),
        ([], [], {}, "the array is empty"),
        ({"a": [1.0]}, {"b": [1.0]}, {}, "no tensor's name is on both sides"),
        ([1.0], {"a": [1.0], "b": [1.0]}, {}, "name the one to compare"),
        ({"a": [1.0]}, {"a": [1.0]}, {"tensor": "b"}, "no tensor is named 'b'"),
        ([1.0], [1.0], {"reference": [1.0, 2.0]}, "the reference: the shapes differ"),
        ([1.0], [1.0], {"bad": [[2.0]]}, "at least one further output that is correct"),
        (EXPECTED, EXPECTED, {"logits": True, "targets": [1, 2]}, "2 targets for 30 positions"),
        ({"a": [1.0], "b": [1.0]}, {"a": [1.0], "b": [1.0]}, {"logits": True}, "which tensor"),
    ],
)
def test_what_cannot_be_compared_is_named(actual, expected, options, message):
    with pytest.raises(InputError, match=message):
        report_on(actual, expected, **options)


def holds(assertion, actual):
    as_array = torch.tensor if assertion.startswith("torch") else np.array
    names = {"numpy": np, "torch": torch, "pytest": pytest}
    try:
        exec(assertion, names | {"actual": as_array(actual), "expected": as_array(EXPECTED)})
    except AssertionError:
        return False
    return True


@pytest.mark.parametrize("bugs", [[], [1e-2], [1e-4, 1.0]])
def test_the_calibrated_assertions_pass_the_good_and_fail_the_bad(bugs):
    good, bad = [off_by(1e-6), off_by(3e-6)], [off_by(size) for size in bugs]
    found = report_on(off_by(0.1), EXPECTED, good=good, bad=bad)["calibration"]
    for assertion in found["assertions"].values():
        assert [holds(assertion, each) for each in good + bad] == [True] * 2 + [False] * len(bad)
    rtol, atol = found["rtol"], found["atol"]
    used = max((abs(x - EXPECTED) / np.maximum(rtol * abs(EXPECTED), atol)).max() for x in good)
    assert found["margin_above_noise"] == pytest.approx(1 / used, 1e-5)
    if bad:
        over = (abs(bad[0] - EXPECTED) / (atol + rtol * abs(EXPECTED))).max()
        assert found["margin_below_bugs"] == pytest.approx(over, 1e-5)


NARROW = {
    "PyTorch's BF16": lambda x: torch.tensor(x).bfloat16(),
    "PyTorch's FP16": lambda x: torch.tensor(x).half(),
    "NumPy's BF16": lambda x: x.astype(ml_dtypes.bfloat16),
    "FP64": lambda x: x.astype("f8"),
}


@pytest.mark.parametrize("name", NARROW)
@pytest.mark.parametrize("only_good", [False, True])
def test_the_assertions_run_on_any_dtypes(name, only_good):
    cast = NARROW[name]
    good = cast(off_by(1e-3))
    actual, expected, bad = map(np.copy if only_good else cast, (off_by(1e-3), EXPECTED, off_by(1)))
    lines = report_on(actual, expected, good=[good], bad=[bad])["calibration"]["assertions"]
    assert len(lines) == 3
    for line in lines.values():
        names = {"numpy": np, "torch": torch, "pytest": pytest, "expected": expected}
        exec(line, names | {"actual": good})
        with pytest.raises(AssertionError):
            exec(line, names | {"actual": bad})


def test_each_tensor_of_a_dump_is_calibrated_and_one_that_shows_the_bug_is_offered():
    def outputs(last):
        return {"first": off_by(1e-5), "last": off_by(last)}

    expected = dict.fromkeys(["first", "last"], EXPECTED)
    good = outputs(1e-6)
    found = report_on(outputs(1e-7), expected, good=[good], bad=[good | {"last": off_by(0.1)}])
    assert (found["verdict"]["tensor"], found["calibration"]["tensor"]) == ("first", "last")
    assert [bool(tensor["calibration"]["rtol"]) for tensor in found["tensors"]] == [False, True]


def test_a_calibration_file_that_does_not_fit_is_named_and_the_verdict_stays():
    found = report_on(off_by(1e-7), EXPECTED, good=[EXPECTED[1:], off_by(1e-7)])
    assert (found["verdict"]["answer"], bool(found["calibration"]["rtol"])) == ("rounding", True)
    assert found["notes"][0].startswith("'good0' is left out of the calibration: the shapes differ")


def test_the_logits_add_their_findings_to_the_one_verdict():
    logits = 4 * RANDOM.standard_normal((40, 500)) - 100
    expected = logits.astype("f4")
    shifted = (logits + 1e-3 * RANDOM.standard_normal((40, 1))).astype("f4")  # as a wrong epsilon
    leaning = (logits * (1 + 3e-6)).astype("f4")
    noisy = (logits + 1e-2 * RANDOM.standard_normal(logits.shape)).astype("f4")
    nearby = np.nextafter(expected, RANDOM.choice([-1e3, 1e3], logits.shape).astype("f4"))
    answers = []
    for actual in (shifted, leaning, noisy, nearby):
        found = report_on(actual, expected, logits=True, format="fp32")
        assert found["logits_verdict"] == found["tensors"][0]["verdict"]
        answers.append(found["verdict"]["answer"])
    assert answers == ["cannot tell", "cannot tell", "bug", "rounding"]


def test_the_actual_output_has_no_say_in_the_tolerance():
    good, wrong = [off_by(1e-6)], off_by(1e-3)
    alone = report_on(off_by(1e-6), EXPECTED, good=good)["calibration"]
    smuggled = report_on(wrong, EXPECTED, good=[*good, wrong.copy()])["calibration"]
    assert (smuggled["rtol"], smuggled["atol"]) == (alone["rtol"], alone["atol"])
    assert (alone["actual_passes"], smuggled["actual_passes"]) == (True, False)
    assert "calibration" not in report_on(wrong, EXPECTED)


@pytest.mark.parametrize(
    ("good", "bad", "words"),
    [
        (off_by(1e-3), [off_by(1e-4)], "No tolerance separates them"),
        (-EXPECTED, [], "would pass almost anything"),
        (EXPECTED * np.nan, [], "would pass almost anything"),
        (EXPECTED * 2, [], "no other correct output"),
    ],
)
def test_no_tolerance_is_recommended_without_a_gap(good, bad, words):
    found = report_on(EXPECTED * 2, EXPECTED, good=[good], bad=bad)["calibration"]
    assert (found["rtol"], words in found["sentences"][0]) == (None, True)


def test_logits_are_streamed_in_whole_rows():
    expected = torch.randn(2, 3, 70_000, generator=torch.manual_seed(0)) * 3
    actual, targets = expected.bfloat16(), np.arange(6).reshape(2, 3)
    found = report_on(
        {"logits": actual, "x": [1.0]},
        {"logits": expected, "x": [1.0]},
        logits=True,
        targets=targets,
    )
    p, q = (side.double().softmax(-1).numpy().reshape(6, -1) for side in (expected, actual))
    assert found["kl_mean"] == pytest.approx(scipy.special.rel_entr(p, q).sum(1).mean())
    assert found["top1_agreement"] == (p.argmax(1) == q.argmax(1)).mean()
    assert found["perplexity"]["actual"] == pytest.approx(np.exp(-np.log(q.diagonal()).mean()))
