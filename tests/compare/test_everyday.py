"""What engineers hand over without a thought: tuples, hashes, a copied prompt."""

import json

import numpy as np
import pytest
import torch

from floatlab import assert_close
from floatlab.cli import main
from floatlab.errors import InputError
from floatlab.readers import read_text

X = torch.linspace(-2, 3, 120).reshape(4, 30).sin().requires_grad_()


def read(text):
    tensor = read_text(text).loaders[""]()
    return tensor.dtype, tensor.stored.tolist()


def command(capsys, *arguments):
    main(["compare", *map(str, arguments)])
    printed = capsys.readouterr()
    return printed.out or printed.err


def test_a_models_nested_outputs_are_compared_by_position_and_name():
    def outputs(factor):
        return X, {"cache": ((X[0].bfloat16(), factor * X[:2]),)}, None

    assert_close(outputs(1), outputs(1))
    with pytest.raises(AssertionError, match=r"the first is '1\.cache\.0\.1'"):
        assert_close(outputs(2), outputs(1))
    with pytest.raises(AssertionError, match="Only actual has '1'"):
        assert_close([X, X], [X])
    with pytest.raises(InputError, match=r"torch\.stack"):
        assert_close([X.sum()], [1.0])


def test_a_list_of_rows_is_compared_with_an_array_or_with_plain_lists():
    rows = X.detach().numpy()
    assert_close(list(rows), rows)
    assert_close(rows.tolist(), list(rows))


def test_two_keys_that_read_alike_do_not_hide_each_other():
    with pytest.raises(InputError, match="'1'"):
        assert_close({1: 1.0, "1": 2.0}, {1: 5.0, "1": 2.0})


def test_large_integers_are_shown_in_full_and_never_pass_by_rounding():
    with pytest.raises(AssertionError, match=f"{2**60 + 1}, not {2**60}, a gap of 1"):
        assert_close(np.array([2**60 + 1, 5]), np.array([2**60, 5]))
    with pytest.raises(AssertionError, match="a gap of 1"):
        assert_close([2**63 + 1, 1], [2**63, 1])
    with pytest.raises(InputError, match="do not fit 64 bits"):
        assert_close(2**70 + 1, 2**70)


@pytest.mark.parametrize("write", [repr, str, lambda x: "\n".join(map(str, x))])
def test_unsigned_hashes_in_text_stay_exact(write):
    hashes = [2**64 - 1, 1]
    assert read(write(np.array(hashes, np.uint64))) == ("uint64", hashes)


def test_the_saved_reports_hold_the_extreme_integers(tmp_path, capsys):
    np.save(low := tmp_path / "low.npy", np.array([-(2**63), 1], np.int64))
    np.save(high := tmp_path / "high.npy", np.array([2**64 - 1, 2], np.uint64))
    page = tmp_path / "report.html"
    worst = json.loads(command(capsys, high, low, "--json", "--html", page))["tensors"][0]["worst"]
    assert (worst[0]["actual"], worst[0]["expected"]) == (2**64 - 1, -(2**63))
    assert str(2**64 - 1) in page.read_text()


def test_ten_fraction_bits_in_an_fp32_array_may_be_tf32():
    wide = X.detach().numpy()
    with pytest.raises(AssertionError, match="truncated to FP16 or TF32"):
        assert_close((wide.view(np.uint32) & 0xFFFFE000).view(np.float32), wide)


def test_a_scalar_has_no_index():
    with pytest.raises(AssertionError, match="It is 1, not 2, a gap of 1") as caught:
        assert_close(1.0, 2.0)
    assert "[]" not in str(caught.value)


@pytest.mark.parametrize("format", ["float16", torch.float16, np.float16, np.dtype("f2")])
def test_a_dtype_names_its_format(format):
    with pytest.raises(AssertionError, match=r"rtol 0\.001 "):
        assert_close(X * 2, X, format=format)


@pytest.mark.parametrize(
    "text",
    [
        "In [3]: x\nOut[3]: array([1.5, 2. ], dtype=float32)\n\nIn [4]: ",
        ">>> x\ntensor([1.5000, 2.0000])\n>>> ",
        "np.array([1.5, 2], dtype=np.float32)",
        "x = torch.tensor([1.5, 2.0])",
        "tf.Tensor([1.5 2. ], shape=(2,), dtype=float32)",
    ],
)
def test_an_array_copied_from_a_prompt_or_from_code(text):
    assert read(text) == ("float32", [1.5, 2.0])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("tensor([1., 2.], dtype=torch.float16)\ntensor([1.0001, 2.0000])", "different types"),
        ("[1,5 2,5]", "with a point"),
        ("1.#INF\n2", "is not a number"),
    ],
)
def test_text_that_would_lose_values_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_a_first_row_of_0_and_1_above_other_integers_is_data():
    assert read("0,1\n-1,-2") == ("float64", [[0, 1], [-1, -2]])


def test_the_pasted_assertions_let_nan_match_nan_if_the_calibration_did(tmp_path, capsys):
    expected = np.array([1.0, np.nan, 3.0])
    paths = [tmp_path / f"{name}.npy" for name in ("actual", "expected", "good")]
    for path, factor in zip(paths, (1 + 1e-7, 1, 1 + 2e-7), strict=True):
        np.save(path, expected * factor)
    report = json.loads(command(capsys, *paths[:2], "--good", paths[2], "--equal-nan", "--json"))
    assert len(report["calibration"]["assertions"]) == 3
    for line in report["calibration"]["assertions"].values():
        names = {"numpy": np, "torch": torch, "pytest": pytest, "expected": expected}
        exec(line, names | {"actual": expected * (1 + 2e-7)})
        with pytest.raises(AssertionError):
            exec(line, names | {"actual": expected * 1.01})


def test_a_wrong_type_and_a_short_printout_are_named(tmp_path, capsys):
    values = 2 * X.detach()
    np.save(saved := tmp_path / "x.npy", values)
    values.numpy().tofile(bare := tmp_path / "x.bin")
    (printed := tmp_path / "x.txt").write_text(str(values))
    assert "of another type" in command(capsys, bare, saved, "--dtype", "fp16")
    np.save(saved, values * (1 + 2e-6))
    assert "what printing so few digits does" in command(capsys, printed, saved)
