"""The workbench without a browser."""

import base64
import html
import io
import json
import re
import shlex

import ml_dtypes
import numpy as np
import pytest
from markupsafe import Markup

from floatlab.apps import page_class
from floatlab.apps.compare.downloads import command
from floatlab.apps.kit import uploads
from floatlab.apps.kit.links import fragment_of
from floatlab.cli import main
from floatlab.experiments.outputs import SAMPLES

EXPECTED = np.random.default_rng(0).standard_normal((20, 30)).astype("f4")


def opened(link=""):
    page = page_class("compare")()
    page.receive([("link", link)])
    return page


def text_of(page, figure):
    figures = page.render()
    assert not any("problem fault" in markup for markup in figures.values())
    return Markup(figures[figure]).striptags()


@pytest.fixture
def drop(tmp_path, monkeypatch):
    """The file is also left in the working folder, under its own name."""
    monkeypatch.setattr(uploads, "folder", tmp_path)
    monkeypatch.chdir(tmp_path)

    def drop(page, role, name, content, size=None):
        if not isinstance(content, bytes):
            np.save(file := io.BytesIO(), content)
            content = file.getvalue()
        for each in ("1", name):
            (tmp_path / each).write_bytes(content)
        event = {"name": name, "size": size or len(content), "id": "1"}
        page.receive([(f"open:{role}", json.dumps([event]))])

    return drop


@pytest.mark.slow
@pytest.mark.parametrize(
    ("link", "figure", "words"),
    [
        ("", "verdict", "Bug.*tail of the rows, from column 44"),
        ("", "calibration", "Use rtol .* Actual fails it"),
        ("sample=reordered", "verdict", "✓ Rounding"),
        ("sample=reordered", "mismatches", "Not close"),
        ("sample=reordered", "calibration", "Actual passes it"),
        ("sample=reordered&atol=1e-3", "mismatches", "✓ Close"),
        ("sample=bf16", "verdict", "Rounding.*fit BF16"),
        ("sample=bf16", "mismatches", "Give BF16 as the format"),
        ("sample=bf16", "places", "BF16 steps apart"),
        ("sample=tf32", "verdict", r"Cannot tell.*error is 0\.0003;"),
        ("sample=tf32&format=tf32", "verdict", "✓ Rounding"),
        ("sample=transposed", "verdict", "Bug.*transposed"),
        ("sample=cancelling", "verdict", "Rounding.*equally accurate"),
        ("sample=layers", "verdict", "Bug'layer.9'.*shifted"),
        ("sample=layers&tensor=2", "verdict", "Rounding'layer.2'"),
        ("sample=layers&tensor=99", "verdict", "Bug'layer.9'"),
        ("sample=logits", "logits_results", "Same top token.*Perplexity"),
        ("sample=own", "verdict", "Now give the actual"),
        ("actual=1", "verdict", "Now give the expected"),
        ("actual=1 2&expected=1", "verdict", "cannot be compared: the shapes differ"),
        ("actual=nan&expected=nan", "mismatches", "NaN on both: 1"),
        ("actual=nan&expected=nan&nan=1", "verdict", "No difference"),
        ("actual=1&expected=1&logits=1", "verdict", "2 or more tokens"),
    ],
)
def test_a_link_leads_to_the_right_words(link, figure, words):
    page = opened(link)
    assert re.search(words, text_of(page, figure))
    assert page.state.notices == []


def test_the_defaults_that_links_leave_out_stay_as_they_are():
    assert fragment_of(**opened().state.texts) == (
        "sample=tail&decimal=&header=&actual=&expected=&dtype=&expected_dtype=&reference_dtype="
        "&shape=&ignore_labels=&rule=torch&rtol=&atol=&format=&nan=&logits=&tensor="
        "&zoom=&element="
    )


@pytest.mark.parametrize("name", SAMPLES)
def test_a_samples_code_agrees_with_the_page(name, capsys):
    page = opened(f"sample={name}&rule=numpy&atol=1e-6")
    code = re.search('"python"><code>(.*?)</code>', page.render()["verdict"], re.S)[1]
    exec(html.unescape(code), {})
    assert page.state.outcome.focus.verdict.evidence[0] in capsys.readouterr().out


def test_text_that_cannot_be_read_stays_in_its_box_and_marks_the_verdict():
    page = opened("actual=1 2&expected=1 2")
    page.receive([("actual", "[1, two]")])
    assert re.search(r"\[1, two\].*'two' is not a number", text_of(page, "inputs"))
    assert "verdict" in page.status["refused"]["actual"]
    page.receive([("sample", "bf16")])
    assert ("Rounding" in text_of(page, "verdict"), page.state.link) == (True, "sample=bf16")
    page.receive([("sample", "own")])
    assert "No difference" in text_of(page, "verdict")


def test_pasted_text_follows_the_decimal_setting():
    page = opened(fragment_of(actual="1,5\n2,25\n3,1", expected="1,5;2,25;3,1"))
    assert re.search("one number or several.*Decimal mark", text_of(page, "inputs"))
    page.receive([("decimal", "comma")])
    assert "No difference" in text_of(page, "verdict")
    assert "No difference" in text_of(again := opened(page.state.link), "verdict")
    assert again.state.notices == []
    page.receive([("decimal", "")])
    assert list(page.state.refused) == ["actual"]


def test_a_lone_zero_on_one_side_is_asked_about():
    page = opened(fragment_of(actual="0\n1.5\n2.5", expected="1.5\n2.5"))
    assert "only actual has a first row that counts from 0" in text_of(page, "verdict")
    assert "First row" in text_of(page, "inputs")
    page.receive([("header", "no")])
    assert "(3,) against (2,)" in text_of(page, "verdict")
    assert command(page.state).endswith(" --no-header")
    page.receive([("header", "yes")])
    assert "No difference" in text_of(opened(page.state.link), "verdict")
    assert command(page.state).endswith(" --header")


def test_labels_that_differ_can_be_ignored():
    page = opened(fragment_of(actual="a,b\n1.5,2.5", expected="x,y\n1.5,2.5"))
    assert "only actual has 'a', 'b'" in text_of(page, "verdict")
    assert "Ignore labels" in text_of(page, "inputs")
    page.receive([("ignore_labels", "1")])
    assert "No difference" in text_of(page, "verdict")


def test_a_calibration_file_that_cannot_be_read_is_named_and_the_verdict_stays(drop):
    page = opened()
    for role in ("actual", "expected"):
        drop(page, role, "a.npy", EXPECTED)
    drop(page, "good", "cut.npy", b"\x93NUMPY")
    drop(page, "good", "whole.npy", EXPECTED * (1 + 1e-6))
    assert "'cut.npy': the file is truncated" in text_of(page, "evidence")
    assert "No difference" in text_of(page, "verdict")
    assert "Use rtol" in text_of(page, "calibration")


@pytest.mark.parametrize(
    ("role", "names", "actual"),
    [
        ("actual", ["b.txt", "a.txt"], "b.txt"),
        ("expected", ["b.txt", "a.txt"], "b.txt"),
        ("actual", ["logits_ref.txt", "logits.txt"], "logits.txt"),
        ("actual", ["torch.txt", "Actual.txt"], "Actual.txt"),
    ],
)
def test_two_files_at_once_fill_both_sides(tmp_path, monkeypatch, role, names, actual):
    monkeypatch.setattr(uploads, "folder", tmp_path)
    for number in "01":
        (tmp_path / number).write_text("1.5")
    page = opened("expected=7")
    event = [{"name": name, "size": 3, "id": number} for number, name in enumerate(names)]
    page.receive([(f"open:{role}", json.dumps(event))])
    assert "No difference" in text_of(page, "verdict")
    assert page.state.outcome.files["actual"] == actual


def test_a_file_without_a_type_asks_for_it_and_need_not_be_chosen_again(drop):
    page = opened()
    drop(page, "actual", "a.npy", EXPECTED.astype(ml_dtypes.bfloat16))
    drop(page, "expected", "b.bin", EXPECTED.tobytes())
    assert re.search("without its type.*do not say their type", text_of(page, "inputs"))
    page.receive([("dtype", "bf16"), ("expected_dtype", "fp32")])
    assert "Actual is expected rounded to BF16" in text_of(page, "verdict")
    page.receive([("link", "sample=bf16"), ("set", "sample=own&dtype=bf16&expected_dtype=fp32")])
    assert "rounded to BF16" in text_of(page, "verdict")
    page.receive([("remove", "expected")])
    assert "Now give the expected" in text_of(page, "verdict")
    page.receive([("link", ""), ("sample", "own")])
    assert "Now give the actual" in text_of(page, "verdict")


def test_the_saved_json_is_what_the_command_on_the_page_prints(drop, capsys):
    page = opened("rtol=1e-3&rule=math&nan=1")
    drop(page, "actual", "my $(output).npy", EXPECTED * 1.01)
    drop(page, "expected", "expected.npy", EXPECTED)
    drop(page, "reference", "wide.npy", EXPECTED + np.float64(1e-7))
    drop(page, "targets", "targets.npy", np.arange(20))
    for role, name, factor in (("good", "a", 1 + 1e-6), ("good", "b", 1 - 1e-6), ("bad", "c", 2)):
        drop(page, role, f"{name}.npy", EXPECTED * factor)
    page.receive([("save", "")])
    markup = page.render()["save"]
    saved = [base64.b64decode(data).decode() for data in re.findall('base64,(.*?)"', markup)]
    words = shlex.split(html.unescape(re.search("<code>(.*?)</code>", markup)[1]))
    assert main([*words[1:], "--json", "--html", "page.html"]) == 1
    assert capsys.readouterr().out.strip() == saved[1]
    assert {"calibration", "perplexity"} <= json.loads(saved[1]).keys()
    assert (uploads.folder / "page.html").read_text(encoding="utf-8") == saved[0]


def test_files_that_are_too_large_are_pointed_to_the_command(drop, monkeypatch):
    page = opened()
    drop(page, "actual", "big.npy", b"", size=2**30)
    assert "floatlab compare" in page.state.notices[0]
    monkeypatch.setattr(uploads, "MOST_HELD", 3000)
    for name in ("a.npy", "b.npy"):
        drop(page, "good", name, EXPECTED)
    assert ("Together" in page.state.notices[0], len(page.state.files["good"])) == (True, 1)


def test_names_stay_text(drop):
    page, name = opened(), "<img src=x onerror=alert(1)>"
    for role in ("actual", "expected"):
        drop(page, role, f"{name}.json", json.dumps({name: [1], "b": [2], role: [3]}).encode())
    assert name in text_of(page, "verdict")
    assert "<img" not in "".join(page.render().values())


def test_a_change_during_a_long_comparison_starts_it_again(drop):
    page = opened()
    drop(page, "actual", "a.npy", np.full(2**19, 1.5))
    drop(page, "expected", "b.npy", np.ones(2**19))
    for _step in range(4):
        page.scheduler.advance("verdict")
    assert 0 < page.scheduler.progress["verdict"] < 1
    page.receive([("atol", "1")])
    assert "All 524,288 values pass" in text_of(page, "mismatches")
