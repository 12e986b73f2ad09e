import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

from floatlab.apps.kit import assets
from floatlab.cli import compare as command
from floatlab.cli import main

EXPECTED = np.random.default_rng(0).standard_normal((30, 40)).astype("f4")
WRONG = np.where(np.arange(40) < 36, EXPECTED, 9).astype("f4")


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    arrays = {"expected": EXPECTED, "wrong": WRONG, "near": np.nextafter(EXPECTED, 9)}
    for name, array in arrays.items():
        np.save(f"{name}.npy", array)
    np.save("short.npy", EXPECTED[1:])
    EXPECTED.tofile("expected.bin")


def run(capsys, line, status):
    assert main(["compare", *line.split()]) == status
    return capsys.readouterr()


def test_the_status_is_0_for_close_and_1_for_not(capsys):
    assert "ROUNDING" in run(capsys, "near.npy expected.npy", 0).out
    assert "NO DIFFERENCE" in run(capsys, "expected.npy expected.npy", 0).out
    assert "ROUNDING" in run(capsys, "near.npy expected.npy --rtol 0 --atol 0", 1).out
    text = run(capsys, "wrong.npy expected.npy --good near.npy --reference expected.npy", 1).out
    for words in (
        "BUG",
        "from column 36",
        "120 of 1,200",
        "FP32 steps",
        "....####",
        "numpy.allclose",
    ):
        assert words in text


def test_a_bug_fails_even_within_the_tolerance_and_a_gate_can_let_rounding_through(capsys):
    np.save("tiny.npy", EXPECTED * 1e-9)
    np.save("negated.npy", EXPECTED * -1e-9)
    text = run(capsys, "negated.npy tiny.npy", 1).out
    assert ("BUG" in text, "fails: the verdict is a bug" in text) == (True, True)
    run(capsys, "negated.npy tiny.npy --fail-on bug", 1)
    run(capsys, "negated.npy tiny.npy --fail-on tolerance", 0)
    run(capsys, "near.npy expected.npy --rtol 0 --atol 0 --fail-on bug", 0)


@pytest.mark.parametrize("fail_on", ["any", "bug", "tolerance"])
@pytest.mark.parametrize("other", [{}, {"b": EXPECTED[1:]}])
def test_dumps_that_do_not_hold_the_same_tensors_do_not_match(capsys, other, fail_on):
    np.savez("whole.npz", a=EXPECTED, b=EXPECTED)
    np.savez("other.npz", a=EXPECTED, **other)
    line = f"other.npz whole.npz --fail-on {fail_on}"
    text = run(capsys, f"{line} --html report.html", 1).out
    assert ("THEY DO NOT MATCH: at 'b'" in text, "NO DIFFERENCE" in text) == (True, False)
    assert "<title>They do not match" in Path("report.html").read_text(encoding="utf-8")
    found = json.loads(run(capsys, f"{line} --json", 1).out)
    assert (found["verdict"]["answer"], found["failures"]) == ("cannot tell", ["unmatched"])


def test_printouts_with_gaps_are_compared_and_never_pass_as_a_whole(capsys):
    for name, array in {"a": EXPECTED, "b": EXPECTED, "c": WRONG}.items():
        Path(f"{name}.txt").write_text(repr(array))
    text = run(capsys, "a.txt b.txt", 1).out
    assert "NO DIFFERENCE, IN THE VALUES SHOWN" in text
    assert "only a part was compared" in text
    found = json.loads(run(capsys, "c.txt b.txt --json", 1).out)
    worst = found["tensors"][0]["worst"][0]
    assert found["mismatched"] == 18
    assert worst["expected"] == pytest.approx(EXPECTED[tuple(worst["index"])], abs=1e-7)


def test_a_less_accurate_side_fails_the_run(capsys):
    exact = EXPECTED.astype("f8") / 3
    np.save("exact.npy", exact)
    np.save("good.npy", exact.astype("f4"))
    np.save("rough.npy", (exact + EXPECTED[::-1] * 1e-5).astype("f4"))
    for sides in ("rough.npy good.npy", "good.npy rough.npy"):
        run(capsys, f"{sides} --atol 1", 0)
        text = run(capsys, f"{sides} --atol 1 --reference exact.npy --fail-on bug", 1).out
        assert text.startswith("LESS ACCURATE")


def test_a_page_replaces_a_report_and_nothing_else(capsys):
    run(capsys, "near.npy expected.npy --html report.html", 0)
    run(capsys, "wrong.npy expected.npy --html report.html", 1)
    assert "<title>Bug" in Path("report.html").read_text(encoding="utf-8")
    run(capsys, "--html wrong.npy near.npy expected.npy", 2)
    assert np.array_equal(np.load("wrong.npy"), WRONG)


def test_the_saved_json_keeps_its_keys(capsys):
    Path("a.csv").write_text("1\nnan\n3.5")
    Path("b.csv").write_text("1\n2\n3")
    text = run(capsys, "a.csv b.csv --json", 1).out
    found = json.loads(text, parse_constant=pytest.fail)
    assert (found["version"], found["count"], found["mismatched"], found["max_abs"]) == (
        1,
        3,
        2,
        0.5,
    )
    assert found["tensors"][0]["worst"][0] == {
        "index": [1],
        "actual": "nan",
        "expected": 2,
        "gap": "nan",
    }
    assert " ".join(found) == (
        "version files passed failures count mismatched max_abs normalised_l2 verdict "
        "first_failing first_beyond_rounding only_actual only_expected skipped notes tensors"
    )
    assert " ".join(found["tensors"][0]) == (
        "name shape dtypes rule rtol atol passed count mismatched first_mismatch last_mismatch "
        "nan_mismatched inf_mismatched nan_on_both_sides max_abs mean_abs max_rel mean_squared "
        "normalised_l2 worst verdict causes ulps frontier map"
    )


def test_bare_values_take_their_type_from_options_and_their_shape_from_the_other_side(capsys):
    EXPECTED.astype("f2").tofile("half.bin")
    assert "30×40" in run(capsys, "expected.bin expected.npy --dtype float32", 0).out
    line = "half.bin expected.bin --dtype FP16 --expected-dtype f32 --shape -1,40 --logits"
    text = run(capsys, line, 0).out
    assert all(words in text for words in ("rounded to FP16", "30×40", "Same top token"))


def test_targets_give_perplexities(capsys):
    Path("targets.txt").write_text("\n".join(map(str, range(30))))
    found = json.loads(run(capsys, "near.npy expected.npy --targets targets.txt --json", 0).out)
    chances = np.exp(EXPECTED).diagonal() / np.exp(EXPECTED).sum(1)
    assert found["perplexity"]["expected"] == pytest.approx(np.exp(-np.log(chances).mean()), 1e-5)
    assert (found["top1_agreement"], found["kl_mean"] < 1e-12) == (1, True)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("missing.npy expected.npy", "missing.npy"),
        (". expected.npy", "directory"),
        ("expected.bin expected.npy", "--dtype"),
        ("expected.bin expected.npy --dtype fp16", "the shapes differ"),
        ("expected.bin expected.npy --dtype fp33", "unknown type"),
        ("- -", "only once"),
        ("near.npy expected.npy --good short.npy", "'short.npy' is left out"),
        ("near.npy expected.npy --rtol -1", "rtol must be"),
        ("near.npy expected.npy --shape big", "not a shape"),
        ("near.npy expected.npy --html expected.npy", "cannot write"),
        ("near.npy expected.npy --html nowhere/report.html", "cannot write"),
    ],
)
def test_bad_input_gets_one_line(capsys, line, words):
    printed = run(capsys, line, 2)
    assert (printed.out, printed.err.count("\n"), words in printed.err) == ("", 1, True)
    assert np.array_equal(np.load("expected.npy"), EXPECTED)


def test_names_stay_text_in_the_terminal_and_in_the_saved_page(capsys):
    names = ["<script>alert(1)</script>", "\x1b[2J\n{x}"]
    safetensors.numpy.save_file(dict.fromkeys([*names, "<img src=x>"], WRONG), "a.safetensors")
    safetensors.numpy.save_file(dict.fromkeys(names, EXPECTED), "b.safetensors")
    text = run(capsys, "a.safetensors b.safetensors --html report.html", 1).out
    page = Path("report.html").read_text(encoding="utf-8")
    assert ("\x1b" in text, names[0] in text) == (False, True)
    for own in ("bokeh.js", "plots.js"):
        page = page.replace(assets.read(own), "")
    assert page.count("<script") == 2
    assert not any(markup in page for markup in ("<script>alert", "<img", "http:", "https:"))
    assert all(words in page for words in ("&lt;script&gt;", "&lt;img src=x&gt;", "from column 36"))


def test_a_long_run_shows_progress_beside_the_report(capsys, monkeypatch):
    np.save("long.npy", np.zeros(2**19))
    monkeypatch.setattr(command, "QUIET_SECONDS", 0)
    printed = run(capsys, "long.npy long.npy --json", 0)
    assert "Comparing: 50%" in printed.err.splitlines()
    assert json.loads(printed.out)["count"] == 2**19


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_files_are_streamed():
    count = 2**25
    for name in ("a.npy", "b.npy"):  # sparse files: they take no room on the disk
        np.lib.format.open_memmap(name, "w+", "f8", (count,))[-1] = len(name) * (name == "a.npy")
    script = (
        "from floatlab.cli import main; main(['compare', 'a.npy', 'b.npy']);"
        "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    )
    root = {"PYTHONPATH": str(Path(command.__file__).parents[2])}
    text = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, env=root
    ).stdout
    assert f"it is at [{count - 1}]" in " ".join(text.split())
    assert int(text.split()[-1]) * 1024 < 8 * count  # less than either file


def test_a_report_of_the_first_release_is_replaced(capsys):
    Path("old.html").write_text(
        '<!doctype html>\n<html lang="en"><head><meta charset="utf-8"><meta name="viewport" '
        'content="width=device-width"><meta http-equiv="Content-Security-Policy" '
        'content="default-src &#39;none&#39;; style-src &#39;unsafe-inline&#39;"><title>Bug'
    )
    run(capsys, "near.npy expected.npy --html old.html", 0)
    assert Path("old.html").read_text(encoding="utf-8").count("<div data-bokeh=") == 3


@pytest.mark.slow
def test_only_the_saved_page_imports_bokeh_and_nothing_imports_panel():
    script = (
        "import sys; from floatlab.cli import main\n"
        "for more in [], ['--html', 'report.html']:\n"
        "    main(['compare', 'near.npy', 'expected.npy', *more])\n"
        "    print(sorted({'bokeh', 'panel'} & sys.modules.keys()), file=sys.stderr)"
    )
    root = {"PYTHONPATH": str(Path(command.__file__).parents[2])}
    ran = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | root, capture_output=True, text=True
    )
    assert [line for line in ran.stderr.splitlines() if line[:1] == "["] == ["[]", "['bokeh']"]
